#include "common.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

yk_status app_require_memory(const char *app_name, double bytes)
{
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (yk_is_simulated() || installed <= 0 || bytes <= installed)
        return YK_OK;
    return yk_fail(YK_ERROR_ARGUMENT, "%s needs %.1f GB at this size, and the machine has %.1f GB",
                   app_name, bytes / 1e9, installed / 1e9);
}

yk_status app_settings_sides(const app_settings *settings, const char *name, int64_t most,
                             int64_t *rows, int64_t *columns)
{
    const char *text = app_settings_text(settings, name), *rest = text;
    if (text == NULL)
        return YK_OK;
    if (app_take_integer(&rest, 1, most, rows)) {
        *columns = *rows;
        if (*rest == '\0' ||
            (*rest++ == 'x' && app_take_integer(&rest, 1, most, columns) && *rest == '\0'))
            return YK_OK;
    }
    return yk_fail(YK_ERROR_ARGUMENT, "--%s is '%s'; it takes N or RxC, each from 1 to %" PRId64,
                   name, text, most);
}

yk_status app_settings_box(const app_settings *settings, const char *name, int64_t least,
                           int64_t most, int64_t sides[3])
{
    const char *text = app_settings_text(settings, name), *rest = text;
    if (text == NULL)
        return YK_OK;
    if (app_take_integer(&rest, least, most, &sides[0])) {
        sides[2] = sides[1] = sides[0];
        if (*rest == '\0' ||
            (*rest++ == 'x' && app_take_integer(&rest, least, most, &sides[1]) && *rest++ == 'x' &&
             app_take_integer(&rest, least, most, &sides[2]) && *rest == '\0'))
            return YK_OK;
    }
    return yk_fail(YK_ERROR_ARGUMENT,
                   "--%s is '%s'; it takes N or AxBxC, each from %" PRId64 " to %" PRId64, name,
                   text, least, most);
}

yk_status app_settings_csv_hints(const app_settings *settings, io_csv_hints *hints)
{
    int header = -1, decimal = -1;
    YK_TRY(app_settings_choice(settings, "header", (const char *[]){"yes", "no", NULL}, &header));
    YK_TRY(app_settings_choice(settings, "decimal", (const char *[]){"point", "comma", NULL},
                               &decimal));
    if (header >= 0)
        hints->header = header == 0 ? IO_HEADER_YES : IO_HEADER_NO;
    if (decimal >= 0)
        hints->decimal_mark = ".,"[decimal];
    return YK_OK;
}

yk_status app_array_create(yk_runtime *runtime, yk_array **array, const char *name, yk_type type,
                           yk_shape shape)
{
    YK_TRY(yk_array_create(runtime, array, type, shape));
    return yk_array_set_name(*array, name);
}

yk_status app_scalars_create(yk_runtime *runtime, yk_array **const *scalars)
{
    for (; *scalars != NULL; scalars++)
        YK_TRY(yk_scalar_create(runtime, *scalars, YK_F64));
    return YK_OK;
}

yk_status app_cube_create(yk_runtime *runtime, yk_array **array, const char *name, int64_t side)
{
    return app_array_create(runtime, array, name, YK_F64, YK_SHAPE(side, side, side));
}

yk_status app_array_wrap_input(yk_runtime *runtime, yk_array **array, const char *name, void *data,
                               yk_type type, yk_shape shape)
{
    YK_TRY(yk_array_wrap(runtime, array, data, type, shape));
    YK_TRY(yk_array_set_persistent(*array, true));
    return yk_array_set_name(*array, name);
}

yk_status app_prepare_kernels(yk_runtime *runtime, const yk_kernel *(*kernel)(int index))
{
    for (int index = 0; kernel(index) != NULL; index++)
        YK_TRY(yk_kernel_prepare(runtime, kernel(index)));
    return YK_OK;
}

/* The output function of SplitMix64. */
float app_random(uint64_t stream, uint64_t index)
{
    uint64_t bits = ((stream << 48) + index + 1) * 0x9E3779B97F4A7C15u;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
    bits ^= bits >> 31;
    return (float)(bits >> 40) * 0x1p-23f - 1;
}

yk_status app_result_set(json_t *result, const char *key, json_t *value)
{
    if (json_object_set_new(result, key, value) != 0)
        return yk_fail(YK_ERROR_MEMORY, "no memory for the result '%s'", key);
    return YK_OK;
}

yk_status app_result_set_real(json_t *result, const char *key, double value)
{
    return app_result_set(result, key, isfinite(value) ? json_real(value) : json_null());
}

bool app_is_close(double value, double expected, double tolerance)
{
    return fabs(value - expected) <= tolerance;
}

yk_status app_mismatch(double value, double expected, const char *what, ...)
{
    char subject[128];
    va_list arguments;
    va_start(arguments, what);
    vsnprintf(subject, sizeof subject, what, arguments);
    va_end(arguments);
    return yk_fail(YK_ERROR_KERNEL, "%s is %.12g, but should be %.12g", subject, value, expected);
}
