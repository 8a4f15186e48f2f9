/* The submitting thread's waits. While all commands are short, it runs those of the worker on its
 * own core, since switching between the two threads would take longer than the commands do. */
#include "base/clock.h"
#include "exec/queues/worker_state.h"

#include <math.h>
#include <string.h>

/* Workers that are not bound leave the caller a core of its own. */
void yk_caller_start(yk_workers *workers, const yk_survey *survey, const yk_machine *machine)
{
    workers->callers_worker = -1;
    memset(workers->worker_of_cpu, -1, sizeof workers->worker_of_cpu);
    for (int worker = workers->count; YK_MAY_SPIN && worker-- > 0;) {
        const yk_span cores = yk_survey_cores_for(survey, machine, worker);
        for (int cpu = 0; yk_span_length(cores) == 1 && cpu < CPU_SETSIZE; cpu++)
            if (yk_topology_core_has_cpu(survey->topology, cores.begin, cpu))
                workers->worker_of_cpu[cpu] = (int16_t)worker;
    }
}

bool yk_caller_covers(const yk_workers *workers, int worker, double seconds)
{
    return workers->callers_worker == worker && workers->long_commands == 0 &&
           yk_clock_seconds() - workers->caller_seen < seconds;
}

static void move_caller(yk_executor *executor, int worker)
{
    yk_workers *workers = executor->workers;
    const int before = workers->callers_worker;
    if (before == worker)
        return;
    workers->callers_worker = worker;
    if (before >= 0 && yk_worker_has_work(&workers->all[before]))
        yk_workers_wake(executor, before);
}

static bool may_help(const yk_workers *workers)
{
    return YK_MAY_SPIN && workers->long_commands == 0;
}

/* Returns the worker that the caller now covers, or -1. */
static int cover(yk_executor *executor, double seen)
{
    yk_workers *workers = executor->workers;
    const int cpu = may_help(workers) ? sched_getcpu() : -1;
    const int worker = cpu >= 0 && cpu < CPU_SETSIZE ? workers->worker_of_cpu[cpu] : -1;
    atomic_store_explicit(&workers->caller_seen, seen, memory_order_relaxed);
    move_caller(executor, worker);
    return worker;
}

void yk_workers_expect(yk_executor *executor, int long_commands)
{
    if (long_commands > 0)
        executor->workers->long_commands += long_commands;
    /* A worker that plans a window which the caller has left behind covers nobody. */
    if (!yk_is_worker_thread())
        cover(executor, yk_clock_seconds());
    else
        move_caller(executor, -1);
}

bool yk_executor_is_all_short(const yk_executor *executor)
{
    return executor->workers->long_commands == 0;
}

/* Any command that it meets is short, so none that it need not wait for holds it up. */
static bool help_until(yk_executor *executor, bool (*test)(const void *), const void *context)
{
    const int worker = cover(executor, INFINITY);
    /* A caller that is cleaning up after an error has yet to return its message. */
    yk_kept_message message;
    yk_message_keep(&message);
    bool passed = false;
    for (yk_idleness idle = {0}; !(passed = test(context));)
        if (worker >= 0 && yk_workers_run(executor, worker))
            idle = (yk_idleness){0};
        else if (!yk_workers_linger(executor, worker, &idle))
            break;
    atomic_store_explicit(&executor->workers->caller_seen, yk_clock_seconds(),
                          memory_order_relaxed);
    yk_message_set(message.text);
    return passed;
}

static void wait_for(yk_executor *executor, const void *awaited, bool (*test)(const void *),
                     const void *context)
{
    yk_workers *workers = executor->workers;
    if (test(context) || (may_help(workers) && help_until(executor, test, context)))
        return;
    move_caller(executor, -1);
    yk_condition *condition = &workers->callers_condition;
    starpu_pthread_mutex_lock(&condition->lock);
    workers->awaited = awaited;
    while (!test(context))
        starpu_pthread_cond_wait(&condition->changed, &condition->lock);
    workers->awaited = NULL;
    starpu_pthread_mutex_unlock(&condition->lock);
}

static bool has_finished(const void *command)
{
    return yk_command_has_finished(command);
}

void yk_executor_wait(yk_executor *executor, const yk_command *command)
{
    wait_for(executor, command, has_finished, command);
}

void yk_executor_wait_until(yk_executor *executor, bool (*test)(const void *context),
                            const void *context)
{
    wait_for(executor, executor->workers, test, context);
}

void yk_workers_notify_caller(yk_executor *executor, const yk_command *command)
{
    const void *awaited = executor->workers->awaited;
    if (awaited == command || awaited == executor->workers)
        yk_condition_signal(&executor->workers->callers_condition);
}
