#include "plan/index/inspection.h"

#include "base/hash.h"
#include "base/status.h"
#include "plan/index/distinct_rows.h"
#include "plan/index/index_reader.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BLOCKS = 1024,
    LEAST_BLOCK_ITERATIONS = 64,
    BLOCKS_PER_CLAIM = 4,
    ROWS_COUNTED_PER_ITERATION = 512, /* in the time that it takes to check one by itself */
    MOST_ROW_SETS = 1024,
    KEPT_SPLITS = 4,        /* of loops that share the index arrays */
    KEPT_LOOPS = 8,         /* that each name a row with every element of the index arrays */
    MOST_INSPECTIONS = 1024 /* of one index array, which tasks may read tile by tile */
};

static const double most_widening = 1.125;

typedef struct rows_of_part {
    yk_box range;
    yk_row_set *rows;
    uint64_t last_use;
} rows_of_part;

/* What the threads that read the blocks share. The pointers last until all blocks are finished. */
typedef struct reading {
    const yk_loop *loop;
    const yk_operand *indexed;
    int64_t slices, blocks;
    uint8_t *is_named; /* for each row; or NULL */
    int64_t claimed, finished, inside, outside;
} reading;

/* The loop's first axis is cut into blocks, and each has the span of the rows that it names. */
struct yk_inspection {
    int references;
    uint64_t key;
    yk_box whole;                /* the array */
    int64_t first, block_length; /* in the loop's indices */
    YK_VECTOR(rows_of_part) parts;
    uint64_t uses; /* of those */
    reading reading;
    yk_span spans[];
};

static const yk_span no_rows = {INT64_MAX, 0};

static yk_span around(yk_span one, yk_span other)
{
    return (yk_span){yk_min(one.begin, other.begin), yk_max(one.end, other.end)};
}

yk_inspection *yk_inspection_retain(yk_inspection *inspection)
{
    if (inspection)
        __atomic_add_fetch(&inspection->references, 1, __ATOMIC_RELAXED);
    return inspection;
}

void yk_inspection_forget_rows(yk_inspection *inspection)
{
    YK_EACH(const rows_of_part, part, inspection->parts)
        yk_row_set_release(part->rows);
    inspection->parts.count = 0;
}

void yk_inspection_release(yk_inspection *inspection)
{
    if (!inspection || __atomic_sub_fetch(&inspection->references, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    yk_inspection_forget_rows(inspection);
    free(inspection->parts.items);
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
        rows = around(rows, inspection->spans[block]);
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

/* Of all that an inspection depends on; 0 if that is not known. */
static uint64_t key_of(const yk_loop *loop, const yk_operand *indexed)
{
    const yk_box whole = yk_box_of_shape(&indexed->access.whole.shape);
    uint64_t key = yk_hash_box(yk_hash_box(YK_HASH_START, &whole), &loop->range.box);
    key = yk_hash_word(key, (indexed->access.flags & YK_CLIPPED) != 0);
    key = yk_hash_word(key, yk_needs_distinct_rows(loop, indexed));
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

static int64_t rows_kept(const yk_inspection *inspection)
{
    int64_t rows = 0;
    YK_EACH(const rows_of_part, part, inspection->parts)
        rows += part->rows->count;
    return rows;
}

/* Another range, or a change of any index but the first, leaves the old inspections behind. */
static yk_status keep(const yk_loop *loop, const yk_operand *indexed, yk_inspection *inspection)
{
    yk_array *keeper = keeper_of(loop, indexed);
    int64_t rows = 0;
    YK_EACH(yk_inspection *, known, keeper->inspections)
        rows += rows_kept(*known);
    if (rows > KEPT_LOOPS * yk_index_elements(loop, indexed))
        YK_EACH(yk_inspection *, known, keeper->inspections)
            yk_inspection_forget_rows(*known);
    if (keeper->inspections.count == MOST_INSPECTIONS)
        yk_array_drop_inspections(keeper);
    YK_TRY(YK_PUSH(keeper->inspections, inspection));
    yk_inspection_retain(inspection);
    return YK_OK;
}

/* ---- Inspecting ---- */

typedef struct bounds {
    uint64_t extent;
    uint8_t *is_named;
    yk_span rows;
    int64_t inside, outside; /* counts of indices */
} bounds;

/* Returns false, and leaves the bounds alone, if an index is outside. */
static bool widen_quickly(const yk_index_run *run, bounds *found)
{
    uint64_t least = UINT64_MAX, greatest = 0;
#pragma GCC unroll 8
    for (int64_t at = 0; at < run->count; at++) {
        const uint64_t row = (uint64_t)run->values[at];
        least = row < least ? row : least;
        greatest = row > greatest ? row : greatest;
    }
    if (greatest >= found->extent)
        return false;
    found->rows = around(found->rows, (yk_span){(int64_t)least, (int64_t)greatest + 1});
    found->inside += run->count;
    return true;
}

static yk_status widen_bounds(const yk_index_run *run, void *context)
{
    bounds *found = context;
    const int64_t *row = run->values, *const end = row + run->count;
    const uint64_t extent = found->extent;
    uint8_t *const is_named = found->is_named;
    for (row = widen_quickly(run, found) ? end : row; row < end; row++)
        if ((uint64_t)*row < extent) {
            found->rows = around(found->rows, (yk_span){*row, *row + 1});
            found->inside++;
        } else {
            found->outside++;
        }
    for (row = is_named ? run->values : end; row < end; row++)
        if ((uint64_t)*row < extent)
            __atomic_store_n(&is_named[*row], 1, __ATOMIC_RELAXED);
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

yk_status yk_inspection_begin(const yk_loop *loop, const yk_operand *indexed,
                              yk_inspection **inspection)
{
    const int64_t slices = slices_per_block(loop, indexed);
    const yk_box numbers = yk_range_numbers(&loop->range);
    const int64_t blocks = yk_ceil_div(numbers.axis[0].end, slices);
    yk_inspection *made = calloc(1, sizeof *made + (size_t)blocks * sizeof(yk_span));
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->references = 1;
    made->key = key_of(loop, indexed);
    made->whole = yk_box_of_shape(&indexed->access.whole.shape);
    made->first = loop->range.box.axis[0].begin;
    made->block_length =
        blocks > 1 ? slices * loop->range.step[0] : yk_span_length(loop->range.box.axis[0]);
    made->reading = (reading){.loop = loop, .indexed = indexed, .slices = slices, .blocks = blocks};
    /* Without these marks, the rows are checked iteration by iteration. */
    const int64_t extent = made->whole.axis[0].end;
    if (yk_needs_distinct_rows(loop, indexed) && !yk_iterations_may_share_indices(loop, indexed) &&
        extent / ROWS_COUNTED_PER_ITERATION < yk_box_volume(&numbers))
        made->reading.is_named = calloc((size_t)extent + sizeof(uint64_t), 1);
    *inspection = made;
    return YK_OK;
}

static void read_block(yk_inspection *inspection, int64_t block)
{
    reading *job = &inspection->reading;
    yk_box part = yk_range_numbers(&job->loop->range);
    part.axis[0] =
        (yk_span){block * job->slices, yk_min((block + 1) * job->slices, part.axis[0].end)};
    const yk_range range = yk_range_part(&job->loop->range, &part);
    bounds found = {(uint64_t)inspection->whole.axis[0].end, job->is_named, no_rows, 0, 0};
    yk_read_indices(job->loop, job->indexed, &range, widen_bounds, &found);
    inspection->spans[block] = found.rows;
    __atomic_add_fetch(&job->inside, found.inside, __ATOMIC_RELAXED);
    __atomic_add_fetch(&job->outside, found.outside, __ATOMIC_RELAXED);
}

bool yk_inspection_read(yk_inspection *inspection)
{
    reading *job = &inspection->reading;
    while (__atomic_load_n(&job->claimed, __ATOMIC_RELAXED) < job->blocks) {
        const int64_t first = __atomic_fetch_add(&job->claimed, BLOCKS_PER_CLAIM, __ATOMIC_RELAXED);
        for (int64_t block = first; block < yk_min(first + BLOCKS_PER_CLAIM, job->blocks);
             block++) {
            read_block(inspection, block);
            __atomic_add_fetch(&job->finished, 1, __ATOMIC_RELEASE);
        }
    }
    return __atomic_load_n(&job->finished, __ATOMIC_ACQUIRE) == job->blocks;
}

static yk_status refuse_outside(const yk_index_run *run, void *context)
{
    const uint64_t extent = (uint64_t)((const yk_span *)context)->end;
    for (int64_t at = 0; at < run->count; at++) {
        const uint64_t row = (uint64_t)run->values[at];
        const bool is_negative = run->index->param->type != YK_U64 && run->values[at] < 0;
        if (row >= extent)
            return YK_FAIL(YK_ERROR_ACCESS,
                           "the index %s is %s%" PRIu64 ", outside the array's rows [0, %" PRIu64
                           "); if the body skips such an index, say so with yk_clipped",
                           yk_index_name(run, at).text, is_negative ? "-" : "",
                           is_negative ? -row : row, extent);
    }
    return YK_OK;
}

/* The marks are 0 or 1, so a product adds up the eight in a word. */
static int64_t count_named(const uint8_t *is_named, yk_span rows)
{
    uint64_t count = 0, word = 0;
    for (int64_t row = rows.begin; row < rows.end; row += sizeof word) {
        memcpy(&word, is_named + row, sizeof word);
        count += word * UINT64_C(0x0101010101010101) >> 56;
    }
    return (int64_t)count;
}

static yk_status check(yk_inspection *inspection)
{
    const reading *job = &inspection->reading;
    if (job->outside > 0 && !(job->indexed->access.flags & YK_CLIPPED))
        return yk_read_indices(job->loop, job->indexed, &job->loop->range, refuse_outside,
                               &inspection->whole.axis[0]);
    const yk_span rows = box_of(&job->loop->range.box, inspection).axis[0];
    if (!yk_needs_distinct_rows(job->loop, job->indexed) ||
        (job->is_named && count_named(job->is_named, rows) == job->inside))
        return YK_OK;
    return yk_check_distinct_rows(job->loop, job->indexed, rows);
}

yk_status yk_inspection_end(yk_inspection *inspection, yk_operand *indexed, bool is_strict)
{
    yk_status status = is_strict ? check(inspection) : YK_OK;
    free(inspection->reading.is_named);
    if (status == YK_OK && inspection->key)
        status = keep(inspection->reading.loop, indexed, inspection);
    if (status == YK_OK)
        attach(indexed, inspection);
    yk_inspection_release(inspection);
    return status;
}

/* ---- Exact rows ---- */

static yk_status list_rows(const yk_loop *loop, const yk_operand *indexed, const yk_range *range,
                           yk_row_set **rows)
{
    yk_row_marks marks;
    YK_TRY(yk_row_marks_create(box_of(&range->box, indexed->inspection).axis[0], &marks));
    yk_mark_named_rows(loop, indexed, range, &marks);
    const yk_status status = yk_row_set_of_marks(&marks, rows);
    free(marks.words);
    return status;
}

/* Chunks move as the split is learned, and the sets of the old ones would pile up. */
static void drop_oldest_parts(yk_inspection *inspection)
{
    int64_t rows = rows_kept(inspection);
    while (inspection->parts.count >= MOST_ROW_SETS ||
           rows > KEPT_SPLITS * inspection->reading.inside) {
        rows_of_part *oldest = inspection->parts.items;
        YK_EACH(rows_of_part, part, inspection->parts)
            oldest = part->last_use < oldest->last_use ? part : oldest;
        rows -= oldest->rows->count;
        yk_row_set_release(oldest->rows);
        YK_REMOVE(inspection->parts, oldest - inspection->parts.items);
    }
}

yk_status yk_indexed_rows(const yk_loop *loop, const yk_operand *indexed, const yk_range *range,
                          yk_row_set **rows)
{
    yk_inspection *inspection = indexed->inspection;
    YK_EACH(rows_of_part, part, inspection->parts)
        if (yk_box_equal(&part->range, &range->box)) {
            part->last_use = ++inspection->uses;
            *rows = yk_row_set_retain(part->rows);
            return YK_OK;
        }
    drop_oldest_parts(inspection);
    YK_TRY(YK_RESERVE(inspection->parts, inspection->parts.count + 1));
    YK_TRY(list_rows(loop, indexed, range, rows));
    inspection->parts.items[inspection->parts.count++] =
        (rows_of_part){range->box, yk_row_set_retain(*rows), ++inspection->uses};
    return YK_OK;
}

yk_range yk_indexed_range_around(const yk_operand *indexed, const yk_range *range)
{
    const double own = (double)yk_box_volume(&range->box);
    yk_range around = *range;
    double least = INFINITY;
    YK_EACH(const rows_of_part, part, indexed->inspection->parts) {
        const yk_box hull = yk_box_hull(&part->range, &range->box);
        const double both = (double)yk_box_volume(&hull),
                     known = (double)yk_box_volume(&part->range);
        /* One that is kept already comes before any that must be worked out. */
        const double cost = both + (both > known ? own : 0);
        if (both <= most_widening * fmin(own, known) && cost < least) {
            around.box = hull;
            least = cost;
        }
    }
    return around;
}
