/* Host tasks, as the rest of the runtime sees them. */
#ifndef YOKE_API_HOST_TASKS_H
#define YOKE_API_HOST_TASKS_H

#include "plan/loop.h"

/* The address that a yk_call was given as its context. */
uintptr_t yk_call_context(const yk_loop *call);

#endif
