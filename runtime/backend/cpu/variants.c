/* Calls one loop, or fused ones, through their variants. */
#include "backend/cpu/specialiser.h"

#include "backend/cpu/slices.h"
#include "backend/launch.h"
#include "base/numbers.h"
#include "base/status.h"

#include <string.h>

_Static_assert((int)YK_MOST_FUSED_LOOPS == (int)YK_C_MOST_LOOPS, "a set holds any fusion");

/* What loops that run one by one leave to each other stays in a core's private cache. */
enum {
    STRIP_BYTES = 128 * 1024,
    MOST_STRIPS_OF_FLOAT_SUM = 64 /* each rounds the partial result once more */
};

/* ---- One loop ---- */

/* Compilers work out constants as if rounding to nearest, and each works out different ones.
 * A variant also computes both sides of a condition, either of which may trap. */
static bool may_be_specialised(const yk_loop *loop, const yk_launch *launch)
{
    yk_cpu_variants *variants = loop->kernel->cpu_variants;
    if (!variants || !variants->plain || launch->traits & YK_LAUNCH_ATOMIC)
        return false;
    unsigned refusals = 0;
    if ((loop->options.fp_mode != 0 && !loop->kernel->allows_fma) || YK_NEEDS_CAUTION_)
        refusals |= YK_HAS_OWN_FP_MODE;
    if (loop->options.reproducible && variants->body.has_real_reduction)
        refusals |= YK_IS_REPRODUCIBLE;
    if (refusals && refusals & ~atomic_load_explicit(&variants->refusals, memory_order_relaxed))
        variants->refusals |= refusals;
    return refusals == 0;
}

static yk_status call_compiled_in(const yk_loop *const *loops, const yk_launch *launches, int count,
                                  bool in_tile, bool is_best)
{
    (void)count, (void)in_tile, (void)is_best;
    return yk_launch_call(loops[0]->kernel->cpu, launches);
}

/* A jammed nest packs a matrix's whole box, which has no memory past a periodic end. */
static bool would_pack_past_end(const yk_loop *loop, const yk_launch *launch)
{
    const yk_c_body *body = &loop->kernel->cpu_variants->body;
    for (int index = 0; body->jam_count > 0 && body->jams[0].packs && index < loop->operand_count;
         index++) {
        const yk_box *box = &launch->views[index].box;
        if (loop->operands[index].param->kind != YK_PARAM_IN || box->rank != 2 ||
            yk_box_is_empty(box))
            continue;
        const yk_array_info *array = &loop->operands[index].array->info;
        for (int axis = 0; axis < 2; axis++)
            if (array->periodic[axis] &&
                (box->axis[axis].begin < 0 || box->axis[axis].end > array->shape.extent[axis]))
                return true;
    }
    return false;
}

yk_status yk_cpu_call(const yk_loop *loop, const yk_launch *launch, bool in_tile)
{
    static const uint64_t none_dead = 0;
    yk_variant_set *set = NULL;
    if (may_be_specialised(loop, launch) && !would_pack_past_end(loop, launch))
        set = launch->aliased ? yk_variant_set_for(&loop, 1, &none_dead)
                              : loop->kernel->cpu_variants->plain;
    return set ? yk_variant_set_call(set, &loop, launch, in_tile, call_compiled_in)
               : yk_launch_call(loop->kernel->cpu, launch);
}

/* ---- Fused loops, one by one ---- */

/* How many of a launch's iterations make a strip. */
static int64_t strip_iterations(const yk_loop *const *loops, int count, int64_t iterations)
{
    int64_t bytes = 1, least = 1;
    for (int loop = 0; loop < count; loop++)
        for (int index = 0; index < loops[loop]->operand_count; index++) {
            const yk_param *param = loops[loop]->operands[index].param;
            bytes += yk_param_is_array(param) ? yk_type_size(param->type) : 0;
            if (param->kind == YK_PARAM_ARRAY_REDUCTION || loops[loop]->writes_scalar ||
                (yk_param_reduces(param) && loops[loop]->options.reproducible))
                return iterations;
            if (yk_param_is_float_sum(param))
                least = yk_ceil_div(iterations, MOST_STRIPS_OF_FLOAT_SUM);
        }
    return yk_max(least, yk_ceil_div(STRIP_BYTES / bytes, 256) * 256);
}

typedef struct strips {
    const yk_loop *const *loops;
    int count;
    bool in_tile, is_best;
    int64_t iterations; /* of a strip */
    yk_launch launches[YK_MOST_FUSED_LOOPS];
} strips;

/* The loops get variants of their own only once it is sure that they will not run as one. */
static yk_status run_strip(strips *of, const yk_box *range)
{
    for (int loop = 0; loop < of->count; loop++) {
        yk_launch *launch = &of->launches[loop];
        launch->range = *range;
        YK_TRY(of->is_best
                   ? yk_cpu_call(of->loops[loop], launch, of->in_tile || loop + 1 < of->count)
                   : yk_launch_call(of->loops[loop]->kernel->cpu, launch));
    }
    return YK_OK;
}

static yk_status run_strips(strips *of, yk_box range, int axis)
{
    const int64_t *steps = of->launches->step;
    if (yk_iterations_from(&range, steps, axis) <= of->iterations + of->iterations / 2)
        return run_strip(of, &range);
    const int64_t thickness = of->iterations / yk_iterations_from(&range, steps, axis + 1);
    const int64_t length = yk_max(thickness, 1) * steps[axis], end = range.axis[axis].end;
    for (int64_t begin = range.axis[axis].begin; begin < end; begin += length) {
        range.axis[axis] = (yk_span){begin, yk_min(begin + length - steps[axis] + 1, end)};
        YK_TRY(thickness > 0 ? run_strip(of, &range) : run_strips(of, range, axis + 1));
    }
    return YK_OK;
}

static yk_status call_one_by_one(const yk_loop *const *loops, const yk_launch *launches, int count,
                                 bool in_tile, bool is_best)
{
    const int64_t iterations = yk_iterations_from(&launches->range, launches->step, 0);
    strips of = {.loops = loops,
                 .count = count,
                 .in_tile = in_tile,
                 .is_best = is_best,
                 .iterations = strip_iterations(loops, count, iterations)};
    memcpy(of.launches, launches, (size_t)count * sizeof *launches);
    return run_strips(&of, launches->range, 0);
}

/* ---- Fused loops, as one ---- */

static bool are_built_alike(const yk_cpu_variants *one, const yk_cpu_variants *other)
{
    return one->kernel->source.overloaded_math == other->kernel->source.overloaded_math &&
           one->body.has_unsigned_char == other->body.has_unsigned_char &&
           one->body.has_own_extremes == other->body.has_own_extremes;
}

/* The first kernel that cannot be compiled with the others, or NULL. Jamming gains more than
 * fusing, and only a loop by itself is jammed. In C++, each kernel would have a struct of its own.
 */
static const yk_kernel_info *find_unfusable(const yk_loop *const *loops, int count)
{
    int operands = 0;
    for (int loop = 0; loop < count; loop++) {
        const yk_kernel_info *kernel = loops[loop]->kernel;
        const yk_cpu_variants *variants = kernel->cpu_variants;
        operands += loops[loop]->operand_count;
        if (!variants || !variants->plain || variants->body.jam_count > 0 ||
            (variants->body.has_struct && kernel->source.overloaded_math) ||
            operands > YK_C_MOST_OPERANDS ||
            !are_built_alike(variants, loops[0]->kernel->cpu_variants))
            return kernel;
    }
    return NULL;
}

yk_fusion *yk_fusion_find(const yk_loop *const *loops, int count, const uint64_t *dead)
{
    const yk_kernel_info *unfusable = find_unfusable(loops, count);
    if (!unfusable)
        return yk_variant_set_for(loops, count, dead);
    for (int loop = 0; loop < count; loop++)
        if (loops[loop]->kernel->cpu_variants)
            loops[loop]->kernel->cpu_variants->unfusable = unfusable;
    return NULL;
}

yk_status yk_fusion_call(yk_fusion *fusion, const yk_loop *const *loops, const yk_launch *launches,
                         bool in_tile)
{
    yk_variant_set *set = fusion;
    for (int loop = 0; loop < set->loops.count; loop++)
        if (!may_be_specialised(loops[loop], &launches[loop]))
            return call_one_by_one(loops, launches, set->loops.count, in_tile, true);
    return yk_variant_set_call(set, loops, launches, in_tile, call_one_by_one);
}
