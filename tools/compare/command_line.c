#include "compare/command_line.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Open MPI would otherwise hold each rank to one core. */
static const char default_launcher[] = "mpirun --bind-to none -np";

__attribute__((format(printf, 2, 3))) static yk_status add(command_line *line, const char *format,
                                                           ...)
{
    if (line->count == MAX_COMMAND_WORDS)
        return yk_fail(YK_ERROR_ARGUMENT, "--launcher has too many words");
    char *word = NULL;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&word, format, arguments);
    va_end(arguments);
    if (length < 0)
        return yk_fail(YK_ERROR_MEMORY, "no memory for a run's command line");
    line->words[line->count++] = word;
    return YK_OK;
}

/* NULL stands for an option that is absent, and "" for a flag. */
static yk_status add_option(command_line *line, const char *name, const char *value)
{
    return value != NULL ? add(line, "--%s%s%s", name, *value != '\0' ? "=" : "", value) : YK_OK;
}

static yk_status add_launcher(command_line *line, const request *request, const char *ranks)
{
    const char *rest = app_settings_text(&request->settings, "launcher");
    rest = rest != NULL ? rest : default_launcher;
    for (rest += strspn(rest, " "); *rest != '\0'; rest += strspn(rest, " ")) {
        const int length = (int)strcspn(rest, " ");
        YK_TRY(add(line, "%.*s", length, rest));
        rest += length;
    }
    return add(line, "%s", ranks);
}

/* A traced run is on one device of one rank, where these would be errors or mean nothing. */
static bool is_about_dividing(const char *option)
{
    return strcmp(option, "grid") == 0 || strcmp(option, "ratio") == 0;
}

static yk_status add_options(command_line *line, const request *request, const trial *trial,
                             bool traced)
{
    YK_TRY(add_option(line, "sched", trial->scheduler));
    YK_TRY(add_option(line, "size", trial->size));
    YK_TRY(add_option(line, "devices", trial->devices));
    YK_TRY(add_option(line, "machine", trial->machine));
    YK_TRY(add_option(line, "ranks", trial->machine != NULL ? trial->ranks : NULL));
    const app_settings *given = &request->settings;
    for (int index = 0; index < given->count; index++)
        if (trial_inherits(trial, given->items[index].name) &&
            !(traced && is_about_dividing(given->items[index].name)))
            YK_TRY(add_option(line, given->items[index].name, given->items[index].value));
    YK_TRY(add_option(line, "no-history", ""));
    return add_option(line, "json", "");
}

yk_status command_line_make(command_line *line, const char *program, const request *request,
                            const trial *trial, const char *trace)
{
    if (trial->ranks != NULL && trial->machine == NULL)
        YK_TRY(add_launcher(line, request, trial->ranks));
    YK_TRY(add(line, "%s", program));
    YK_TRY(add(line, "run"));
    YK_TRY(add(line, "%s", trial->app->name));
    YK_TRY(add_options(line, request, trial, trace != NULL));
    if (trace != NULL && !request_has(request, "no-verify"))
        YK_TRY(add_option(line, "no-verify", ""));
    return add_option(line, "trace", trace);
}

void command_line_release(command_line *line)
{
    for (int index = 0; index < line->count; index++)
        free(line->words[index]);
}
