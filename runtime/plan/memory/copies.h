/* Plans the copies that give a memory the boxes it lacks. The holders change at once, so a copy is
 * pending until it has ended, and whatever conflicts with a pending copy waits for that copy. */
#ifndef YOKE_PLAN_MEMORY_COPIES_H
#define YOKE_PLAN_MEMORY_COPIES_H

#include "plan/memory/allocation.h"

YK_BEGIN_DECLS

/* For whom copies are planned. */
typedef struct yk_copy_request {
    yk_memories *memories;
    yk_command *owner;
    yk_array *array;
    int operand; /* or -1 */
} yk_copy_request;

/* Brings the newest values of `box` to an allocation that contains it, or with NULL to the host.
 * The host gets the elements that a box past a periodic end stands for. */
yk_status yk_plan_fetch(const yk_copy_request *request, yk_allocation *target, const yk_box *box);

/* Copies what `old` holds to a larger allocation on the same device. */
yk_status yk_plan_carry_over(const yk_copy_request *request, yk_allocation *old,
                             yk_allocation *larger);

/* Sends what only this allocation holds to the host, and then counts the allocation as empty. */
yk_status yk_plan_write_back(const yk_copy_request *request, yk_allocation *allocation);

/* One copy of a box's listed rows, between an allocation and the host, for which NULL stands. */
yk_status yk_plan_row_copy(const yk_copy_request *request, yk_allocation *from, yk_allocation *to,
                           const yk_box *box, yk_row_list rows, bool is_return, yk_command **made);

yk_status yk_await_copy(yk_command *waiter, yk_copy *copy);
/* Makes `waiter` wait for the pending copies that conflict with its use of `box` in `memory`. */
yk_status yk_await_copies(yk_command *waiter, const yk_array *array, int memory, const yk_box *box,
                          bool writes);

/* Such a copy runs in order with its device's kernels. */
static inline bool yk_copy_is_internal(const yk_copy *copy)
{
    return copy->from.memory == copy->to.memory;
}

YK_END_DECLS

#endif
