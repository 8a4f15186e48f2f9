#include "backend/backend.h"

#include "base/status.h"

#include <stdlib.h>

yk_status yk_context_settle_group_sizes(yk_context *context, const char *variable, int64_t largest)
{
    const char *text = getenv(variable);
    if (text && *text && yk_group_sizes_parse(text, largest, &context->group_sizes) != YK_OK)
        return YK_FAIL(YK_ERROR_ARGUMENT, "%s: %s", variable, yk_error_message());
    context->device->group_size = context->group_sizes.items[0];
    return YK_OK;
}
