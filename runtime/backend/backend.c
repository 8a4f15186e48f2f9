#include "backend/backend.h"

#include "backend/operation.h"
#include "backend/row_copy.h"
#include "base/status.h"
#include "codegen/diagnosis.h"

#include <inttypes.h>
#include <stdlib.h>

yk_status yk_context_read_settings(yk_context *context, const char *variable, int64_t largest,
                                   bool has_atomics)
{
    const char *text = getenv(variable);
    if (text && *text && yk_group_sizes_parse(text, largest, &context->group_sizes) != YK_OK)
        return YK_FAIL(YK_ERROR_ARGUMENT, "%s: %s", variable, yk_error_message());
    context->device->group_size = context->group_sizes.items[0];
    context->device->has_atomics = has_atomics && yk_largest_group(&context->group_sizes) > 1;
    yk_kernel_cache_open(&context->cache);
    return yk_compile_mode_read(&context->compile_mode);
}

yk_status yk_context_try_memory(yk_context *context)
{
    return yk_context_reserve(context, &context->workspace, 1);
}

void yk_context_clear(yk_context *context)
{
    context->backend->release(context, &context->copier);
    yk_row_copier_clear(context);
    if (context->workspace.buffer)
        context->backend->deallocate(context, context->workspace.buffer);
    yk_staging_clear(context);
    while (context->spare_operations) {
        yk_operation *operation = context->spare_operations;
        context->spare_operations = operation->next_spare;
        context->backend->destroy_operation(operation);
        free(operation->readbacks.items);
        free(operation);
    }
}

/* A CPU, whose groups have one work-item, is no faster in 32 bits. */
yk_device_recipe yk_first_recipe(const yk_group_sizes *sizes, bool has_atomics, unsigned variant)
{
    const int largest = yk_largest_group(sizes);
    return (yk_device_recipe){.variant = variant,
                              .largest_group = largest,
                              .has_atomics = has_atomics,
                              .is_narrow = largest > 1,
                              .coarsening = 1};
}

yk_status yk_context_build_text(yk_context *context, const yk_build *build, char *text,
                                yk_code *code)
{
    const yk_status status = context->backend->build(context, build, code);
    free(text);
    if (status != YK_OK) {
        context->backend->release(context, code);
        *code = (yk_code){0};
    }
    return status;
}

yk_status yk_context_build(yk_context *context, const yk_kernel_info *kernel,
                           const yk_device_recipe *recipe, yk_code *code)
{
    const yk_language *language = context->backend->language;
    char *text = NULL;
    YK_TRY(yk_source_generate(language, kernel, recipe, &text));
    const yk_build build = {kernel, text, recipe->has_atomics, NULL};
    return yk_explain_build(language, &kernel->source,
                            yk_context_build_text(context, &build, text, code));
}

yk_status yk_context_build_copier(yk_context *context)
{
    char *text = NULL;
    YK_TRY(yk_source_of_copier(context->backend->language, context->group_sizes.items[0], &text));
    YK_TRY(yk_context_build_text(context, &(yk_build){.text = text}, text, &context->copier));
    context->device->has_copier = true;
    return YK_OK;
}

yk_status yk_context_launch_copier(yk_context *context, yk_operation *operation,
                                   const yk_copy *copy)
{
    const int size = context->group_sizes.items[0];
    yk_arguments arguments;
    yk_copier_arguments(copy, size, yk_max(1, context->copier.resident_items / size), &arguments);
    return context->backend->launch(context, operation, context->copier.function, &arguments);
}

/* Allocating may wait for the device, so a little to spare keeps a split that shifts from doing it
 * often. */
yk_status yk_context_reserve(yk_context *context, yk_kept_buffer *kept, int64_t bytes)
{
    if (bytes <= kept->bytes)
        return YK_OK;
    if (kept->buffer)
        context->backend->deallocate(context, kept->buffer);
    const int64_t least = 1 << 10, most_spare = 1 << 20;
    const int64_t size = yk_max(least, bytes + (kept->buffer ? yk_min(bytes, most_spare) : 0));
    *kept = (yk_kept_buffer){NULL, 0};
    const yk_status status = context->backend->allocate(context, size, &kept->buffer);
    context->was_refused |= status != YK_OK;
    if (status != YK_OK)
        return YK_FAIL(status, "allocating %" PRId64 " bytes of workspace: %s", size,
                       yk_error_message());
    kept->bytes = size;
    return YK_OK;
}
