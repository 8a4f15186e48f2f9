/* A sequence, planned once for a machine that has only cores: its commands, with what each follows.
 */
#ifndef YOKE_PLAN_REPLAY_SCRIPT_H
#define YOKE_PLAN_REPLAY_SCRIPT_H

#include "plan/tiling/tiling.h"

YK_BEGIN_DECLS

/* All that a script does to one array. */
typedef struct yk_plan_access {
    yk_array *array;
    yk_box read, written;
} yk_plan_access;

typedef struct yk_script {
    yk_planner planner; /* its own, since its commands outlive those around them */
    yk_batch batch;
    yk_command **order; /* the same commands, in the order that is best for the cache */
    YK_VECTOR(yk_loop *) loops;
    YK_VECTOR(yk_plan_access) footprints;
    bool tiled, has_tasks;
} yk_script;

/* Whether a submission's commands stay right, and follow the user's wishes, however often they run.
 * A host function may block, and would keep every strand waiting. */
bool yk_script_can_hold(const yk_recorded *recorded);

/* No command may be in flight. */
yk_status yk_script_create(yk_planner *planner, const yk_recorded *recorded, size_t count,
                           yk_script **script);
/* Accepts NULL. */
void yk_script_destroy(yk_script *script);

/* A command's place in the script's batch. */
static inline size_t yk_script_index(const yk_script *script, uint64_t number)
{
    return (size_t)(number - script->batch.commands.items[0]->number);
}

/* Plans one replay: between two joins, a strand for each worker that has `turn_counts` above 0. */
yk_status yk_plan_replay(yk_batch *batch, const yk_script *script, const size_t *turn_counts,
                         yk_strand strand);

YK_END_DECLS

#endif
