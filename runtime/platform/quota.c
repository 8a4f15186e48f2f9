#include "platform/quota.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct controller {
    const char *name;
    double (*limit_in)(const char *folder, bool unified);
} controller;

static bool lists(const char *names, const controller *wanted)
{
    char padded[256], name[16];
    snprintf(padded, sizeof padded, ",%.250s,", names);
    snprintf(name, sizeof name, ",%s,", wanted->name);
    return strstr(padded, name) != NULL;
}

/* The process's group, from lines such as "4:cpu,cpuacct:/a/b" or, in version 2, "0::/a/b". */
static bool find_group(const controller *wanted, bool unified, char group[PATH_MAX])
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    char line[PATH_MAX];
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        found = rest && (unified ? !*controllers : lists(controllers, wanted));
        if (found)
            snprintf(group, PATH_MAX, "%s", strsep(&rest, "\n"));
    }
    if (file)
        fclose(file);
    return found;
}

/* The first or second number in a file, or 0 if there is none, as where the file says "max". */
static double read_number(const char *folder, const char *name, bool second)
{
    char path[PATH_MAX + 32], line[64] = "", *rest = line;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const long long first = fgets(line, sizeof line, file) ? strtoll(line, &rest, 10) : 0;
    fclose(file);
    return (double)(second ? strtoll(rest, NULL, 10) : first);
}

static double cores_in(const char *folder, bool unified)
{
    const double time = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", false);
    const double period = read_number(folder, unified ? "cpu.max" : "cpu.cfs_period_us", unified);
    return time > 0 && period > 0 ? time / period : INFINITY;
}

/* For no limit, version 1 gives a number near 2^63. */
static double memory_in(const char *folder, bool unified)
{
    const double bytes =
        read_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", false);
    return bytes > 0 && bytes < 0x1p62 ? bytes : INFINITY;
}

/* A container's mount shows only the groups from `root` down. */
static double limit_under(const controller *wanted, const char *mount, const char *root,
                          bool unified)
{
    char group[PATH_MAX], folder[PATH_MAX];
    if (!find_group(wanted, unified, group))
        return INFINITY;
    const size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    const char *below = strncmp(group, root, hidden) == 0 ? group + hidden : "";
    if (snprintf(folder, sizeof folder, "%s%s", mount, below) >= PATH_MAX)
        return INFINITY;
    double least = wanted->limit_in(folder, unified);
    for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
        *slash = '\0';
        least = fmin(least, wanted->limit_in(folder, unified));
    }
    return least;
}

/* "ID PARENT DEVICE ROOT MOUNT OPTIONS... - TYPE SOURCE OPTIONS" */
static void apply_mount(char *line, yk_quota *quota)
{
    static const controller cpu = {"cpu", cores_in}, memory = {"memory", memory_in};
    char *tail = strstr(line, " - "), type[16], options[256];
    if (!tail || sscanf(tail, " - %15s %*s %255s", type, options) != 2)
        return;
    const bool unified = strcmp(type, "cgroup2") == 0;
    const char *root = NULL;
    for (int field = 0; field < 4; field++)
        root = strsep(&line, " ");
    const char *mount = strsep(&line, " ");
    if (!mount || (!unified && strcmp(type, "cgroup") != 0))
        return;
    if (unified || lists(options, &cpu))
        quota->cores = fmin(quota->cores, limit_under(&cpu, mount, root, unified));
    if (unified || lists(options, &memory))
        quota->memory_bytes = fmin(quota->memory_bytes, limit_under(&memory, mount, root, unified));
}

yk_quota yk_quota_read(void)
{
    yk_quota quota = {INFINITY, INFINITY};
    FILE *mounts = fopen("/proc/self/mountinfo", "re");
    if (!mounts)
        return quota;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, mounts) > 0;)
        apply_mount(line, &quota);
    free(line);
    fclose(mounts);
    return quota;
}
