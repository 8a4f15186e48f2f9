/* The rules for an access through index arrays. */
#ifndef YOKE_PLAN_VALIDATE_INDEXED_H
#define YOKE_PLAN_VALIDATE_INDEXED_H

#include "plan/loop.h"

/* Finds the operands that hold the argument's index arrays. All operands must be bound. */
yk_status yk_indexed_bind(const yk_loop *loop, const yk_arg *arg, yk_operand *indexed);

#endif
