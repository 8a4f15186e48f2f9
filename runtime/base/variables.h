/* Reading environment variables. An empty variable counts as unset. */
#ifndef YOKE_BASE_VARIABLES_H
#define YOKE_BASE_VARIABLES_H

#include "base/status.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static inline const char *yk_variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

/* The next two functions leave `*value` unchanged if the variable is unset. */
static inline yk_status yk_variable_integer(const char *name, int64_t least, int64_t most,
                                            int64_t *value)
{
    const char *text = yk_variable(name, NULL);
    if (!text)
        return YK_OK;
    *value = strtoll(text, NULL, 10);
    if (text[strspn(text, "0123456789")] == '\0' && *value >= least && *value <= most)
        return YK_OK;
    return YK_FAIL(YK_ERROR_ARGUMENT, "%s is '%s', not a whole number from %" PRId64 " to %" PRId64,
                   name, text, least, most);
}

static inline yk_status yk_variable_switch(const char *name, bool *value)
{
    const char *text = yk_variable(name, *value ? "1" : "0");
    *value = strcmp(text, "1") == 0;
    return *value || strcmp(text, "0") == 0
               ? YK_OK
               : YK_FAIL(YK_ERROR_ARGUMENT, "%s is '%s', not 0 or 1", name, text);
}

#endif
