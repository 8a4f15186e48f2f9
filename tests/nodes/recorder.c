#include "recorder.h"

#include <fcntl.h>
#include <hwloc.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void record(const char *format, ...)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    char path[PATH_MAX], line[1024];
    snprintf(path, sizeof path, "%s/%s", getenv("TEST_RECORDS"), rank ? rank : "0");
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const int file = open(path, O_WRONLY | O_APPEND | O_CREAT, S_IRUSR | S_IWUSR);
    dprintf(file, "%s\n", line);
    close(file);
}

/* ---- hwloc ---- */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int hwloc_set_cpubind(hwloc_topology_t topology, hwloc_const_cpuset_t set, int flags)
{
    char cpus[256];
    hwloc_bitmap_list_snprintf(cpus, sizeof cpus, set);
    record("%s %s", gettid() == getpid() ? "caller" : "worker", cpus);
    return REAL(hwloc_set_cpubind)(topology, set, flags);
}

int hwloc_set_area_membind(hwloc_topology_t topology, const void *start, size_t bytes,
                           hwloc_const_bitmap_t set, hwloc_membind_policy_t policy, int flags)
{
    char nodes[256];
    hwloc_bitmap_list_snprintf(nodes, sizeof nodes, set);
    const char *name = policy == HWLOC_MEMBIND_INTERLEAVE ? "interleave" : "release";
    if (policy == HWLOC_MEMBIND_BIND)
        name = (flags & (HWLOC_MEMBIND_MIGRATE | HWLOC_MEMBIND_STRICT)) == HWLOC_MEMBIND_MIGRATE
                   ? "move"
                   : "bind";
    record("%s %zu %zu %s", name, (size_t)start, bytes, nodes);
    return REAL(hwloc_set_area_membind)(topology, start, bytes, set, policy, flags);
}

int hwloc_topology_set_type_filter(hwloc_topology_t topology, hwloc_obj_type_t type,
                                   enum hwloc_type_filter_e filter)
{
    Dl_info caller; /* StarPU has a topology too */
    if (type == HWLOC_OBJ_PCI_DEVICE && dladdr(__builtin_return_address(0), &caller) &&
        strstr(caller.dli_fname, "/libyoke."))
        record("buses");
    return REAL(hwloc_topology_set_type_filter)(topology, type, filter);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* ---- CUDA and MPI, which the program does not link ---- */

int cudaHostRegister(void *start, size_t bytes, unsigned flags);
int cudaHostUnregister(void *start);
int MPI_Init_thread(int *count, char ***words, int wanted, int *given);
int MPI_Get_library_version(char *text, int *length);

int cudaHostRegister(void *start, size_t bytes, unsigned flags)
{
    const unsigned mapped = 2; /* as staging buffers are */
    if (flags != mapped)
        record("pin %zu %zu", (size_t)start, bytes);
    return REAL(cudaHostRegister)(start, bytes, flags);
}

int cudaHostUnregister(void *start)
{
    record("unpin %zu", (size_t)start);
    return REAL(cudaHostUnregister)(start);
}

int MPI_Init_thread(int *count, char ***words, int wanted, int *given)
{
    record("level %d", wanted);
    return REAL(MPI_Init_thread)(count, words, wanted, given);
}

int MPI_Get_library_version(char *text, int *length)
{
    const char *version = getenv("TEST_OPEN_MPI");
    if (!version)
        return REAL(MPI_Get_library_version)(text, length);
    *length = sprintf(text, "Open MPI v%.20s, package: made up", version);
    return 0;
}
