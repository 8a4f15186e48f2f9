#include "trace/record/usage.h"

#include "plan/loop.h"

static void record_copy(yk_usage *usage, const yk_command *command)
{
    const double seconds = yk_command_seconds(command);
    if (!command->outcome.done)
        return;
    if (command->copy.from.memory == command->copy.to.memory) {
        usage->busy_seconds += seconds;
        return;
    }
    ++*(command->copy.to.memory != YK_HOST ? &usage->uploads : &usage->downloads);
    usage->bytes_moved += command->outcome.bytes_moved;
    usage->transfer_seconds += seconds;
    usage->hidden_seconds += command->copy.hidden_seconds;
}

void yk_usage_record_copies(yk_usage *totals, const yk_command *command)
{
    YK_EACH(yk_command *const, copy, command->copies)
        record_copy(&totals[(*copy)->worker], *copy);
}

static void record_runs(yk_usage *totals, const yk_machine *machine, const yk_run_tally *runs,
                        int memory)
{
    yk_usage *usage = &totals[runs->worker];
    runs->kernel->usage.launches += runs->launches;
    runs->kernel->usage.seconds += runs->seconds;
    runs->kernel->usage.flop += runs->flop;
    if (memory != yk_memory_of(machine, runs->worker)) {
        usage->host_iterations += runs->iterations;
        usage->host_seconds += runs->seconds;
        return;
    }
    usage->iterations += runs->iterations;
    usage->launches += runs->launches;
    usage->busy_seconds += runs->seconds;
    usage->bytes_moved += runs->bytes_moved;
}

void yk_usage_record(yk_usage *totals, const yk_machine *machine, const yk_command *command)
{
    yk_usage_record_copies(totals, command);
    if (command->kind != YK_COMMAND_RUN)
        return;
    yk_run_tally run = {.kernel = command->run.loop->kernel, .worker = command->worker};
    yk_run_tally_add(&run, command);
    if (run.launches > 0)
        record_runs(totals, machine, &run, command->run.memory);
}

void yk_usage_take_tally(yk_usage *totals, const yk_machine *machine, yk_run_tally *tally)
{
    record_runs(totals, machine, tally, YK_HOST);
    *tally = (yk_run_tally){
        .kernel = tally->kernel, .worker = tally->worker, .of_tasks = tally->of_tasks};
}
