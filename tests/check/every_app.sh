#!/usr/bin/env bash
# Usage: every_app.sh PROGRAM DEVICES [LAUNCHER]...
# Runs each app, or those in TEST_APPS, under YOKE_CHECK. It must verify, and draw no warning.
set -euo pipefail

program=$1 devices=$2
shift 2

# The sizes leave ragged last tiles.
options_for() {
    case $1 in
    himeno) echo --size XS --steps 1 ;;
    helmholtz) echo --size 21 --steps 45 --replay ;;
    gemm) echo --size 13x67x9 --steps 2 ;;
    kmeans) echo --size 701 --features 3 --clusters 5 --steps 3 ;;
    cg) echo --size S --steps 1 ;;
    corr) echo --size 11x70 ;;
    gem) echo --size 150 --atoms 21 ;;
    matmul) echo --size 23 --blocks 2 --steps 2 ;;
    nbody) echo --size 41 --blocks 3 --steps 2 --dt 0.001 ;;
    blackscholes | stream | reduction) echo --size 301 --blocks 3 --steps 2 ;;
    transpose) echo --size 53x41 --blocks 2 --steps 2 ;;
    bitonic) echo --size 128 --blocks 4 ;;
    convolution) echo --size 17x71 --mask 3x4 --blocks 2 --steps 1 ;;
    cholesky) echo --size 50 --tile 16 ;;
    sparselu) echo --size 5 --tile 9 ;;
    taskbench) echo --size 6 --steps 5 --iterations 3 --pattern nearest --radix 5 --replay ;;
    dag) echo --size 30 --width 5 --duration 0.001 ;;
    trisolve) echo --size 9x8x7 --steps 3 --parts 3 --grain 8 ;;
    advect) echo --size 9 --steps 2 ;;
    cavity) echo --size 9 --rayleigh 1e3 --steps 3 ;;
    bfs) echo --size 301 --steps 1 --source 5 ;;
    sort) echo --size 301 ;;
    collide) echo --size 103 --cutoff 24 --steps 1 ;;
    dstar) echo --size 9 --steps 1 ;;
    pic) echo --size 5x4x6 --particles 3 --steps 3 --sort-every 2 ;;
    fft) echo --size 6x7x10 --steps 2 ;;
    *) echo "$0: add a small size for $1" >&2 && return 1 ;;
    esac
}

# `mix` is eight of the others, and has no small size.
listed=$("$program" list | sed -n '/^Schedulers/,$d; /^  mix /d; s/^  \([a-z][a-z0-9_]*\) .*/\1/p' | xargs)
read -ra apps <<<"${TEST_APPS:-$listed}"
[ ${#apps[@]} -gt 0 ]

failed=0
for app in "${apps[@]}"; do
    small=$(options_for "$app")
    read -ra options <<<"$small"
    status=0
    printed=$(YOKE_CHECK=${YOKE_CHECK:-1} "$@" "$program" run "$app" --json --devices "$devices" "${options[@]}" 2>&1) ||
        status=$?
    if [ $status -eq 77 ]; then
        echo "$printed" && exit 77
    elif [ $status -eq 0 ] && grep -q '"verified": *true' <<<"$printed" && ! grep -q 'never written' <<<"$printed"; then
        echo "$app: verified"
    else
        echo "$app: FAILED: $printed" && failed=1
    fi
done
exit $failed
