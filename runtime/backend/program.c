#include "backend/program.h"

#include "base/status.h"
#include "codegen/diagnosis.h"
#include "platform/process_state.h"

#include <stdio.h>
#include <stdlib.h>

static yk_status add_group_size(yk_program *program, const yk_kernel_info *kernel, unsigned variant,
                                int size)
{
    yk_context *context = program->context;
    char *text = NULL;
    YK_TRY(yk_source_generate(context->backend->language, kernel, variant, size, &text));
    yk_code code = {0};
    const yk_status status = context->backend->build_body(context, kernel, text, size, &code);
    free(text);
    if (status != YK_OK) {
        context->backend->release(context, &code);
        return yk_explain_build(context->backend->language, &kernel->source, status);
    }
    program->codes[program->sizes.count] = code;
    program->sizes.items[program->sizes.count++] = size;
    return YK_OK;
}

/* A winner means something only among the same rivals, so the sizes are part of the key. */
static uint64_t key_of(const yk_program *program, const yk_kernel_info *kernel, unsigned variant)
{
    const yk_device *device = program->context->device;
    uint64_t key = yk_hash_text(yk_kernel_fingerprint(kernel), "work-groups");
    key = yk_hash_integer(yk_hash_text(yk_hash_text(key, device->name), device->model), variant);
    for (int index = 0; index < program->sizes.count; index++)
        key = yk_hash_integer(key, program->sizes.items[index]);
    return key;
}

static yk_status build_body(yk_program *program, const yk_kernel_info *kernel, unsigned variant,
                            const yk_store *store)
{
    const yk_group_sizes *sizes = &program->context->group_sizes;
    YK_TRY(add_group_size(program, kernel, variant, sizes->items[0]));
    /* A body that needs many registers may not allow the other sizes, and does without. */
    for (int index = 1; index < sizes->count; index++)
        add_group_size(program, kernel, variant, sizes->items[index]);
    program->tuner = malloc(sizeof *program->tuner);
    if (!program->tuner)
        return YK_OUT_OF_MEMORY();
    yk_tuner_start(program->tuner, &program->sizes, kernel->source.rank > 1);
    program->key = key_of(program, kernel, variant);
    size_t count = 0;
    const double *values = yk_store_find(store, program->key, &count);
    yk_tuner_import(program->tuner, values, count);
    return YK_OK;
}

static yk_status build_version(yk_program *program, const yk_kernel_info *kernel,
                               const yk_program *twin)
{
    program->sizes.count = 1;
    return program->context->backend->build_version(program->context, kernel,
                                                    twin ? twin->codes : NULL, program->codes);
}

yk_status yk_program_build(yk_context *context, const yk_kernel_info *kernel, unsigned variant,
                           const yk_program *twin, const yk_store *store, yk_program **program)
{
    yk_program *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->context = context;
    made->name = kernel->source.name;
    yk_signals signals;
    yk_signals_save(&signals);
    const yk_status status = yk_kernel_version(kernel, context->device->info.kind)
                                 ? build_version(made, kernel, twin)
                                 : build_body(made, kernel, variant, store);
    yk_signals_restore(&signals);
    if (status == YK_OK)
        *program = made;
    else
        yk_program_release(made, NULL);
    return status;
}

static void remember_shapes(const yk_program *program, yk_store *store)
{
    char label[128];
    snprintf(label, sizeof label, "work-groups of %.64s on %s", program->name,
             program->context->device->name);
    double values[YK_MOST_TUNING_VALUES];
    const size_t count = yk_tuner_export(program->tuner, values);
    yk_store_put(store, program->key, label, values, count);
}

void yk_program_release(yk_program *program, yk_store *store)
{
    if (!program)
        return;
    if (program->tuner && program->tuner->learned)
        remember_shapes(program, store);
    for (int index = 0; index < program->sizes.count; index++)
        program->context->backend->release(program->context, &program->codes[index]);
    free(program->tuner);
    free(program);
}

const yk_code *yk_program_code(const yk_program *program, int group_size)
{
    int index = 0;
    while (program->sizes.items[index] != group_size)
        index++;
    return &program->codes[index];
}
