#include "plan/index/inspection.h"

#include "base/hash.h"
#include "base/status.h"
#include "plan/index/distinct_rows.h"
#include "plan/index/index_reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BLOCKS = 1024,
    LEAST_BLOCK_ITERATIONS = 64,
    MOST_ROW_SETS = 64,
    MOST_INSPECTIONS = 1024 /* of one index array, which tasks may read tile by tile */
};

typedef struct rows_of_part {
    yk_box range;
    yk_row_set *rows;
} rows_of_part;

/* The loop's first axis is cut into blocks, and each has the span of the rows that it names. */
struct yk_inspection {
    int references;
    uint64_t key;
    yk_box whole;                /* the array */
    int64_t first, block_length; /* in the loop's indices */
    rows_of_part parts[MOST_ROW_SETS];
    size_t parts_made;
    yk_span spans[];
};

static const yk_span no_rows = {INT64_MAX, 0};

yk_inspection *yk_inspection_retain(yk_inspection *inspection)
{
    if (inspection)
        __atomic_add_fetch(&inspection->references, 1, __ATOMIC_RELAXED);
    return inspection;
}

void yk_inspection_forget_rows(yk_inspection *inspection)
{
    for (size_t part = 0; part < MOST_ROW_SETS; part++) {
        yk_row_set_release(inspection->parts[part].rows);
        inspection->parts[part].rows = NULL;
    }
}

void yk_inspection_release(yk_inspection *inspection)
{
    if (!inspection || __atomic_sub_fetch(&inspection->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    yk_inspection_forget_rows(inspection);
    free(inspection);
}

/* ---- The access ---- */

static yk_box box_of(const yk_box *range, void *context)
{
    const yk_inspection *inspection = context;
    yk_span rows = no_rows;
    for (int64_t block = (range->axis[0].begin - inspection->first) / inspection->block_length;
         !yk_box_is_empty(range) &&
         inspection->first + block * inspection->block_length < range->axis[0].end;
         block++)
        rows = (yk_span){yk_min(rows.begin, inspection->spans[block].begin),
                         yk_max(rows.end, inspection->spans[block].end)};
    yk_box box = inspection->whole;
    box.axis[0] = (yk_span){yk_min(rows.begin, rows.end), rows.end};
    return box;
}

static void attach(yk_operand *indexed, yk_inspection *inspection)
{
    yk_inspection_retain(inspection);
    yk_inspection_release(indexed->inspection);
    indexed->access.function = box_of;
    indexed->access.context = indexed->inspection = inspection;
}

/* ---- Keeping inspections ---- */

static bool needs_distinct_rows(const yk_loop *loop, const yk_operand *indexed)
{
    return yk_param_writes(indexed->param) && !yk_param_is_counter(indexed->param) &&
           !(indexed->access.flags & YK_DISTINCT) && !loop->options.is_task;
}

/* Of all that an inspection depends on; 0 if that is not known. */
static uint64_t key_of(const yk_loop *loop, const yk_operand *indexed)
{
    const yk_box whole = yk_box_of_shape(&indexed->access.whole.shape);
    uint64_t key = yk_hash_box(yk_hash_box(YK_HASH_START, &whole), &loop->range.box);
    key = yk_hash_word(key, (indexed->access.flags & YK_CLIPPED) != 0);
    key = yk_hash_word(key, needs_distinct_rows(loop, indexed));
    for (int axis = 0; axis < loop->range.box.rank; axis++)
        key = yk_hash_word(key, (uint64_t)loop->range.step[axis]);
    YK_EACH_INDEX(index, loop, indexed) {
        if (index->access.function && !index->row_starts)
            return 0;
        key = yk_access_hash(yk_hash_word(key, yk_array_version(index->array)), &index->access);
        if (index->row_starts)
            key = yk_hash_word(key, yk_array_version(index->row_starts));
    }
    return key;
}

static yk_array *keeper_of(const yk_loop *loop, const yk_operand *indexed)
{
    return loop->operands[__builtin_ctzll(indexed->indices)].array;
}

bool yk_inspection_find(const yk_loop *loop, yk_operand *indexed)
{
    const uint64_t key = key_of(loop, indexed);
    YK_EACH(yk_inspection *, known, keeper_of(loop, indexed)->inspections)
        if ((*known)->key == key) {
            attach(indexed, *known);
            return true;
        }
    return false;
}

static yk_status keep(yk_array *keeper, yk_inspection *inspection)
{
    if (keeper->inspections.count == MOST_INSPECTIONS)
        yk_array_drop_inspections(keeper);
    YK_TRY(YK_PUSH(keeper->inspections, inspection));
    yk_inspection_retain(inspection);
    return YK_OK;
}

/* ---- Inspecting ---- */

typedef struct bounds {
    uint64_t extent;
    bool skips_outside;
    yk_span rows;
} bounds;

static yk_status refuse_index(const yk_index_run *run, int64_t at, uint64_t extent)
{
    const yk_operand *index = run->index;
    const bool is_huge = index->param->type == YK_U64 || run->values[at] >= 0;
    return YK_FAIL(YK_ERROR_ACCESS,
                   "the index %s is %s%" PRIu64 ", outside the array's rows [0, %" PRIu64
                   "); if the body skips such an index, say so with yk_clipped",
                   yk_index_name(run, at).text, is_huge ? "" : "-",
                   is_huge ? (uint64_t)run->values[at] : -(uint64_t)run->values[at], extent);
}

static yk_status widen_bounds(const yk_index_run *run, void *context)
{
    bounds *found = context;
    yk_span rows = found->rows;
    for (int64_t at = 0; at < run->count; at++) {
        const int64_t row = run->values[at];
        if ((uint64_t)row < found->extent)
            rows = (yk_span){yk_min(rows.begin, row), yk_max(rows.end, row + 1)};
        else if (!found->skips_outside)
            return refuse_index(run, at, found->extent);
    }
    found->rows = rows;
    return YK_OK;
}

/* Blocks are of no use if each would read all of an index. */
static int64_t slices_per_block(const yk_loop *loop, const yk_operand *indexed)
{
    yk_box numbers = yk_range_numbers(&loop->range);
    const int64_t slices = numbers.axis[0].end;
    numbers.axis[0].end = 1;
    const yk_range first = yk_range_part(&loop->range, &numbers);
    YK_EACH_INDEX(index, loop, indexed) {
        const yk_box own = yk_operand_hull(index, &first),
                     all = yk_operand_hull(index, &loop->range);
        if (yk_box_equal(&own, &all))
            return slices;
    }
    return yk_max(yk_ceil_div(slices, MOST_BLOCKS),
                  yk_ceil_div(LEAST_BLOCK_ITERATIONS, yk_box_volume(&numbers)));
}

static yk_status find_spans(const yk_loop *loop, const yk_operand *indexed, bool is_strict,
                            int64_t slices, yk_inspection *inspection)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    for (int64_t block = 0; block * slices < numbers.axis[0].end; block++) {
        yk_box part = numbers;
        part.axis[0] = (yk_span){block * slices, yk_min((block + 1) * slices, part.axis[0].end)};
        const yk_range range = yk_range_part(&loop->range, &part);
        bounds found = {(uint64_t)inspection->whole.axis[0].end,
                        !is_strict || indexed->access.flags & YK_CLIPPED, no_rows};
        YK_TRY(yk_read_indices(loop, indexed, &range, widen_bounds, &found));
        inspection->spans[block] = found.rows;
    }
    return YK_OK;
}

yk_status yk_inspect(const yk_loop *loop, yk_operand *indexed, bool is_strict)
{
    const int64_t slices = slices_per_block(loop, indexed);
    const int64_t blocks = yk_ceil_div(yk_range_numbers(&loop->range).axis[0].end, slices);
    yk_inspection *made = calloc(1, sizeof *made + (size_t)blocks * sizeof(yk_span));
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->references = 1;
    made->key = key_of(loop, indexed);
    made->whole = yk_box_of_shape(&indexed->access.whole.shape);
    made->first = loop->range.box.axis[0].begin;
    made->block_length =
        blocks > 1 ? slices * loop->range.step[0] : yk_span_length(loop->range.box.axis[0]);
    yk_status status = find_spans(loop, indexed, is_strict, slices, made);
    if (status == YK_OK && is_strict && needs_distinct_rows(loop, indexed))
        status = yk_check_distinct_rows(loop, indexed, box_of(&loop->range.box, made).axis[0]);
    if (status == YK_OK && made->key)
        status = keep(keeper_of(loop, indexed), made);
    if (status == YK_OK)
        attach(indexed, made);
    yk_inspection_release(made);
    return status;
}

/* ---- Exact rows ---- */

static yk_status mark_rows(const yk_index_run *run, void *marks)
{
    for (int64_t at = 0; at < run->count; at++)
        yk_row_marks_set(marks, run->values[at]);
    return YK_OK;
}

static yk_status list_rows(const yk_loop *loop, const yk_operand *indexed, const yk_range *range,
                           yk_row_set **rows)
{
    yk_row_marks marks;
    YK_TRY(yk_row_marks_create(box_of(&range->box, indexed->inspection).axis[0], &marks));
    yk_status status = yk_read_indices(loop, indexed, range, mark_rows, &marks);
    if (status == YK_OK)
        status = yk_row_set_of_marks(&marks, rows);
    free(marks.words);
    return status;
}

yk_status yk_indexed_rows(const yk_loop *loop, const yk_operand *indexed, const yk_range *range,
                          yk_row_set **rows)
{
    yk_inspection *inspection = indexed->inspection;
    for (const rows_of_part *part = inspection->parts; part < inspection->parts + MOST_ROW_SETS;
         part++)
        if (part->rows && yk_box_equal(&part->range, &range->box)) {
            *rows = yk_row_set_retain(part->rows);
            return YK_OK;
        }
    YK_TRY(list_rows(loop, indexed, range, rows));
    /* Chunks move as the split is learned, and the sets of the old ones would pile up. */
    rows_of_part *place = &inspection->parts[inspection->parts_made++ % MOST_ROW_SETS];
    for (rows_of_part *part = inspection->parts; part < inspection->parts + MOST_ROW_SETS; part++)
        if (part->rows && (part == place || yk_box_overlaps(&part->range, &range->box))) {
            yk_row_set_release(part->rows);
            part->rows = NULL;
        }
    *place = (rows_of_part){range->box, yk_row_set_retain(*rows)};
    return YK_OK;
}
