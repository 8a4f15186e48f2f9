/* Checks that no two iterations of a loop write one row through an index. */
#ifndef YOKE_PLAN_INDEX_DISTINCT_ROWS_H
#define YOKE_PLAN_INDEX_DISTINCT_ROWS_H

#include "plan/index/index_reader.h"

/* Whether it is written, and nobody has promised that. */
bool yk_needs_distinct_rows(const yk_loop *loop, const yk_operand *indexed);
/* False if no two iterations read the same element of an index. */
bool yk_iterations_may_share_indices(const yk_loop *loop, const yk_operand *indexed);

/* The refusal, for an element of a run. */
yk_status yk_refuse_repeated_row(const yk_index_run *run, int64_t at);

/* Indices outside `rows` are passed over. The host must have the index arrays. */
yk_status yk_check_distinct_rows(const yk_loop *loop, const yk_operand *indexed, yk_span rows);

#endif
