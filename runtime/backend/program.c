#include "backend/program.h"

#include "backend/constant_strides.h"
#include "base/status.h"

#include <stdio.h>
#include <stdlib.h>

/* A tuner, and the key of its results in the store. */
typedef struct stored_tuner {
    yk_tuner state;
    uint64_t key;
} stored_tuner;

struct yk_device_body {
    yk_constant_strides constant; /* it has the kernel and its recipe */
    yk_code wide;                 /* for 64-bit indices, once a launch has needed it */
    stored_tuner of_any_strides, of_constant_strides;
    unsigned launches; /* under YOKE_COMPILE=always, where the shapes take turns */
};

/* ---- Building ---- */

/* A winner means something only among the same rivals, so the shapes are part of the key. */
static void start_tuner(const yk_constant_strides *of, const yk_group_sizes *sizes, bool coarsens,
                        const yk_store *store, stored_tuner *tuner)
{
    const yk_device *device = of->context->device;
    yk_tuner_start(&tuner->state, sizes, of->kernel->source.rank > 1, coarsens);
    uint64_t key = yk_hash_text(yk_kernel_fingerprint(of->kernel), "launch shapes");
    key = yk_hash_text(yk_hash_text(key, device->name), device->model);
    key = yk_hash_integer(key, of->recipe.variant);
    for (int index = 0; index < tuner->state.shape_count; index++)
        key = yk_hash_integer(key, tuner->state.shapes[index].size);
    size_t count = 0;
    const double *values = yk_store_find(store, tuner->key = key, &count);
    yk_tuner_import(&tuner->state, values, count);
}

static yk_status build_body(yk_program *program, const yk_kernel_info *kernel, unsigned variant,
                            const yk_store *store)
{
    yk_context *context = program->context;
    yk_device_body *body = program->body = calloc(1, sizeof *body);
    if (!body)
        return YK_OUT_OF_MEMORY();
    yk_constant_strides *constant = &body->constant;
    constant->context = context;
    constant->kernel = kernel;
    constant->recipe = yk_first_recipe(
        &context->group_sizes,
        context->device->has_atomics && yk_kernel_suits_atomics(&kernel->source), variant);
    YK_TRY(yk_context_build(context, kernel, &constant->recipe, &program->code));
    /* A body that needs many registers may not allow the other sizes, and does without. */
    yk_group_sizes sizes = {0};
    for (int index = 0; index < context->group_sizes.count; index++)
        if (index == 0 || context->group_sizes.items[index] <= program->code.largest_group)
            sizes.items[sizes.count++] = context->group_sizes.items[index];
    constant->least_group = yk_largest_group(&sizes);
    start_tuner(constant, &sizes, false, store, &body->of_any_strides);
    start_tuner(constant, &sizes, true, store, &body->of_constant_strides);
    size_t count = 0;
    constant->is_likely_cached = yk_store_find(store, body->of_constant_strides.key, &count);
    return YK_OK;
}

yk_status yk_program_build(yk_context *context, const yk_kernel_info *kernel, unsigned variant,
                           const yk_program *twin, const yk_store *store, yk_program **program)
{
    yk_program *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->context = context;
    const yk_status status = yk_kernel_version(kernel, context->device->info.kind)
                                 ? context->backend->build_version(
                                       context, kernel, twin ? &twin->code : NULL, &made->code)
                                 : build_body(made, kernel, variant, store);
    if (status == YK_OK)
        *program = made;
    else
        yk_program_release(made, NULL);
    return status;
}

static void remember(const yk_constant_strides *of, const stored_tuner *tuner, yk_store *store)
{
    if (!tuner->state.learned)
        return;
    char label[128];
    snprintf(label, sizeof label, "work-groups of %.64s on %s", of->kernel->source.name,
             of->context->device->name);
    double values[YK_MOST_TUNING_VALUES];
    yk_store_put(store, tuner->key, label, values, yk_tuner_export(&tuner->state, values));
}

void yk_program_release(yk_program *program, yk_store *store)
{
    if (!program)
        return;
    yk_context *context = program->context;
    yk_device_body *body = program->body;
    if (body) {
        remember(&body->constant, &body->of_any_strides, store);
        remember(&body->constant, &body->of_constant_strides, store);
        yk_constant_strides_release(&body->constant);
        context->backend->release(context, &body->wide);
    }
    context->backend->release(context, &program->code);
    free(body);
    free(program);
}

/* ---- Choosing ---- */

static yk_status choose_wide(yk_device_body *body, yk_launch_choice *choice)
{
    yk_device_recipe recipe = body->constant.recipe;
    choice->is_narrow = recipe.is_narrow = false;
    choice->code = &body->wide;
    return body->wide.function ? YK_OK
                               : yk_context_build(body->constant.context, body->constant.kernel,
                                                  &recipe, &body->wide);
}

static void take_turn(yk_tuner *tuner, const yk_run *run, yk_launch_choice *choice)
{
    choice->turn = yk_tuner_choose(tuner, yk_launch_size_of(&run->range));
    choice->tuner = choice->turn.is_trial ? tuner : NULL;
}

static void choose_constant(yk_device_body *body, const yk_stride_set *set, const yk_run *run,
                            yk_launch_choice *choice)
{
    yk_tuner *tuner = &body->of_constant_strides.state;
    if (body->constant.context->compile_mode == YK_COMPILE_ALWAYS)
        choice->turn.shape = tuner->shapes[body->launches++ % (unsigned)tuner->shape_count];
    else
        take_turn(tuner, run, choice);
    choice->code = choice->turn.shape.coarsening > 1 ? &set->coarsened : &set->plain;
}

yk_status yk_program_choose(const yk_program *program, const yk_run *run, const yk_view *views,
                            bool fits_32_bits, bool may_tune, yk_launch_choice *choice)
{
    yk_device_body *body = program->body;
    *choice = (yk_launch_choice){.code = &program->code,
                                 .is_narrow = body->constant.recipe.is_narrow,
                                 .turn.shape = body->of_any_strides.state.shapes[0]};
    if (choice->is_narrow && !fits_32_bits)
        return choose_wide(body, choice);
    if (!choice->is_narrow || !may_tune)
        return YK_OK;
    yk_stride_set *set = program->context->compile_mode == YK_COMPILE_OFF
                             ? NULL
                             : yk_stride_set_find(&body->constant, run, views);
    if (set && set->state == YK_STRIDES_BUILT) {
        choose_constant(body, set, run, choice);
    } else {
        take_turn(&body->of_any_strides.state, run, choice);
        choice->seconds = set ? &set->seconds : NULL;
    }
    return YK_OK;
}
