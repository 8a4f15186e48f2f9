/* The schedulers that this process knows. */
#ifndef YOKE_PLAN_PARTITION_REGISTRY_H
#define YOKE_PLAN_PARTITION_REGISTRY_H

#include <yoke/scheduler.h>

YK_BEGIN_DECLS

#define YK_STARPU_PREFIX "starpu:"

/* What follows that prefix, or NULL for a name without it. */
const char *yk_scheduler_starpu_name(const char *name);

/* A failure's message lists the names. */
yk_status yk_scheduler_find(const char *name, const yk_scheduler **scheduler);

YK_END_DECLS

#endif
