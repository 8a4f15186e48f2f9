#!/bin/sh
# Runs a command under Oclgrind, which reports faults but exits 0 all the same.
set -eu
if ! command -v oclgrind >/dev/null; then
    echo "skipped: Oclgrind is not installed"
    exit 77
fi
# hwloc's OpenCL plugin asks every device for vendors' extensions, which counts as a fault.
export HWLOC_COMPONENTS=-opencl
# Oclgrind is not safe against a build on one thread while a kernel runs on another.
export TEST_LOCKSTEP=1 YOKE_COMPILE=off
log=$(mktemp)
trap 'rm -f "$log"' EXIT
status=0
oclgrind --check-api --data-races --uniform-writes --max-errors 10 "$@" 2>"$log" || status=$?
cat "$log"
[ "$status" -eq 0 ] && [ ! -s "$log" ]
