/* The plan of a window of submissions, which can be launched again and again. It is planned apart
 * from the work in flight. Two joins enclose its commands, and stand for all of them to other work.
 */
#ifndef YOKE_PLAN_PLAN_H
#define YOKE_PLAN_PLAN_H

#include "plan/tiling/chain.h"

YK_BEGIN_DECLS

typedef struct yk_plan {
    yk_planner planner; /* its own, which numbers the commands from 0 */
    yk_batch batch;     /* the opening join comes first, and the closing one last */
    YK_VECTOR(yk_loop *) loops;
    YK_VECTOR(yk_loop_chain *) chains;
    YK_VECTOR(yk_requirement)
    requirements;          /* a box around all reads, and all writes, of an array */
    yk_run_tally *tallies; /* for each kernel, one for each worker */
    size_t tally_count;
    yk_command_list device_runs; /* which have no tally */
    yk_value *values; /* the submissions' numbers in order, to be filled in before a launch */
    uint64_t values_version;
    double task_seconds; /* that its tasks were expected to take together */
    size_t task_count;
    int task_workers, usable_workers; /* that its tasks have, and that they might have had */
    bool is_long;                     /* some command is */
} yk_plan;

/* The loops' splits have no dynamically placed chunk, and the tasks are tiny. `value_count` counts
 * the numbers among all their arguments. */
yk_status yk_plan_create(const yk_machine *machine, const yk_submission *submissions, size_t count,
                         size_t value_count, yk_plan **plan);

/* Accepts NULL. It touches no array. */
void yk_plan_destroy(yk_plan *plan);

/* Orders one launch among the planner's other work, and takes a number for each command. */
yk_status yk_plan_enter(yk_plan *plan, yk_planner *planner);

static inline yk_command *yk_plan_closing(const yk_plan *plan)
{
    return plan->batch.commands.items[plan->batch.commands.count - 1];
}

YK_END_DECLS

#endif
