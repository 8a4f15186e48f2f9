#include "engine/crew.h"

#include "base/clock.h"
#include "engine/direct.h"
#include "exec/placement.h"
#include "exec/spin.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <time.h>

/* Waking a thread takes tens of microseconds, so each first waits this long awake. */
static const double spin_seconds = 200e-6;
/* StarPU may have chores for a worker that no job announces. */
static const double nap_seconds = 50e-3;
/* Nobody wakes a worker that the caller stands in for. It looks this often whether the caller has
 * left it work, which it has if it has been away for longer than the second. */
static const double doze_seconds = 1e-3, away_seconds = 50e-6;

typedef enum wakefulness {
    AWAKE,
    DOZING,
    NAPPING
} wakefulness;

typedef struct bell {
    pthread_mutex_t lock;
    pthread_cond_t rung;
} bell;

typedef struct seat {
    _Alignas(64) atomic_bool queue_lock;
    yk_job *_Atomic first;
    yk_job *last;
    _Alignas(64) atomic_bool taken;
    atomic_uint_fast64_t heard; /* the news that its holders have acted on */
    _Alignas(64) _Atomic wakefulness state;
    bell bell;
} seat;

/* What different threads write at different rates has a cache line each. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding) */
static struct {
    int size;
    uint64_t arithmetic_mode; /* the workers', which they have from the thread that started them */
    int16_t worker_of_cpu[CPU_SETSIZE]; /* or -1 */
    atomic_bool dismissed;
    atomic_int callers_seat; /* or -1 */
    _Alignas(64) atomic_int long_jobs;
    _Alignas(64) _Atomic double caller_seen; /* infinite while it waits awake */
    /* Counts the times that schedulers may have got something to give out. */
    _Alignas(64) atomic_uint_fast64_t news;
    _Alignas(64) const void *_Atomic awaited; /* by a sleeping caller: a job, or this for any */
    bell callers_bell;
    seat seats[YK_MAX_WORKERS];
} crew;

/* ---- Sleeping and waking ---- */

static void make_bell(bell *made)
{
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->rung, &steady);
    pthread_condattr_destroy(&steady);
}

static void destroy_bell(bell *old)
{
    pthread_mutex_destroy(&old->lock);
    pthread_cond_destroy(&old->rung);
}

static void ring(bell *sleepers)
{
    pthread_mutex_lock(&sleepers->lock);
    pthread_mutex_unlock(&sleepers->lock);
    pthread_cond_signal(&sleepers->rung);
}

static bool has_work(const seat *own)
{
    return own->first || own->heard != crew.news;
}

static bool was_stood_in_for(int worker, double within_seconds)
{
    return crew.callers_seat == worker && crew.long_jobs == 0 &&
           yk_clock_seconds() - crew.caller_seen < within_seconds;
}

static bool may_doze(int worker)
{
    return was_stood_in_for(worker, has_work(&crew.seats[worker]) ? away_seconds : doze_seconds);
}

static void wake(int worker)
{
    seat *own = &crew.seats[worker];
    const wakefulness state = own->state;
    if (state == AWAKE || (state == DOZING && was_stood_in_for(worker, away_seconds)))
        return;
    if (atomic_exchange(&own->state, AWAKE) != AWAKE)
        ring(&own->bell);
}

static void spread_news(void)
{
    crew.news++;
    for (int worker = 0; worker < crew.size; worker++)
        wake(worker);
}

/* Returns whether it slept until the end. */
static bool sleep_for(int worker, wakefulness state, double seconds)
{
    seat *own = &crew.seats[worker];
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += (long)(seconds * 1e9);
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&own->bell.lock);
    own->state = state;
    const bool slept = !crew.dismissed && (state == DOZING ? may_doze(worker) : !has_work(own)) &&
                       pthread_cond_timedwait(&own->bell.rung, &own->bell.lock, &until) != 0;
    own->state = AWAKE;
    pthread_mutex_unlock(&own->bell.lock);
    return slept;
}

/* ---- Jobs ---- */

/* In order of planning, which is the order in which the program's own loops would use the cache. */
static void enqueue(seat *own, yk_job *job)
{
    const uint64_t number = job->command->number;
    yk_job *before = own->first && own->last->command->number < number ? own->last : NULL;
    job->next = before ? NULL : own->first;
    for (; job->next && job->next->command->number < number; job->next = before->next)
        before = job->next;
    if (!job->next)
        own->last = job;
    if (before)
        before->next = job;
    else
        own->first = job;
}

void yk_crew_offer(yk_job *job, int waker)
{
    if (job->command->worker == YK_PLACED_LATE) {
        yk_placement_ready(job, waker);
        spread_news();
        return;
    }
    const int worker = job->command->worker;
    seat *own = &crew.seats[worker];
    yk_spin_take(&own->queue_lock);
    enqueue(own, job);
    yk_spin_give(&own->queue_lock);
    wake(worker);
}

static yk_job *take_pinned(seat *own)
{
    yk_spin_take(&own->queue_lock);
    yk_job *job = own->first;
    atomic_store_explicit(&own->first, job->next, memory_order_relaxed);
    yk_spin_give(&own->queue_lock);
    return job;
}

/* A seat that got a task asks again next time, news or no news. */
static yk_job *take_late(seat *own, int worker)
{
    const uint64_t latest = crew.news;
    yk_job *job = own->heard != latest ? yk_placement_next(worker) : NULL;
    if (!job)
        own->heard = latest;
    return job;
}

static void run(yk_job *job, int worker)
{
    const bool late = job->command->worker == YK_PLACED_LATE;
    job->device = worker;
    yk_job_execute(job);
    if (late && yk_placement_done(job))
        spread_news();
    if (job->is_long)
        crew.long_jobs--;
    yk_direct_finish(job, worker);
}

/* Returns whether there was one. */
static bool run_one(int worker)
{
    seat *own = &crew.seats[worker];
    if (!has_work(own) || !yk_spin_try(&own->taken))
        return false;
    yk_job *job = own->first ? take_pinned(own) : take_late(own, worker);
    if (job)
        run(job, worker);
    yk_spin_give(&own->taken);
    return job != NULL;
}

/* ---- Workers ---- */

typedef struct idleness {
    unsigned turns;
    double since;
} idleness;

/* Waits a moment awake, and returns false once it has done that for long enough. */
static bool linger(idleness *idle)
{
    if (!yk_spin(&idle->turns))
        return true;
    const double now = yk_clock_seconds();
    idle->since = idle->since > 0 ? idle->since : now;
    return now - idle->since < spin_seconds;
}

void yk_crew_work(int worker)
{
    static _Thread_local idleness idle;
    while (!crew.dismissed) {
        if (may_doze(worker))
            sleep_for(worker, DOZING, doze_seconds);
        else if (run_one(worker))
            idle = (idleness){0, 0};
        else if (!linger(&idle) && sleep_for(worker, NAPPING, nap_seconds))
            return;
    }
}

/* ---- The caller ---- */

static void move_caller(int worker)
{
    const int before = crew.callers_seat;
    if (before == worker)
        return;
    crew.callers_seat = worker;
    if (before >= 0 && has_work(&crew.seats[before]))
        wake(before);
}

/* Rounding and flushing to zero, which belong to a thread. */
static uint64_t arithmetic_mode(void)
{
#if defined(__x86_64__)
    const unsigned exception_flags = 0x3f;
    return __builtin_ia32_stmxcsr() & ~exception_flags;
#elif defined(__aarch64__)
    uint64_t mode = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
#else
    return (uint64_t)fegetround();
#endif
}

/* Returns the worker that it now stands in for, or -1. */
static int stand_in(double seen)
{
    const bool may = crew.long_jobs == 0 && arithmetic_mode() == crew.arithmetic_mode;
    const int cpu = may ? sched_getcpu() : -1;
    const int worker = cpu >= 0 && cpu < CPU_SETSIZE ? crew.worker_of_cpu[cpu] : -1;
    atomic_store_explicit(&crew.caller_seen, seen, memory_order_relaxed);
    move_caller(worker);
    return worker;
}

void yk_crew_expect(int long_jobs)
{
    if (long_jobs > 0)
        crew.long_jobs += long_jobs;
    stand_in(yk_clock_seconds());
}

bool yk_crew_is_all_brief(void)
{
    return crew.long_jobs == 0;
}

/* Any job that it meets is brief, so none that it need not wait for holds it up. */
static bool wait_awake(bool (*test)(void *context), void *context)
{
    const int worker = stand_in(INFINITY);
    /* A caller that is cleaning up after an error has yet to return its message. */
    yk_kept_message message;
    yk_message_keep(&message);
    bool passed = false;
    for (idleness idle = {0, 0}; !(passed = test(context));)
        if (worker >= 0 && run_one(worker))
            idle = (idleness){0, 0};
        else if (!linger(&idle))
            break;
    crew.caller_seen = yk_clock_seconds();
    yk_message_set(message.text);
    return passed;
}

void yk_crew_wait(const yk_job *job, bool (*test)(void *context), void *context)
{
    if (test(context) || (crew.long_jobs == 0 && wait_awake(test, context)))
        return;
    move_caller(-1);
    pthread_mutex_lock(&crew.callers_bell.lock);
    crew.awaited = job ? (const void *)job : &crew;
    while (!test(context))
        pthread_cond_wait(&crew.callers_bell.rung, &crew.callers_bell.lock);
    crew.awaited = NULL;
    pthread_mutex_unlock(&crew.callers_bell.lock);
}

void yk_crew_notify(const yk_job *job)
{
    const void *awaited = crew.awaited;
    if (awaited == job || awaited == &crew)
        ring(&crew.callers_bell);
}

/* ---- Lifetime ---- */

/* Workers that are not bound leave the caller a core of its own. */
static void find_cores(const yk_survey *survey, const yk_machine *machine)
{
    memset(crew.worker_of_cpu, -1, sizeof crew.worker_of_cpu);
    for (int worker = 0; worker < crew.size; worker++) {
        const yk_span cores = yk_survey_cores_for(survey, machine, worker);
        for (int cpu = 0; yk_span_length(cores) == 1 && cpu < CPU_SETSIZE; cpu++)
            if (yk_topology_core_has_cpu(survey->topology, cores.begin, cpu))
                crew.worker_of_cpu[cpu] = (int16_t)worker;
    }
}

void yk_crew_open(const yk_survey *survey, const yk_machine *machine)
{
    crew.size = machine->core_count;
    crew.arithmetic_mode = arithmetic_mode();
    find_cores(survey, machine);
    crew.dismissed = false;
    crew.callers_seat = -1;
    crew.long_jobs = 0;
    make_bell(&crew.callers_bell);
    for (seat *each = crew.seats; each < crew.seats + crew.size; each++) {
        each->heard = crew.news;
        make_bell(&each->bell);
    }
}

void yk_crew_dismiss(void)
{
    crew.dismissed = true;
    for (seat *each = crew.seats; each < crew.seats + crew.size; each++)
        ring(&each->bell);
}

void yk_crew_close(void)
{
    destroy_bell(&crew.callers_bell);
    for (seat *each = crew.seats; each < crew.seats + crew.size; each++)
        destroy_bell(&each->bell);
    crew.size = 0;
}
