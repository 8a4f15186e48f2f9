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

void yk_usage_record(yk_usage *totals, const yk_machine *machine, const yk_command *command)
{
    YK_EACH(yk_command *const, copy, command->copies)
        record_copy(&totals[(*copy)->worker], *copy);
    if (command->kind != YK_COMMAND_RUN || !command->outcome.done)
        return;
    yk_usage *usage = &totals[command->worker];
    const double seconds = yk_command_seconds(command);
    const uint64_t iterations = (uint64_t)yk_box_volume(&command->run.chunk.box);
    yk_kernel_usage *own = &command->run.loop->kernel->usage;
    own->launches++;
    own->seconds += seconds;
    own->flop += command->outcome.flop;
    if (command->run.memory != yk_memory_of(machine, command->worker)) {
        usage->host_iterations += iterations;
        usage->host_seconds += seconds;
        return;
    }
    usage->iterations += iterations;
    usage->launches++;
    usage->busy_seconds += seconds;
    usage->bytes_moved += command->outcome.bytes_moved;
}
