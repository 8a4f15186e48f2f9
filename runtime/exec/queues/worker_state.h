/* What workers.c, caller.c and children.c share. Whatever different threads write at different
 * rates has a cache line to itself. */
#ifndef YOKE_EXEC_QUEUES_WORKER_STATE_H
#define YOKE_EXEC_QUEUES_WORKER_STATE_H

#include "exec/queues/children.h"
#include "exec/queues/commands.h"
#include "exec/queues/device_thread.h"
#include "exec/queues/workers.h"

#include <sched.h>

typedef struct yk_shared_queue {
    atomic_bool lock;
    yk_command *_Atomic first;
    yk_command *last;
} yk_shared_queue;

typedef struct yk_child_deque {
    atomic_bool lock;
    yk_child *_Atomic oldest;
    yk_child *newest;
} yk_child_deque;

typedef enum yk_sleep {
    YK_AWAKE,
    YK_BEHIND_CALLER, /* the caller has its core, and will run its commands */
    YK_ASLEEP
} yk_sleep;

/* NOLINTBEGIN(clang-analyzer-optin.performance.Padding) */
typedef struct yk_worker {
    _Alignas(64) yk_shared_queue bound;
    /* Comes before those. It passes a command to an idle worker with one write, and no lock. */
    yk_command *_Atomic mailbox;
    atomic_bool poked;
    _Alignas(64) atomic_bool turn_taken;
    _Atomic double turn_seconds; /* that the latest turn lasted */
    _Alignas(64) yk_shared_queue unbound;
    _Alignas(64) yk_child_deque children;
    _Alignas(64) atomic_bool in_call; /* its thread is inside a host task */
    atomic_bool call_lock;            /* keeps it so, while another thread takes a command */
    const yk_child *_Atomic waiting;  /* that task, while it has no descendant to run */
    _Alignas(64) _Atomic yk_sleep sleep;
    atomic_bool has_task;     /* a call of yk_workers_serve is requested or running */
    atomic_bool looks_seldom; /* behind the caller, so the last other worker to sleep wakes it */
    bool shares_drivers_core; /* so that polling would take its device's time */
    yk_span numa_cores;       /* see yk_machine_numa_cores */
    yk_condition condition;
    yk_device_thread *thread; /* NULL if the worker is one of StarPU's */
} yk_worker;

struct yk_workers {
    int count;
    atomic_bool dismissed;
    atomic_int callers_worker;          /* or -1 */
    atomic_bool caller_runs_long;       /* it covers its worker even for long commands */
    atomic_int roots;                   /* see yk_children_count_roots */
    int16_t worker_of_cpu[YK_MAX_CPUS]; /* or -1 */
    _Alignas(64) atomic_int long_commands;
    atomic_int unsuited_commands; /* those that do not suit the caller */
    _Alignas(64) atomic_int messages;
    _Alignas(64) atomic_int sleepers;        /* those that are YK_ASLEEP, or have no task */
    _Alignas(64) _Atomic double caller_seen; /* infinite from its arrival to its departure */
    int caller_arrivals;        /* of the thread that has the lock, with no departure yet */
    bool caller_is_blocked;     /* without the lock, so no other thread may cover a worker */
    atomic_int caller_abstains; /* from so many more long loops */
    _Alignas(64) atomic_uint_fast64_t window_mark;
    /* By the callers that sleep: a command, or this struct for any. */
    _Alignas(64) const void *_Atomic awaited;
    atomic_int sleeping_parents;
    int sleeping_callers;
    yk_condition callers_condition;
    yk_worker all[];
};
/* NOLINTEND(clang-analyzer-optin.performance.Padding) */

/* One thread's present spell without work. All zeros starts one. */
typedef struct yk_idleness {
    unsigned turns;
    double since, renewed;
    int victim;                /* the next worker to look at */
    const yk_command *sighted; /* at the head of that worker's queue, at the last look */
} yk_idleness;

/* Runs some of a worker's commands, if there are any and its turn is free. */
bool yk_workers_run(yk_executor *executor, int worker, yk_runner runner);

/* Waits a moment awake, or steals work for `thief`, which is a worker whose turn this thread may
 * take, or -1. Returns false once the thread has been idle for long enough to sleep. */
bool yk_workers_linger(yk_executor *executor, int thief, yk_idleness *idle);

/* Gives up a worker's turn, and sees to the work that is left. */
void yk_workers_end_turn(yk_executor *executor, int worker);

void yk_workers_wake(yk_executor *executor, int worker);

/* Ends its sleep, if it is serving and asleep. */
void yk_worker_signal(yk_worker *worker);

/* The same, and has it look at its device. A back end calls this from a thread of the driver's. */
void yk_worker_poke(void *worker);

static inline bool yk_command_is_call(const yk_command *command)
{
    return command->kind == YK_COMMAND_RUN && command->run.loop->options.is_call;
}

/* The next of the commands that are bound to it, or NULL. */
static inline yk_command *yk_worker_first_bound(const yk_worker *worker)
{
    yk_command *first = worker->mailbox;
    return first ? first : worker->bound.first;
}

static inline bool yk_worker_has_work(const yk_worker *worker)
{
    return yk_worker_first_bound(worker) || worker->unbound.first || worker->poked;
}

/* Whether the caller has been on that worker's core within so many seconds, and can run its work.
 */
bool yk_caller_covers(const yk_workers *workers, int worker, double seconds);

void yk_caller_start(yk_workers *workers, const yk_survey *survey);

#endif
