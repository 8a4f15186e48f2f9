#include "base/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[YK_MESSAGE_SIZE];

const char *yk_status_text(yk_status status)
{
#define TEXT_OF(name, text) [name] = (text),
    static const char *const texts[] = {YK_STATUS_LIST(TEXT_OF)};
    return (size_t)status < sizeof texts / sizeof texts[0] ? texts[status] : "unknown status";
}

const char *yk_error_message(void)
{
    return message;
}

yk_status yk_fail(yk_status status, const char *format, ...)
{
    /* The old message may be among the arguments. */
    char fresh[YK_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh, sizeof fresh, format, arguments);
    va_end(arguments);
    memcpy(message, fresh, strlen(fresh) + 1);
    return status;
}
