/* A comparison's own folder, for traces. */
#ifndef YOKE_TOOLS_COMPARE_SCRATCH_H
#define YOKE_TOOLS_COMPARE_SCRATCH_H

#include <limits.h>
#include <yoke/types.h>

typedef struct scratch {
    char cache[PATH_MAX - 128], folder[PATH_MAX - 64]; /* so that names in them fit a path */
} scratch;

/* It is in the user's cache folder, which a cluster's nodes are likelier to share than /tmp. */
yk_status scratch_create(scratch *scratch);
void scratch_remove(const scratch *scratch);

#endif
