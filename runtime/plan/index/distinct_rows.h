/* Checks that no two iterations of a loop write one row through an index. */
#ifndef YOKE_PLAN_INDEX_DISTINCT_ROWS_H
#define YOKE_PLAN_INDEX_DISTINCT_ROWS_H

#include "plan/loop.h"

/* Indices outside `rows` are passed over. The host must have the index arrays. */
yk_status yk_check_distinct_rows(const yk_loop *loop, const yk_operand *indexed, yk_span rows);

#endif
