/* What keeps a submission's meaning serial, where its body or the floating-point mode would not. */
#ifndef YOKE_API_SAFEGUARDS_H
#define YOKE_API_SAFEGUARDS_H

#include "api/runtime.h"

#include <stdio.h>

/* Whether its body may read a variable of the program's. Such work starts after all earlier work,
 * and ends before its call returns, so that it sees the variable as a serial loop would. */
bool yk_kernel_runs_in_call(const yk_kernel_info *kernel);

/* For a loop that is valid. It checks a sample of its iterations, or all under YOKE_CHECK, and has
 * an `out` fetched if it may be written in part. */
yk_status yk_safeguard(yk_runtime *runtime, yk_loop *loop);

/* For a repeat whose integers may have changed. Clears `holds` if it must be submitted as new. */
yk_status yk_safeguard_repeat(yk_runtime *runtime, yk_signature *signature, const yk_value *values,
                              bool *holds);

/* Follows the summary: what the safeguards have cost, and how to get it back. */
void yk_safeguards_print(const yk_runtime *runtime, FILE *file);

/* Frees what the checks have kept. */
void yk_safeguards_clear(yk_runtime *runtime);

#endif
