/* The submitting thread's waits. While all commands are short, it runs those of the worker on its
 * own core, since switching between the two threads would take longer than the commands do. It also
 * runs long chunks of loops, unless it waits for results that may not need them. */
#include "exec/queues/caller.h"

#include "base/clock.h"
#include "exec/queues/worker_state.h"
#include "plan/estimate.h"
#include "platform/stacks.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>

enum {
    /* A caller that submits a long loop and goes away may keep its core from that loop. It then
     * leaves this many to the worker. */
    ABSTENTIONS = 32,
    MOST_YIELDS = 16
};

/* Workers that are not bound leave the caller a core of its own. */
void yk_caller_start(yk_workers *workers, const yk_survey *survey)
{
    workers->callers_worker = -1;
    memset(workers->worker_of_cpu, -1, sizeof workers->worker_of_cpu);
    for (int worker = workers->count; YK_MAY_SPIN && worker-- > 0;) {
        const yk_span cores = survey->worker_cores[worker];
        const int limit = yk_span_length(cores) == 1 ? yk_topology_cpu_limit(survey->topology) : 0;
        for (int cpu = 0; cpu < limit; cpu++)
            if (yk_topology_core_has_cpu(survey->topology, cores.begin, cpu))
                workers->worker_of_cpu[cpu] = (int16_t)worker;
    }
}

int yk_workers_local(const yk_executor *executor)
{
    const int cpu = YK_MAY_SPIN ? sched_getcpu() : -1;
    return cpu >= 0 && cpu < YK_MAX_CPUS ? executor->workers->worker_of_cpu[cpu] : -1;
}

/* ---- Covering a worker ---- */

typedef struct frames {
    uintptr_t lowest, highest;
} frames;

/* Those of this thread that have nearly all of the limit below them, as a worker has. */
static frames find_roomy_frames(void)
{
    pthread_attr_t attributes;
    struct rlimit limit;
    void *bottom = NULL;
    size_t bytes = 0;
    if (getrlimit(RLIMIT_STACK, &limit) != 0 ||
        pthread_getattr_np(pthread_self(), &attributes) != 0)
        return (frames){1, 1};
    pthread_attr_getstack(&attributes, &bottom, &bytes);
    pthread_attr_destroy(&attributes);
    const rlim_t room = limit.rlim_cur == RLIM_INFINITY ? YK_UNLIMITED_STACK_BYTES : limit.rlim_cur;
    return (frames){(uintptr_t)bottom + room / 16 * 15, (uintptr_t)bottom + bytes};
}

/* Any kernel may have large local arrays, however short its run is. */
static bool has_room(void)
{
    static _Thread_local frames roomy;
    if (!roomy.highest)
        roomy = find_roomy_frames();
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    return frame >= roomy.lowest && frame < roomy.highest;
}

static bool may_help(const yk_workers *workers)
{
    return YK_MAY_SPIN && (workers->long_commands == 0 || workers->caller_runs_long);
}

bool yk_caller_covers(const yk_workers *workers, int worker, double seconds)
{
    if (workers->callers_worker != worker || !may_help(workers))
        return false;
    const double seen = workers->caller_seen;
    return seen == INFINITY || yk_clock_seconds() - seen < seconds;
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

/* Returns the worker that the caller now covers, or -1. */
static int cover(yk_executor *executor)
{
    const int worker = may_help(executor->workers) && has_room() ? yk_workers_local(executor) : -1;
    move_caller(executor, worker);
    return worker;
}

/* Idle workers read that line, so it is written only to change it. */
static void set_runs_long(yk_workers *workers, bool runs_long)
{
    if (workers->caller_runs_long != runs_long)
        workers->caller_runs_long = runs_long;
}

void yk_caller_arrive(yk_executor *executor)
{
    yk_workers *workers = executor->workers;
    if (workers->caller_arrivals++ > 0 || workers->caller_is_blocked)
        return;
    if (workers->caller_runs_long && yk_clock_seconds() - workers->caller_seen > YK_SHORT_SECONDS)
        workers->caller_abstains = ABSTENTIONS;
    atomic_store_explicit(&workers->caller_seen, INFINITY, memory_order_relaxed);
}

void yk_caller_depart(yk_executor *executor)
{
    yk_workers *workers = executor->workers;
    if (--workers->caller_arrivals > 0 || workers->caller_is_blocked)
        return;
    if (workers->long_commands == 0)
        set_runs_long(workers, false);
    atomic_store_explicit(&workers->caller_seen, yk_clock_seconds(), memory_order_relaxed);
}

yk_caller_leave yk_caller_go(yk_executor *executor, bool to_wait)
{
    yk_workers *workers = executor->workers;
    const yk_caller_leave leave = {workers->caller_arrivals,
                                   to_wait && !workers->caller_is_blocked};
    yk_caller_arrive(executor);
    workers->caller_arrivals = 1;
    workers->caller_is_blocked |= leave.is_caller;
    yk_caller_depart(executor);
    return leave;
}

void yk_caller_come_back(yk_executor *executor, yk_caller_leave leave)
{
    yk_workers *workers = executor->workers;
    workers->caller_is_blocked &= !leave.is_caller;
    workers->caller_arrivals = leave.arrivals + 1;
    yk_caller_depart(executor);
}

/* ---- Submitting ---- */

static bool may_run_long(const yk_workers *workers)
{
    return YK_MAY_SPIN && workers->long_commands > 0 && workers->unsuited_commands == 0 &&
           workers->caller_abstains == 0 && has_room();
}

void yk_workers_submit(yk_executor *executor, yk_command *const *commands, size_t count,
                       int long_commands, int unsuited_commands)
{
    yk_workers *workers = executor->workers;
    /* A worker that plans a child, or a window which the caller has left behind, covers nobody. */
    const bool is_caller = !workers->caller_is_blocked && !yk_is_worker_thread();
    if (is_caller)
        yk_caller_arrive(executor);
    if (long_commands > 0) {
        workers->unsuited_commands += unsuited_commands;
        workers->long_commands += long_commands;
        if (workers->caller_abstains > 0)
            workers->caller_abstains--;
    }
    set_runs_long(workers, is_caller && may_run_long(workers));
    if (is_caller)
        cover(executor);
    else
        move_caller(executor, -1);
    yk_commands_start(executor, commands, count);
    if (is_caller)
        yk_caller_depart(executor);
}

bool yk_executor_is_all_short(const yk_executor *executor)
{
    return executor->workers->long_commands == 0;
}

/* ---- Waiting ---- */

/* The worker's thread may have lost this core in the middle of a turn, which spinning would only
 * prolong. After that turn it leaves the rest to the caller. */
static void let_turn_end(const yk_worker *own)
{
    for (int yields = 0; own->turn_taken && own->sleep == YK_AWAKE && yields < MOST_YIELDS;
         yields++)
        sched_yield();
}

static bool help_until(yk_executor *executor, bool (*test)(const void *), const void *context)
{
    const int worker = cover(executor);
    if (worker >= 0)
        let_turn_end(&executor->workers->all[worker]);
    /* A caller that is cleaning up after an error has yet to return its message. */
    yk_kept_message message;
    yk_message_keep(&message);
    bool passed = false;
    for (yk_idleness idle = {0}; !(passed = test(context));)
        if (worker >= 0 && yk_workers_run(executor, worker, YK_CALLER))
            idle = (yk_idleness){0};
        else if (!yk_workers_linger(executor, worker, &idle))
            break;
    yk_message_set(message.text);
    return passed;
}

static void sleep_until(yk_executor *executor, const void *awaited, bool (*test)(const void *),
                        const void *context)
{
    yk_workers *workers = executor->workers;
    set_runs_long(workers, false);
    move_caller(executor, -1);
    yk_condition *condition = &workers->callers_condition;
    starpu_pthread_mutex_lock(&condition->lock);
    workers->awaited = workers->sleeping_callers++ == 0 && awaited ? awaited : workers;
    while (!test(context))
        starpu_pthread_cond_wait(&condition->changed, &condition->lock);
    if (--workers->sleeping_callers == 0)
        workers->awaited = NULL;
    starpu_pthread_mutex_unlock(&condition->lock);
}

bool yk_caller_wait_briefly(yk_executor *executor, const yk_awaited *awaited)
{
    if (!YK_MAY_SPIN || !yk_executor_is_all_short(executor) || executor->workers->caller_is_blocked)
        return false;
    yk_caller_arrive(executor);
    const bool passed = has_room() && help_until(executor, awaited->test, awaited->context);
    yk_caller_depart(executor);
    return passed;
}

void yk_caller_wait(yk_executor *executor, yk_caller_leave leave, const yk_awaited *awaited)
{
    yk_workers *workers = executor->workers;
    if (leave.is_caller)
        set_runs_long(workers, awaited->may_overrun && may_run_long(workers));
    if (!leave.is_caller || !may_help(workers) || !has_room() ||
        !help_until(executor, awaited->test, awaited->context))
        sleep_until(executor, awaited->command, awaited->test, awaited->context);
}

void yk_workers_notify_caller(yk_executor *executor, const yk_command *command)
{
    yk_workers *workers = executor->workers;
    const void *awaited = workers->awaited;
    if (awaited == command || awaited == workers)
        yk_condition_broadcast(&workers->callers_condition);
    if (workers->sleeping_parents > 0)
        yk_children_notify_all(executor);
}
