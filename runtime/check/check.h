/* Runs a loop on shadow copies of its data before the loop is submitted. */
#ifndef YOKE_CHECK_CHECK_H
#define YOKE_CHECK_CHECK_H

#include "plan/loop.h"

/* Copies the newest values of a box of an array into a dense block. */
typedef yk_status (*yk_fetch_function)(yk_array *array, const yk_box *box, void *block);

/* Returns YK_ERROR_ACCESS if the kernel's body does what the loop does not declare. The loop must
 * have passed yk_loop_check. Changes no element of any array. Only one thread at a time may call
 * this. */
yk_status yk_check_loop(const yk_loop *loop, yk_fetch_function fetch);

/* The same for a few of the iterations of a body, or for all if `part` is NULL. In a part, an `out`
 * has its old values, and a long iteration is cut short. */
yk_status yk_check_part(const yk_loop *loop, const yk_range *part, bool may_probe,
                        yk_fetch_function fetch);

#endif
