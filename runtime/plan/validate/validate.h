/* Checks that a loop stays inside its arrays, and that its iterations are independent. */
#ifndef YOKE_PLAN_VALIDATE_VALIDATE_H
#define YOKE_PLAN_VALIDATE_VALIDATE_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* A task's iterations are taken on trust. This needs no split, so a loop that is refused is refused
 * on every machine. */
yk_status yk_loop_check(const yk_loop *loop);
/* The part of that which can change while its arrays last: that none of its boxes is acquired. */
yk_status yk_loop_check_released(const yk_loop *loop);

/* What an access function does is known only for the ranges that it is asked about. This checks it
 * for the chunks of one round. */
yk_status yk_loop_check_chunks(const yk_loop *loop, const yk_chunk *chunks, int count);

/* Refuses a loop that reads what yk_array_discard has given up. */
yk_status yk_loop_check_not_discarded(const yk_loop *loop);

YK_END_DECLS

#endif
