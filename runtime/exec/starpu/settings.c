#include "exec/starpu/settings.h"

#include "base/variables.h"
#include "platform/process_state.h"

#include <limits.h>
#include <math.h>

static yk_status check_switch(const char *name)
{
    bool on = false;
    return yk_variable_switch(name, &on);
}

static yk_status check_megabytes(const char *name)
{
    int64_t megabytes = 0;
    return yk_variable_integer(name, 1, INT_MAX, &megabytes);
}

static yk_status check_factor(const char *name)
{
    const char *text = yk_variable(name, "1");
    char *end = NULL;
    const float factor = strtof(text, &end);
    return !*end && isfinite(factor) && factor >= 0
               ? YK_OK
               : YK_FAIL(YK_ERROR_ARGUMENT, "%s is '%s', not a number of 0 or more, such as 1.5",
                         name, text);
}

static const struct setting {
    const char *name;
    yk_status (*check)(const char *name);
} settings[] = {
    {"STARPU_ENABLE_CUDA_GPU_GPU_DIRECT", check_switch},
    {"STARPU_LIMIT_CUDA_MEM", check_megabytes},
    {"STARPU_LIMIT_OPENCL_MEM", check_megabytes},
    {"STARPU_SCHED_ALPHA", check_factor},
    {"STARPU_SCHED_BETA", check_factor},
    {"STARPU_SILENT", check_switch},
    {NULL, NULL},
};

yk_status yk_settings_check(void)
{
    for (const struct setting *each = settings; each->name; each++)
        YK_TRY(each->check(each->name));
    return YK_OK;
}

static bool is_shown(const char *entry)
{
    for (const struct setting *each = settings; each->name; each++) {
        const size_t length = strlen(each->name);
        if (strncmp(entry, each->name, length) == 0 && entry[length] == '=')
            return entry[length + 1] != '\0';
    }
    return false;
}

void yk_settings_hide_others(char *const *saved)
{
    static const char prefix[] = "STARPU_";
    for (; *saved; saved++)
        if (strncmp(*saved, prefix, sizeof prefix - 1) == 0 && !is_shown(*saved))
            yk_environment_drop(*saved);
}
