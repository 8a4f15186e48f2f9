/* Some rows of an array, that is, indices along its first axis. A set never changes, and is freed
 * with its last reference. */
#ifndef YOKE_PLAN_INDEX_ROW_SET_H
#define YOKE_PLAN_INDEX_ROW_SET_H

#include "region/box.h"

YK_BEGIN_DECLS

typedef struct yk_row_set {
    int references;
    uint64_t number; /* no other set has it */
    int64_t count;
    int64_t *rows; /* rising, and numbered as in the whole array */
} yk_row_set;

/* With one reference, and `count` rows for the caller to fill in. */
yk_status yk_row_set_create(int64_t count, yk_row_set **set);
yk_row_set *yk_row_set_retain(yk_row_set *set);
/* Accepts NULL. */
void yk_row_set_release(yk_row_set *set);

/* The positions in `rows` of those that lie in `span`. */
yk_span yk_row_set_find(const yk_row_set *set, yk_span span);

/* A bit for each row of a span, for finding a set. Free `words` when done. */
typedef struct yk_row_marks {
    yk_span span;
    size_t word_count;
    uint64_t *words;
} yk_row_marks;

yk_status yk_row_marks_create(yk_span span, yk_row_marks *marks);
yk_status yk_row_set_of_marks(const yk_row_marks *marks, yk_row_set **set);

static inline bool yk_row_marks_has(const yk_row_marks *marks, int64_t row)
{
    const uint64_t bit = (uint64_t)row - (uint64_t)marks->span.begin;
    return bit < (uint64_t)yk_span_length(marks->span) && marks->words[bit / 64] >> bit % 64 & 1;
}

/* Returns whether the row was marked already. A row outside the span is never marked. */
static inline bool yk_row_marks_set(const yk_row_marks *marks, int64_t row)
{
    const uint64_t bit = (uint64_t)row - (uint64_t)marks->span.begin;
    if (bit >= (uint64_t)yk_span_length(marks->span))
        return false;
    const uint64_t word = marks->words[bit / 64];
    marks->words[bit / 64] = word | (uint64_t)1 << bit % 64;
    return word >> bit % 64 & 1;
}

YK_END_DECLS

#endif
