#include "check/sampling.h"

#include "analysis/analysis.h"
#include "base/hash.h"
#include "check/checked_run.h"

enum {
    STEPS_IN_ALL = 20000, /* of the interpreter, about 1 ms; then a sample has one iteration */
    STEPS_PER_ITERATION = 8000,
    STEPS_PER_LATE_ITERATION = 2000,
    RARE_COUNT = 255, /* from which a combination is checked again, however long that takes */
    MOST_TOUCHES = 128,
    MOST_PROBED_ELEMENTS = 32,
    MOST_COMBINATIONS = 256, /* of a kernel; further ones count as one */
    /* A checked run waits for its data, so few are made of loops that are probably right. */
    DOUBTFUL_COMBINATIONS = 16,
    DOUBTFUL_LOOPS = 2, /* of each */
    MOST_DOUBTFUL_BYTES = 4 << 20
};

/* Ordered: how likely it is that a checked run will find a mistake. */
typedef enum suspicion {
    CLEARED,
    DOUBTFUL, /* it depends on the data */
    EVIDENT
} suspicion;

typedef struct touch {
    const yk_array *array;
    yk_point point;
    int iteration;
    bool writes;
} touch;

/* A few neighbouring iterations. */
typedef struct sample {
    const yk_loop *loop;
    uint64_t shared; /* a bit for each operand through which iterations could meet */
    yk_binding bindings[YK_MAX_PARAMS];
    int iteration, touch_count;
    touch touches[MOST_TOUCHES];
    suspicion suspicion;
    bool through_pointer;
} sample;

/* ---- One access ---- */

/* An index that comes from the data is trusted where the access spans the array, or is a CSR row.
 */
static bool is_trusted(const yk_operand *operand, int axis)
{
    return !operand->array || operand->row_starts ||
           (!operand->access.function && !operand->is_indexed &&
            operand->access.axis[axis].kind == YK_AXIS_WHOLE);
}

static bool may_stray(const yk_binding *binding, const yk_abstract *element, yk_element_use use,
                      yk_point *point)
{
    bool is_known = true;
    for (int axis = 0; axis < element->rank; axis++) {
        point->at[axis] = element->at[axis].constant + binding->origin.at[axis];
        if (element->unknown_axes >> axis & 1) {
            is_known &= is_trusted(binding->operand, axis);
            point->at[axis] = binding->hull.axis[axis].begin;
        }
    }
    if (element->unknown_axes && (binding->operand->row_starts || yk_box_is_empty(&binding->hull)))
        return false;
    return !is_known || !((!(use & YK_WRITES) && yk_allowed_to_read(&binding->allowed, point)) ||
                          yk_box_has(&binding->allowed.written, point));
}

static bool meets_another(sample *sample, const touch *made)
{
    for (const touch *each = sample->touches; each < sample->touches + sample->touch_count; each++)
        if (each->array == made->array && each->iteration != made->iteration &&
            (each->writes || made->writes) &&
            memcmp(&each->point, &made->point, sizeof made->point) == 0)
            return true;
    if (sample->touch_count < MOST_TOUCHES)
        sample->touches[sample->touch_count++] = *made;
    return false;
}

static void note_access(yk_interpreter *self, const yk_abstract *element, yk_element_use use,
                        bool through_pointer)
{
    sample *sample = self->context;
    const yk_binding *binding = &sample->bindings[element->param];
    touch made = {binding->operand->array, {{0}}, sample->iteration, use & YK_WRITES};
    const bool may_meet = sample->shared >> element->param & 1;
    /* Probing a pointer runs an iteration several times, and cannot cut it short. */
    if (through_pointer && element->unknown_axes &&
        yk_box_volume(&binding->allowed.readable.boxes[0]) > MOST_PROBED_ELEMENTS)
        return;
    if (!may_stray(binding, element, use, &made.point) &&
        !(may_meet && (element->unknown_axes ? made.writes : meets_another(sample, &made))))
        return;
    const bool is_evident = self->is_certain && !element->unknown_axes;
    sample->suspicion = (suspicion)yk_max(sample->suspicion, is_evident ? EVIDENT : DOUBTFUL);
    sample->through_pointer |= through_pointer;
}

/* ---- One sample ---- */

static void interpret(sample *sample, const yk_box *numbers, int64_t *steps_left)
{
    const yk_loop *loop = sample->loop;
    yk_interpreter interpreter = yk_interpreter_for(loop, UINT64_MAX);
    interpreter.on_access = note_access;
    interpreter.context = sample;
    sample->touch_count = 0;
    sample->suspicion = CLEARED;
    sample->through_pointer = false;
    YK_EACH_POINT(number, numbers) {
        const yk_box one = yk_box_of_point(&number, numbers->rank);
        const yk_range range = yk_range_part(&loop->range, &one);
        for (int axis = 0; axis < one.rank; axis++)
            interpreter.values[axis] = yk_abstract_integer(range.box.axis[axis].begin);
        for (yk_binding *each = sample->bindings; each < sample->bindings + loop->operand_count;
             each++)
            if (each->operand->param->kind != YK_PARAM_VALUE)
                yk_binding_find_allowed(each, &range, &each->allowed);
        const int64_t steps = *steps_left > 0 ? STEPS_PER_ITERATION : STEPS_PER_LATE_ITERATION;
        interpreter.steps_left = steps;
        sample->iteration++;
        yk_interpret(&interpreter);
        /* A checked run would be cut short in a long iteration too. */
        if (interpreter.gave_up && interpreter.steps_left >= 0 && sample->suspicion == CLEARED)
            sample->suspicion = DOUBTFUL;
        *steps_left -= steps - interpreter.steps_left;
        if (*steps_left <= 0)
            break;
    }
}

static int64_t bytes_to_copy(const yk_loop *loop, const yk_range *range)
{
    int64_t bytes = 0;
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++) {
        const yk_box hull =
            each->array ? yk_operand_hull(each, range) : YK_BOX({0, each->scratch_count});
        bytes += yk_box_volume(&hull) * yk_type_size(each->param->type);
    }
    return bytes;
}

/* A doubt is not worth a large copy, nor calling the program's functions once too often. */
static bool is_cheap_to_run(const yk_loop *loop, const yk_range *range)
{
    const yk_outside *outside = &loop->kernel->analysis->outside;
    return !outside->exposed && !outside->changed &&
           bytes_to_copy(loop, range) <= MOST_DOUBTFUL_BYTES;
}

/* ---- A loop ---- */

/* Elsewhere, validation has shown that iterations which keep to their accesses are independent. */
static uint64_t shared_operands(const yk_loop *loop)
{
    const bool is_unproven =
        loop->options.is_task || loop->reads_in_place || loop->has_function || loop->shares_writes;
    uint64_t shared = 0;
    for (int one = 0;
         is_unproven && yk_box_volume(&loop->range.box) > 1 && one < loop->operand_count; one++)
        for (int other = 0; other < loop->operand_count; other++)
            if (yk_param_is_array(loop->operands[one].param) &&
                yk_param_writes(loop->operands[other].param) &&
                !yk_param_is_counter(loop->operands[other].param) &&
                loop->operands[one].array == loop->operands[other].array)
                shared |= (uint64_t)1 << one;
    return shared;
}

/* The middle, the first corner and the last, each two iterations wide; then the other corners. */
static yk_box sample_numbers(const yk_box *numbers, int index)
{
    yk_box part = *numbers;
    for (int axis = 0; axis < part.rank; axis++) {
        const int64_t count = numbers->axis[axis].end, width = yk_min(count, index < 3 ? 2 : 1);
        const int64_t halves = index < 3 ? (index ^ (index < 2)) : 2 * ((index - 2) >> axis & 1);
        const int64_t first = (count - width) * halves / 2;
        part.axis[axis] = (yk_span){first, first + width};
    }
    return part;
}

/* Adds the interpreter's steps to `steps`. */
static yk_status check_samples(const yk_loop *loop, bool settles_doubts, yk_fetch_function fetch,
                               int64_t *steps)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    sample sample = {.loop = loop, .shared = shared_operands(loop)};
    for (int index = 0; index < loop->operand_count; index++)
        sample.bindings[index] = yk_binding_of(loop, index, false);
    int64_t steps_left = STEPS_IN_ALL;
    for (int index = 0; index <= 1 << yk_max(numbers.rank, 0); index++) {
        const yk_box part = sample_numbers(&numbers, index);
        const yk_range range = yk_range_part(&loop->range, &part);
        interpret(&sample, &part, &steps_left);
        if (sample.suspicion == EVIDENT ||
            (sample.suspicion == DOUBTFUL && settles_doubts && is_cheap_to_run(loop, &range)))
            YK_TRY(yk_check_part(loop, &range, sample.through_pointer, fetch));
        if (yk_box_equal(&part, &numbers))
            break;
    }
    *steps += STEPS_IN_ALL - steps_left;
    return YK_OK;
}

/* Leaves in `latest` a hash of all that the combination's hash leaves out. */
static yk_combination combination_of(const yk_loop *loop)
{
    uint64_t hash = loop->options.is_task;
    uint64_t latest =
        yk_hash_box(yk_hash_numbers(loop, loop->kernel->analysis->integers), &loop->range.box);
    for (int axis = 0; axis < loop->range.box.rank; axis++)
        hash = yk_hash_word(hash, (uint64_t)loop->range.step[axis]);
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++) {
        const yk_access *access = &each->access;
        hash = yk_hash_word(hash, (uint64_t)access->flags << 1 | (access->function != NULL));
        latest =
            yk_hash_word(latest, each->array ? each->array->number : (uint64_t)each->scratch_count);
        for (const yk_axis *axis = access->axis; axis < access->axis + access->array.shape.rank;
             axis++) {
            /* Odd weights, since a hash of each number would take longer than planning a task. */
            const uint64_t window =
                (uint64_t)axis->low * 0x10001 + (uint64_t)axis->high * 0x100000007;
            const uint64_t pattern = axis->kind + 3 * (uint64_t)axis->loop_axis +
                                     17 * (uint64_t)axis->scale + 0x1003 * (uint64_t)axis->divisor +
                                     0x1000005 * (uint64_t)axis->halo_before +
                                     0x10000000009 * (uint64_t)axis->halo_after;
            hash = yk_hash_word(hash + (axis->kind == YK_AXIS_FOLLOW ? window : 0), pattern);
            latest = 31 * latest + window;
        }
    }
    return (yk_combination){.hash = hash, .latest = latest};
}

yk_status yk_check_samples(const yk_loop *loop, bool may_wait, yk_fetch_function fetch)
{
    yk_analysis *analysis = loop->kernel->analysis;
    if (!analysis || !loop->kernel->checked || yk_box_is_empty(&loop->range.box))
        return YK_OK;
    const yk_combination given = combination_of(loop);
    size_t index = 0;
    while (index < analysis->combinations.count && index < MOST_COMBINATIONS &&
           analysis->combinations.items[index].hash != given.hash)
        index++;
    if (index == analysis->combinations.count)
        YK_TRY(YK_PUSH(analysis->combinations, ((yk_combination){.hash = given.hash})));
    yk_combination *known = &analysis->combinations.items[index];
    if (known->latest == given.latest)
        return YK_OK;
    /* A loop that is refused does not count, so it is refused again. */
    const bool is_affordable = known->steps < STEPS_IN_ALL || known->count >= RARE_COUNT;
    const bool settles_doubts =
        may_wait && index < DOUBTFUL_COMBINATIONS && known->count < DOUBTFUL_LOOPS;
    int64_t steps = 0;
    if (yk_sampling_is_due(known->count + 1) && is_affordable)
        YK_TRY(check_samples(loop, settles_doubts, fetch, &steps));
    /* While a fetch was blocked, a host task may have added to the list. */
    known = &analysis->combinations.items[index];
    known->steps += steps;
    known->count++;
    known->latest = given.latest;
    return YK_OK;
}
