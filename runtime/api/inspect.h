/* Waits for a submission's index arrays, and has them inspected. */
#ifndef YOKE_API_INSPECT_H
#define YOKE_API_INSPECT_H

#include "plan/loop.h"

/* For a loop that has passed yk_loop_check, on ordinary arrays or blocks. */
yk_status yk_inspect_operands(yk_loop *loop);

/* After a refusal, the program may change a wrapped array without a wait. */
void yk_forget_inspected_values(const yk_loop *loop);

#endif
