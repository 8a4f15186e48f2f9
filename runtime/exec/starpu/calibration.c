#include "exec/starpu/calibration.h"

#include "backend/backend.h"
#include "base/folder.h"
#include "base/variables.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <hwloc.h>
#include <starpu.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- The temporary folder ---- */

/* StarPU does not notice a write that fails. Sets errno. */
static bool has_room(const char *folder)
{
    const off_t enough_bytes = 256 << 10;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/probe", folder);
    const int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return false;
    unlink(path);
    const int error = posix_fallocate(file, 0, enough_bytes);
    close(file);
    errno = error;
    return error == 0;
}

static bool make_folder_in(yk_calibration *calibration, const char *parent)
{
    char *folder = calibration->folder;
    errno = ENAMETOOLONG;
    if (snprintf(folder, sizeof calibration->folder, "%s/yoke-starpu-XXXXXX", parent) <
            (int)sizeof calibration->folder &&
        mkdtemp(folder)) {
        if (has_room(folder))
            return true;
        rmdir(folder);
    }
    folder[0] = '\0';
    return false;
}

static bool make_folder_in_cache(yk_calibration *calibration)
{
    char cache[PATH_MAX];
    if (!yk_cache_path("starpu", cache))
        return false;
    yk_folder_make(cache);
    return make_folder_in(calibration, cache);
}

yk_status yk_calibration_open(yk_calibration *calibration)
{
    const char *temporary = yk_variable("TMPDIR", "/tmp");
    if (make_folder_in(calibration, temporary))
        return YK_OK;
    const int error = errno;
    if (make_folder_in(calibration, "/tmp") || make_folder_in_cache(calibration))
        return YK_OK;
    return YK_FAIL(YK_ERROR_FILE,
                   "StarPU needs a temporary folder, and none can be made in '%s': %s; set TMPDIR "
                   "to one that can be written",
                   temporary, strerror(error));
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about, (void)type, (void)place;
    remove(path);
    return 0;
}

void yk_calibration_close(yk_calibration *calibration)
{
    if (calibration->folder[0])
        nftw(calibration->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    calibration->folder[0] = '\0';
}

/* ---- Counting as StarPU does ---- */

typedef struct hardware {
    int cores, numa_nodes, cuda_devices, opencl_devices;
} hardware;

/* These are the whole machine's, whatever the process's affinity. */
static yk_status count_cores(hardware *counts)
{
#ifdef STARPU_HAVE_HWLOC
    hwloc_topology_t topology = NULL;
    if (hwloc_topology_init(&topology) != 0)
        return YK_OUT_OF_MEMORY();
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM);
    const bool loaded = hwloc_topology_load(topology) == 0;
    if (loaded) {
        const int cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
        counts->cores = cores > 0 ? cores : hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
        if (STARPU_MINOR_VERSION >= 4)
            counts->numa_nodes = (int)yk_clamp(
                hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE), 1, STARPU_MAXNUMANODES);
    }
    hwloc_topology_destroy(topology);
    return loaded ? YK_OK : YK_FAIL(YK_ERROR_DEVICE, "hwloc cannot read the machine's topology");
#else
    counts->cores = (int)sysconf(_SC_NPROCESSORS_ONLN);
    return YK_OK;
#endif
}

/* StarPU may have CUDA though Yoke was built without, so the function is looked up. */
static int count_cuda_devices(void)
{
    int count = 0;
#if defined(STARPU_USE_CUDA) && !defined(YK_SIMULATED)
    __typeof__(cudaGetDeviceCount) *get_count = NULL;
    void *function = dlsym(RTLD_DEFAULT, "cudaGetDeviceCount");
    memcpy(&get_count, &function, sizeof function);
    if (!get_count || get_count(&count) != cudaSuccess)
        count = 0;
#endif
    return (int)yk_min(count, STARPU_MAXCUDADEVS);
}

/* StarPU lists OpenCL devices once per process, perhaps for the program and with other variables.
 * Loading a program makes it list them if it has not, and does no more while it has no context. */
static yk_status count_opencl_devices(int *count)
{
    *count = 0;
#if defined(STARPU_USE_OPENCL) && !defined(YK_SIMULATED)
    const yk_backend *backend = yk_backend_for(YK_OPENCL);
    cl_device_id device = NULL;
    starpu_opencl_get_device(0, &device);
    if (!device && backend)
        YK_TRY(backend->check_drivers());
    struct starpu_opencl_program nothing;
    starpu_opencl_load_opencl_from_string("", &nothing, NULL);
    for (; *count < STARPU_MAXOPENCLDEVS; ++*count) {
        starpu_opencl_get_device(*count, &device);
        if (!device)
            break;
    }
#endif
    return YK_OK;
}

/* ---- The files ---- */

/* The zeros are for StarPU's other kinds of memory. It reads as many as its version has. */
static void print_config(FILE *file, const hardware *counts)
{
    fprintf(file, "%d\n%d\n%d\n%d\n", counts->cores, counts->numa_nodes, counts->cuda_devices,
            counts->opencl_devices);
    for (int kind = 0; kind < 16; kind++)
        fputs("0\n", file);
}

static void print_preferences(FILE *file, int devices, int numa_nodes)
{
    for (int device = 0; device < devices; device++) {
        fprintf(file, "%d\t", device);
        for (int node = 0; node < numa_nodes; node++)
            fprintf(file, "%d\t", node);
        fputc('\n', file);
    }
}

static void print_affinity(FILE *file, const hardware *counts)
{
    fputs("# GPU\tNUMA0\n", file);
    print_preferences(file, counts->cuda_devices, counts->numa_nodes);
    print_preferences(file, counts->opencl_devices, counts->numa_nodes);
}

static void print_matrix(FILE *file, const char *figure)
{
    for (int from = 0; from < STARPU_MAXNODES; from++) {
        for (int to = 0; to < STARPU_MAXNODES; to++)
            fprintf(file, "%s\t", from == to ? "0" : figure);
        fputc('\n', file);
    }
}

/* In microseconds. */
static void print_latency(FILE *file, const hardware *counts)
{
    (void)counts;
    print_matrix(file, "10");
}

/* In megabytes a second. */
static void print_bandwidth(FILE *file, const hardware *counts)
{
    (void)counts;
    print_matrix(file, "10000");
}

typedef struct bus_file {
    const char *suffix;
    void (*print)(FILE *file, const hardware *counts); /* NULL if the file need only exist */
} bus_file;

static const bus_file bus_files[] = {
    {"config", print_config},       {"affinity", print_affinity}, {"latency", print_latency},
    {"bandwidth", print_bandwidth}, {"platform.xml", NULL},       {"platform.v4.xml", NULL},
};

static bool write_file(const char *folder, const bus_file *which, const hardware *counts)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bus/" YK_CALIBRATION_HOST ".%s", folder, which->suffix);
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    if (which->print)
        which->print(file, counts);
    const bool printed = !ferror(file);
    return fclose(file) == 0 && printed;
}

yk_status yk_calibration_write(const yk_calibration *calibration)
{
    hardware counts = {.numa_nodes = 1, .cuda_devices = count_cuda_devices()};
    YK_TRY(count_cores(&counts));
    YK_TRY(count_opencl_devices(&counts.opencl_devices));
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/bus", calibration->folder);
    bool written = mkdir(path, S_IRWXU) == 0;
    for (size_t index = 0; written && index < sizeof bus_files / sizeof bus_files[0]; index++)
        written = write_file(calibration->folder, &bus_files[index], &counts);
    return written ? YK_OK
                   : YK_FAIL(YK_ERROR_FILE,
                             "StarPU's files cannot be written in '%s': %s; set TMPDIR to a folder "
                             "that has room",
                             path, strerror(errno));
}
