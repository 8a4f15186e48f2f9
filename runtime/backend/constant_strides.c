#include "backend/constant_strides.h"

#include <string.h>

/* About as long as a compiler takes, for which the program may have to wait at its end; and as long
 * as loading takes. */
static const double seconds_before_compiling = 0.25, seconds_before_loading = 0.01;

static bool build_code(const yk_constant_strides *all, const yk_stride_set *set, int coarsening,
                       yk_code *code)
{
    yk_device_recipe recipe = all->recipe;
    recipe.strides = &set->strides;
    recipe.coarsening = coarsening;
    return !all->is_closing &&
           yk_context_build(all->context, all->kernel, &recipe, code) == YK_OK &&
           code->largest_group >= all->least_group;
}

static void build_latest(void *argument)
{
    const yk_constant_strides *all = argument;
    yk_stride_set *set = all->latest;
    const bool is_built = build_code(all, set, 1, &set->plain) &&
                          build_code(all, set, YK_COARSENING, &set->coarsened);
    set->state = is_built ? YK_STRIDES_BUILT : YK_STRIDES_FAILED;
}

static void build_if_due(yk_constant_strides *all, yk_stride_set *set)
{
    const yk_compile_mode mode = all->context->compile_mode;
    const double due = all->is_likely_cached ? seconds_before_loading : seconds_before_compiling;
    if (set->state != YK_STRIDES_SEEN || (set->seconds < due && mode != YK_COMPILE_ALWAYS) ||
        (all->latest && all->latest->state == YK_STRIDES_BUILDING))
        return;
    yk_build_thread_join(&all->thread);
    all->latest = set;
    set->state = YK_STRIDES_BUILDING;
    if (!yk_build_thread_start(&all->thread, build_latest, all))
        set->state = YK_STRIDES_FAILED;
    if (mode != YK_COMPILE_IN_BACKGROUND)
        yk_build_thread_join(&all->thread);
}

/* New strides take the place of those that have had the least time, unless all are built. */
static yk_stride_set *set_with(yk_constant_strides *all, const yk_array_strides *strides)
{
    yk_stride_set *spare = NULL;
    for (yk_stride_set *set = all->sets; set < all->sets + YK_MOST_STRIDE_SETS; set++) {
        if (memcmp(&set->strides, strides, sizeof *strides) == 0)
            return set;
        if (set->state == YK_STRIDES_SEEN && (!spare || set->seconds < spare->seconds))
            spare = set;
    }
    if (spare) {
        spare->strides = *strides;
        /* More than an unused one has, before any launch has ended. */
        spare->seconds = 1e-9;
    }
    return spare;
}

yk_stride_set *yk_stride_set_find(yk_constant_strides *all, const yk_run *run, const yk_view *views)
{
    const yk_kernel *kernel = &all->kernel->source;
    for (int axis = 0; axis < kernel->rank - 1; axis++)
        if (run->range.step[axis] != 1)
            return NULL;
    yk_array_strides strides = {0};
    for (int index = 0; index < kernel->param_count; index++)
        for (int axis = 0; axis < yk_layout_words(all->kernel, index) - 1; axis++)
            if (yk_param_is_array(&kernel->params[index]))
                strides.of[index][axis] = views[index].stride[axis];
    yk_stride_set *set = set_with(all, &strides);
    if (set)
        build_if_due(all, set);
    return set;
}

void yk_constant_strides_release(yk_constant_strides *all)
{
    all->is_closing = true;
    yk_build_thread_join(&all->thread);
    for (const yk_stride_set *set = all->sets; set < all->sets + YK_MOST_STRIDE_SETS; set++) {
        all->context->backend->release(all->context, &set->plain);
        all->context->backend->release(all->context, &set->coarsened);
    }
}
