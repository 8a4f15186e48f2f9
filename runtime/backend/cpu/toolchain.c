#include "backend/cpu/toolchain.h"

#include "base/hash.h"
#include "base/variables.h"

#include <stdio.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- The environment ---- */

/* `names` ends with NULL. */
static bool starts_with_one_of(const char *text, const char *const *names)
{
    while (*names && strncmp(text, *names, strlen(*names)) != 0)
        names++;
    return *names != NULL;
}

/* These would put the program's profiler into the compiler, or have it write outside its folder. */
static bool is_withheld(const char *entry)
{
    static const char *const names[] = {"LD_PRELOAD=",          "LD_AUDIT=", "DEPENDENCIES_OUTPUT=",
                                        "SUNPRO_DEPENDENCIES=", "LC_ALL=",   NULL};
    return starts_with_one_of(entry, names);
}

static bool affects_code(const char *entry)
{
    static const char *const names[] = {"CPATH=",
                                        "C_INCLUDE_PATH=",
                                        "CPLUS_INCLUDE_PATH=",
                                        "COMPILER_PATH=",
                                        "GCC_EXEC_PREFIX=",
                                        "CCC_OVERRIDE_OPTIONS=",
                                        NULL};
    return starts_with_one_of(entry, names);
}

/* One allocation holds the list and its texts. */
static char **copy_environment(void)
{
    size_t count = 0, bytes = 0;
    for (; environ && environ[count]; count++)
        bytes += strlen(environ[count]) + 1;
    char **copy = calloc(1, (count + 2) * sizeof *copy + bytes);
    if (!copy)
        return NULL;
    char **next = copy, *text = (char *)(copy + count + 2);
    *next++ = "LC_ALL=C";
    for (size_t index = 0; index < count; index++) {
        if (is_withheld(environ[index]))
            continue;
        *next++ = text;
        text = stpcpy(text, environ[index]) + 1;
    }
    return copy;
}

static const char *search_path(const yk_toolchain *toolchain)
{
    for (char *const *entry = toolchain->environment; *entry; entry++)
        if (strncmp(*entry, "PATH=", strlen("PATH=")) == 0)
            return *entry + strlen("PATH=");
    return "/usr/bin:/bin";
}

static void make_absolute(const char *path, char absolute[PATH_MAX])
{
    char here[PATH_MAX];
    if (path[0] == '/' || !getcwd(here, sizeof here) ||
        snprintf(absolute, PATH_MAX, "%s/%s", here, path) >= PATH_MAX)
        snprintf(absolute, PATH_MAX, "%s", path);
}

yk_status yk_toolchain_open(yk_toolchain *toolchain)
{
    *toolchain = (yk_toolchain){.environment = copy_environment()};
    const char *named = yk_variable("YOKE_COMPILER", "");
    if (strchr(named, '/'))
        make_absolute(named, toolchain->named);
    else
        snprintf(toolchain->named, PATH_MAX, "%s", named);
    make_absolute(yk_variable("TMPDIR", "/tmp"), toolchain->temporary_folder);
    return toolchain->environment ? YK_OK : YK_OUT_OF_MEMORY();
}

void yk_toolchain_close(yk_toolchain *toolchain)
{
    for (int family = 0; family < YK_COMPILER_FAMILIES; family++)
        for (int is_cpp = 0; is_cpp < 2; is_cpp++)
            free(toolchain->tools[family][is_cpp].path);
    free(toolchain->environment);
}

/* ---- Finding compilers ---- */

static bool is_program(const char *path, struct stat *file)
{
    return stat(path, file) == 0 && S_ISREG(file->st_mode) && access(path, X_OK) == 0;
}

/* Relative folders are skipped, so that no program of the current directory is run unasked. */
static bool locate(const char *folders, const char *name, char path[PATH_MAX], struct stat *file)
{
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_program(path, file);
    while (*folders) {
        const int length = (int)strcspn(folders, ":");
        if (folders[0] == '/' &&
            snprintf(path, PATH_MAX, "%.*s/%s", length, folders, name) < PATH_MAX &&
            is_program(path, file))
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
}

static bool is_named_clang(const char *path)
{
    const char *name = basename(path);
    return strstr(name, "clang") || strncmp(name, "icx", 3) == 0 || strncmp(name, "icpx", 4) == 0;
}

static uint64_t hash_settings(const yk_toolchain *toolchain)
{
    uint64_t sum = 0;
    for (char *const *entry = toolchain->environment; *entry; entry++)
        if (affects_code(*entry))
            sum += yk_hash_text(YK_HASH_START, *entry);
    return sum;
}

/* The first of each family stays. */
static void add_tool(yk_toolchain *toolchain, const char *name, bool is_cpp)
{
    char path[PATH_MAX], real[PATH_MAX], identity[2 * PATH_MAX + 80];
    struct stat file;
    if (!locate(search_path(toolchain), name, path, &file) || !realpath(path, real))
        return;
    const bool is_clang = is_named_clang(path) || is_named_clang(real);
    yk_tool *tool = &toolchain->tools[is_clang ? YK_CLANG : YK_GCC][is_cpp];
    if (tool->path)
        return;
    snprintf(identity, sizeof identity, "%s %s %lld %lld %" PRIx64, path, real,
             (long long)file.st_size, (long long)file.st_mtime, hash_settings(toolchain));
    tool->path = malloc(strlen(path) + strlen(identity) + 2);
    if (!tool->path)
        return;
    tool->identity = stpcpy(tool->path, path) + 1;
    stpcpy(tool->identity, identity);
}

static void search(yk_toolchain *toolchain)
{
    static const char *const names[2][3] = {{"gcc", "clang", "cc"}, {"g++", "clang++", "c++"}};
    /* A set-user-ID program must not run what its caller's environment names. */
    if (getauxval(AT_SECURE))
        return;
    for (int is_cpp = 0; is_cpp < 2; is_cpp++)
        if (toolchain->named[0])
            add_tool(toolchain, toolchain->named, is_cpp);
        else
            for (size_t index = 0; index < sizeof names[0] / sizeof names[0][0]; index++)
                add_tool(toolchain, names[is_cpp][index], is_cpp);
}

yk_tool *yk_toolchain_find(yk_toolchain *toolchain, yk_compiler_family family, bool is_cpp)
{
    if (!toolchain->has_searched)
        search(toolchain);
    toolchain->has_searched = true;
    yk_tool *tool = &toolchain->tools[family][is_cpp];
    return tool->path ? tool : NULL;
}

/* ---- The processor ---- */

/* Valgrind, say, runs the program on a lesser processor than the one that the compiler sees. */
static bool is_emulated(const char *description)
{
#ifdef __x86_64__
    return (strstr(description, " avx512f ") && !__builtin_cpu_supports("avx512f")) ||
           (strstr(description, " avx2 ") && !__builtin_cpu_supports("avx2"));
#else
    (void)description;
    return false;
#endif
}

bool yk_describe_processor(char text[YK_PROCESSOR_TEXT_SIZE])
{
    static const char *const fields[] = {"vendor_id", "cpu family", "model", "flags", "Features",
                                         "CPU ",      "cpu\t",      "isa",   "uarch", NULL};
    size_t length = 0;
    FILE *file = fopen("/proc/cpuinfo", "re");
    while (file && fgets(text + length, (int)(YK_PROCESSOR_TEXT_SIZE - length), file) &&
           text[length] != '\n' && length + 1 < YK_PROCESSOR_TEXT_SIZE)
        if (starts_with_one_of(text + length, fields))
            length += strlen(text + length);
    text[length] = '\0';
    if (file)
        fclose(file);
    return length > 0 && !is_emulated(text);
}
