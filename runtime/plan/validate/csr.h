/* The access to the rows of a CSR matrix. It reads the row starts from host memory. */
#ifndef YOKE_PLAN_VALIDATE_CSR_H
#define YOKE_PLAN_VALIDATE_CSR_H

#include "plan/loop.h"

YK_BEGIN_DECLS

/* Sets up the operand's access. It reads no element yet. */
yk_status yk_csr_bind(yk_operand *operand, yk_array *row_starts, const yk_range *range);

/* The host must hold the newest row starts, from here to the end of the submission. */
yk_status yk_csr_check(const yk_loop *loop, const yk_operand *operand);

/* Without reading the row starts, so any acquired box counts. */
yk_status yk_csr_check_released(const yk_operand *operand);

YK_END_DECLS

#endif
