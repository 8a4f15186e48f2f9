/* Submits a host task from inside another. */
#ifndef YOKE_NESTED_SPAWN_H
#define YOKE_NESTED_SPAWN_H

#include "nested/host_task.h"

/* As yk_call, for arguments that are well formed. */
yk_status yk_spawn(yk_host_task *parent, yk_host_function function, void *context, int arg_count,
                   const yk_arg *args);

#endif
