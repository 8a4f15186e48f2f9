/* Decides which of a round's indexed accesses move only the rows that they name. */
#ifndef YOKE_PLAN_MEMORY_ROW_CHOICE_H
#define YOKE_PLAN_MEMORY_ROW_CHOICE_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* The bytes of an operand's box. For an indexed one, no more than a row for each index. */
double yk_named_bytes(const yk_loop *loop, const yk_operand *operand, const yk_range *range);

/* Gives the round's runs, which have their places and partial results, their rows. */
yk_status yk_choose_rows(const yk_machine *machine, const yk_assignments *round,
                         yk_command *const *runs);

YK_END_DECLS

#endif
