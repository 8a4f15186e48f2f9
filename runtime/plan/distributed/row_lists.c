#include "plan/distributed/row_lists.h"

#include "base/hash.h"
#include "base/status.h"
#include "plan/index/index_reader.h"

#include <stdlib.h>

enum {
    /* Outdated lists may turn out to be right again, so a few are kept. */
    FEW_LISTS = 16,
    MOST_LISTS = 1024, /* of one index array, which tasks may read tile by tile */
    DIGIT_BITS = 7,
    MORE_DIGITS = 1 << DIGIT_BITS,
    MOST_DIGITS = 10
};

yk_status yk_row_lists_create(int rank_count, yk_row_lists **lists)
{
    *lists = calloc(1, sizeof **lists + (size_t)rank_count * sizeof(yk_row_set *));
    if (!*lists)
        return YK_OUT_OF_MEMORY();
    (*lists)->rank_count = rank_count;
    return YK_OK;
}

void yk_row_lists_destroy(yk_row_lists *lists)
{
    if (!lists)
        return;
    for (int rank = 0; rank < lists->rank_count; rank++)
        yk_row_set_release(lists->exports[rank]);
    yk_row_set_release(lists->named);
    free(lists);
}

/* ---- Keeping ---- */

static yk_distributed_array *keeper_of(const yk_loop *loop, const yk_operand *indexed)
{
    return loop->operands[__builtin_ctzll(indexed->indices)].array->distributed;
}

static void keep_only(yk_distributed_array *keeper, uint64_t version)
{
    for (size_t index = keeper->row_lists.count; index-- > 0;)
        if (keeper->row_lists.items[index]->version != version) {
            yk_row_lists_destroy(keeper->row_lists.items[index]);
            YK_REMOVE(keeper->row_lists, index);
        }
}

void yk_row_lists_drop(const yk_loop *loop, const yk_operand *indexed)
{
    keep_only(keeper_of(loop, indexed), 0);
}

void yk_row_lists_tidy(const yk_loop *loop, const yk_operand *indexed)
{
    yk_distributed_array *keeper = keeper_of(loop, indexed);
    if (keeper->row_lists.count <= FEW_LISTS)
        return;
    keep_only(keeper, yk_array_version(keeper->array));
    double coverage = 0;
    YK_EACH(yk_row_lists *, known, keeper->row_lists)
        coverage += (*known)->coverage;
    if (keeper->row_lists.count >= MOST_LISTS || coverage > FEW_LISTS)
        keep_only(keeper, 0);
}

/* Arrays whose rows have the same owners share their lists. */
static uint64_t key_of(const yk_division *division, const yk_operand *indexed)
{
    const yk_box whole = yk_box_of_shape(&indexed->array->info.shape);
    uint64_t key =
        yk_distributed_hash_owners(yk_division_hash(division), indexed->array->distributed);
    key = yk_hash_word(yk_hash_word(key, (uint64_t)whole.axis[0].end), yk_box_is_empty(&whole));
    key = yk_hash_word(key, indexed->access.flags & YK_CLIPPED);
    YK_EACH_INDEX(index, division->loop, indexed) {
        key = yk_access_hash(yk_hash_word(key, index->array->distributed->number), &index->access);
        key = yk_hash_word(key, index->access.function != NULL);
    }
    return key;
}

static uint64_t versions_of(const yk_loop *loop, const yk_operand *indexed, uint64_t calls)
{
    uint64_t hash = YK_HASH_START;
    YK_EACH_INDEX(index, loop, indexed) {
        hash = yk_hash_word(hash, yk_array_version(index->array));
        /* The user's own function may give other boxes next time. */
        if (index->access.function)
            hash =
                yk_hash_word(hash, index->row_starts ? yk_array_version(index->row_starts) : calls);
    }
    return hash;
}

yk_status yk_row_lists_find(const yk_division *division, const yk_operand *indexed, uint64_t calls,
                            yk_row_lists **lists, bool *are_current)
{
    yk_distributed_array *keeper = keeper_of(division->loop, indexed);
    const uint64_t key = key_of(division, indexed),
                   versions = versions_of(division->loop, indexed, calls);
    *lists = NULL;
    YK_EACH(yk_row_lists *, known, keeper->row_lists)
        if ((*known)->key == key)
            *lists = *known;
    *are_current = *lists && (*lists)->versions == versions;
    if (!*lists) {
        YK_TRY(YK_RESERVE(keeper->row_lists, keeper->row_lists.count + 1));
        YK_TRY(yk_row_lists_create(division->rank_count, lists));
        keeper->row_lists.items[keeper->row_lists.count++] = *lists;
    }
    const double elements = (double)yk_max(1, yk_index_elements(division->loop, indexed));
    (*lists)->coverage = 0;
    YK_EACH_INDEX(index, division->loop, indexed) {
        const yk_box read = yk_operand_hull(index, &division->loop->range);
        (*lists)->coverage += (double)yk_box_volume(&read) / elements;
    }
    (*lists)->key = key;
    (*lists)->versions = versions;
    (*lists)->version = yk_array_version(keeper->array);
    return YK_OK;
}

/* ---- Sending ---- */

yk_status yk_rows_encode(const yk_row_set *rows, const yk_distributed_array *distributed, int owner,
                         yk_bytes *code)
{
    const yk_box whole = yk_box_of_shape(&distributed->array->info.shape);
    int64_t next = 0;
    for (yk_cell cell = yk_cells_of(&distributed->distribution, &whole, owner);
         rows && yk_cell_next(&cell);) {
        /* Several cells may have the same rows. */
        const yk_span listed = yk_row_set_find(
            rows, (yk_span){yk_max(cell.box.axis[0].begin, next), cell.box.axis[0].end});
        /* Only a gap that skips as many rows as a digit can count needs more than one. */
        const int64_t most = yk_span_length(listed) + MOST_DIGITS +
                             yk_min(yk_span_length(cell.box.axis[0]) / MORE_DIGITS,
                                    yk_span_length(listed) * MOST_DIGITS);
        YK_TRY(YK_RESERVE(*code, code->count + (size_t)most));
        uint8_t *end = code->items + code->count;
        for (int64_t at = listed.begin; at < listed.end; next = rows->rows[at++] + 1) {
            int64_t gap = rows->rows[at] - next;
            for (; gap >= MORE_DIGITS; gap >>= DIGIT_BITS)
                *end++ = (uint8_t)(gap | MORE_DIGITS);
            *end++ = (uint8_t)gap;
        }
        code->count = (size_t)(end - code->items);
    }
    return YK_OK;
}

yk_status yk_rows_decode(const uint8_t *code, int64_t length, yk_row_set **rows)
{
    int64_t count = 0;
    for (int64_t at = 0; at < length; at++)
        count += code[at] < MORE_DIGITS;
    *rows = NULL;
    if (count == 0)
        return YK_OK;
    YK_TRY(yk_row_set_create(count, rows));
    for (int64_t at = 0, row = 0; at < count; (*rows)->rows[at++] = row++)
        for (int shift = 0, more = 1; more; shift += DIGIT_BITS, more = *code++ >= MORE_DIGITS)
            row += (int64_t)(*code % MORE_DIGITS) << shift;
    return YK_OK;
}

/* ---- Checking ---- */

static void mark(const yk_row_marks *marks, const yk_row_set *rows, int64_t *repeat)
{
    const yk_span listed = rows ? yk_row_set_find(rows, marks->span) : (yk_span){0, 0};
    for (int64_t at = listed.begin; at < listed.end; at++)
        if (yk_row_marks_set(marks, rows->rows[at]))
            *repeat = rows->rows[at];
}

yk_status yk_row_lists_find_repeat(const yk_row_lists *lists, int64_t *row)
{
    yk_span span = {INT64_MAX, 0};
    for (int rank = 0; rank < lists->rank_count; rank++) {
        const yk_row_set *rows = lists->exports[rank];
        if (rows)
            span = (yk_span){yk_min(span.begin, rows->rows[0]),
                             yk_max(span.end, rows->rows[rows->count - 1] + 1)};
    }
    *row = -1;
    if (span.end == 0)
        return YK_OK;
    yk_row_marks marks;
    YK_TRY(yk_row_marks_create(span, &marks));
    mark(&marks, lists->named, row);
    for (int rank = 0; rank < lists->rank_count; rank++)
        mark(&marks, lists->exports[rank], row);
    free(marks.words);
    return YK_OK;
}
