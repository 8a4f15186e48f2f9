/* Calls a kernel on a core: its compiled-in version at first, and then the fastest of the variants
 * that are compiled at run time for the launch's strides and extents. */
#ifndef YOKE_BACKEND_CPU_VARIANTS_H
#define YOKE_BACKEND_CPU_VARIANTS_H

#include "model/store.h"
#include "plan/tiling/fusion.h"

YK_BEGIN_DECLS

/* ---- Lifetime: under the runtime's lock ---- */

/* The compiler, and what all kernels' variants share. */
typedef struct yk_specialiser yk_specialiser;

/* `machine` and `store` must outlive it. Errors: ARGUMENT for a bad variable; MEMORY. */
yk_status yk_specialiser_create(const yk_machine *machine, yk_store *store,
                                yk_specialiser **specialiser);
/* With no call under way. It puts what it has learned in the store. Accepts NULL. */
void yk_specialiser_destroy(yk_specialiser *specialiser);

/* Before the kernel's first loop. The kernel must outlive the specialiser. Without memory, it
 * gets no variants. */
void yk_specialiser_add(yk_specialiser *specialiser, yk_kernel_info *kernel);

/* With no call under way: says in each kernel's `optimisations` what has come of its variants. */
void yk_specialiser_explain(yk_specialiser *specialiser);

/* ---- Calls ---- */

/* Any thread may call it. `in_tile` says that the next loop will find the results in the cache. The
 * launch's range may be any part of the loop's, and reductions add to their partial results. */
yk_status yk_cpu_call(const yk_loop *loop, const yk_launch *launch, bool in_tile);

/* Consecutive loops that can run as one body. They have the same range and steps. If one writes an
 * array, each iteration has the same elements of it in them all, and no other iteration has those.
 */
typedef struct yk_variant_set yk_fusion;

/* Under the runtime's lock. `dead` has, for each loop, a bit for each operand whose values nothing
 * reads after these loops. The fusion lasts as long as the kernels, and serves all loops of these
 * kernels that share arrays in the same way. Gives NULL if they are to be called one by one. */
yk_fusion *yk_fusion_find(const yk_loop *const *loops, int count, const uint64_t *dead);

/* As yk_cpu_call for each loop in turn. The launches have one range, which reads past no periodic
 * end. */
yk_status yk_fusion_call(yk_fusion *fusion, const yk_loop *const *loops, const yk_launch *launches,
                         bool in_tile);

YK_END_DECLS

#endif
