#include "platform/driver_threads.h"

#include "platform/topology_state.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#define NAME "yoke-opencl"

yk_thread_name yk_driver_threads_begin(void)
{
    yk_thread_name previous = {""};
    prctl(PR_GET_NAME, previous.text);
    prctl(PR_SET_NAME, NAME);
    return previous;
}

void yk_driver_threads_end(const yk_thread_name *previous)
{
    prctl(PR_SET_NAME, previous->text);
}

static bool is_a_drivers(pid_t thread)
{
    char path[48], name[sizeof NAME + 1] = "";
    snprintf(path, sizeof path, "/proc/self/task/%ld/comm", (long)thread);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const bool is_named = fgets(name, sizeof name, file) && strcmp(name, NAME "\n") == 0;
    fclose(file);
    return is_named;
}

void yk_driver_threads_bind(const yk_topology *topology, yk_span cores)
{
    hwloc_bitmap_t set = topology ? yk_topology_cpuset(topology, cores) : NULL;
    DIR *threads = set ? opendir("/proc/self/task") : NULL;
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        const pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (thread > 0 && is_a_drivers(thread))
            hwloc_set_proc_cpubind(topology->hwloc, thread, set, HWLOC_CPUBIND_THREAD);
    }
    if (threads)
        closedir(threads);
    hwloc_bitmap_free(set);
}
