/* Each turn runs on the data as it was before the loop, with poison in all that it may not read:
 * what lies outside its accesses, what has no value yet, and what other turns write. An element
 * that changes was written. The first poison shows who writes what. A turn's results must then be
 * the same under all the others, and if they are not, bisection finds the element that it read. */
#include "check/probe.h"

#include "base/hash.h"
#include "base/status.h"
#include "check/access_checker.h"
#include "check/findings.h"

#include <stdlib.h>

/* Every turn costs a look at all that it may write. Beyond both of these, turns are made larger. */
enum {
    ELEMENTS_PER_PASS = 1 << 22,
    ELEMENTS_PER_ITERATION = 256
};

/* The stages' buffers, end to end, hold one poison up to a position and another from there. */
typedef struct poisoning {
    int early, late;
    int64_t boundary;
} poisoning;

typedef struct stage_poison {
    uint64_t early, late;
    int64_t boundary;
} stage_poison;

typedef struct place {
    yk_shadow *stage; /* or NULL */
    int64_t position;
} place;

typedef struct probe {
    yk_checked_run *rehearsal;
    stage_poison poisons[YK_MAX_PARAMS];  /* by stage */
    yk_window_boxes shown[YK_MAX_PARAMS]; /* by role */
    uint64_t *digests;                    /* of each turn's results */
    place stray;                          /* the first element that changed and should not have */
    int64_t stopped_turn;                 /* one that did not finish under some poison, or 0 */
    int stopping_poison;
} probe;

static bool takes_part(const yk_shadow *stage)
{
    return stage->is_exposed || stage->is_mutable;
}

/* ---- Showing and hiding elements ---- */

static bool has_changed(const yk_shadow *stage, int64_t position)
{
    return yk_shadow_load(stage, stage->live, position) !=
           yk_shadow_load(stage, stage->expected, position);
}

static void put(probe *test, yk_shadow *stage, int64_t position, uint64_t bits)
{
    if (!test->stray.stage && has_changed(stage, position))
        test->stray = (place){stage, position};
    yk_shadow_store(stage, stage->live, position, bits);
    yk_shadow_store(stage, stage->expected, position, bits);
}

static uint64_t poison_at(const probe *test, const yk_shadow *stage, int64_t position)
{
    const stage_poison *poison = &test->poisons[stage - test->rehearsal->stages];
    return position < poison->boundary ? poison->early : poison->late;
}

static void poison_all(probe *test, poisoning how)
{
    yk_checked_run *rehearsal = test->rehearsal;
    YK_EACH_SHADOW(stage, rehearsal)
    {
        if (!takes_part(stage))
            continue;
        test->poisons[stage - rehearsal->stages] = (stage_poison){
            yk_shadow_poison(stage, how.early), yk_shadow_poison(stage, how.late), how.boundary};
        how.boundary -= stage->count;
        for (int64_t position = 0; position < stage->count; position++)
            yk_shadow_store(stage, stage->live, position, poison_at(test, stage, position));
        memcpy(stage->expected, stage->live, (size_t)(stage->count * stage->size));
    }
    for (int index = 0; index < rehearsal->loop->operand_count; index++)
        test->shown[index] = (yk_window_boxes){.written.rank = 1};
    test->stray.stage = NULL;
}

static void hide_box(probe *test, yk_shadow *stage, const yk_box *box)
{
    YK_EACH_POINT(point, box) {
        const int64_t position = yk_shadow_position(stage, &point);
        put(test, stage, position, poison_at(test, stage, position));
    }
}

static void hide(probe *test, yk_shadow *stage, const yk_window_boxes *window)
{
    for (int index = 0; index < window->given.count; index++)
        hide_box(test, stage, &window->given.boxes[index]);
    if (window->given.count == 0)
        hide_box(test, stage, &window->written);
}

static void show(probe *test, yk_shadow *stage, const yk_reads *given, int64_t turn)
{
    for (const yk_box *box = given->boxes; box < given->boxes + given->count; box++)
        YK_EACH_POINT(point, box) {
            const int64_t position = yk_shadow_position(stage, &point);
            const int64_t writer = yk_shadow_writer(stage, &point);
            if ((!writer || writer == turn) && !yk_shadow_is_undefined(stage, &point))
                put(test, stage, position, yk_shadow_load(stage, stage->original, position));
        }
}

static bool are_equal(const yk_reads *one, const yk_reads *other)
{
    bool equal = one->count == other->count;
    for (int index = 0; equal && index < one->count; index++)
        equal = yk_box_equal(&one->boxes[index], &other->boxes[index]);
    return equal;
}

/* Roles may share a stage, so all are hidden before any is shown. */
static void set_scene(probe *test, int64_t turn)
{
    yk_checked_run *rehearsal = test->rehearsal;
    const yk_range range = yk_turn_range(rehearsal, turn);
    uint32_t changing = 0;
    for (int index = 0; index < rehearsal->loop->operand_count; index++) {
        const yk_role *role = &rehearsal->roles[index];
        if (!takes_part(role->stage))
            continue;
        yk_window_boxes window;
        yk_role_find_window(role, &range, &window);
        if (!role->stage->is_mutable && are_equal(&window.given, &test->shown[index].given))
            continue;
        hide(test, role->stage, &test->shown[index]);
        test->shown[index] = window;
        changing |= 1U << index;
    }
    for (int index = 0; index < rehearsal->loop->operand_count; index++)
        if (changing >> index & 1)
            show(test, rehearsal->roles[index].stage, &test->shown[index].given, turn);
}

/* ---- One turn ---- */

static yk_status collect(const probe *test, const yk_role *role, int64_t turn, uint64_t *digest)
{
    const yk_shadow *stage = role->stage;
    const bool is_result = role->operand->param->kind != YK_PARAM_SCRATCH;
    YK_EACH_POINT(point, &test->shown[role - test->rehearsal->roles].written) {
        const int64_t position = yk_shadow_position(stage, &point);
        const int64_t writer = stage->is_shared ? stage->writers[position] : 0;
        const uint64_t bits = yk_shadow_load(stage, stage->live, position);
        if (writer != turn && !has_changed(stage, position))
            continue;
        if (writer && writer != turn)
            return yk_found_dependence(test->rehearsal, &(yk_deed){role, turn, point, YK_WRITES},
                                       writer, YK_WRITES);
        yk_shadow_store(stage, stage->expected, position, bits);
        if (stage->is_shared)
            stage->writers[position] = turn;
        if (is_result)
            *digest = yk_hash_word(yk_hash_word(*digest, (uint64_t)position), bits);
    }
    return YK_OK;
}

/* Poison that is used as an index stops the turn. That is a result like any other, since the fault
 * to report is the read of the poison. */
static yk_status try_turn(probe *test, int64_t turn, uint64_t *digest, bool *stopped)
{
    set_scene(test, turn);
    *stopped = yk_check_bounds(test->rehearsal, turn) != YK_OK;
    *digest = yk_hash_text(YK_HASH_START, *stopped ? yk_error_message() : NULL);
    YK_EACH_ROLE(role, test->rehearsal)
        if (role->stage->is_mutable)
            YK_TRY(collect(test, role, turn, digest));
    return YK_OK;
}

static yk_status try_alone(probe *test, int64_t turn, poisoning how, uint64_t *digest)
{
    bool stopped = false;
    poison_all(test, how);
    return try_turn(test, turn, digest, &stopped);
}

/* ---- Finding the culprit ---- */

static const yk_role *exposing_role(yk_checked_run *rehearsal, const yk_shadow *stage)
{
    const yk_role *found = NULL;
    YK_EACH_ROLE(role, rehearsal)
        if (role->stage == stage && (!found || role->is_exposed > found->is_exposed))
            found = role;
    return found;
}

static yk_status blame_read(const probe *test, int64_t turn, place element)
{
    yk_checked_run *rehearsal = test->rehearsal;
    const yk_shadow *stage = element.stage;
    yk_deed read = {NULL, turn, yk_shadow_point(stage, element.position), YK_READS};
    const int64_t writer = yk_shadow_writer(stage, &read.point);
    YK_EACH_ROLE(role, rehearsal) {
        const yk_window_boxes *window = &test->shown[role - rehearsal->roles];
        const bool is_given = yk_window_gives(window, &read.point);
        if (role->stage != stage || !(is_given || yk_box_has(&window->written, &read.point)))
            continue;
        read.role = role;
        if (writer && writer != turn)
            return yk_found_dependence(rehearsal, &read, writer, YK_WRITES);
        return is_given ? yk_found_undefined(rehearsal, &read)
                        : yk_found_early_read(rehearsal, &read);
    }
    read.role = exposing_role(rehearsal, stage);
    return yk_found_outside(rehearsal, &read, NULL);
}

/* The element at a position in the buffers laid end to end; past them, their length. */
static place place_at(yk_checked_run *rehearsal, int64_t position)
{
    int64_t start = 0;
    YK_EACH_SHADOW(stage, rehearsal)
    {
        if (!takes_part(stage))
            continue;
        if (position - start < stage->count)
            return (place){stage, position - start};
        start += stage->count;
    }
    return (place){NULL, start};
}

/* The turn's results differ between poison 1 and `poison`. If they differ without any cause too, as
 * when the body reads a clock, nothing can be said. */
static yk_status find_read(probe *test, int64_t turn, int poison)
{
    int64_t low = 0, high = place_at(test->rehearsal, INT64_MAX).position;
    uint64_t base = 0, digest = 0;
    YK_TRY(try_alone(test, turn, (poisoning){poison, 1, low}, &base));
    YK_TRY(try_alone(test, turn, (poisoning){poison, 1, high}, &digest));
    if (digest == base)
        return YK_OK;
    YK_TRY(try_alone(test, turn, (poisoning){poison, 1, low}, &digest));
    if (digest != base)
        return YK_OK;
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        YK_TRY(try_alone(test, turn, (poisoning){poison, 1, middle}, &digest));
        *(digest == base ? &low : &high) = middle;
    }
    const place element = place_at(test->rehearsal, low);
    return element.stage ? blame_read(test, turn, element) : YK_OK;
}

static yk_status find_stray_writer(probe *test, int poison)
{
    yk_checked_run *rehearsal = test->rehearsal;
    const place stray = test->stray;
    const int64_t turns = yk_turn_count(rehearsal);
    yk_deed write = {exposing_role(rehearsal, stray.stage), 0,
                     yk_shadow_point(stray.stage, stray.position), YK_WRITES};
    poison_all(test, (poisoning){poison, poison, 0});
    while (write.turn < turns && !has_changed(stray.stage, stray.position)) {
        uint64_t digest = 0;
        bool stopped = false;
        YK_TRY(try_turn(test, ++write.turn, &digest, &stopped));
    }
    return yk_found_outside(rehearsal, &write, NULL);
}

/* ---- Passes ---- */

static void look_for_strays(probe *test)
{
    YK_EACH_SHADOW(stage, test->rehearsal)
    for (int64_t position = 0; stage->is_exposed && !test->stray.stage && position < stage->count;
         position++)
        if (has_changed(stage, position))
            test->stray = (place){stage, position};
}

static yk_status run_pass(probe *test, int poison)
{
    const int64_t turns = yk_turn_count(test->rehearsal);
    int64_t differing = 0;
    poison_all(test, (poisoning){poison, poison, 0});
    for (int64_t turn = 1; turn <= turns && !differing && !test->stray.stage; turn++) {
        uint64_t digest = 0;
        bool stopped = false;
        YK_TRY(try_turn(test, turn, &digest, &stopped));
        if (stopped && !test->stopped_turn) {
            test->stopped_turn = turn;
            test->stopping_poison = poison;
        }
        if (poison <= 1)
            test->digests[turn - 1] = digest;
        else if (digest != test->digests[turn - 1])
            differing = turn;
    }
    look_for_strays(test);
    if (test->stray.stage)
        return find_stray_writer(test, poison);
    return differing ? find_read(test, differing, poison) : YK_OK;
}

static yk_status run_passes(probe *test)
{
    for (int poison = 0; poison < YK_POISONS; poison++)
        YK_TRY(run_pass(test, poison));
    if (!test->stopped_turn)
        return YK_OK;
    /* No one element was to blame, so what stopped it is all there is to say. */
    poison_all(test, (poisoning){test->stopping_poison, test->stopping_poison, 0});
    set_scene(test, test->stopped_turn);
    return yk_check_bounds(test->rehearsal, test->stopped_turn);
}

/* ---- Setting up ---- */

static int64_t cost_of_a_turn(yk_checked_run *rehearsal)
{
    const yk_range range = yk_turn_range(rehearsal, 1);
    int64_t elements = 0;
    YK_EACH_ROLE(role, rehearsal) {
        const yk_box box =
            role->operand->array ? yk_operand_hull(role->operand, &range) : role->hull;
        elements += role->stage->is_mutable ? yk_box_volume(&box) : 0;
    }
    return elements;
}

static bool is_affordable(yk_checked_run *rehearsal)
{
    const yk_box turn = yk_turn_numbers(rehearsal, 1);
    const int64_t cost = cost_of_a_turn(rehearsal);
    return cost / yk_box_volume(&turn) <= ELEMENTS_PER_ITERATION ||
           yk_saturating_product(cost, yk_turn_count(rehearsal)) <= ELEMENTS_PER_PASS;
}

/* A larger turn helps only where iterations share their boxes, as those of a task share a tile. */
static void choose_turns(yk_checked_run *rehearsal)
{
    for (int axis = rehearsal->numbers.rank - 1; axis >= 0; axis--) {
        int64_t *size = &rehearsal->turn_size[axis];
        while (*size < rehearsal->numbers.axis[axis].end && !is_affordable(rehearsal)) {
            const int64_t cost = cost_of_a_turn(rehearsal);
            *size *= 2;
            if (cost_of_a_turn(rehearsal) > cost + cost / 2) {
                *size /= 2;
                break;
            }
        }
    }
}

static yk_status prepare_stages(yk_checked_run *rehearsal)
{
    YK_EACH_SHADOW(stage, rehearsal)
    {
        if (stage->is_shared)
            memset(stage->writers, 0, (size_t)stage->count * sizeof *stage->writers);
        if (takes_part(stage) && !(stage->expected = malloc((size_t)(stage->count * stage->size))))
            return YK_OUT_OF_MEMORY();
    }
    return YK_OK;
}

yk_status yk_probe_loop(yk_checked_run *rehearsal)
{
    YK_TRY(prepare_stages(rehearsal));
    choose_turns(rehearsal);
    probe test = {.rehearsal = rehearsal,
                  .digests = calloc((size_t)yk_turn_count(rehearsal), sizeof *test.digests)};
    const yk_status status = test.digests ? run_passes(&test) : YK_OUT_OF_MEMORY();
    free(test.digests);
    YK_TRY(status);
    yk_take_single_turns(rehearsal);
    YK_EACH_ROLE(role, rehearsal)
        if (role->stage->is_exposed)
            YK_TRY(yk_find_unwritten(rehearsal, role));
    return YK_OK;
}
