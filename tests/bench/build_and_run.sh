#!/bin/sh
# Usage: build_and_run.sh BUILD_FOLDER TARGET PROGRAM [ARGUMENT]...
# Meson 1.0 puts every program that a benchmark names into the default build, whatever its
# build_by_default says. Naming this script in its place keeps that build quick.
set -eu

if ! log=$(meson compile -C "$1" "$2" 2>&1); then
    printf '%s\n' "$log" >&2
    exit 1
fi
shift 2
exec "$@"
