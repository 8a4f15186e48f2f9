#include "backend/backend.h"

#include "backend/operation.h"
#include "base/status.h"

#include <inttypes.h>
#include <stdlib.h>

yk_status yk_context_settle_group_sizes(yk_context *context, const char *variable, int64_t largest)
{
    const char *text = getenv(variable);
    if (text && *text && yk_group_sizes_parse(text, largest, &context->group_sizes) != YK_OK)
        return YK_FAIL(YK_ERROR_ARGUMENT, "%s: %s", variable, yk_error_message());
    context->device->group_size = context->group_sizes.items[0];
    return YK_OK;
}

yk_status yk_context_try_memory(yk_context *context)
{
    return yk_context_reserve(context, &context->workspace, 1);
}

void yk_context_clear(yk_context *context)
{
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
