#include "exec/simulated/hooks.h"

#include "backend/simulated/accelerator.h"
#include "backend/simulated/node.h"
#include "base/clock.h"
#include "engine/job.h"

#include <math.h>

/* StarPU never calls an asynchronous kernel in simulation. It asks for its time instead, with the
 * task as the worker's current one, and so that is when the job is carried out. */
static double start_in_background(yk_job *job)
{
    yk_job_execute(job);
    return job->command->outcome.done
               ? yk_simulated_background_seconds(job->engine->contexts[job->command->run.memory])
               : 0;
}

static double microseconds_of(struct starpu_task *task, unsigned worker, unsigned implementation)
{
    (void)implementation;
    yk_job *job = (yk_job *)task;
    const yk_engine *engine = job->engine;
    const yk_device *device = &engine->machine->devices[engine->devices_of_workers[worker]];
    const double seconds =
        starpu_task_get_current() == task && !job->executed && device->info.kind != YK_CPU
            ? start_in_background(job)
            : yk_node_run_seconds(&job->command->run, device->info.kind, device->ordinal);
    /* StarPU takes no time for an unknown one. */
    return fmax(seconds * 1e6, 0.01);
}

struct starpu_perfmodel *yk_simulated_model(void)
{
    static struct starpu_perfmodel model = {.type = STARPU_PER_WORKER,
                                            .worker_cost_function = microseconds_of};
    return &model;
}

void yk_simulated_spend_on_command(void)
{
    yk_node_sleep_until(yk_clock_seconds() + yk_this_node.machine->submit_seconds);
}

void yk_simulated_start_timing(void)
{
    yk_this_node.epoch = yk_clock_seconds();
}
