#include "coupled_loops.h"

#include <math.h>
#include <string.h>

enum {
    MOST_LOOPS = 32
};

/* At each decision, earlier passes count for this much less. */
static const double decay = 0.9, least_weight = 0.05;
/* A smaller gain is within the model's error. A larger one cannot be noise. */
static const double least_gain = 0.015, clear_gain = 0.2;
/* The number of remaining passes is unknown. A gain is expected to last this many times as long as
 * it has been predicted, and a clear gain this many passes more. */
static const double lasting = 4, clear_passes = 8;

static bool in_one_group(const yk_coupled_loop *one, const yk_coupled_loop *other)
{
    const yk_coupled_loop *each = one;
    while (each != other && each->next != one)
        each = each->next;
    return each == other;
}

void yk_coupled_loops_join(yk_coupled_loop *coupled)
{
    const yk_loop_info *loop = coupled->model.loop;
    for (int index = 0; index < loop->supplier_count; index++) {
        yk_coupled_loop *other = loop->suppliers[index].state, *next = coupled->next;
        if (other->next && !in_one_group(coupled, other)) {
            coupled->next = other->next;
            other->next = next;
        }
    }
}

/* ---- What data costs ---- */

/* The part of the slices that an accelerator's memory has in `one` and not in `other`. */
static double only_in(const yk_slab *one, const yk_slab *other, int worker)
{
    const double begin = yk_slab_begin(one, worker), end = one[worker].end;
    const double common = fmin(end, other[worker].end) - fmax(begin, yk_slab_begin(other, worker));
    return one[worker].on_host ? 0 : end - begin - (other[worker].on_host ? 0 : fmax(0, common));
}

static double transfer_seconds(const yk_model *model, const yk_slab *from, const yk_slab *to,
                               double bytes_in, double bytes_out)
{
    const yk_loop_info *loop = model->loop;
    double seconds = 0;
    for (int worker = loop->worker_count - 1; worker >= 0 && yk_is_accelerator(loop, worker);
         worker--) {
        const double bytes = (double)loop->slices * (only_in(to, from, worker) * bytes_in +
                                                     only_in(from, to, worker) * bytes_out);
        if (bytes > 0)
            seconds += YK_USUAL_LAUNCH_SECONDS + bytes * yk_model_seconds_per_byte(model, worker);
    }
    return seconds;
}

double yk_moving_seconds(const yk_model *model, const yk_slab *from, const yk_slab *to)
{
    return transfer_seconds(model, from, to, model->loop->slice_bytes_read,
                            model->loop->slice_bytes_written);
}

/* ---- Plans ---- */

typedef struct loop_times {
    yk_coupled_loop *coupled;
    /* Seconds a pass: with the current split, the loop's own best, and the shared one. */
    double now, alone, together;
} loop_times;

/* A plan is a number: that many of the lightest loops take their own best splits, and the others
 * share one split. A light loop that stays on the host moves its data, but saves a device's
 * launch. */
enum {
    AS_IT_IS = -1
};

typedef struct loop_group {
    bool no_growth; /* no accelerator may get more than it has */
    int count;
    loop_times loops[MOST_LOOPS]; /* lightest first */
    yk_slab shared[YK_MAX_WORKERS];
} loop_group;

static const yk_slab *split_in(const loop_group *group, int plan, int index)
{
    const yk_coupled_loop *coupled = group->loops[index].coupled;
    if (plan == AS_IT_IS)
        return coupled->split;
    return index < plan ? coupled->own_best : group->shared;
}

static double supply_seconds(const loop_group *group, int plan, int index)
{
    const yk_model *model = &group->loops[index].coupled->model;
    double seconds = 0;
    for (int producer = 0; producer < model->loop->supplier_count; producer++) {
        const yk_supplier *from = &model->loop->suppliers[producer];
        for (int other = 0; other < group->count; other++)
            if (group->loops[other].coupled == from->state)
                seconds += transfer_seconds(model, split_in(group, plan, other),
                                            split_in(group, plan, index), from->slice_bytes,
                                            from->slice_bytes);
    }
    return seconds;
}

static double pass_seconds(const loop_group *group, int plan, int index)
{
    const loop_times *each = &group->loops[index];
    if (plan == AS_IT_IS)
        return each->now;
    return index < plan ? each->alone : each->together;
}

static double plan_seconds(const loop_group *group, int plan)
{
    double seconds = 0;
    for (int index = 0; index < group->count; index++)
        seconds += group->loops[index].coupled->weight *
                   (pass_seconds(group, plan, index) + supply_seconds(group, plan, index));
    return seconds;
}

/* The loops share most of their arrays, so the longest transfer stands for all. */
static double change_seconds(const loop_group *group, int plan)
{
    double longest = 0;
    for (int index = 0; index < group->count; index++) {
        const yk_coupled_loop *coupled = group->loops[index].coupled;
        longest = fmax(longest, yk_moving_seconds(&coupled->model, coupled->split,
                                                  split_in(group, plan, index)));
    }
    return longest;
}

/* ---- Finding plans ---- */

static void make_problem(const loop_group *group, const yk_coupled_loop *coupled,
                         yk_problem *problem)
{
    yk_model_make_problem(&coupled->model, problem);
    for (int worker = 0; group->no_growth && worker < problem->count; worker++) {
        yk_worker_costs *costs = &problem->worker_costs[worker];
        const yk_slab *slab = &coupled->split[worker];
        if (costs->host.whole == 0)
            continue;
        costs->device.most = slab->on_host ? 0 : slab->end - yk_slab_begin(coupled->split, worker);
        costs->switch_margin = costs->device.most > 0 ? INFINITY : 1;
    }
}

static void add_loop(loop_group *group, yk_coupled_loop *coupled, yk_problem *problem)
{
    make_problem(group, coupled, problem);
    yk_balance(problem, coupled->own_best);
    const loop_times added = {.coupled = coupled,
                              .now = yk_split_seconds(problem, coupled->split),
                              .alone = yk_split_seconds(problem, coupled->own_best)};
    int place = group->count++;
    for (; place > 0 && group->loops[place - 1].alone > added.alone; place--)
        group->loops[place] = group->loops[place - 1];
    group->loops[place] = added;
}

static void update_weights(yk_coupled_loop *first)
{
    yk_coupled_loop *coupled = first;
    do {
        coupled->weight = coupled->weight * decay + coupled->passes;
        coupled->passes = 0;
        coupled->seconds_run = 0;
        coupled = coupled->next;
    } while (coupled != first);
}

static void list_loops(loop_group *group, yk_coupled_loop *first, yk_problem *problem)
{
    group->count = 0;
    add_loop(group, first, problem);
    for (yk_coupled_loop *coupled = first->next; coupled != first; coupled = coupled->next)
        if (coupled->weight > least_weight && group->count < MOST_LOOPS)
            add_loop(group, coupled, problem);
}

static void add_cost_model(yk_cost_model *sum, const yk_cost_model *cost_model, double weight)
{
    sum->fixed += weight * cost_model->fixed;
    sum->whole += weight * cost_model->whole;
    sum->overhead += weight * cost_model->overhead;
    sum->most = fmin(sum->most, cost_model->most);
}

static void add_problem(yk_problem *sum, const yk_problem *problem, double weight, double part)
{
    for (int worker = 0; worker < sum->count; worker++) {
        yk_worker_costs *costs = &sum->worker_costs[worker];
        add_cost_model(&costs->device, &problem->worker_costs[worker].device, weight);
        add_cost_model(&costs->host, &problem->worker_costs[worker].host, weight);
        costs->switch_margin =
            fmax(costs->switch_margin, problem->worker_costs[worker].switch_margin);
    }
    for (int edge = 0; edge <= YK_PROFILE_BINS; edge++)
        sum->profile.lead[edge] += part * (problem->profile.lead[edge] - sum->profile.lead[edge]);
}

/* The best split for the passes of all the loops, taken as one loop. */
static void find_shared(loop_group *group, yk_problem *problem)
{
    yk_problem sum;
    sum.count = problem->count;
    sum.slices = problem->slices;
    sum.profile = (yk_profile){{0}};
    for (int worker = 0; worker < sum.count; worker++)
        sum.worker_costs[worker] = (yk_worker_costs){.device.most = 1, .host.most = 1};
    double seconds = 0;
    for (const loop_times *each = group->loops; each < group->loops + group->count; each++) {
        const double weight = fmax(each->coupled->weight, least_weight);
        seconds += weight * each->alone;
        make_problem(group, each->coupled, problem);
        add_problem(&sum, problem, weight, weight * each->alone / seconds);
    }
    yk_balance(&sum, group->shared);
    for (loop_times *each = group->loops; each < group->loops + group->count; each++) {
        make_problem(group, each->coupled, problem);
        each->together = yk_split_seconds(problem, group->shared);
    }
}

static int best_plan(loop_group *group, yk_problem *problem)
{
    int best = group->count;
    if (group->count == 1)
        return best;
    find_shared(group, problem);
    double least = plan_seconds(group, best);
    for (int plan = group->count - 2; plan >= 0; plan--) {
        const double seconds = plan_seconds(group, plan);
        if (seconds < least) {
            least = seconds;
            best = plan;
        }
    }
    return best;
}

static void apply_plan(const loop_group *group, int plan, double gaining_for)
{
    for (int index = 0; index < group->count; index++) {
        yk_coupled_loop *coupled = group->loops[index].coupled;
        coupled->seconds = pass_seconds(group, plan, index);
        coupled->gaining_for = gaining_for;
        memmove(coupled->split, split_in(group, plan, index),
                (size_t)coupled->model.loop->worker_count * sizeof(yk_slab));
    }
}

typedef struct proposal {
    int plan;
    double gain, gaining_for;
    bool pays;
} proposal;

static proposal propose(loop_group *group, yk_coupled_loop *coupled, int passes, bool no_growth)
{
    yk_problem problem;
    group->no_growth = no_growth;
    list_loops(group, coupled, &problem);
    proposal made = {.plan = best_plan(group, &problem)};
    const double now = plan_seconds(group, AS_IT_IS);
    made.gain = 1 - plan_seconds(group, made.plan) / now;
    made.gaining_for = made.gain > least_gain ? coupled->gaining_for + passes : 0;
    const double horizon = lasting * made.gaining_for + (made.gain > clear_gain ? clear_passes : 0);
    made.pays = made.gain * now / coupled->weight * horizon > change_seconds(group, made.plan);
    return made;
}

double yk_coupled_loops_decide(yk_coupled_loop *coupled, bool regardless)
{
    loop_group group;
    coupled->passes += coupled->passes == 0;
    const int passes = coupled->passes;
    update_weights(coupled);
    const proposal best = propose(&group, coupled, passes, false);
    if (regardless || best.pays) {
        apply_plan(&group, best.plan, 0);
        return best.gain;
    }
    apply_plan(&group, AS_IT_IS, best.gaining_for);
    /* While a move to a device does not pay yet, the cores can still rebalance among themselves. */
    if (best.gain > least_gain) {
        const proposal no_growth = propose(&group, coupled, passes, true);
        if (no_growth.pays && change_seconds(&group, no_growth.plan) == 0)
            apply_plan(&group, no_growth.plan, best.gaining_for);
    }
    return 0;
}
