#include "algorithms/generic_kernel.h"

#include <stdio.h>
#include <stdlib.h>

/* A generic kernel, described for one list of types. */
typedef struct yk_generic_instance {
    const yk_generic_kernel *generic;
    yk_kernel kernel;
    yk_param params[YK_MOST_GENERIC_PARAMS];
    yk_part parts[5];
    char typedefs[256];
} yk_generic_instance;

/* Only a struct's name counts. */
#define FOUR_NAMES "element\0element\0element\0element\0"
static const char struct_names[] = FOUR_NAMES FOUR_NAMES FOUR_NAMES FOUR_NAMES;
_Static_assert(sizeof struct_names > YK_MOST_GENERIC_PARAMS * sizeof "element", "a name for each");

static bool takes_slice(const yk_param *param)
{
    return param->name && param->kind != YK_PARAM_VALUE;
}

/* ---- Instances ---- */

/* A struct is only copied, so words of its size and alignment stand for it. */
static void write_typedefs(yk_generic_instance *made, int param_count)
{
    const yk_type type = made->params[0].type;
    const int length = snprintf(made->typedefs, sizeof made->typedefs,
                                "typedef %s number; typedef uint%d_t bits; typedef %s wrapping;",
                                yk_type_name(type), (int)(8 * yk_type_size(type)),
                                yk_type_is_real(type) ? "number" : "bits");
    for (const yk_param *param = made->params; param < made->params + param_count; param++) {
        const int alignment = (int)yk_type_alignment(param->type), word = (int)yk_min(alignment, 8);
        if (yk_type_is_struct(param->type))
            snprintf(made->typedefs + length, sizeof made->typedefs - (size_t)length,
                     " typedef struct { _Alignas(%d) uint%d_t words[%d]; } element;", alignment,
                     8 * word, (int)yk_type_size(param->type) / word);
    }
}

static void describe(yk_generic_instance *made, const yk_generic_kernel *generic,
                     const yk_slice *slices)
{
    int params = 0, parts = 0;
    for (; params < YK_MOST_GENERIC_PARAMS && generic->params[params].name; params++) {
        made->params[params] = generic->params[params];
        made->params[params].type =
            takes_slice(&generic->params[params]) ? yk_slice_type(slices[params]) : YK_I64;
    }
    write_typedefs(made, params);
    made->parts[parts++] = (yk_part){.kind = YK_PART_CPU, .function = generic->cpu};
    made->parts[parts++] = (yk_part){.kind = YK_PART_SHARED, .text = made->typedefs};
    if (generic->shared)
        made->parts[parts++] = (yk_part){.kind = YK_PART_SHARED, .text = generic->shared};
    made->parts[parts++] = (yk_part){.kind = YK_PART_BODY, .text = generic->body};
    made->parts[parts++] = (yk_part){.kind = YK_PART_TYPES, .text = struct_names};
    made->generic = generic;
    made->kernel = (yk_kernel){.size = sizeof(yk_kernel),
                               .name = generic->name,
                               .rank = 1,
                               .indices = {"i"},
                               .param_count = params,
                               .params = made->params,
                               .part_count = parts,
                               .parts = made->parts};
}

static bool serves(const yk_generic_instance *instance, const yk_generic_kernel *generic,
                   const yk_slice *slices)
{
    bool same = instance->generic == generic;
    for (int index = 0; same && takes_slice(&generic->params[index]); index++)
        same = instance->params[index].type == yk_slice_type(slices[index]);
    return same;
}

static yk_status find_instance(yk_algorithm_state *state, const yk_generic_kernel *generic,
                               const yk_slice *slices, const yk_kernel **kernel)
{
    YK_EACH(yk_generic_instance *const, each, state->kernels)
        if (serves(*each, generic, slices)) {
            *kernel = &(*each)->kernel;
            return YK_OK;
        }
    YK_TRY(YK_RESERVE(state->kernels, state->kernels.count + 1));
    yk_generic_instance *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    describe(made, generic, slices);
    state->kernels.items[state->kernels.count++] = made;
    *kernel = &made->kernel;
    return YK_OK;
}

void yk_generic_kernels_free(yk_algorithm_state *state)
{
    YK_EACH(yk_generic_instance *, each, state->kernels)
        free(*each);
    free(state->kernels.items);
}

/* ---- Launching ---- */

/* For a trace, a rank's block is described as its box of the user's array. */
static yk_arg access_to(const yk_param *param, yk_slice slice, bool is_for_trace)
{
    if (is_for_trace && slice.whole) {
        slice.array = slice.whole;
        slice.box = yk_box_shifted(&slice.box, (int64_t[YK_MAX_AXES]){slice.first}, 1);
    }
    const yk_arg tile = yk_tile(slice.array, slice.box);
    return yk_param_writes(param) ? yk_distinct(tile) : tile;
}

/* Every block of rows is as much work as any other, so `static` splits them well. */
static yk_status create_loop(const yk_job *job, const yk_kernel *kernel, const yk_box *range,
                             const yk_slice *slices, const int64_t *values, bool is_for_trace,
                             yk_loop **loop)
{
    static const char *const devices[] = {
        [YK_CPU] = "cpu", [YK_OPENCL] = "opencl:1", [YK_CUDA] = "cuda:1"};
    yk_arg args[YK_MOST_GENERIC_PARAMS + 2];
    int count = 0;
    for (const yk_param *param = kernel->params; count < kernel->param_count; count++, param++)
        args[count] =
            takes_slice(param) ? access_to(param, slices[count], is_for_trace) : yk_int(*values++);
    args[count++] = yk_devices(devices[job->kind]);
    args[count++] = yk_sched("static");
    YK_TRY(yk_submission_create_loop(
        job->runtime, &(yk_submission_args){YK_SUBMIT_LOOP, kernel, range, count, args}, loop));
    (*loop)->options.reproducible = false;
    (*loop)->options.is_step = true;
    for (int index = 0; takes_slice(&kernel->params[index]); index++) {
        yk_operand *operand = &(*loop)->operands[index];
        operand->reads &= !slices[index].is_overwritten;
        if (is_for_trace)
            continue;
        memcpy(operand->access.origin, slices[index].origin, sizeof slices[index].origin);
        (*loop)->on_blocks |= job->runtime->rank_count > 1;
    }
    return YK_OK;
}

yk_status yk_job_launch(const yk_job *job, const yk_generic_kernel *kernel, int64_t iterations,
                        const yk_slice *slices, const int64_t *values)
{
    yk_runtime *runtime = job->runtime;
    const yk_box range = YK_BOX({0, iterations});
    const yk_kernel *instance = NULL;
    yk_loop *loop = NULL, *traced = NULL;
    if (iterations == 0)
        return YK_OK;
    YK_TRY(find_instance(&runtime->algorithms, kernel, slices, &instance));
    if (runtime->recorder && runtime->ranks)
        YK_TRY(create_loop(job, instance, &range, slices, values, true, &traced));
    yk_status status = create_loop(job, instance, &range, slices, values, false, &loop);
    if (status == YK_OK)
        status = yk_submit_unchecked(runtime, loop, traced);
    yk_loop_destroy(traced);
    return status;
}
