#include "exec/starpu/tasks.h"

#include "base/clock.h"
#include "base/variables.h"
#include "exec/queues/placement.h"
#include "exec/queues/workers.h"
#include "exec/simulated/hooks.h"
#include "platform/process_state.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* StarPU is one per process, and so is this. */
static struct {
    yk_executor *executor;
    double transfer_weight; /* 0 unless the policy is one of the data-aware ones */
    int polling_hook;
    struct starpu_perfmodel model;
} shared;

static _Thread_local double idle_since; /* 0 while the worker has tasks */

static int calling_worker(void)
{
    idle_since = 0;
    return shared.executor->devices_of_workers[starpu_worker_get_id()];
}

static struct starpu_codelet codelet_of(void (*function)(void *[], void *), const char *name)
{
    return (struct starpu_codelet){.cpu_funcs = {function},
                                   .opencl_funcs = {function},
                                   .cuda_funcs = {function},
                                   .flags = STARPU_CODELET_SIMGRID_EXECUTE,
                                   .name = name};
}

/* StarPU refuses a task only if no worker can run it, which cannot happen to these. */
static void submit(struct starpu_task *task)
{
    if (starpu_task_submit(task) != 0)
        yk_executor_fail(shared.executor, YK_FAIL(YK_ERROR_DEVICE, "StarPU refused a task"));
}

/* ---- Serving a worker's queues ---- */

static struct starpu_codelet serving_codelet;

static void serve(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    yk_workers_serve(shared.executor, calling_worker());
}

void yk_starpu_start_worker(yk_executor *executor, int worker)
{
    struct starpu_task *task = starpu_task_create();
    task->cl = &serving_codelet;
    task->workerid = (unsigned)executor->starpu_workers[worker];
    task->execute_on_a_specific_worker = executor->starpu_places;
    submit(task);
}

/* ---- StarPU's own policies ---- */

static struct starpu_codelet placed_codelet;

static void run_placed(void *buffers[], void *command)
{
    (void)buffers;
    const int worker = calling_worker();
    yk_placement_assign(shared.executor, command, worker);
    yk_workers_serve_task(shared.executor, worker);
}

static int can_execute(unsigned worker, struct starpu_task *task, unsigned implementation)
{
    const yk_command *command = task->cl_arg;
    return implementation == 0 &&
           yk_task_allows(command->state.task, shared.executor->devices_of_workers[worker]);
}

/* StarPU sees no data, so a data-aware policy gets the transfers as part of the task's time. */
static double microseconds_of(struct starpu_task *task, struct starpu_perfmodel_arch *arch,
                              unsigned implementation)
{
    (void)implementation;
    yk_executor *executor = shared.executor;
    const yk_command *command = task->cl_arg;
    const int device = executor->devices_of_workers[starpu_worker_get_by_devid(
        arch->devices[0].type, arch->devices[0].devid)];
    double transfers = 0;
    const double learned = yk_placement_seconds(executor, command, device, &transfers);
    const double seconds =
        yk_simulated_seconds(&command->run, &executor->machine->devices[device], learned);
    return seconds > 0 ? 1e6 * (seconds + shared.transfer_weight * transfers) : NAN;
}

void yk_starpu_submit_task(yk_executor *executor, yk_command *command)
{
    (void)executor;
    struct starpu_task *task = starpu_task_create();
    task->cl = &placed_codelet;
    task->cl_arg = command;
    task->priority = (int)yk_clamp(command->state.task->priority, starpu_sched_get_min_priority(),
                                   starpu_sched_get_max_priority());
    submit(task);
}

/* Under its own policies, StarPU's idle workers poll. That would take the core of a device that is
 * really the CPU, and burn the others. */
static unsigned poll_politely(void *unused)
{
    (void)unused;
    const int worker = starpu_worker_get_id();
    if (worker < 0)
        return 1;
    const yk_executor *executor = shared.executor;
    const bool crowded =
        executor->machine->devices[executor->devices_of_workers[worker]].info.shares_the_cpu;
    const double now = yk_clock_seconds();
    idle_since = idle_since > 0 ? idle_since : now;
    if (now - idle_since > (crowded ? 20e-6 : 200e-6))
        usleep(20);
    return 1;
}

/* ---- Lifetime ---- */

void yk_starpu_tasks_begin(yk_executor *executor, const char *policy)
{
    shared.executor = executor;
    for (int device = 0; device < executor->machine->device_count; device++)
        if (executor->starpu_workers[device] >= 0)
            executor->devices_of_workers[executor->starpu_workers[device]] = device;
    const locale_t users = yk_use_plain_locale();
    const double alpha = strtod(yk_variable("STARPU_SCHED_ALPHA", "1"), NULL),
                 beta = strtod(yk_variable("STARPU_SCHED_BETA", "1"), NULL);
    uselocale(users);
    shared.transfer_weight =
        policy && strncmp(policy, "dmda", 4) == 0 && alpha > 0 ? beta / alpha : 0;
    shared.model =
        (struct starpu_perfmodel){.type = STARPU_PER_ARCH, .arch_cost_function = microseconds_of};
    serving_codelet = codelet_of(serve, "yoke_queues");
    placed_codelet = codelet_of(run_placed, "yoke_task");
    placed_codelet.can_execute = can_execute;
    placed_codelet.model = &shared.model;
    shared.polling_hook =
        policy && YK_MAY_SPIN ? starpu_progression_hook_register(poll_politely, NULL) : -1;
}

static void do_nothing(void *unused)
{
    (void)unused;
}

void yk_starpu_tasks_end(void)
{
    if (YK_MAY_SPIN)
        starpu_execute_on_each_worker(do_nothing, NULL, STARPU_CPU | STARPU_OPENCL | STARPU_CUDA);
    else
        starpu_task_wait_for_all();
    if (shared.polling_hook >= 0)
        starpu_progression_hook_deregister(shared.polling_hook);
}
