/* No kernel runs in the simulator, so none is compiled. */
#include "backend/cpu/variants.h"

#include "backend/launch.h"

yk_status yk_specialiser_create(const yk_machine *machine, yk_store *store,
                                yk_specialiser **specialiser)
{
    (void)machine, (void)store;
    *specialiser = NULL;
    return YK_OK;
}

void yk_specialiser_destroy(yk_specialiser *specialiser)
{
    (void)specialiser;
}

void yk_specialiser_add(yk_specialiser *specialiser, yk_kernel_info *kernel)
{
    (void)specialiser, (void)kernel;
}

void yk_specialiser_explain(yk_specialiser *specialiser)
{
    (void)specialiser;
}

yk_status yk_cpu_call(const yk_loop *loop, const yk_launch *launch, bool in_tile)
{
    (void)in_tile;
    return yk_launch_call(loop->kernel->cpu, launch);
}

yk_fusion *yk_fusion_find(const yk_loop *const *loops, int count, const uint64_t *dead)
{
    (void)loops, (void)count, (void)dead;
    return NULL;
}

yk_status yk_fusion_call(yk_fusion *fusion, const yk_loop *const *loops, const yk_launch *launches,
                         bool in_tile)
{
    (void)fusion;
    return yk_cpu_call(loops[0], launches, in_tile);
}
