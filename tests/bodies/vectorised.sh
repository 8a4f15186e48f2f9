#!/bin/bash
# Usage: vectorised.sh INCLUDE_FOLDER LANGUAGE COMPILER...
# Each body of vectorised.c multiplies, or takes roots, in the widest vectors of each x86-64 target.
set -euo pipefail

include=$1 language=$2 compiler=("${@:3}") failures=0
assembly=$("${compiler[@]}" -x "$language" -O2 -Wall -Wextra -Werror -S -o - -I"$include" \
    "$(dirname "$0")/vectorised.c")

# expect FUNCTION INSTRUCTION, both as patterns
expect() {
    if ! awk -v name="$1" -v instruction="$2" '
        /^[A-Za-z_][^ ]*:/ { inside = $1 ~ name }
        inside && $0 ~ instruction { found = 1 }
        END { exit !found }' <<<"$assembly"; then
        echo "FAILED: $1 has no $2"
        failures=$((failures + 1))
    fi
}

for kernel in masked planes root limited dot; do
    expect "${kernel}_yk_lockstep_avx512" '(mul|sqrt)p[sd].*zmm'
    expect "${kernel}_yk_lockstep_avx2" '(mul|sqrt)p[sd].*ymm'
    expect "${kernel}_yk_lockstep_sse2" '(mul|sqrt)p[sd].*xmm'
    # The end of a row is one masked vector.
    expect "${kernel}_yk_lockstep_avx512" 'vmov[au]p[sd].*[(].*[{]%k'
done
expect planes_yk_periodic_rows 'mulps.*ymm'
exit $((failures > 0))
