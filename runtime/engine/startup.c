#include "engine/startup.h"

#include "base/status.h"
#include "device/guest.h"
#include "engine/policy.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* StarPU measures the buses once and keeps the figures. It measures again whenever the set of
 * devices differs, so each set has a folder of its own. */
static yk_status name_calibration_folder(const yk_survey *survey, char path[PATH_MAX])
{
    const char *chosen = getenv("STARPU_PERF_MODEL_DIR"), *cache = getenv("XDG_CACHE_HOME"),
               *home = getenv("HOME");
    const bool use_cache = cache && *cache;
    const yk_machine *found = &survey->found;
    int length = PATH_MAX;
    if (chosen)
        length = snprintf(path, PATH_MAX, "%s", chosen);
    else if (use_cache || (home && *home))
        length = snprintf(path, PATH_MAX, "%s%s/yoke/starpu-%d", use_cache ? cache : home,
                          use_cache ? "" : "/.cache", found->device_count - found->core_count);
    if (length >= PATH_MAX)
        return YK_FAIL(YK_ERROR_DEVICE,
                       "StarPU needs a folder for its calibration; set XDG_CACHE_HOME to one");
    return YK_OK;
}

/* StarPU aborts if it cannot write there, or if two processes calibrate at once. */
static yk_status lock_calibration_folder(char *path, int *lock)
{
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
    *lock = access(path, W_OK) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (*lock < 0)
        return YK_FAIL(YK_ERROR_DEVICE,
                       "StarPU cannot keep its calibration in '%s': %s; set XDG_CACHE_HOME to a "
                       "folder that can be written",
                       path, strerror(errno));
    /* Some file systems have no locks. StarPU then takes its chance. */
    while (flock(*lock, LOCK_EX) != 0 && errno == EINTR)
        continue;
    return YK_OK;
}

static yk_status find_policy(const char *name, struct starpu_sched_policy **policy)
{
    *policy = name ? NULL : &yk_policy;
    for (struct starpu_sched_policy **each = starpu_sched_get_predefined_policies(); name && *each;
         each++)
        if (strcmp((*each)->policy_name, name) == 0)
            *policy = *each;
    return *policy ? YK_OK : YK_FAIL(YK_ERROR_ARGUMENT, "this StarPU has no policy '%s'", name);
}

static void configure(const yk_machine *machine, struct starpu_sched_policy *policy,
                      struct starpu_conf *conf)
{
    starpu_conf_init(conf);
    conf->precedence_over_environment_variables = 1;
    conf->sched_policy = policy;
    conf->catch_signals = 0;
    /* Left to itself, StarPU starts timing a kernel while a task of it runs, and aborts on the half
     * timing. */
    conf->calibrate = 1;
    conf->ncpus = machine->core_count;
    conf->ncuda = 0;
    conf->nopencl = 0;
    for (int device = machine->core_count; device < machine->device_count; device++)
        conf->workers_opencl_gpuid[conf->nopencl++] = (unsigned)machine->devices[device].ordinal;
    conf->use_explicit_workers_opencl_gpuid = conf->nopencl > 0;
}

static yk_status initialise(const yk_survey *survey, const yk_machine *machine,
                            struct starpu_sched_policy *policy, bool prefetch)
{
    char folder[PATH_MAX];
    int lock = -1;
    YK_TRY(name_calibration_folder(survey, folder));
    YK_TRY(lock_calibration_folder(folder, &lock));
    yk_guest guest;
    yk_guest_enter(&guest);
    yk_guest_suggest(&guest, "STARPU_PERF_MODEL_DIR", folder);
    yk_guest_suggest(&guest, "STARPU_SILENT", "1");
    /* StarPU lists OpenCL devices once per process, so it must list any that a later runtime may
     * want. */
    yk_guest_suggest(&guest, "STARPU_OPENCL_ON_CPUS", "1");
    /* StarPU 1.3 would bind outside the process's mask, and knows nothing of the held cores. */
    yk_guest_suggest(&guest, "STARPU_WORKERS_NOBIND", "1");
    yk_guest_suggest(&guest, "STARPU_PREFETCH", prefetch ? "1" : "0");
    struct starpu_conf conf;
    configure(machine, policy, &conf);
    const int error = starpu_init(&conf);
    yk_topology_unbind(survey->topology);
    yk_guest_leave(&guest);
    close(lock);
    return error ? YK_FAIL(YK_ERROR_DEVICE, "StarPU did not start: %s", strerror(-error)) : YK_OK;
}

static yk_status find_workers(yk_machine *machine, int *starpu_workers)
{
    for (int index = 0; index < machine->device_count; index++) {
        yk_device *device = &machine->devices[index];
        const bool core = device->info.kind == YK_CPU;
        const int worker = starpu_worker_get_by_devid(
            core ? STARPU_CPU_WORKER : STARPU_OPENCL_WORKER, device->ordinal);
        if (worker < 0)
            return YK_FAIL(YK_ERROR_DEVICE,
                           "StarPU started no worker for %s; check the STARPU_* variables",
                           device->name);
        starpu_workers[index] = worker;
        const starpu_ssize_t memory =
            starpu_memory_get_total(starpu_worker_get_memory_node((unsigned)worker));
        if (!core && memory >= 0)
            device->info.memory_bytes = (uint64_t)memory;
    }
    return YK_OK;
}

typedef struct binding {
    const yk_topology *topology;
    yk_span cores;
} binding;

static void bind_worker(void *buffers[], void *argument)
{
    (void)buffers;
    const binding *wanted = argument;
    yk_topology_bind(wanted->topology, wanted->cores);
}

static yk_status bind_workers(const yk_survey *survey, const yk_machine *machine, bool ours,
                              const int *starpu_workers)
{
    static struct starpu_codelet codelet = {
        .cpu_funcs = {bind_worker}, .opencl_funcs = {bind_worker}, .name = "bind"};
    for (int device = 0; device < machine->device_count; device++) {
        binding wanted = {survey->topology, yk_survey_cores_for(survey, machine, device)};
        struct starpu_task *task = starpu_task_create();
        task->cl = &codelet;
        task->cl_arg = &wanted;
        task->workerid = (unsigned)starpu_workers[device];
        task->execute_on_a_specific_worker = !ours;
        task->synchronous = 1;
        if (starpu_task_submit(task) != 0) {
            task->destroy = 0;
            starpu_task_destroy(task);
            return YK_FAIL(YK_ERROR_DEVICE, "StarPU refused a task for %s",
                           machine->devices[device].name);
        }
    }
    return YK_OK;
}

yk_status yk_starpu_start(const yk_survey *survey, yk_machine *machine, const char *starpu_policy,
                          bool prefetch, int *starpu_workers)
{
    if (starpu_is_initialized())
        return YK_FAIL(YK_ERROR_STATE, "Yoke or StarPU is running in this process already");
    struct starpu_sched_policy *policy = NULL;
    YK_TRY(find_policy(starpu_policy, &policy));
    YK_TRY(initialise(survey, machine, policy, prefetch));
    yk_status status = find_workers(machine, starpu_workers);
    if (status == YK_OK)
        status = bind_workers(survey, machine, policy == &yk_policy, starpu_workers);
    if (status != YK_OK)
        yk_starpu_stop();
    return status;
}

void yk_starpu_stop(void)
{
    yk_policy_end();
    starpu_shutdown();
}
