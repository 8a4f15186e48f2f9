#!/bin/bash
# Usage: compile_errors.sh INCLUDE_FOLDER COMPILER...
# A kernel that cannot be defined gives one error, which names the cause. An error in its body comes
# once for each copy of the body.
set -u

include=$1 compiler=("${@:2}") failures=0

# expect TEXT LANGUAGE SOURCE
expect() {
    local errors
    errors=$(printf '#include <yoke.h>\n%s\nconst yk_kernel *used = &k;\n' "$3" |
        "${compiler[@]}" -x "$2" -fsyntax-only -I"$include" - 2>&1 | grep 'error:' | sort -u)
    if [[ $errors != *"$1"* || $errors == *$'\n'* ]]; then
        printf 'FAILED in %s: %s\n  wanted one error with: %s\n%s\n' "$2" "$3" "$1" "$errors"
        failures=$((failures + 1))
    fi
}

values=$(printf ', (value, int, n%d)' {1..64})
for language in c c++; do
    expect 'over 64 parameters' $language "YK_KERNEL(k, (i), ((out, int, y)$values), { YK_AT(y, i) = 1; })"
    expect 'over 64 parameters' $language "YK_NATIVE_KERNEL(k, (i), ((out, int, y)$values), ((cuda, NULL)))"
    expect 'over 3 indices' $language 'YK_KERNEL(k, (a, b, c, d), ((out, int, y)), { YK_AT(y, a) = 1; })'
    for type in row pointer precise; do
        expect 'parameter x: its type must be' $language "typedef int row[3]; typedef int *pointer;
            typedef long double precise; YK_KERNEL(k, (i), ((in, $type, x)), { (void)YK_AT(x, i); })"
    done
    expect 'x_yk_is_atomic_min' $language 'YK_KERNEL(k, (i), ((atomic_add, int, x)), { YK_ATOMIC_MIN(x, (i), 1); })'
    expect 'integers of 32 or 64 bits' $language 'YK_KERNEL(k, (i), ((fetch_add, float, x)), { YK_FETCH_ADD(x, (i), 1); })'
done
exit $((failures > 0))
