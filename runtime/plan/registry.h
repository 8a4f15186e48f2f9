/* The schedulers that this process knows. */
#ifndef YOKE_PLAN_REGISTRY_H
#define YOKE_PLAN_REGISTRY_H

#include <yoke/scheduler.h>

YK_BEGIN_DECLS

/* A failure's message lists the names. */
yk_status yk_scheduler_find(const char *name, const yk_scheduler **scheduler);

YK_END_DECLS

#endif
