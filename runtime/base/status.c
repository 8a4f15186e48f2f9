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

void yk_message_set(const char *text)
{
    memcpy(message, text, strlen(text) + 1);
}

void yk_message_keep(yk_kept_message *kept)
{
    memcpy(kept->text, message, strlen(message) + 1);
}

yk_status yk_check_size(const char *type, size_t given, size_t known, const char *remedy)
{
    /* A far larger size is taken to be uninitialised. */
    if (given > known && given <= 16 * known)
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "the %s has %zu bytes, so it was compiled for a newer Yoke than this "
                       "library, %d.%d.%d, which knows %zu",
                       type, given, YK_VERSION_MAJOR, YK_VERSION_MINOR, YK_VERSION_PATCH, known);
    return given == known
               ? YK_OK
               : YK_FAIL(YK_ERROR_ARGUMENT, "the %s's size is %zu; %s", type, given, remedy);
}
