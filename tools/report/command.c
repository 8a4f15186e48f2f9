/* `yoke report`. Its arguments are files, which the other commands' parser knows nothing of. */
#include "base/status.h"
#include "commands.h"
#include "output.h"
#include "page.h"
#include "print.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef struct paths {
    const char *trace, *page;
} paths;

static yk_status parse(char **arguments, paths *paths)
{
    for (; *arguments != NULL; arguments++) {
        const char *argument = *arguments;
        const bool joined = strncmp(argument, "--output=", strlen("--output=")) == 0;
        if (joined || strcmp(argument, "-o") == 0 || strcmp(argument, "--output") == 0) {
            if (paths->page != NULL)
                return YK_FAIL(YK_ERROR_ARGUMENT, "-o is given twice");
            paths->page = joined ? strchr(argument, '=') + 1 : *++arguments;
            if (paths->page == NULL || *paths->page == '\0')
                return YK_FAIL(YK_ERROR_ARGUMENT, "-o needs a file, such as report.html");
        } else if (*argument == '-') {
            return YK_FAIL(YK_ERROR_ARGUMENT, "report has no option '%s'; see `yoke help`",
                           argument);
        } else if (paths->trace != NULL) {
            return YK_FAIL(YK_ERROR_ARGUMENT, "report takes one trace, and '%s' is a second",
                           argument);
        } else {
            paths->trace = argument;
        }
    }
    if (paths->trace == NULL)
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "report needs a trace; record one with YOKE_TRACE=FILE.json");
    return YK_OK;
}

/* run.json gives run.html. The caller frees it. */
static char *page_beside(const char *trace)
{
    const char *extension = strrchr(trace, '.');
    const bool is_json = extension != NULL && strcasecmp(extension, ".json") == 0;
    const size_t stem = is_json ? (size_t)(extension - trace) : strlen(trace);
    char *page = NULL;
    return asprintf(&page, "%.*s.html", (int)stem, trace) >= 0 ? page : NULL;
}

static bool same_file(const char *path, const char *other_path)
{
    struct stat one, other;
    return stat(path, &one) == 0 && stat(other_path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static yk_status write_page(FILE *file, const void *analysis)
{
    return page_write(analysis, file);
}

static yk_status report(paths paths)
{
    if (same_file(paths.trace, paths.page))
        return YK_FAIL(YK_ERROR_ARGUMENT, "the page would overwrite the trace, %s", paths.trace);
    trace *trace = NULL;
    YK_TRY(trace_load(paths.trace, &trace));
    analysis analysis;
    yk_status status = analyse(trace, &analysis);
    if (status == YK_OK)
        status = report_print(&analysis, stdout);
    if (status == YK_OK)
        status = file_check_path(paths.page);
    if (status == YK_OK)
        status = file_save(paths.page, write_page, &analysis);
    if (status == YK_OK)
        printf("\nWrote %s\n", paths.page);
    analysis_free(&analysis);
    trace_destroy(trace);
    return status;
}

yk_status command_report(char **arguments)
{
    paths paths = {0};
    YK_TRY(parse(arguments, &paths));
    if (paths.page != NULL)
        return report(paths);
    char *beside = page_beside(paths.trace);
    if (beside == NULL)
        return YK_OUT_OF_MEMORY();
    paths.page = beside;
    const yk_status status = report(paths);
    free(beside);
    return status;
}
