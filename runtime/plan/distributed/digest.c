#include "plan/distributed/digest.h"

#include "base/hash.h"

#include <stdlib.h>
#include <string.h>

enum {
    WORD = sizeof(uint64_t),
    /* They are searched linearly. */
    MOST_SPARSE_READS = 256
};

/* ---- Bytes ---- */

/* Four chains that do not wait for each other keep up with the memory. */
typedef struct chains {
    uint64_t a, b, c, d;
} chains;

/* One to one in the chain and in the word, so a change to one word always changes the result. */
static inline uint64_t absorb(uint64_t chain, const char *bytes)
{
    uint64_t word = 0;
    memcpy(&word, bytes, WORD);
    chain = (chain ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return chain ^ (chain >> 29);
}

static chains absorb_bytes(chains state, const char *bytes, int64_t count)
{
    for (; count >= 4 * WORD; count -= 4 * WORD, bytes += 4 * WORD)
        state = (chains){absorb(state.a, bytes), absorb(state.b, bytes + WORD),
                         absorb(state.c, bytes + 2 * WORD), absorb(state.d, bytes + 3 * WORD)};
    for (; count >= WORD; count -= WORD, bytes += WORD)
        state = (chains){state.b, state.c, state.d, absorb(state.a, bytes)};
    if (count == 0)
        return state;
    char last[WORD] = {0};
    memcpy(last, bytes, (size_t)count);
    return (chains){state.b, state.c, state.d, absorb(state.a, last)};
}

/* ---- Boxes ---- */

/* The indices along one axis that iterations read: `width` in a row from `origin`, and again every
 * `period`. A period of 0 stands for all indices. */
typedef struct stripes {
    int64_t origin, period, width;
} stripes;

static const stripes no_gaps[YK_MAX_AXES];

/* How far `index` is past the start of a stripe. */
static int64_t phase_of(const stripes *along, int64_t index)
{
    const int64_t phase = (index - along->origin) % along->period;
    return phase < 0 ? phase + along->period : phase;
}

static chains absorb_row(chains state, const char *row, yk_span span, int64_t size,
                         const stripes *along)
{
    const int64_t length = yk_span_length(span);
    if (along->period == 0)
        return absorb_bytes(state, row, length * size);
    for (int64_t start = -phase_of(along, span.begin); start < length; start += along->period) {
        const int64_t begin = yk_max(start, 0), end = yk_min(start + along->width, length);
        if (begin < end)
            state = absorb_bytes(state, row + begin * size, (end - begin) * size);
    }
    return state;
}

static bool is_in_gap(const yk_box *row, const stripes *pattern)
{
    for (int axis = 0; axis < row->rank - 1; axis++)
        if (pattern[axis].period > 0 &&
            phase_of(&pattern[axis], row->axis[axis].begin) >= pattern[axis].width)
            return true;
    return false;
}

/* Moves the first corner of `row` to the next row of `box`. */
static bool next_row(yk_box *row, const yk_box *box)
{
    for (int axis = box->rank - 2; axis >= 0; axis--) {
        if (++row->axis[axis].begin < box->axis[axis].end)
            return true;
        row->axis[axis].begin = box->axis[axis].begin;
    }
    return false;
}

static void add_stripes(yk_digest *digest, const yk_view *view, yk_type type,
                        const stripes *pattern)
{
    if (yk_box_is_empty(&view->box) || yk_type_is_struct(type))
        return;
    const int64_t size = yk_type_size(type);
    const int last = view->box.rank - 1;
    chains state = {1, 2, 3, 4};
    yk_box row = view->box;
    do
        if (!is_in_gap(&row, pattern))
            state =
                absorb_row(state, (const char *)view->data + yk_view_position(view, &row) * size,
                           row.axis[last], size, &pattern[last]);
    while (next_row(&row, &view->box));
    digest->hash = yk_hash_word(yk_hash_word(digest->hash, state.a), state.b);
    digest->hash = yk_hash_word(yk_hash_word(digest->hash, state.c), state.d);
    digest->has_elements = true;
}

void yk_digest_add_view(yk_digest *digest, const yk_view *view, yk_type type)
{
    add_stripes(digest, view, type, no_gaps);
}

/* ---- Wrapped arrays ---- */

/* No work has written these elements since the user did, so they are in host memory, and at rest.
 */
static yk_status add_uncompared_stripes(yk_digest *digest, const yk_distributed_array *distributed,
                                        const yk_box *box, const stripes *pattern)
{
    yk_boxes parts = {0};
    const yk_status status =
        yk_region_map_find(&distributed->uncompared, box, YK_UNCOMPARED, 0, &parts);
    for (size_t index = 0; status == YK_OK && index < parts.count; index++) {
        const yk_view view = yk_block_view(distributed->homes[0], &parts.items[index]);
        add_stripes(digest, &view, distributed->array->info.type, pattern);
    }
    free(parts.items);
    return status;
}

yk_status yk_digest_add_uncompared(yk_digest *digest, yk_distributed_array *distributed,
                                   const yk_box *box)
{
    if (yk_region_map_volume(&distributed->uncompared, box, YK_UNCOMPARED, 0) == 0)
        return YK_OK;
    YK_TRY(add_uncompared_stripes(digest, distributed, box, no_gaps));
    return yk_region_map_update(&distributed->uncompared, box, 0, 0);
}

/* ---- Operands ---- */

static stripes stripes_of(const yk_axis *axis, const yk_range *range)
{
    if (axis->kind != YK_AXIS_FOLLOW || axis->divisor != 1)
        return (stripes){0};
    const int64_t period = yk_saturating_product(llabs(axis->scale), range->step[axis->loop_axis]);
    const int64_t width = axis->halo_before + axis->high - axis->low + 1 + axis->halo_after;
    int64_t first = 0;
    if (period <= width || period > YK_INDEX_LIMIT ||
        __builtin_mul_overflow(axis->scale, range->box.axis[axis->loop_axis].begin, &first))
        return (stripes){0};
    return (stripes){first % period + axis->low - axis->halo_before, period, width};
}

/* Returns whether there are gaps. */
static bool find_pattern(const yk_access *access, const yk_range *range, stripes *pattern)
{
    bool sparse = false;
    for (int axis = 0; !access->function && axis < access->array.shape.rank; axis++) {
        pattern[axis] = stripes_of(&access->axis[axis], range);
        sparse |= pattern[axis].period > 0;
    }
    return sparse;
}

static yk_reads certain_reads(const yk_operand *operand, const yk_range *range)
{
    yk_access access = operand->access;
    if (yk_param_reduces(operand->param))
        return (yk_reads){(access.flags & YK_ACCUMULATE) != 0, {yk_access_written(&access, range)}};
    if (operand->param->kind == YK_PARAM_OUT)
        return (yk_reads){0};
    if (yk_access_has_halo(&access))
        access.flags |= YK_WITHOUT_CORNERS;
    return yk_access_reads(&access, range);
}

/* The gaps stay uncompared, which boxes cannot express, so the read is remembered by its key. */
static yk_status add_sparse_reads(yk_digest *digest, yk_distributed_array *distributed,
                                  const yk_reads *reads, const stripes *pattern, uint64_t key)
{
    YK_EACH(const uint64_t, known, distributed->sparse_reads)
        if (*known == key)
            return YK_OK;
    for (const yk_box *box = reads->boxes; box < reads->boxes + reads->count; box++)
        for (yk_periodic_part period = yk_periodic_parts_of(box, &distributed->array->info.shape);
             yk_periodic_part_next(&period);) {
            stripes shifted[YK_MAX_AXES];
            memcpy(shifted, pattern, sizeof shifted);
            for (int axis = 0; axis < box->rank; axis++)
                shifted[axis].origin -= period.shift[axis];
            YK_TRY(add_uncompared_stripes(digest, distributed, &period.source, shifted));
        }
    if (distributed->sparse_reads.count == MOST_SPARSE_READS)
        distributed->sparse_reads.count = 0;
    return YK_PUSH(distributed->sparse_reads, key);
}

yk_status yk_digest_add_reads(yk_digest *digest, const yk_operand *operand, const yk_range *range,
                              uint64_t key)
{
    yk_distributed_array *distributed = operand->array->distributed;
    if (yk_box_is_empty(&range->box) || !yk_distributed_has_uncompared(distributed))
        return YK_OK;
    const yk_reads reads = certain_reads(operand, range);
    stripes pattern[YK_MAX_AXES] = {{0}};
    if (find_pattern(&operand->access, range, pattern))
        return add_sparse_reads(digest, distributed, &reads, pattern, key);
    for (const yk_box *box = reads.boxes; box < reads.boxes + reads.count; box++)
        for (yk_periodic_part period = yk_periodic_parts_of(box, &distributed->array->info.shape);
             yk_periodic_part_next(&period);)
            YK_TRY(yk_digest_add_uncompared(digest, distributed, &period.source));
    return YK_OK;
}
