/* The laws that make a reduction's result the same for every split. */
#ifndef YOKE_ANALYSIS_REDUCTION_LAWS_H
#define YOKE_ANALYSIS_REDUCTION_LAWS_H

#include <yoke/kernel.h>

/* Tries each reduction's function on a few small numbers. Fails with YK_ERROR_ARGUMENT if its
 * identity is none, or if it is not commutative or not associative. */
yk_status yk_check_reduction_laws(const yk_kernel *kernel);

#endif
