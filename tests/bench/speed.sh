#!/usr/bin/env bash
# Usage: speed.sh PROGRAM... -- [--pairs N] [ROW]...
#        speed.sh PROGRAM... -- --list
# Prints the tables of Yoke's speed against its peers, in Markdown. Each program prints its own, and
# names its rows when given --list. A ROW may be a pattern such as '*-trace', or a program's name for
# all of its rows. Run it as `tools/test --benchmark --verbose speed`.
set -euo pipefail
# shellcheck source=tools/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/setup.sh"

programs=() options=() patterns=()
while [ $# -gt 0 ] && [ "$1" != -- ]; do
    programs+=("$1")
    shift
done
[ $# -eq 0 ] || shift

# Takes a program and patterns.
rows_of() {
    local row pattern
    for row in $("$1" --list); do
        for pattern in "${@:2}"; do
            # shellcheck disable=SC2053 # it is a pattern
            if [[ $row == $pattern || ${1##*/} == "$pattern" ]]; then
                echo "$row"
                break
            fi
        done
    done
}

all_rows() {
    local program
    for program in "${programs[@]}"; do rows_of "$program" "$1"; done
}

# An interpreter with Numba and Devito. BENCH_PYTHON may name one, or be empty to do without.
find_python() {
    local folder
    [ -z "${BENCH_PYTHON+set}" ] || return 0
    if (install_missing python3-venv) &&
        folder=$(python_environment numba-devito 'numba==0.68.* devito==4.8.*'); then
        export BENCH_PYTHON=$folder/bin/python
    else
        say "going on without Numba and Devito"
    fi
}

while [ $# -gt 0 ]; do
    if [ "$1" = --list ]; then
        all_rows '*'
        exit
    elif [ "$1" = --pairs ] && [[ ${2:-} =~ ^[1-9][0-9]*$ ]]; then
        options=("$1" "$2")
        shift
    elif [ -n "$(all_rows "$1")" ]; then
        patterns+=("$1")
    else
        echo "usage: speed [--pairs N] [ROW]..., where the rows are: $(all_rows '*' | xargs)" >&2
        exit 2
    fi
    shift
done
[ ${#patterns[@]} -gt 0 ] || patterns=('*')

status=0
for program in "${programs[@]}"; do
    mapfile -t rows < <(rows_of "$program" "${patterns[@]}")
    [ ${#rows[@]} -gt 0 ] || continue
    [ "${program##*/}" != versus_openmp ] || find_python
    "$program" "${options[@]}" "${rows[@]}" || status=1
    echo
done
exit $status
