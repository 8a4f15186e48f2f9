#include "output.h"

#include "base/atomic_file.h"
#include "base/utf8.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

short_text format_bytes(double bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    size_t unit = 0;
    for (; bytes >= 999.95 && unit + 1 < sizeof units / sizeof *units; unit++)
        bytes /= 1000;
    short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit > 0, bytes, units[unit]);
    return result;
}

short_text format_time(double nanoseconds)
{
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    double value = nanoseconds;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++)
        value /= 1000;
    short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit > 0 && value < 99.95, value,
             units[unit]);
    return result;
}

json_t *json_lenient_string(const char *text)
{
    if (text == NULL)
        return json_null();
    char *valid = strdup(text);
    for (char *at = valid; at != NULL && *at != '\0';) {
        uint32_t code = 0;
        const size_t length = yk_utf8_decode(at, &code);
        if (length == 0)
            *at++ = '?';
        at += length;
    }
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

void print_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
}

yk_status fail_json(void)
{
    return yk_fail(YK_ERROR_MEMORY, "no memory for the report");
}

static yk_status fail_writing(yk_status status, const char *path)
{
    return yk_fail(status, "cannot write %s: %s", path, strerror(errno));
}

yk_status file_check_path(const char *path)
{
    return yk_atomic_file_is_writable(path) ? YK_OK : fail_writing(YK_ERROR_ARGUMENT, path);
}

yk_status file_save(const char *path, yk_status (*write)(FILE *file, const void *context),
                    const void *context)
{
    yk_atomic_file file;
    if (!yk_atomic_file_open(&file, path))
        return fail_writing(YK_ERROR_FILE, path);
    yk_status status = write(file.stream, context);
    if (status == YK_OK && yk_atomic_files_commit(&file, 1) != NULL)
        status = fail_writing(YK_ERROR_FILE, path);
    yk_atomic_file_close(&file);
    return status;
}
