#!/bin/bash
# Usage: process.sh GROUP GUEST LOADER PLUG_IN
# Runs one group of checks on guest.c and loader.c. YOKE_DEVICES names the devices.
set -u

group=$1 guest=$2 loader=$3 plug_in=$4
mpirun=$(dirname "$0")/../support/mpirun.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
failures=0
# These programs leave their memory to the system.
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0:handle_abort=0

# expect STATUS PATTERN COMMAND...: both streams, as one line, must match the pattern.
expect() {
    local status=$1 pattern=$2 output got
    shift 2
    output=$(timeout -k 5 60 "$@" 2>&1)
    got=$?
    output=${output//$'\n'/ }
    # shellcheck disable=SC2053
    if [[ $got != $status || $output != $pattern ]]; then
        printf 'FAILED: %s\n  wanted %s: %s\n  got    %s: %s\n' "$*" "$status" "$pattern" "$got" "$output"
        failures=$((failures + 1))
    fi
}

error='yoke: error at exit:'

endings() {
    expect 0 right "$guest"
    expect 0 right "$guest" heap
    expect 7 right "$guest" exit 7
    expect 0 right "$guest" stack context exit
    expect 0 right "$guest" thread
    expect 0 right "$guest" thread main-waits
    expect 0 right "$guest" thread-submits
    expect 0 'child 0 right' "$guest" slow fork
    expect 0 right "$guest" open
    expect 0 'memory right' "$guest" loops-only look
    expect 0 'memory right' "$guest" loops-only look mapping persistent
    expect 0 'right stopped: success' "$guest" handler-after
    expect 0 'right stopped: success' "$guest" destructor
    expect 0 'stopped: success memory right' "$guest" loops-only heap persistent handler-before look
    if [[ $YOKE_DEVICES == opencl* ]]; then
        expect 0 '*is exiting*yk_kernel_prepare*stopped: success' "$guest" loops-only late-loop handler-before
    else
        expect 0 'right stopped: success' "$guest" loops-only late-loop handler-before
    fi
    expect 0 "*'add_amount' uses 'amount'*value*" env YOKE_DEVICES=cpu:1 YOKE_REPORT=1 "$guest" loops-only outside
    expect 0 '*Yoke:*advance*add_up*' env YOKE_REPORT=1 YOKE_TRACE="$scratch/run.json" "$guest" loops-only total
    expect 0 '' grep -q add_up "$scratch/run.json"
}

failures() {
    echo whole >"$scratch/last.json"
    expect 7 '*incomplete*' env YOKE_TRACE="$scratch/last.json" "$guest" exit 7
    expect 0 whole cat "$scratch/last.json"
    expect 0 '*work was refused*advance*outside the array*' "$guest" ignores
    expect 1 "$error * the disk is full" "$guest" task-fails
    expect 7 "$error * the disk is full" "$guest" task-fails exit 7
    expect 1 "$error * the disk is full stopped: file error" "$guest" task-fails handler-before
    expect 1 "$error the pending work crashed*" "$guest" task-crashes
    expect 7 "$error exit was called inside a task*" "$guest" task-exits 7
    expect 1 "$error exit was called inside a task*not allowed now" "$guest" task-exits wait handler-after
    expect 7 "$error pending work was dropped*not allowed now" "$guest" blocked exit 7 handler-before
}

memory() {
    expect 1 "$error *array field*out of scope*yk_wait*" "$guest" slow stack one-task
    expect 1 "$error *context went out of scope*yk_wait*" "$guest" slow context
    expect 1 "$error *array field*was freed*yk_wait*" "$guest" slow mapping one-task free
    expect 0 right "$guest" stack context wait
    expect 0 'right stopped: success' "$guest" stack loops-only total handler-before
    expect 0 'right stopped: success' "$guest" mapping loops-only total free handler-before
    expect 0 right "$guest" heap loops-only total free
    # A sanitizer's allocator does not give freed blocks out again.
    if ! grep -q '__[at]san_init' "$guest"; then
        expect 1 "$error *array field*was freed*" "$guest" slow heap one-task free
    fi
}

plug_ins() {
    local thrown='*exception: no such key'
    expect 0 "$thrown stopped: success $thrown stopped: success unloaded" "$loader" "$plug_in" static static
    expect 0 "$thrown unloaded stopped: success" "$loader" "$plug_in" thread
    expect 0 "$thrown unloaded*Yoke:*" env YOKE_REPORT=1 "$loader" "$plug_in" nobody
}

stacks() {
    [[ $(ulimit -Hs) == unlimited ]] || exit 77
    for limit in unlimited 65536 4000000000; do
        (ulimit -s $limit && expect 0 right "$guest" deep wait && exit $failures) || failures=$((failures + 1))
    done
    (ulimit -s 16384 && expect 0 right "$guest" low wait && exit $failures) || failures=$((failures + 1))
    ulimit -s unlimited
    expect 0 right "$guest" survey deep wait
}

launchers() {
    local refused='refused: a launcher started*all the work*YOKE_DISTRIBUTE=0' alone='ranks 1 right'
    for variables in PMI_SIZE=4 'SLURM_STEP_NUM_TASKS=4 SLURM_STEP_ID=0'; do
        # shellcheck disable=SC2086
        expect 2 "$refused" env $variables "$guest"
    done
    expect 0 "$alone" env PMI_SIZE=4 "$guest" count-ranks apart
    for variables in 'PMI_SIZE=4 YOKE_DISTRIBUTE=0' 'SLURM_STEP_NUM_TASKS=1 SLURM_NTASKS=8' \
        'SLURM_NTASKS=8 SLURM_PROCID=0' 'SLURM_STEP_NUM_TASKS=8 SLURM_STEP_ID=4294967290' \
        'SLURM_STEP_NUM_TASKS=8 SLURM_PTY_PORT=1' 'SLURM_STEP_NUM_TASKS=8 PMI_SIZE=1'; do
        # shellcheck disable=SC2086
        expect 0 "$alone" env $variables "$guest" count-ranks
    done
}

# A made-up rank that is bound to one core of the machine.
binding() {
    local rank=(env OMPI_COMM_WORLD_LOCAL_SIZE=1 OMPI_COMM_WORLD_RANK=0 YOKE_DEVICES=cpu)
    local cpu
    cpu=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
    [[ $(YOKE_DEVICES=cpu YOKE_REPORT=1 "$guest" 2>&1) == *cpu1* ]] || exit 77
    expect 0 'yoke: warning: mpirun has bound the ranks to 1 of +([0-9a-z '\''])cores; give it --bind-to none to use them all right' \
        "${rank[@]}" taskset -c "$cpu" "$guest" twice
    expect 0 right "${rank[@]}" "$guest"
    expect 0 right taskset -c "$cpu" timeout 60 "${rank[@]}" "$guest"
    for variable in OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=9999 YOKE_DEVICES=cpu:1 \
        OMPI_MCA_hwloc_base_binding_policy=core OMPI_MCA_rmaps_base_mapping_policy=slot:PE=1; do
        expect 0 right "${rank[@]}" $variable taskset -c "$cpu" "$guest"
    done
}

ranks() {
    local stopped='*stopped: success*stopped: success*'
    "$mpirun" 1 true || exit
    expect 0 right "$mpirun" 2 -x YOKE_TRACE="$scratch/run.json" "$guest" open
    expect 0 '' grep -q advance "$scratch/run.json"
    expect 0 "$stopped" "$mpirun" 2 "$guest" stack loops-only total handler-before
    expect 0 '*child 0*child 0*' "$mpirun" 2 "$guest" stop fork
    expect 1 "*$error*the disk is full*" "$mpirun" 2 "$guest" task-fails
    expect 1 "*$error*out of scope*" "$mpirun" 2 "$guest" slow stack one-task
    expect '[27]' '*' "$mpirun" 2 "$guest" deserter 7 wait handler-before
    expect '[12]' '*every rank must make the same calls*' "$mpirun" 2 "$guest" deserter wait
    expect 0 '*memory right*memory right*' "$mpirun" 2 "$guest" own-mpi join look
    expect 0 "$stopped" "$mpirun" 2 "$guest" own-mpi join stop
    expect 0 '*ranks 1*ranks 1*' "$mpirun" 2 "$guest" own-mpi count-ranks
    expect 0 '*ranks 1*child 0*' "$mpirun" 2 "$guest" wait spawn
    expect 0 'ranks 2*ranks 2*' "$mpirun" 2 timeout 60 "$guest" count-ranks loops-only
    expect 0 '*unloaded*unloaded*' "$mpirun" 2 "$loader" "$plug_in" static
}

case $group in
endings) endings ;;
failures) failures ;;
memory) memory ;;
plug-ins) plug_ins ;;
stacks) stacks ;;
launchers) launchers ;;
binding) binding ;;
ranks) ranks ;;
*) exit 2 ;;
esac
exit $((failures > 0))
