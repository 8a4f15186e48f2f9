#include "plan/estimate.h"

#include "builtin.h"

#include <math.h>

/* A task's work may show in its boxes alone. */
static double elements_of(const yk_run *run)
{
    double elements = 1;
    for (int index = 0; index < run->loop->operand_count; index++)
        if (run->loop->operands[index].array)
            elements += (double)yk_box_volume(&run->places[index].view.box);
    return elements;
}

double yk_estimate_on_host(const yk_run *run)
{
    const yk_kernel_info *kernel = run->loop->kernel;
    if (run->loop->options.is_call || kernel->seconds_per_iteration == 0)
        return INFINITY;
    return fmax(kernel->seconds_per_iteration * (double)yk_box_volume(&run->chunk.box),
                kernel->seconds_per_element * elements_of(run));
}

void yk_estimate_learn(const yk_command *command)
{
    const yk_run *run = &command->run;
    yk_kernel_info *kernel = run->loop->kernel;
    const double seconds = yk_command_seconds(command) + 1e-9;
    kernel->seconds_per_iteration = yk_estimate_follow(
        kernel->seconds_per_iteration, seconds / (double)yk_box_volume(&run->chunk.box));
    kernel->seconds_per_element =
        yk_estimate_follow(kernel->seconds_per_element, seconds / elements_of(run));
}

bool yk_task_is_tiny(const yk_placement *placement, const yk_loop *task, double seconds)
{
    return seconds < YK_TINY_SECONDS && placement->policy == yk_sched_auto.tasks &&
           placement->takes_any_core && task->options.priority == 0;
}
