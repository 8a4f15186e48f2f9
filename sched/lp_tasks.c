/* Tasks under `lp`: each kind is assigned to the devices in the ratios that a linear program gives,
 * from the measured times and the pending work. The cores are one device, with one queue. */
#include "builtin.h"
#include "queue.h"
#include "ratios.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A device is probed until it has this many timings of a kind, as one timing may be an
     * outlier. */
    PROBES = 2,
    /* A device is probed again once the other devices have spent this many times its time on that
     * kind. */
    REPROBE_FACTOR = 32
};

/* A solve takes tens of microseconds, so changes are looked for only after this much work. */
static const double seconds_between_reviews = 2e-3;
/* A significant change: a factor on a time, or the part of the pending work that has changed
 * kind. */
static const double marked_factor = 1.2, marked_shift = 0.1;

/* One kind on one device. */
typedef struct pairing {
    int workers; /* how many of the device's workers the kind allows */
    yk_rate rate;
    double solved_seconds; /* the time that the ratio was solved for, or 0 */
    double ratio;
    double credit; /* the tasks that the ratio owes the device */
    double
        untried_seconds; /* other devices' seconds on this kind since this device's latest timing */
    int64_t tasks;       /* queued or running */
} pairing;

typedef struct kind_state {
    const yk_task_kind *kind;
    struct kind_state *next;
    int device_count;    /* how many devices the kind allows */
    double solved_share; /* the kind's part of the pending work at the latest solve */
    pairing devices[];
} kind_state;

typedef struct worker_state {
    yk_task_queue queue;      /* of the device with this index */
    yk_task_queue unassigned; /* the old `queue`, while its tasks are reassigned */
    yk_task_queue probes;     /* for the same device; taken before `queue` */
    int holding;
} worker_state;

typedef struct lp_state {
    int cores, device_count;
    kind_state *kinds, **by_index;
    int capacity;
    /* For any idle worker: tasks of a kind that has no timing yet, or whose state could not be
     * allocated. */
    yk_task_queue untimed, untimed_unassigned;
    double arrivals; /* stamped on each task, to keep the order when tasks are reassigned */
    double unreviewed_seconds;
    worker_state workers[];
} lp_state;

/* ---- Devices and kinds ---- */

static int device_of(const lp_state *state, int worker)
{
    return worker < state->cores ? 0 : worker - state->cores + (state->cores > 0);
}

static void count_devices(lp_state *state, const yk_pool *pool)
{
    while (state->cores < pool->worker_count && pool->workers[state->cores]->kind == YK_CPU)
        state->cores++;
    state->device_count = device_of(state, pool->worker_count - 1) + 1;
}

static kind_state *find_kind(const lp_state *state, const yk_ready_task *task)
{
    return task->kind->index < state->capacity ? state->by_index[task->kind->index] : NULL;
}

static bool reserve_kind(lp_state *state, int index)
{
    if (index < state->capacity)
        return true;
    const int capacity = 2 * (index + 1);
    kind_state **grown = realloc(state->by_index, capacity * sizeof(kind_state *));
    if (!grown)
        return false;
    memset(grown + state->capacity, 0, (capacity - state->capacity) * sizeof(kind_state *));
    state->by_index = grown;
    state->capacity = capacity;
    return true;
}

static void add_kind(lp_state *state, const yk_pool *pool, const yk_ready_task *task)
{
    if (!reserve_kind(state, task->kind->index))
        return;
    kind_state *kind = calloc(1, sizeof *kind + state->device_count * sizeof(pairing));
    if (!kind)
        return;
    kind->kind = task->kind;
    for (int worker = 0; worker < pool->worker_count; worker++)
        if (yk_task_allows(task, worker) && kind->devices[device_of(state, worker)].workers++ == 0)
            kind->device_count++;
    kind->next = state->kinds;
    state->kinds = state->by_index[task->kind->index] = kind;
}

/* Of two timings the shorter is used, since noise only ever adds time. 0 without timings. */
static double seconds_of(const pairing *pair)
{
    const yk_rate *rate = &pair->rate;
    return rate->count == 2 ? fmin(rate->samples[0], rate->samples[1]) : yk_rate_average(rate);
}

/* In tasks per second. */
static double speed_of(const pairing *pair)
{
    return pair->rate.count > 0 ? pair->workers / seconds_of(pair) : 0;
}

static double total_speed(const lp_state *state, const kind_state *kind)
{
    double speed = 0;
    for (int device = 0; device < state->device_count; device++)
        speed += speed_of(&kind->devices[device]);
    return speed;
}

/* The time that all devices together would take for a kind's pending tasks; 0 if the kind is
 * untimed. */
static double pending_work(const lp_state *state, const kind_state *kind)
{
    const double speed = kind->kind->pending > 0 ? total_speed(state, kind) : 0;
    return speed > 0 ? (double)kind->kind->pending / speed : 0;
}

static double total_work(const lp_state *state)
{
    double work = 0;
    for (const kind_state *kind = state->kinds; kind; kind = kind->next)
        work += pending_work(state, kind);
    return work;
}

/* ---- Assigning ---- */

static bool needs_probe(const pairing *pair)
{
    return pair->workers > 0 && pair->tasks == 0 &&
           (pair->rate.count < PROBES ||
            pair->untried_seconds > REPROBE_FACTOR * pair->solved_seconds);
}

static int device_to_probe(const lp_state *state, const kind_state *kind)
{
    for (int device = 0; kind->device_count > 1 && device < state->device_count; device++)
        if (needs_probe(&kind->devices[device]))
            return device;
    return -1;
}

/* The device that the ratios owe most; -1 if the kind has a choice and no ratios yet. */
static int device_owed(const lp_state *state, const kind_state *kind)
{
    int owed = -1;
    double most = -INFINITY;
    for (int device = 0; device < state->device_count; device++) {
        const pairing *pair = &kind->devices[device];
        const bool only_choice = kind->device_count == 1 && pair->workers > 0;
        if ((pair->ratio > 0 || only_choice) && pair->credit + pair->ratio > most) {
            owed = device;
            most = pair->credit + pair->ratio;
        }
    }
    return owed;
}

static void send_probe(lp_state *state, kind_state *kind, yk_ready_task *task, int device)
{
    kind->devices[device].tasks++;
    yk_task_queue_push(&state->workers[device].probes, task);
}

static void assign(lp_state *state, yk_ready_task *task)
{
    kind_state *kind = find_kind(state, task);
    const int owed = kind ? device_owed(state, kind) : -1;
    if (owed < 0) {
        yk_task_queue_push(&state->untimed, task);
        return;
    }
    const int probed = device_to_probe(state, kind);
    if (probed >= 0) {
        send_probe(state, kind, task, probed);
        return;
    }
    for (int device = 0; device < state->device_count; device++)
        kind->devices[device].credit += kind->devices[device].ratio;
    kind->devices[owed].credit -= 1;
    kind->devices[owed].tasks++;
    yk_task_queue_push(&state->workers[owed].queue, task);
}

/* A probe may fall due when all tasks of its kind are assigned. Then a device gives up its next
 * task. */
static void spare_a_probe(lp_state *state, int device)
{
    yk_ready_task *task = state->workers[device].queue.first;
    if (!task)
        return;
    kind_state *kind = find_kind(state, task);
    const int probed = device_to_probe(state, kind);
    if (probed < 0)
        return;
    yk_task_queue_remove(&state->workers[device].queue, task);
    kind->devices[device].tasks--;
    send_probe(state, kind, task, probed);
}

static bool comes_before(const yk_ready_task *task, const yk_ready_task *other)
{
    if (!task || !other)
        return task != NULL;
    return task->priority != other->priority ? task->priority > other->priority
                                             : task->stamp < other->stamp;
}

static yk_ready_task *take_unassigned(lp_state *state)
{
    yk_task_queue *earliest = &state->untimed_unassigned;
    for (int device = 0; device < state->device_count; device++)
        if (comes_before(state->workers[device].unassigned.first, earliest->first))
            earliest = &state->workers[device].unassigned;
    return yk_task_pick_take(&(yk_task_pick){earliest, earliest->first});
}

/* A program may submit all its tasks before the first timing, so new ratios must reach the tasks
 * that are queued already. */
static void reassign(lp_state *state)
{
    state->untimed_unassigned = state->untimed;
    state->untimed = (yk_task_queue){0};
    for (int device = 0; device < state->device_count; device++) {
        worker_state *own = &state->workers[device];
        for (const yk_ready_task *task = own->queue.first; task; task = task->next)
            find_kind(state, task)->devices[device].tasks--;
        own->unassigned = own->queue;
        own->queue = (yk_task_queue){0};
    }
    for (yk_ready_task *task = take_unassigned(state); task; task = take_unassigned(state))
        assign(state, task);
}

/* ---- Solving ---- */

/* With these ratios the devices finish each kind together. That is the optimum for one kind, and
 * the fallback for kinds with nothing pending, or for all kinds if the program cannot be solved. */
static void share_by_speed(const lp_state *state, kind_state *kind)
{
    const double speed = total_speed(state, kind);
    for (int device = 0; device < state->device_count; device++) {
        pairing *pair = &kind->devices[device];
        pair->solved_seconds = seconds_of(pair);
        pair->ratio = isnormal(speed) ? speed_of(pair) / speed : 0;
        pair->credit = fmin(fmax(pair->credit, -1), 1);
    }
}

static void share_by_program(const lp_state *state, int pending_kinds)
{
    const int devices = state->device_count;
    double *loads = calloc(2 * (size_t)pending_kinds * devices, sizeof *loads);
    if (!loads)
        return;
    double *ratios = loads + pending_kinds * devices, *cell = loads;
    for (const kind_state *kind = state->kinds; kind; kind = kind->next)
        for (int device = 0; kind->solved_share > 0 && device < devices; device++) {
            const double speed = speed_of(&kind->devices[device]);
            *cell++ = speed > 0 ? (double)kind->kind->pending / speed : 0;
        }
    if (yk_ratios_solve(pending_kinds, devices, loads, ratios))
        for (kind_state *kind = state->kinds; kind; kind = kind->next)
            for (int device = 0; kind->solved_share > 0 && device < devices; device++)
                kind->devices[device].ratio = *ratios++;
    free(loads);
}

static void solve(lp_state *state)
{
    const double work = total_work(state);
    int pending_kinds = 0;
    for (kind_state *kind = state->kinds; kind; kind = kind->next) {
        share_by_speed(state, kind);
        kind->solved_share = work > 0 ? pending_work(state, kind) / work : 0;
        pending_kinds += kind->solved_share > 0;
    }
    if (pending_kinds > 1)
        share_by_program(state, pending_kinds);
    reassign(state);
}

static bool has_changed_markedly(const lp_state *state)
{
    const double work = total_work(state);
    double shift = 0;
    for (const kind_state *kind = state->kinds; kind; kind = kind->next) {
        for (int device = 0; device < state->device_count; device++) {
            const double now = seconds_of(&kind->devices[device]);
            const double then = kind->devices[device].solved_seconds;
            if (now > marked_factor * then || then > marked_factor * now)
                return true;
        }
        if (work > 0)
            shift += fmax(pending_work(state, kind) / work - kind->solved_share, 0);
    }
    return shift > marked_shift;
}

/* ---- The policy ---- */

static void ready(void *opaque, const yk_pool *pool, yk_ready_task *task)
{
    lp_state *state = opaque;
    if (state->device_count == 0)
        count_devices(state, pool);
    if (state->device_count == 1) {
        yk_task_queue_push(&state->workers[0].queue, task);
        return;
    }
    if (!find_kind(state, task))
        add_kind(state, pool, task);
    task->stamp = state->arrivals++;
    assign(state, task);
}

static yk_ready_task *next(void *opaque, const yk_pool *pool, int worker)
{
    (void)pool;
    lp_state *state = opaque;
    const int device = device_of(state, worker);
    yk_task_pick pick = {0};
    yk_task_pick_consider(&pick, &state->workers[device].probes, worker);
    yk_task_pick_consider(&pick, &state->workers[device].queue, worker);
    if (state->workers[worker].holding == 0)
        yk_task_pick_consider(&pick, &state->untimed, worker);
    if (!pick.task)
        return NULL;
    kind_state *kind = find_kind(state, pick.task);
    if (kind && pick.queue == &state->untimed)
        kind->devices[device].tasks++;
    state->workers[worker].holding++;
    return yk_task_pick_take(&pick);
}

static void learn(lp_state *state, kind_state *kind, pairing *pair, double seconds)
{
    if (!yk_rate_record(&pair->rate, seconds))
        return;
    for (int device = 0; device < state->device_count; device++)
        kind->devices[device].untried_seconds += seconds;
    pair->untried_seconds = 0;

    state->unreviewed_seconds += seconds;
    if (pair->rate.count > PROBES && state->unreviewed_seconds < seconds_between_reviews)
        return;
    state->unreviewed_seconds = 0;
    if (has_changed_markedly(state))
        solve(state);
}

static void done(void *opaque, const yk_pool *pool, const yk_ready_task *task, int worker,
                 double seconds)
{
    (void)pool;
    lp_state *state = opaque;
    state->workers[worker].holding--;
    kind_state *kind = find_kind(state, task);
    if (!kind)
        return;
    const int device = device_of(state, worker);
    pairing *pair = &kind->devices[device];
    /* The task may have started before there was memory to count it. */
    pair->tasks -= pair->tasks > 0;
    learn(state, kind, pair, seconds);
    spare_a_probe(state, device);
}

static void finish(void *opaque)
{
    lp_state *state = opaque;
    for (int index = 0; index < state->capacity; index++)
        free(state->by_index[index]);
    free(state->by_index);
}

const yk_task_policy yk_tasks_lp = {
    .state_size = sizeof(lp_state),
    .worker_state_size = sizeof(worker_state),
    .ready = ready,
    .next = next,
    .done = done,
    .finish = finish,
};
