#include "plan/index/distinct_rows.h"

#include "base/status.h"
#include "plan/index/row_set.h"

#include <inttypes.h>
#include <stdlib.h>

bool yk_needs_distinct_rows(const yk_loop *loop, const yk_operand *indexed)
{
    return yk_param_writes(indexed->param) && !yk_param_is_counter(indexed->param) &&
           !(indexed->access.flags & YK_DISTINCT) && !loop->options.is_task;
}

bool yk_iterations_may_share_indices(const yk_loop *loop, const yk_operand *indexed)
{
    YK_EACH_INDEX(index, loop, indexed)
        if (index->access.function ? !index->row_starts || loop->range.box.rank > 1
                                   : yk_access_has_halo(&index->access) ||
                                         yk_access_clashing_axis(&index->access, &loop->range) >= 0)
            return true;
    return false;
}

yk_status yk_refuse_repeated_row(const yk_index_run *run, int64_t at)
{
    return YK_FAIL(YK_ERROR_ACCESS,
                   "the index %s is %" PRId64
                   ", a row that an earlier iteration names too, so their writes could "
                   "overlap; to add into it, use an atomic_add parameter",
                   yk_index_name(run, at).text, run->values[at]);
}

static yk_status refuse_marked(const yk_index_run *run, void *marks)
{
    for (int64_t at = 0; at < run->count; at++)
        if (yk_row_marks_has(marks, run->values[at]))
            return yk_refuse_repeated_row(run, at);
    return YK_OK;
}

/* One iteration may name a row twice. */
static yk_status check(const yk_loop *loop, const yk_operand *indexed, yk_row_marks *marks)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    YK_EACH_POINT(number, &numbers) {
        const yk_box one = yk_box_of_point(&number, numbers.rank);
        const yk_range iteration = yk_range_part(&loop->range, &one);
        YK_TRY(yk_read_indices(loop, indexed, &iteration, refuse_marked, marks));
        yk_mark_named_rows(loop, indexed, &iteration, marks);
    }
    return YK_OK;
}

yk_status yk_check_distinct_rows(const yk_loop *loop, const yk_operand *indexed, yk_span rows)
{
    yk_row_marks marks;
    YK_TRY(yk_row_marks_create(rows, &marks));
    const yk_status status = check(loop, indexed, &marks);
    free(marks.words);
    return status;
}
