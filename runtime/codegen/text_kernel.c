#include "codegen/text_kernel.h"

#include "backend/cpu/c_compiler.h"
#include "base/status.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The file names under which compilers report the user's text, and what follows it. */
#define TEXT_FILE "text"
#define EXPORT_FILE "export"

#define FLAGS                                                                               \
    "-std=c11 -D_DEFAULT_SOURCE -O2 -ffp-contract=off -fno-math-errno -fvisibility=hidden " \
    "-Werror=implicit-function-declaration -Werror=implicit-int "

enum {
    QUOTED_CHARACTERS = 200
};

/* From embed_headers.py. */
extern const char yk_kernel_headers[];

/* ---- The file to compile ---- */

static void write_literal(FILE *file, const char *text)
{
    fputc('"', file);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < ' ' || *at > '~' || strchr("\"\\?", *at))
            fprintf(file, "\\%03o", *at);
        else
            fputc(*at, file);
    fputc('"', file);
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool includes_yoke(const char *line)
{
    static const char *const words[] = {"#", "include"};
    for (size_t index = 0; index < sizeof words / sizeof words[0]; index++) {
        line += strspn(line, " \t");
        if (!starts_with(line, words[index]))
            return false;
        line += strlen(words[index]);
    }
    line += strspn(line, " \t<\"");
    return starts_with(line, "yoke.h") || starts_with(line, "yoke/");
}

/* Installed headers may be absent, or of another release. */
static void write_without_yoke(FILE *file, const char *text)
{
    for (const char *line = text; *line;) {
        const size_t length = strcspn(line, "\n");
        if (!includes_yoke(line))
            fwrite(line, 1, length, file);
        fputc('\n', file);
        line += length + (line[length] == '\n');
    }
}

/* The library may have been opened with RTLD_LOCAL, so the kernel gets yk_fail by a pointer. Its
 * origins carry the text, for the messages of devices' builds. */
static void write_file(FILE *file, const char *name, const char *text)
{
    fputs("#include <float.h>\n#include <limits.h>\n#include <string.h>\n", file);
    fputs(yk_kernel_headers, file);
    fputs("YK_API __typeof__(yk_fail) *yk_text_fail;\n#define yk_fail yk_text_fail\n"
          "#undef YK_HERE_\n#define YK_HERE_ \"" TEXT_FILE ":\" YK_TEXT_(__LINE__) \"\\n\" ",
          file);
    write_literal(file, text);
    fputs("\n#line 1 \"" TEXT_FILE "\"\n", file);
    write_without_yoke(file, text);
    fprintf(file,
            "\n#line 1 \"" EXPORT_FILE "\"\n"
            "YK_API const yk_kernel *const yk_text_kernel = &%s;\n"
            "_Static_assert(_Generic(&%s, const yk_kernel *: 1, default: 0), \"\");\n",
            name, name);
}

static yk_status make_file(const char *name, const char *text, char **contents)
{
    size_t length = 0;
    FILE *file = open_memstream(contents, &length);
    if (!file)
        return YK_OUT_OF_MEMORY();
    write_file(file, name, text);
    const bool failed = ferror(file);
    return fclose(file) == 0 && !failed && *contents ? YK_OK : YK_OUT_OF_MEMORY();
}

/* ---- Errors ---- */

static const char *next_line(const char *line)
{
    const char *end = strchr(line, '\n');
    return end ? end + 1 : line + strlen(line);
}

/* An error inside one of Yoke's macros is followed by a note with the place in the text. */
static long line_of_error(const char *report)
{
    for (const char *line = report; *line; line = next_line(line))
        if (starts_with(line, TEXT_FILE ":") && strtol(line + sizeof TEXT_FILE, NULL, 10) > 0)
            return strtol(line + sizeof TEXT_FILE, NULL, 10);
    return 0;
}

/* Only the first error counts, since the macros repeat the body. */
static yk_status explain(const char *log, const char *text)
{
    const char *cause = strstr(log, "error: "), *report = cause;
    while (report && report > log && report[-1] != '\n')
        report--;
    if (report && starts_with(report, EXPORT_FILE ":"))
        return YK_FAIL(
            YK_ERROR_BUILD, "%s",
            strstr(report, "unterminated")
                ? "the text ends in an unterminated macro call; a parenthesis is missing"
                : "the text defines no kernel of that name, or ends inside a declaration");
    const long number = report ? line_of_error(report) : 0;
    if (number == 0)
        return YK_FAIL(YK_ERROR_BUILD, "it does not build for cores: %s", log);
    const char *line = text;
    for (long skipped = 1; skipped < number && *line; skipped++)
        line = next_line(line);
    line += strspn(line, " \t");
    cause += strlen("error: ");
    const int length = (int)strcspn(line, "\r\n");
    const bool may_subscript = memchr(line, '[', (size_t)length) && strstr(cause, "undeclared");
    return YK_FAIL(
        YK_ERROR_BUILD, "it does not build for cores:\n" TEXT_FILE ":%ld: %.*s\n    %.*s%s", number,
        (int)strcspn(cause, "\n"), cause, length < QUOTED_CHARACTERS ? length : QUOTED_CHARACTERS,
        line, may_subscript ? "\nAn array parameter's element is YK_AT(name, indices...)." : "");
}

/* ---- Building ---- */

/* With no compiler, the job may still be in the cache. */
static yk_status compile(yk_c_compiler *compiler, const char *contents, const char *text,
                         void **library)
{
    const char *failure = NULL;
    for (yk_compiler_family family = 0; family < YK_COMPILER_FAMILIES; family++) {
        const yk_c_job job = {.text = contents,
                              .flags = family == YK_CLANG ? FLAGS "-fno-caret-diagnostics"
                                                          : FLAGS "-fno-diagnostics-show-caret",
                              .family = family,
                              .is_urgent = true,
                              .is_portable = true};
        yk_c_library *built = yk_c_library_build(compiler, &job);
        if (!built)
            return YK_OUT_OF_MEMORY();
        *library = yk_c_library_detach(built);
        if (*library)
            return YK_OK;
        if (!failure && yk_c_compiler_has(compiler, family, false))
            failure = yk_c_library_failure(built);
    }
    if (!failure)
        return YK_FAIL(YK_ERROR_BUILD, "a kernel from text needs a C compiler, and none was found; "
                                       "put gcc or clang on PATH, or name one in YOKE_COMPILER");
    return explain(failure, text);
}

yk_status yk_text_kernel_build(const char *name, const char *text, void **library,
                               const yk_kernel **kernel)
{
    char *contents = NULL;
    yk_c_compiler *compiler = NULL;
    *library = NULL;
    yk_status status = make_file(name, text, &contents);
    if (status == YK_OK)
        status = yk_c_compiler_create(&compiler);
    if (status == YK_OK)
        status = compile(compiler, contents, text, library);
    yk_c_compiler_destroy(compiler);
    free(contents);
    YK_TRY(status);
    const yk_kernel *const *exported = dlsym(*library, "yk_text_kernel");
    __typeof__(yk_fail) **fail = dlsym(*library, "yk_text_fail");
    if (!exported || !fail)
        return YK_FAIL(YK_ERROR_BUILD, "the compiler made a library without it");
    *fail = yk_fail;
    *kernel = *exported;
    return YK_OK;
}
