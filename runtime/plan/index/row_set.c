#include "plan/index/row_set.h"

#include "base/status.h"

#include <stdlib.h>

yk_status yk_row_set_create(int64_t count, yk_row_set **set)
{
    static uint64_t sets_made;
    yk_row_set *made = malloc(sizeof *made + (size_t)count * sizeof(int64_t));
    if (!made)
        return YK_OUT_OF_MEMORY();
    *made = (yk_row_set){.references = 1,
                         .number = __atomic_add_fetch(&sets_made, 1, __ATOMIC_RELAXED),
                         .count = count,
                         .rows = (int64_t *)(made + 1)};
    *set = made;
    return YK_OK;
}

yk_row_set *yk_row_set_retain(yk_row_set *set)
{
    __atomic_add_fetch(&set->references, 1, __ATOMIC_RELAXED);
    return set;
}

void yk_row_set_release(yk_row_set *set)
{
    if (set && __atomic_sub_fetch(&set->references, 1, __ATOMIC_ACQ_REL) == 0)
        free(set);
}

static int64_t rows_below(const yk_row_set *set, int64_t row)
{
    yk_span search = {0, set->count};
    while (search.begin < search.end) {
        const int64_t middle = search.begin + yk_span_length(search) / 2;
        if (set->rows[middle] < row)
            search.begin = middle + 1;
        else
            search.end = middle;
    }
    return search.begin;
}

yk_span yk_row_set_find(const yk_row_set *set, yk_span span)
{
    const int64_t first = rows_below(set, span.begin);
    return (yk_span){first, span.end > span.begin ? rows_below(set, span.end) : first};
}

yk_status yk_row_marks_create(yk_span span, yk_row_marks *marks)
{
    const size_t word_count = (size_t)yk_span_length(span) / 64 + 1;
    *marks = (yk_row_marks){span, word_count, calloc(word_count, sizeof(uint64_t))};
    return marks->words ? YK_OK : YK_OUT_OF_MEMORY();
}

yk_status yk_row_set_of_marks(const yk_row_marks *marks, yk_row_set **set)
{
    int64_t count = 0;
    for (size_t word = 0; word < marks->word_count; word++)
        count += __builtin_popcountll(marks->words[word]);
    YK_TRY(yk_row_set_create(count, set));
    int64_t *row = (*set)->rows;
    for (size_t word = 0; word < marks->word_count; word++)
        for (uint64_t left = marks->words[word]; left; left &= left - 1)
            *row++ = marks->span.begin + 64 * (int64_t)word + __builtin_ctzll(left);
    return YK_OK;
}
