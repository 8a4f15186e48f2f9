#include "plan/index/distinct_rows.h"

#include "base/status.h"
#include "plan/index/index_reader.h"
#include "plan/index/row_set.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct search {
    yk_row_marks marks;
    bool has_repeats;
} search;

static yk_status mark(const yk_index_run *run, void *context)
{
    search *own = context;
    const yk_row_marks marks = own->marks;
    bool has_repeats = false;
    for (int64_t at = 0; at < run->count; at++)
        has_repeats |= yk_row_marks_set(&marks, run->values[at]);
    own->has_repeats |= has_repeats;
    return YK_OK;
}

static yk_status refuse_marked(const yk_index_run *run, void *context)
{
    const search *own = context;
    for (int64_t at = 0; at < run->count; at++)
        if (yk_row_marks_has(&own->marks, run->values[at]))
            return YK_FAIL(YK_ERROR_ACCESS,
                           "the index %s is %" PRId64
                           ", a row that an earlier iteration names too, so their writes could "
                           "overlap; to add into it, use an atomic_add parameter",
                           yk_index_name(run, at).text, run->values[at]);
    return YK_OK;
}

/* One iteration may name a row twice. */
static yk_status check_each_iteration(const yk_loop *loop, const yk_operand *indexed, search *own)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    YK_EACH_POINT(number, &numbers) {
        const yk_box one = yk_box_of_point(&number, numbers.rank);
        const yk_range iteration = yk_range_part(&loop->range, &one);
        YK_TRY(yk_read_indices(loop, indexed, &iteration, refuse_marked, own));
        YK_TRY(yk_read_indices(loop, indexed, &iteration, mark, own));
    }
    return YK_OK;
}

static bool iterations_may_share_indices(const yk_loop *loop, const yk_operand *indexed)
{
    YK_EACH_INDEX(index, loop, indexed)
        if (index->access.function ? !index->row_starts || loop->range.box.rank > 1
                                   : yk_access_has_halo(&index->access) ||
                                         yk_access_clashing_axis(&index->access, &loop->range) >= 0)
            return true;
    return false;
}

/* Usually no row is named twice at all, which one quick pass shows. */
static yk_status check(const yk_loop *loop, const yk_operand *indexed, search *own)
{
    if (!iterations_may_share_indices(loop, indexed)) {
        YK_TRY(yk_read_indices(loop, indexed, &loop->range, mark, own));
        if (!own->has_repeats)
            return YK_OK;
        memset(own->marks.words, 0, own->marks.word_count * sizeof *own->marks.words);
    }
    return check_each_iteration(loop, indexed, own);
}

yk_status yk_check_distinct_rows(const yk_loop *loop, const yk_operand *indexed, yk_span rows)
{
    search own = {.has_repeats = false};
    YK_TRY(yk_row_marks_create(rows, &own.marks));
    const yk_status status = check(loop, indexed, &own);
    free(own.marks.words);
    return status;
}
