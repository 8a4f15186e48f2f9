/* The boxes that a host task has been given, within which its children must stay. */
#ifndef YOKE_NESTED_GRANTS_H
#define YOKE_NESTED_GRANTS_H

#include "plan/loop.h"

typedef struct yk_host_task yk_host_task;

/* Its boxes are in the indices of the program's array. A yk_depend is a grant with no array. */
typedef struct yk_grant {
    yk_array *handle;      /* the program's array */
    yk_array *storage;     /* the same, or the rank's block that has the box */
    const int64_t *origin; /* of the storage */
    bool writes, is_overwritten;
    yk_box box;     /* never empty */
    yk_box written; /* if it writes: the box without any halo */
} yk_grant;

typedef struct yk_grants {
    yk_grant *items;
    size_t count;
} yk_grants;

/* There must be room for each operand. Returns false if one passes a periodic end. */
bool yk_grants_of_command(const yk_command *command, yk_grants *grants);

/* Sets the storage and the origin of what a child or an acquire wants, or fails if that is neither
 * within the task's grants nor on an array that the task has made. The box may pass a periodic end.
 */
yk_status yk_grants_locate(const yk_host_task *task, yk_grant *wanted);

static inline yk_box yk_grant_local(const yk_grant *grant, const yk_box *box)
{
    return grant->storage == grant->handle ? *box : yk_box_shifted(box, grant->origin, -1);
}

/* Of the host's memory, under the indices of the program's array. */
yk_view yk_grant_view(const yk_grant *grant);

/* What a command would need in its place: the box to read, and perhaps one to write. Returns their
 * number. */
int yk_grant_requirements(const yk_grant *grant, yk_requirement needs[2]);

#endif
