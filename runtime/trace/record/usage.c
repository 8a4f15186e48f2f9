#include "trace/record/usage.h"

#include "plan/loop.h"

void yk_usage_record(yk_usage *totals, const yk_machine *machine, const yk_command *command)
{
    if (command->worker < 0 || !command->outcome.done)
        return;
    yk_usage *usage = &totals[command->worker];
    const double seconds = yk_command_seconds(command);
    const bool ran = command->kind == YK_COMMAND_RUN;
    const uint64_t iterations = ran ? (uint64_t)yk_box_volume(&command->run.chunk.box) : 0;
    if (ran) {
        yk_kernel_usage *own = &command->run.loop->kernel->usage;
        own->launches++;
        own->seconds += seconds;
        own->flop += command->outcome.flop;
    }
    if (ran && command->run.memory != yk_memory_of(machine, command->worker)) {
        usage->host_iterations += iterations;
        usage->host_seconds += seconds;
        return;
    }
    usage->iterations += iterations;
    usage->launches += ran;
    usage->busy_seconds += seconds;
    usage->bytes_moved += command->outcome.bytes_moved;
    if (command->kind == YK_COMMAND_COPY && command->outcome.bytes_moved > 0) {
        ++*(command->copy.to.piece ? &usage->uploads : &usage->downloads);
        usage->transfer_seconds += seconds;
    }
}
