#include "coupled_loops.h"

#include "selection.h"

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
/* Of a new loop, and of the later ones that find its data where it has left it. */
static const double expected_passes = 16;

static bool in_one_group(const yk_coupled_loop *one, const yk_coupled_loop *other)
{
    const yk_coupled_loop *each = one;
    while (each != other && each->next != one)
        each = each->next;
    return each == other;
}

static int supplier_count(const yk_loop_info *loop)
{
    return loop->supplier_count + loop->cross_supplier_count;
}

/* Those that it reads slice by slice come first. */
static yk_supplier supplier_at(const yk_loop_info *loop, int index)
{
    if (index < loop->supplier_count)
        return loop->suppliers[index];
    const yk_cross_supplier *cross = &loop->cross_suppliers[index - loop->supplier_count];
    return (yk_supplier){cross->state, cross->bytes / (double)loop->slices};
}

void yk_coupled_loops_join(yk_coupled_loop *coupled)
{
    const yk_loop_info *loop = coupled->model.loop;
    for (int index = 0; index < supplier_count(loop); index++) {
        yk_coupled_loop *other = supplier_at(loop, index).state, *next = coupled->next;
        if (other->next && !in_one_group(coupled, other)) {
            coupled->next = other->next;
            other->next = next;
        }
    }
}

/* ---- What data costs ---- */

static double share_of(const yk_slab *split, int worker)
{
    return split[worker].on_host ? 0 : split[worker].end - yk_slab_begin(split, worker);
}

/* The part of the slices that an accelerator's memory has in both splits. */
static double overlap_of(const yk_slab *one, const yk_slab *other, int worker)
{
    const double common = fmin(one[worker].end, other[worker].end) -
                          fmax(yk_slab_begin(one, worker), yk_slab_begin(other, worker));
    return one[worker].on_host || other[worker].on_host ? 0 : fmax(0, common);
}

/* How one split reads what another has written. */
typedef enum reading {
    BY_SLICE,
    ACROSS_SLICES,
    WHOLE
} reading;

/* Parts of the data, which an accelerator must receive and send. */
typedef struct traffic {
    double in, out;
} traffic;

static traffic traffic_of(const yk_slab *from, const yk_slab *to, reading how, int worker)
{
    const double had = share_of(from, worker), gets = share_of(to, worker);
    if (how == WHOLE)
        return (traffic){gets > 0 ? 1 - had : 0, gets < 1 ? had : 0};
    const double kept = how == BY_SLICE ? overlap_of(from, to, worker) : had * gets;
    return (traffic){gets - kept, had - kept};
}

/* GPUs' links work at the same time. A device that is really the CPU takes turns with others. */
static double transfer_seconds(const yk_model *model, const yk_slab *from, const yk_slab *to,
                               reading how, double bytes_in, double bytes_out)
{
    const yk_loop_info *loop = model->loop;
    double in_turn = 0, downloads = 0, uploads = 0;
    for (int worker = loop->worker_count - 1; worker >= 0 && yk_is_accelerator(loop, worker);
         worker--) {
        const double rate = (double)loop->slices * yk_model_seconds_per_byte(model, worker);
        const traffic parts = traffic_of(from, to, how, worker);
        const double in = parts.in * bytes_in * rate, out = parts.out * bytes_out * rate;
        if (!yk_is_gpu(loop->workers[worker])) {
            in_turn += in + out > 0 ? YK_COPY_LATENCY_SECONDS + in + out : 0;
            continue;
        }
        uploads = fmax(uploads, in > 0 ? YK_COPY_LATENCY_SECONDS + in : 0);
        downloads = fmax(downloads, out > 0 ? YK_COPY_LATENCY_SECONDS + out : 0);
    }
    return in_turn + downloads + uploads;
}

double yk_moving_seconds(const yk_model *model, const yk_slab *from, const yk_slab *to)
{
    return transfer_seconds(model, from, to, BY_SLICE, model->loop->slice_bytes_read,
                            model->loop->slice_bytes_written);
}

/* To bring the output of one of the loop's suppliers from one split to another. */
static double supplying_seconds(const yk_model *model, int supplier, const yk_slab *from,
                                const yk_slab *to)
{
    const double bytes = supplier_at(model->loop, supplier).slice_bytes;
    const int cross = supplier - model->loop->supplier_count;
    const reading how = cross < 0                                           ? BY_SLICE
                        : model->loop->cross_suppliers[cross].is_read_whole ? WHOLE
                                                                            : ACROSS_SLICES;
    return transfer_seconds(model, from, to, how, bytes, bytes);
}

/* ---- A loop's first split ---- */

/* What no loop has written starts on the host, and its upload is shared among the first passes. */
static double first_pass_seconds(const yk_model *model, const yk_problem *problem,
                                 const yk_slab *split)
{
    const yk_loop_info *loop = model->loop;
    double seconds = yk_split_seconds(problem, split), unsupplied = loop->slice_bytes_read;
    for (int index = 0; index < supplier_count(loop); index++) {
        const yk_coupled_loop *other = supplier_at(loop, index).state;
        if (!other->split)
            continue;
        seconds += supplying_seconds(model, index, other->split, split);
        unsupplied -= supplier_at(loop, index).slice_bytes;
    }
    yk_slab on_host[YK_MAX_WORKERS];
    yk_split_for_one(loop->worker_count, -1, on_host);
    on_host[0].on_host = true;
    return seconds +
           transfer_seconds(model, on_host, split, BY_SLICE, unsupplied, 0) / expected_passes;
}

static void consider_first(yk_coupled_loop *coupled, const yk_problem *problem,
                           const yk_slab *split, double *least)
{
    const double seconds = first_pass_seconds(&coupled->model, problem, split);
    if (!yk_split_is_possible(problem, split) || seconds >= *least)
        return;
    *least = seconds;
    memcpy(coupled->split, split, (size_t)problem->count * sizeof *split);
}

void yk_coupled_loops_place(yk_coupled_loop *coupled)
{
    const yk_loop_info *loop = coupled->model.loop;
    yk_problem problem;
    yk_model_make_problem(&coupled->model, &problem);
    yk_balance(&problem, coupled->split);
    double least = first_pass_seconds(&coupled->model, &problem, coupled->split);
    for (yk_selection among = YK_ALL_WORKERS + 1; among < YK_SELECTIONS; among++)
        if (yk_balance_among(&problem, loop, among, coupled->split, coupled->own_best))
            consider_first(coupled, &problem, coupled->own_best, &least);
    for (int index = 0; index < supplier_count(loop); index++) {
        const yk_coupled_loop *other = supplier_at(loop, index).state;
        if (other->split)
            consider_first(coupled, &problem, other->split, &least);
    }
    coupled->seconds = yk_split_seconds(&problem, coupled->split);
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
    for (int supplier = 0; supplier < supplier_count(model->loop); supplier++)
        for (int other = 0; other < group->count; other++)
            if (group->loops[other].coupled == supplier_at(model->loop, supplier).state)
                seconds += supplying_seconds(model, supplier, split_in(group, plan, other),
                                             split_in(group, plan, index));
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
    sum->exchange += weight * cost_model->exchange;
    sum->whole += weight * cost_model->whole;
    sum->overhead += weight * cost_model->overhead;
    sum->least += weight * cost_model->least;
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

/* The passes of all the loops, taken as one loop. */
static void sum_problems(const loop_group *group, yk_problem *problem, yk_problem *sum)
{
    sum->count = problem->count;
    sum->slices = problem->slices;
    sum->profile = (yk_profile){{0}};
    for (int worker = 0; worker < sum->count; worker++)
        sum->worker_costs[worker] = (yk_worker_costs){.device.most = 1, .host.most = 1};
    double seconds = 0;
    for (const loop_times *each = group->loops; each < group->loops + group->count; each++) {
        const double weight = fmax(each->coupled->weight, least_weight);
        seconds += weight * each->alone;
        make_problem(group, each->coupled, problem);
        add_problem(sum, problem, weight, weight * each->alone / seconds);
    }
}

/* Returns false if the selection has no split. */
static bool find_shared(loop_group *group, const yk_problem *sum, yk_selection among,
                        yk_problem *problem)
{
    const yk_coupled_loop *heaviest = group->loops[group->count - 1].coupled;
    if (!yk_balance_among(sum, heaviest->model.loop, among, heaviest->split, group->shared))
        return false;
    for (loop_times *each = group->loops; each < group->loops + group->count; each++) {
        make_problem(group, each->coupled, problem);
        each->together = yk_split_seconds(problem, group->shared);
    }
    return true;
}

/* Fewer memories may have less to send one another than balancing the loops' times can see. */
static int best_plan(loop_group *group, yk_problem *problem)
{
    int best = group->count;
    if (group->count == 1)
        return best;
    yk_problem sum;
    sum_problems(group, problem, &sum);
    double least = plan_seconds(group, best);
    yk_selection chosen = YK_ALL_WORKERS, found = YK_SELECTIONS;
    for (yk_selection among = YK_ALL_WORKERS; among < YK_SELECTIONS; among++) {
        if (!find_shared(group, &sum, among, problem))
            continue;
        found = among;
        for (int plan = group->count - 2; plan >= 0; plan--) {
            const double seconds =
                plan_seconds(group, plan) * (among == YK_ALL_WORKERS ? 1 : 1 + least_gain);
            if (seconds < least) {
                least = seconds;
                best = plan;
                chosen = among;
            }
        }
    }
    if (found != chosen)
        find_shared(group, &sum, chosen, problem);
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
