#include "balance.h"

#include <math.h>

typedef enum worker_status {
    FREE, /* finishes at the same time as all other free workers */
    FULL, /* has all that its memory holds */
    IDLE
} worker_status;

typedef struct solution {
    int count;
    double slice; /* one slice's average part of the cost */
    const yk_cost_model *cost_models[YK_MAX_WORKERS];
    worker_status statuses[YK_MAX_WORKERS];
    int free_count;
    double seconds, speed; /* of the free workers: when they finish, and their cost per second */
} solution;

static void level(solution *found)
{
    double left = 1;
    found->free_count = 0;
    found->speed = 0;
    for (int worker = 0; worker < found->count; worker++) {
        const yk_cost_model *cost_model = found->cost_models[worker];
        if (found->statuses[worker] == FULL)
            left -= cost_model->most;
        if (found->statuses[worker] != FREE)
            continue;
        left += cost_model->fixed / cost_model->whole;
        found->speed += 1 / cost_model->whole;
        found->free_count++;
    }
    found->seconds = left / found->speed;
}

static double part_by(const yk_cost_model *cost_model, double seconds)
{
    return (seconds - cost_model->fixed) / cost_model->whole;
}

/* The worker whose saving is smallest relative to its overhead, if any saves less than its
 * overhead. Later workers are dropped first, and the first core last, so that a program's small
 * loops stay in one cache. */
static int find_useless(const solution *found)
{
    int useless = -1;
    double least = 1;
    for (int worker = found->count - 1; worker >= 0 && found->free_count > 1; worker--) {
        const yk_cost_model *cost_model = found->cost_models[worker];
        if (found->statuses[worker] != FREE)
            continue;
        const double saving =
            part_by(cost_model, found->seconds) / (found->speed - 1 / cost_model->whole);
        /* The worker may also be too slow for even one slice. */
        const double worth = fmin(
            saving / cost_model->overhead,
            (found->seconds + fmax(0, saving)) /
                (cost_model->fixed + fmax(cost_model->least, cost_model->whole * found->slice)));
        if (worth < 1 && (useless < 0 || worth * (worker == 0 && worth > 0 ? 4 : 1) < least)) {
            least = worth;
            useless = worker;
        }
    }
    return useless;
}

static void drop_useless(solution *found)
{
    for (int worker = 0; worker < found->count; worker++)
        if (found->statuses[worker] == IDLE)
            found->statuses[worker] = FREE;
    level(found);
    for (int useless = 0; (useless = find_useless(found)) >= 0; level(found))
        found->statuses[useless] = IDLE;
}

static int find_overfull(const solution *found)
{
    int overfull = -1, others = 0;
    for (int worker = 0; worker < found->count; worker++) {
        const yk_cost_model *cost_model = found->cost_models[worker];
        if (overfull < 0 && found->statuses[worker] == FREE && cost_model->most < 1 &&
            part_by(cost_model, found->seconds) > cost_model->most)
            overfull = worker;
        else
            others += found->statuses[worker] != FULL;
    }
    return others > 0 ? overfull : -1;
}

static void solve(solution *found)
{
    double capacity = 0;
    for (int worker = 0; worker < found->count; worker++) {
        capacity += found->cost_models[worker]->most;
    }
    for (int worker = 0; worker < found->count; worker++)
        found->statuses[worker] =
            capacity >= 1 && found->cost_models[worker]->most == 0 ? FULL : FREE;
    drop_useless(found);
    /* Where the memories together are too small, every share is run in parts anyway. */
    for (int overfull = 0; capacity >= 1 && (overfull = find_overfull(found)) >= 0;
         drop_useless(found))
        found->statuses[overfull] = FULL;
}

static double part_of(const solution *found, int worker)
{
    if (found->statuses[worker] == FREE)
        return fmax(0, part_by(found->cost_models[worker], found->seconds));
    return found->statuses[worker] == FULL ? found->cost_models[worker]->most : 0;
}

/* An accelerator takes a core to drive it, which could be computing instead. */
static bool prefer_hosts(const yk_problem *problem, solution *found)
{
    bool changed = false;
    for (int worker = 0; worker < problem->count; worker++) {
        const yk_worker_costs *costs = &problem->worker_costs[worker];
        if (costs->host.whole > 0 &&
            part_by(&costs->host, found->seconds) > costs->switch_margin * part_of(found, worker)) {
            found->cost_models[worker] = &costs->host;
            changed = true;
        }
    }
    return changed;
}

/* The share of a worker that is far slower than a later one is rounded down, and the later workers
 * share the remainder. */
static void lay_out(const yk_problem *problem, const solution *found, yk_slab *split)
{
    const double slices = (double)problem->slices;
    double cost = 0, parts_left = 0, fastest_after[YK_MAX_WORKERS], fastest = INFINITY;
    int last = -1;
    for (int worker = problem->count; worker-- > 0;) {
        const double part = part_of(found, worker);
        fastest_after[worker] = fastest;
        fastest = part > 0 && found->statuses[worker] == FREE
                      ? fmin(fastest, found->cost_models[worker]->whole)
                      : fastest;
        parts_left += part;
        last = part > 0 && last < 0 ? worker : last;
    }
    for (int worker = 0; worker < problem->count; worker++) {
        const double part = part_of(found, worker), begin = yk_slab_begin(split, worker);
        const bool slow = found->cost_models[worker]->whole > 4 * fastest_after[worker];
        const double wanted = slow || found->statuses[worker] != FREE || part == 0
                                  ? part
                                  : part * (1 - cost) / parts_left;
        const double position = yk_profile_position(&problem->profile, cost + wanted) * slices;
        const double end = fmax(begin, floor(position + (slow ? 0.1 : 0.5)) / slices);
        split[worker] =
            (yk_slab){worker >= last ? 1 : end,
                      found->cost_models[worker] == &problem->worker_costs[worker].host};
        cost = slow ? yk_profile_between(&problem->profile, 0, end) : cost + wanted;
        parts_left -= part;
    }
}

void yk_split_for_one(int count, int worker, yk_slab *split)
{
    for (int each = 0; each < count; each++)
        split[each] = (yk_slab){.end = each >= worker};
}

/* With few slices, rounding can give a slow worker far more than its part. And an accelerator that
 * works alone has no halos to exchange. */
static void prefer_one_worker(const yk_problem *problem, yk_slab *split)
{
    const double shared = yk_split_seconds(problem, split);
    double least = INFINITY;
    int best = -1;
    for (int worker = 0; worker < problem->count; worker++) {
        const yk_cost_model *cost_model = &problem->worker_costs[worker].device;
        const double seconds =
            cost_model->fixed - cost_model->exchange + cost_model->whole + cost_model->overhead;
        if (cost_model->most >= 1 && seconds < least &&
            seconds < (cost_model->exchange > 0 ? 1 : 0.9) * shared) {
            least = seconds;
            best = worker;
        }
    }
    if (best >= 0)
        yk_split_for_one(problem->count, best, split);
}

void yk_balance_shares(const yk_problem *problem, yk_slab *split)
{
    solution found;
    found.count = problem->count;
    found.slice = 1 / (double)problem->slices;
    for (int worker = 0; worker < found.count; worker++)
        found.cost_models[worker] = &problem->worker_costs[worker].device;
    solve(&found);
    if (prefer_hosts(problem, &found))
        solve(&found);
    lay_out(problem, &found, split);
}

void yk_balance(const yk_problem *problem, yk_slab *split)
{
    yk_balance_shares(problem, split);
    prefer_one_worker(problem, split);
}

double yk_split_seconds(const yk_problem *problem, const yk_slab *split)
{
    double longest = 0, overhead = 0;
    for (int worker = 0; worker < problem->count; worker++) {
        const yk_worker_costs *costs = &problem->worker_costs[worker];
        const yk_cost_model *cost_model = split[worker].on_host ? &costs->host : &costs->device;
        const double begin = yk_slab_begin(split, worker), end = split[worker].end;
        if (end <= begin)
            continue;
        double seconds =
            cost_model->fixed - (end - begin == 1 ? cost_model->exchange : 0) +
            fmax(cost_model->least,
                 cost_model->whole * yk_profile_between(&problem->profile, begin, end));
        /* Slices that do not fit in the device's memory go to the worker's core, if that is
         * allowed. */
        if (end - begin > cost_model->most + 1 / (double)problem->slices && costs->host.whole > 0)
            seconds += costs->host.whole * (end - begin - cost_model->most);
        longest = fmax(longest, seconds);
        overhead += cost_model->overhead;
    }
    return longest + overhead;
}
