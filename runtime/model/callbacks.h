/* Every call of a function that the user has given. A C++ exception becomes the status that is
 * returned. Where none is, it is a deferred failure, for the next wait. */
#ifndef YOKE_MODEL_CALLBACKS_H
#define YOKE_MODEL_CALLBACKS_H

#include <yoke.h>
#include <yoke/scheduler.h>

yk_status yk_callback_version(yk_version_function version, const yk_launch *launch);
yk_status yk_callback_host(yk_host_function function, const yk_view *views, void *context);
void yk_callback_cost(yk_cost_function function, const char *kernel_name, const yk_launch *launch,
                      yk_cost *cost);
/* A failure leaves `box` unchanged. */
yk_status yk_callback_access(yk_access_function function, const yk_box *range, void *context,
                             yk_box *box);

/* The scheduler must have the function that is called. */
yk_status yk_callback_split(const yk_scheduler *scheduler, void *state, const yk_loop_info *loop,
                            yk_round *round);
void yk_callback_observe(const yk_scheduler *scheduler, void *state, const yk_loop_info *loop,
                         const yk_timing *timings, int count);
size_t yk_callback_save(const yk_scheduler *scheduler, void *state, const yk_loop_info *loop,
                        double *values, size_t capacity);
void yk_callback_restore(const yk_scheduler *scheduler, void *state, const yk_loop_info *loop,
                         const double *values, size_t count);
/* A scheduler's or a task policy's. */
void yk_callback_finish(void (*finish)(void *state), void *state);

#endif
