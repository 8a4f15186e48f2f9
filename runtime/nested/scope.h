/* A host task's scope is its own order of submission: the work that it has in flight, the uses of
 * its boxes, and the arrays that it has made.
 *
 * While the task holds the runtime's lock, these take the place of the program's in the runtime and
 * in the arrays. So the ordinary code plans its loops, and orders them after their siblings alone.
 * To that code there is one rank, and nothing is ever repeated. */
#ifndef YOKE_NESTED_SCOPE_H
#define YOKE_NESTED_SCOPE_H

#include "api/runtime.h"
#include "nested/host_task.h"

/* These take and give the lock, for yk_runtime_enter and yk_runtime_leave. */
yk_status yk_scope_enter(yk_host_task *task);
void yk_scope_leave(yk_runtime *runtime);

/* ---- With the lock, in a scope ---- */

/* Lets the lock go, and helps until the test passes. */
void yk_scope_block(yk_runtime *runtime, bool (*test)(const void *context), const void *context);

/* For each loop or kernel task that is about to be made. */
void yk_scope_mark_child(yk_runtime *runtime, yk_options *options);

/* For a loop that has been checked: refuses it unless it stays within the task's grants, and moves
 * it to the rank's blocks. */
yk_status yk_scope_adopt(yk_runtime *runtime, yk_loop *loop);

/* The same for the host's use of a box. The handle's host view then has that box too. */
yk_status yk_scope_locate(yk_runtime *runtime, yk_array **array, yk_box *box, yk_mode mode);

/* For a box of the task's grants. Afterwards its views may write whatever of that it was given to
 * write. */
yk_status yk_scope_wait_for_box(const yk_runtime *runtime, yk_array *array, const yk_box *box);

/* ---- On the task's thread, while it is the current one ---- */

bool yk_scope_has_made(const yk_host_task *task, const yk_array *array);

/* Has a new child that is a host task follow the task's loops and kernel tasks, where it must. */
yk_status yk_scope_order_child(yk_host_task *task, yk_host_task *child);

/* Once the children that are host tasks have ended: waits for the others. */
yk_status yk_scope_finish(yk_host_task *task, bool returns_wrapped_arrays);

/* With no child under way: makes the host's memory, which the task's views show, the place of its
 * boxes. `is_start` if the function has not begun. */
yk_status yk_scope_fetch_grants(yk_host_task *task, bool is_start);

/* Once its function has returned. A child may then get the same part of the stack, and wrap it. */
yk_status yk_scope_forget_addresses(yk_host_task *task);

/* Once the children that are host tasks have ended: waits for the others, and destroys the arrays
 * that the task has left. A failure goes to the next wait. */
void yk_scope_destroy(yk_host_task *task);

#endif
