/* yoke-simulator MACHINE RANKS APP [OPTIONS], which `yoke run --machine` starts.
 *
 * StarPU and Yoke keep their state in global variables, and all ranks share this process. So each
 * rank gets a copy of the module to itself, as under SMPI. SMPI itself takes MPI calls only from a
 * rank's first thread, and Yoke makes them from its workers. */
#include "machine_file.h"
#include "platform.h"
#include "rank.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <malloc.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX / 2];
static yk_simulation simulation;
static const rank_program *programs[YK_MOST_SIMULATED_RANKS];
static char **run_arguments;
static int ranks_started, ranks_finished;

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    if (folder[0] != '\0')
        nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    folder[0] = '\0';
}

/* It skips the exit handlers, since an actor may be calling. */
static _Noreturn void leave(int exit_code)
{
    remove_folder();
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "yoke: cannot write the output: %s\n", strerror(errno));
        _exit(EXIT_FAILURE);
    }
    _exit(exit_code);
}

static _Noreturn void fail(yk_status status, const char *message)
{
    fprintf(stderr, "yoke: %s\n", message);
    leave(status == YK_ERROR_ARGUMENT ? 2 : EXIT_FAILURE);
}

static yk_status fail_on(const char *path)
{
    return yk_fail(YK_ERROR_DEVICE, "the simulator: %s: %s", path, strerror(errno));
}

/* ---- The platform ---- */

static yk_status write_file(const char *name, char path[PATH_MAX],
                            void (*write)(FILE *, const yk_simulated_machine *, int))
{
    snprintf(path, PATH_MAX, "%s/bus/simulated.%s", folder, name);
    FILE *file = fopen(path, "w");
    if (file == NULL)
        return fail_on(path);
    if (write != NULL)
        write(file, simulation.machine, simulation.ranks);
    const bool failed = ferror(file);
    return fclose(file) == 0 && !failed ? YK_OK : fail_on(path);
}

static yk_status write_platform(char path[PATH_MAX])
{
    const char *temporary = getenv("TMPDIR");
    snprintf(path, PATH_MAX, "%.1000s/yoke-simulation-XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    if (mkdtemp(path) == NULL)
        return fail_on(path);
    snprintf(folder, sizeof folder, "%.1100s", path);
    snprintf(path, PATH_MAX, "%s/bus", folder);
    if (mkdir(path, 0700) != 0)
        return fail_on(path);
    YK_TRY(write_file("config", path, NULL));
    YK_TRY(write_file("bandwidth", path, platform_write_bandwidths));
    YK_TRY(write_file("latency", path, platform_write_latencies));
    return write_file("platform.v4.xml", path, platform_write);
}

/* The ranks start at the same time and share the environment, so none may set its own. */
static void set_environment(char **arguments)
{
    bool prefetch = true;
    for (; *arguments != NULL; arguments++)
        prefetch &= strcmp(*arguments, "--no-prefetch") != 0;
    setenv("STARPU_PREFETCH", prefetch ? "1" : "0", 1);
    setenv("STARPU_PERF_MODEL_DIR", folder, 1);
    setenv("STARPU_HOSTNAME", "simulated", 1);
    setenv("STARPU_SILENT", "1", 0);
    setenv("STARPU_WORKERS_NOBIND", "1", 1);
    /* StarPU then looks for a zone of hosts for each rank. */
    setenv("SMPI_GLOBAL_SIZE", "1", 1);
    /* The machine's file has these costs. */
    setenv("STARPU_SIMGRID_CUDA_QUEUE_COST", "0", 1);
    /* When freeing small buffers releases no chunk, a real worker tries again, but a simulated one
     * sleeps for good. Without chunks, a cost for each allocation would be unfair. */
    setenv("STARPU_SUBALLOCATOR", "0", 1);
    setenv("STARPU_SIMGRID_CUDA_MALLOC_COST", "0", 1);
    /* A simulated worker starts a StarPU task whenever it wakes, where a real one has kept its own.
     * A machine's `submit_us` and `launch_us` are all that a command costs. */
    setenv("STARPU_SIMGRID_TASK_SUBMIT_COST", "0", 1);
    setenv("STARPU_SIMGRID_TASK_PUSH_COST", "0", 1);
    setenv("STARPU_SIMGRID_FETCHING_INPUT_COST", "0", 1);
    /* What was learned on a real machine does not apply, and the reverse. */
    setenv("YOKE_HISTORY", "0", 1);
}

/* ---- The ranks ---- */

/* The loader knows a library by its file, so each copy is a file of its own, which stays open. */
static yk_status load_copy(int module, off_t bytes, int rank)
{
    char path[64];
    const int copy = memfd_create("yoke-rank", MFD_CLOEXEC);
    for (off_t done = 0; done < bytes;)
        if (copy < 0 || sendfile(copy, module, &done, (size_t)(bytes - done)) <= 0)
            return fail_on("a copy of " RANK_MODULE);
    snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    /* A scheduler that the user loads finds Yoke's functions in the first. */
    void *library = dlopen(path, RTLD_NOW | (rank == 0 ? RTLD_GLOBAL : RTLD_LOCAL));
    programs[rank] = library != NULL ? dlsym(library, "yoke_rank_program") : NULL;
    if (programs[rank] == NULL)
        return yk_fail(YK_ERROR_DEVICE, "the simulator: %s", dlerror());
    programs[rank]->join(&simulation, rank);
    return YK_OK;
}

static yk_status load_ranks(void)
{
    char path[PATH_MAX] = "";
    if (readlink("/proc/self/exe", path, sizeof path - sizeof RANK_MODULE) < 0)
        return fail_on("/proc/self/exe");
    memcpy(strrchr(path, '/') + 1, RANK_MODULE, sizeof RANK_MODULE);
    struct stat about;
    const int module = open(path, O_RDONLY | O_CLOEXEC);
    if (module < 0 || fstat(module, &about) != 0)
        return fail_on(path);
    for (int rank = 0; rank < simulation.ranks; rank++)
        YK_TRY(load_copy(module, about.st_size, rank));
    close(module);
    return YK_OK;
}

/* Actors start in the order of their making. */
static void run_rank(int count, char **arguments)
{
    (void)count, (void)arguments;
    programs[ranks_started++]->run(&simulation, run_arguments);
    if (++ranks_finished == simulation.ranks)
        leave(EXIT_SUCCESS);
}

/* StarPU reads its files before it spends any time, so a run that is killed need leave none. */
static void tidy_up_early(int count, char **arguments)
{
    (void)count, (void)arguments;
    sg_actor_sleep_for(1e-4);
    remove_folder();
}

static void start_simgrid(const char *platform)
{
    char *options[] = {"yoke-simulator", "--log=root.thresh:error",
                       "--cfg=contexts/stack-size:8192", NULL};
    int count = 3;
    simgrid_init(&count, options);
    simgrid_load_platform(platform);
}

static yk_status simulate(char **arguments)
{
    static machine_file file;
    char path[PATH_MAX];
    YK_TRY(machine_file_open(arguments[0], &file));
    simulation = (yk_simulation){.machine = &file.machine, .fail = fail};
    YK_TRY(machine_file_count_ranks(&file, arguments[1], &simulation.ranks));
    run_arguments = arguments + 2;
    YK_TRY(write_platform(path));
    set_environment(run_arguments);
    start_simgrid(path);
    YK_TRY(load_ranks());
    for (int rank = 0; rank < simulation.ranks; rank++) {
        snprintf(path, sizeof path, YK_SIMULATED_ZONE "-MAIN", rank);
        sg_actor_create("main", sg_host_by_name(path), run_rank, 0, NULL);
    }
    sg_actor_create("tidy", sg_host_by_name(path), tidy_up_early, 0, NULL);
    simgrid_run();
    return yk_fail(YK_ERROR_STATE, "the simulation stopped with everything waiting");
}

int main(int argc, char **argv)
{
    if (argc < 4)
        fail(YK_ERROR_ARGUMENT, "this program is for `yoke run --machine` to start");
    /* The C library's debugging fill, if the environment asks for it, would touch every array. */
    mallopt(M_PERTURB, 0);
    const yk_status status = simulate(argv + 1);
    fail(status, yk_error_message());
}
