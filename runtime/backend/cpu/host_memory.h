/* Work on boxes in host memory: copying them, and filling and merging reductions. */
#ifndef YOKE_BACKEND_CPU_HOST_MEMORY_H
#define YOKE_BACKEND_CPU_HOST_MEMORY_H

#include "plan/loop.h"

/* The views' boxes have the same shape. */
void yk_host_copy(const yk_view *to, const yk_view *from, int64_t element_size);

/* Sets a view's box to the identity of a parameter's reduction. */
void yk_host_fill(const yk_view *view, const yk_param *param);
/* Combines two boxes of one shape, by a reduction. */
void yk_host_merge(const yk_view *into, const yk_view *from, const yk_param *param);
/* Runs a combine command. Partial results are merged in the order of planning. */
void yk_host_combine(const yk_run *combine);

#endif
