/* Plans the copies of single rows, for an access through index arrays. These give no memory a box,
 * so the holders stay as they are. */
#ifndef YOKE_PLAN_MEMORY_LISTED_ROWS_H
#define YOKE_PLAN_MEMORY_LISTED_ROWS_H

#include "plan/memory/copies.h"

YK_BEGIN_DECLS

/* Whether so many are enough of all for a plain copy, which is faster, to be better. */
static inline bool yk_fills_most(double named, double all)
{
    return 3 * named >= 2 * all;
}

/* The only rows of a box that a command needs. */
typedef struct yk_named_rows {
    struct yk_row_set *set; /* NULL if it needs them all */
    int64_t origin;         /* the set's number for the array's first row */
    bool are_written;
} yk_named_rows;

yk_named_rows yk_rows_of_operand(const yk_run *run, int operand);
yk_named_rows yk_rows_of_requirement(const yk_command *command, const yk_requirement *requirement);

/* Those that lie in a box, which shrinks to fit them. */
yk_row_list yk_rows_in(const yk_named_rows *named, yk_box *box);

typedef struct yk_row_request {
    yk_copy_request copies;
    yk_named_rows rows;
} yk_row_request;

/* As yk_plan_fetch. */
yk_status yk_plan_fetch_rows(const yk_row_request *request, yk_allocation *target,
                             const yk_box *box);
/* For rows that the run writes in `source`, or with NULL on the host. Each part of the box that has
 * some keeps one holder, and the run's rows return to that holder after the run. */
yk_status yk_plan_returns(const yk_row_request *request, yk_allocation *source, const yk_box *box);

/* Forgets that these memories have had rows in a box. */
void yk_forget_fetched_rows(yk_array *array, uint32_t memories, const yk_box *box);

/* How many of a box's named elements all of `holders` have, and `memory` lacks. */
int64_t yk_count_missing(const yk_array *array, const yk_named_rows *named, const yk_box *box,
                         uint32_t holders, int memory);

YK_END_DECLS

#endif
