#include "base/status.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static _Thread_local char message[YK_MESSAGE_SIZE];

/* The latest refusal, while no message has been read since. */
static struct {
    atomic_int process; /* or 0; a child inherits its parent's number */
    yk_kept_message message;
} refused;

const char *yk_status_text(yk_status status)
{
#define TEXT_OF(name, text) [name] = (text),
    static const char *const texts[] = {YK_STATUS_LIST(TEXT_OF)};
    return (size_t)status < sizeof texts / sizeof texts[0] ? texts[status] : "unknown status";
}

const char *yk_error_message(void)
{
    if (refused.process != 0)
        refused.process = 0;
    return message;
}

yk_status yk_note_refusal(yk_status status)
{
    if (status != YK_OK) {
        yk_message_keep(&refused.message);
        refused.process = getpid();
    }
    return status;
}

__attribute__((destructor)) static void say_unread_refusal(void)
{
    if (refused.process != 0 && refused.process == getpid())
        fprintf(stderr,
                "yoke: warning: work was refused and did not run, and the program never asked why: "
                "%s\n",
                refused.message.text);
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

const char *yk_message_peek(void)
{
    return message;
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
