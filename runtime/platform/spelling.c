#include "platform/spelling.h"

#include "base/numbers.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "YOKE_"

enum {
    LONGEST_NAME = 64
};

/* The variables of docs/environment.md, including the ones that only scripts read. */
static const char *const known_names[] = {"CACHE_BYTES",
                                          "CHECK",
                                          "COMPILE",
                                          "COMPILER",
                                          "COMPILE_SECONDS",
                                          "CUDA_CHECK",
                                          "CUDA_GROUP",
                                          "CUDA_PIN",
                                          "DEVICES",
                                          "DISTRIBUTE",
                                          "FMA",
                                          "GRID",
                                          "HISTORY",
                                          "KERNEL_CACHE_BYTES",
                                          "MESSAGE_LIMIT",
                                          "OPENCL_GROUP",
                                          "OVERLAP",
                                          "REPORT",
                                          "REPRODUCIBLE",
                                          "SCHED",
                                          "STARPU",
                                          "TRACE",
                                          NULL};

/* Levenshtein distance. */
static int64_t edit_distance(const char *name, const char *known)
{
    const int64_t length = (int64_t)strlen(name);
    int64_t row[LONGEST_NAME];
    for (int64_t column = 0; column <= length; column++)
        row[column] = column;
    for (; *known; known++) {
        int64_t diagonal = row[0]++;
        for (int64_t column = 1; column <= length; column++) {
            const int64_t above = row[column];
            row[column] =
                yk_min(yk_min(above, row[column - 1]) + 1, diagonal + (name[column - 1] != *known));
            diagonal = above;
        }
    }
    return row[length];
}

/* NULL if no known name is near. A known name with a suffix, such as SCHEDULER, counts as near. */
static const char *nearest_name(const char *name)
{
    const int64_t near = 2;
    const char *nearest = NULL;
    int64_t least = near + 1;
    for (const char *const *known = known_names; *known; known++) {
        const bool longer = strncmp(name, *known, strlen(*known)) == 0;
        const int64_t distance = yk_min(edit_distance(name, *known), longer ? near : least);
        if (distance < least) {
            least = distance;
            nearest = *known;
        }
    }
    return nearest;
}

static void check_entry(const char *entry)
{
    const int length = (int)strcspn(entry, "=");
    char name[LONGEST_NAME];
    snprintf(name, sizeof name, "%.*s", length, entry);
    /* Not toupper, which follows the locale. */
    for (char *letter = name; *letter; letter++)
        if (*letter >= 'a' && *letter <= 'z')
            *letter += 'A' - 'a';
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0 || !entry[length] || !entry[length + 1])
        return;
    const char *nearest = nearest_name(name + strlen(PREFIX));
    if (nearest && strcmp(name + strlen(PREFIX), nearest) == 0 &&
        strncmp(name, entry, (size_t)length) == 0)
        return;
    if (nearest)
        fprintf(stderr, "yoke: warning: %.*s is ignored; did you mean " PREFIX "%s?\n", length,
                entry, nearest);
    else if (entry[length + 1] != '/') /* module systems set names such as YOKE_ROOT */
        fprintf(stderr,
                "yoke: warning: %.*s is ignored; Yoke " YK_VERSION " has no such variable\n",
                length, entry);
}

void yk_warn_of_unknown_variables(void)
{
    static bool warned;
    for (char **entry = environ; !warned && entry && *entry; entry++)
        check_entry(*entry);
    warned = true;
}
