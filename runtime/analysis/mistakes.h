/* Statements that compile, and that mean something else in a body than in a serial loop. */
#ifndef YOKE_ANALYSIS_MISTAKES_H
#define YOKE_ANALYSIS_MISTAKES_H

#include "analysis/syntax.h"
#include "model/kernel.h"

/* Fails with YK_ERROR_ARGUMENT for a `break` or a `return` out of the body, and for a reduction
 * whose result would depend on the split. */
yk_status yk_find_mistakes(const yk_kernel_info *info, const yk_syntax *syntax);

#endif
