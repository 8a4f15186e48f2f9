/* Each iteration group runs on the data as it was before the loop, with poison in every element
 * that the group may not read: elements outside its accesses, elements with no value yet, and
 * elements that other groups write. An element that changes was written. The first poison value
 * shows which group writes which element. A group's results must then be the same under every other
 * poison value; if they differ, bisection finds the element that the group read. */
#include "check/probe.h"

#include "base/hash.h"
#include "base/status.h"
#include "check/access_checker.h"
#include "check/findings.h"

#include <stdlib.h>

/* Each group costs a scan of all that it may write. Groups are enlarged when the cost exceeds both
 * limits. */
enum {
    ELEMENTS_PER_PASS = 1 << 22,
    ELEMENTS_PER_ITERATION = 256
};

/* The shadow copies' buffers, laid end to end, hold one poison value up to `boundary` and another
 * from there on. */
typedef struct poisoning {
    int early, late;
    int64_t boundary;
} poisoning;

typedef struct place {
    yk_shadow *shadow; /* or NULL */
    int64_t position;
} place;

typedef struct probe {
    yk_checked_run *run;
    poisoning poisons[YK_MAX_PARAMS];      /* by shadow copy */
    yk_allowed_boxes shown[YK_MAX_PARAMS]; /* by binding */
    uint64_t *digests;                     /* of each group's results */
    place stray;                           /* the first element that changed and should not have */
    int64_t stopped_group;                 /* a group that did not finish under some poison, or 0 */
    int stopping_poison;
} probe;

static bool is_probed(const yk_shadow *shadow)
{
    return shadow->is_exposed || shadow->is_mutable;
}

/* ---- Showing and hiding elements ---- */

static bool has_changed(const yk_shadow *shadow, int64_t position)
{
    return yk_shadow_load(shadow, shadow->live, position) !=
           yk_shadow_load(shadow, shadow->expected, position);
}

static void put(probe *test, yk_shadow *shadow, int64_t position, const char *element)
{
    if (!test->stray.shadow && has_changed(shadow, position))
        test->stray = (place){shadow, position};
    yk_shadow_store(shadow, shadow->live, position, element);
    yk_shadow_store(shadow, shadow->expected, position, element);
}

static const char *poison_at(const probe *test, const yk_shadow *shadow, int64_t position)
{
    const poisoning *poison = &test->poisons[shadow - test->run->shadows];
    return yk_shadow_element(shadow, shadow->poisons,
                             position < poison->boundary ? poison->early : poison->late);
}

static void poison_all(probe *test, poisoning how)
{
    yk_checked_run *run = test->run;
    YK_EACH_SHADOW(shadow, run)
    {
        if (!is_probed(shadow))
            continue;
        test->poisons[shadow - run->shadows] = how;
        how.boundary -= shadow->count;
        for (int64_t position = 0; position < shadow->count; position++)
            yk_shadow_store(shadow, shadow->live, position, poison_at(test, shadow, position));
        memcpy(shadow->expected, shadow->live, (size_t)(shadow->count * shadow->size));
    }
    for (int index = 0; index < run->loop->operand_count; index++)
        test->shown[index] = (yk_allowed_boxes){.written.rank = 1};
    test->stray.shadow = NULL;
}

static void hide_box(probe *test, yk_shadow *shadow, const yk_box *box)
{
    YK_EACH_POINT(point, box) {
        const int64_t position = yk_shadow_position(shadow, &point);
        put(test, shadow, position, poison_at(test, shadow, position));
    }
}

static void hide(probe *test, yk_shadow *shadow, const yk_allowed_boxes *allowed)
{
    for (int index = 0; index < allowed->readable.count; index++)
        hide_box(test, shadow, &allowed->readable.boxes[index]);
    if (allowed->readable.count == 0)
        hide_box(test, shadow, &allowed->written);
}

static void show(probe *test, yk_shadow *shadow, const yk_reads *readable, int64_t group)
{
    for (const yk_box *box = readable->boxes; box < readable->boxes + readable->count; box++)
        YK_EACH_POINT(point, box) {
            const int64_t position = yk_shadow_position(shadow, &point);
            const int64_t writer = yk_shadow_writer(shadow, &point);
            if ((!writer || writer == group) && !yk_shadow_is_undefined(shadow, &point))
                put(test, shadow, position, yk_shadow_element(shadow, shadow->original, position));
        }
}

static bool are_equal(const yk_reads *one, const yk_reads *other)
{
    bool equal = one->count == other->count;
    for (int index = 0; equal && index < one->count; index++)
        equal = yk_box_equal(&one->boxes[index], &other->boxes[index]);
    return equal;
}

/* Bindings may share a shadow copy, so all their boxes are hidden before any is shown. */
static void prepare_group(probe *test, int64_t group)
{
    yk_checked_run *run = test->run;
    const yk_range range = yk_iteration_group_range(run, group);
    uint64_t changing = 0;
    for (int index = 0; index < run->loop->operand_count; index++) {
        const yk_binding *binding = &run->bindings[index];
        if (!is_probed(binding->shadow))
            continue;
        yk_allowed_boxes allowed;
        yk_binding_find_allowed(binding, &range, &allowed);
        if (!binding->shadow->is_mutable &&
            are_equal(&allowed.readable, &test->shown[index].readable))
            continue;
        hide(test, binding->shadow, &test->shown[index]);
        test->shown[index] = allowed;
        changing |= (uint64_t)1 << index;
    }
    for (int index = 0; index < run->loop->operand_count; index++)
        if (changing >> index & 1)
            show(test, run->bindings[index].shadow, &test->shown[index].readable, group);
}

/* ---- One group ---- */

static yk_status collect(const probe *test, const yk_binding *binding, int64_t group,
                         uint64_t *digest)
{
    const yk_shadow *shadow = binding->shadow;
    const bool is_result = binding->operand->param->kind != YK_PARAM_SCRATCH;
    YK_EACH_POINT(point, &test->shown[binding - test->run->bindings].written) {
        const int64_t position = yk_shadow_position(shadow, &point);
        const int64_t writer = shadow->is_shared ? shadow->writers[position] : 0;
        /* A struct's padding keeps its poison, or gets whatever was on the stack. */
        const uint64_t bits =
            yk_type_is_struct(shadow->type) ? 0 : yk_shadow_load(shadow, shadow->live, position);
        if (writer != group && !has_changed(shadow, position))
            continue;
        if (writer && writer != group)
            return yk_found_dependence(
                test->run, &(yk_observed_use){binding, group, point, YK_WRITES}, writer, YK_WRITES);
        yk_shadow_store(shadow, shadow->expected, position,
                        yk_shadow_element(shadow, shadow->live, position));
        if (shadow->is_shared)
            shadow->writers[position] = group;
        if (is_result)
            *digest = yk_hash_word(yk_hash_word(*digest, (uint64_t)position), bits);
    }
    return YK_OK;
}

/* Poison that is used as an index stops the group. The stop counts as a result like any other,
 * since the fault to report is the read of the poison. */
static yk_status try_group(probe *test, int64_t group, uint64_t *digest, bool *stopped)
{
    prepare_group(test, group);
    *stopped = yk_check_bounds(test->run, group) != YK_OK;
    *digest = yk_hash_text(YK_HASH_START, *stopped ? yk_error_message() : NULL);
    YK_EACH_BINDING(binding, test->run)
    if (binding->shadow->is_mutable)
        YK_TRY(collect(test, binding, group, digest));
    return YK_OK;
}

static yk_status try_alone(probe *test, int64_t group, poisoning how, uint64_t *digest)
{
    bool stopped = false;
    poison_all(test, how);
    return try_group(test, group, digest, &stopped);
}

/* ---- Locating the faulty access ---- */

static const yk_binding *exposing_binding(yk_checked_run *run, const yk_shadow *shadow)
{
    const yk_binding *found = NULL;
    YK_EACH_BINDING(binding, run)
    if (binding->shadow == shadow && (!found || binding->is_exposed > found->is_exposed))
        found = binding;
    return found;
}

static yk_status report_read(const probe *test, int64_t group, place element)
{
    yk_checked_run *run = test->run;
    const yk_shadow *shadow = element.shadow;
    yk_observed_use read = {NULL, group, yk_shadow_point(shadow, element.position), YK_READS};
    const int64_t writer = yk_shadow_writer(shadow, &read.point);
    YK_EACH_BINDING(binding, run)
    {
        const yk_allowed_boxes *allowed = &test->shown[binding - run->bindings];
        const bool is_readable = yk_allowed_to_read(allowed, &read.point);
        if (binding->shadow != shadow ||
            !(is_readable || yk_box_has(&allowed->written, &read.point)))
            continue;
        read.binding = binding;
        if (writer && writer != group)
            return yk_found_dependence(run, &read, writer, YK_WRITES);
        return is_readable ? yk_found_undefined(run, &read) : yk_found_early_read(run, &read);
    }
    read.binding = exposing_binding(run, shadow);
    return yk_found_outside(run, &read, NULL);
}

/* The element at a position in the buffers laid end to end. Past the end, gives no shadow copy and
 * the total length. */
static place place_at(yk_checked_run *run, int64_t position)
{
    int64_t start = 0;
    YK_EACH_SHADOW(shadow, run)
    {
        if (!is_probed(shadow))
            continue;
        if (position - start < shadow->count)
            return (place){shadow, position - start};
        start += shadow->count;
    }
    return (place){NULL, start};
}

/* The group's results differ between poison 1 and `poison`. If they also differ between identical
 * runs, as when the body reads a clock, nothing is reported. */
static yk_status find_read(probe *test, int64_t group, int poison)
{
    int64_t low = 0, high = place_at(test->run, INT64_MAX).position;
    uint64_t base = 0, digest = 0;
    YK_TRY(try_alone(test, group, (poisoning){poison, 1, low}, &base));
    YK_TRY(try_alone(test, group, (poisoning){poison, 1, high}, &digest));
    if (digest == base)
        return YK_OK;
    YK_TRY(try_alone(test, group, (poisoning){poison, 1, low}, &digest));
    if (digest != base)
        return YK_OK;
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        YK_TRY(try_alone(test, group, (poisoning){poison, 1, middle}, &digest));
        *(digest == base ? &low : &high) = middle;
    }
    const place element = place_at(test->run, low);
    return element.shadow ? report_read(test, group, element) : YK_OK;
}

static yk_status find_stray_writer(probe *test, int poison)
{
    yk_checked_run *run = test->run;
    const place stray = test->stray;
    const int64_t groups = yk_iteration_group_count(run);
    yk_observed_use write = {exposing_binding(run, stray.shadow), 0,
                             yk_shadow_point(stray.shadow, stray.position), YK_WRITES};
    poison_all(test, (poisoning){poison, poison, 0});
    while (write.group < groups && !has_changed(stray.shadow, stray.position)) {
        uint64_t digest = 0;
        bool stopped = false;
        YK_TRY(try_group(test, ++write.group, &digest, &stopped));
    }
    return yk_found_outside(run, &write, NULL);
}

/* ---- Passes ---- */

static void look_for_strays(probe *test)
{
    YK_EACH_SHADOW(shadow, test->run)
    for (int64_t position = 0;
         shadow->is_exposed && !test->stray.shadow && position < shadow->count; position++)
        if (has_changed(shadow, position))
            test->stray = (place){shadow, position};
}

static yk_status run_pass(probe *test, int poison)
{
    const int64_t groups = yk_iteration_group_count(test->run);
    int64_t differing = 0;
    poison_all(test, (poisoning){poison, poison, 0});
    for (int64_t group = 1; group <= groups && !differing && !test->stray.shadow; group++) {
        uint64_t digest = 0;
        bool stopped = false;
        YK_TRY(try_group(test, group, &digest, &stopped));
        if (stopped && !test->stopped_group) {
            test->stopped_group = group;
            test->stopping_poison = poison;
        }
        if (poison <= 1)
            test->digests[group - 1] = digest;
        else if (digest != test->digests[group - 1])
            differing = group;
    }
    look_for_strays(test);
    if (test->stray.shadow)
        return find_stray_writer(test, poison);
    return differing ? find_read(test, differing, poison) : YK_OK;
}

static yk_status run_passes(probe *test)
{
    for (int poison = 0; poison < YK_POISONS; poison++)
        YK_TRY(run_pass(test, poison));
    if (!test->stopped_group)
        return YK_OK;
    /* No single element explains the stop, so report the error that stopped the group. */
    poison_all(test, (poisoning){test->stopping_poison, test->stopping_poison, 0});
    prepare_group(test, test->stopped_group);
    return yk_check_bounds(test->run, test->stopped_group);
}

/* ---- Setting up ---- */

static int64_t cost_of_a_group(yk_checked_run *run)
{
    const yk_range range = yk_iteration_group_range(run, 1);
    int64_t elements = 0;
    YK_EACH_BINDING(binding, run)
    {
        const yk_box box =
            binding->operand->array ? yk_operand_hull(binding->operand, &range) : binding->hull;
        elements += binding->shadow->is_mutable ? yk_box_volume(&box) : 0;
    }
    return elements;
}

static bool is_affordable(yk_checked_run *run)
{
    const yk_box group = yk_iteration_group_numbers(run, 1);
    const int64_t cost = cost_of_a_group(run);
    return cost / yk_box_volume(&group) <= ELEMENTS_PER_ITERATION ||
           yk_saturating_product(cost, yk_iteration_group_count(run)) <= ELEMENTS_PER_PASS;
}

/* A larger group helps only where iterations share their boxes, as the iterations of a task share a
 * tile. */
static void choose_groups(yk_checked_run *run)
{
    for (int axis = run->numbers.rank - 1; axis >= 0; axis--) {
        int64_t *size = &run->group_size[axis];
        while (*size < run->numbers.axis[axis].end && !is_affordable(run)) {
            const int64_t cost = cost_of_a_group(run);
            *size *= 2;
            if (cost_of_a_group(run) > cost + cost / 2) {
                *size /= 2;
                break;
            }
        }
    }
}

static yk_status prepare_shadows(yk_checked_run *run)
{
    YK_EACH_SHADOW(shadow, run)
    {
        if (shadow->is_shared)
            memset(shadow->writers, 0, (size_t)shadow->count * sizeof *shadow->writers);
        if (is_probed(shadow) &&
            !(shadow->expected = malloc((size_t)(shadow->count * shadow->size))))
            return YK_OUT_OF_MEMORY();
    }
    return YK_OK;
}

yk_status yk_probe_loop(yk_checked_run *run)
{
    YK_TRY(prepare_shadows(run));
    choose_groups(run);
    probe test = {.run = run,
                  .digests = calloc((size_t)yk_iteration_group_count(run), sizeof *test.digests)};
    const yk_status status = test.digests ? run_passes(&test) : YK_OUT_OF_MEMORY();
    free(test.digests);
    YK_TRY(status);
    yk_use_single_iterations(run);
    YK_EACH_BINDING(binding, run)
    if (binding->shadow->is_exposed)
        YK_TRY(yk_find_unwritten(run, binding));
    return YK_OK;
}
