/* YOKE_CHECK: tries a loop on private copies of its data before it is submitted. */
#ifndef YOKE_CHECK_CHECK_H
#define YOKE_CHECK_CHECK_H

#include "plan/loop.h"

/* Copies the newest values of a box of an array into a dense block. */
typedef yk_status (*yk_fetch_function)(yk_array *array, const yk_box *box, void *block);

/* Returns ACCESS if the kernel's body does what the loop does not declare. The loop has passed
 * yk_loop_check. It changes no element. One thread at a time may call it. */
yk_status yk_check_loop(const yk_loop *loop, yk_fetch_function fetch);

#endif
