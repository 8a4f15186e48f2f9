#include "exec/starpu/startup.h"

#include "base/variables.h"
#include "exec/starpu/calibration.h"
#include "exec/starpu/policy.h"
#include "exec/starpu/settings.h"
#include "platform/process_state.h"

#include <limits.h>
#include <math.h>

static yk_status find_policy(const char *name, struct starpu_sched_policy **policy)
{
    *policy = name ? NULL : &yk_policy;
    for (struct starpu_sched_policy **each = starpu_sched_get_predefined_policies(); name && *each;
         each++)
        if (strcmp((*each)->policy_name, name) == 0)
            *policy = *each;
    return *policy ? YK_OK : YK_FAIL(YK_ERROR_ARGUMENT, "this StarPU has no policy '%s'", name);
}

static enum starpu_worker_archtype worker_type_of(const yk_device *device)
{
    if (device->info.kind == YK_CPU)
        return STARPU_CPU_WORKER;
    return device->info.kind == YK_CUDA || yk_is_simulated() ? STARPU_CUDA_WORKER
                                                             : STARPU_OPENCL_WORKER;
}

/* How many of the machine's first devices get a worker of StarPU's. */
static int count_workers(const yk_machine *machine, const struct starpu_sched_policy *policy)
{
    return policy == &yk_policy && !yk_is_simulated() ? machine->core_count : machine->device_count;
}

static void configure(const yk_machine *machine, struct starpu_sched_policy *policy,
                      struct starpu_conf *conf)
{
    starpu_conf_init(conf);
    conf->precedence_over_environment_variables = 1;
    conf->sched_policy = policy;
    conf->catch_signals = 0;
    const int workers = count_workers(machine, policy);
    /* StarPU does not start without a worker. */
    conf->ncpus = workers > 0 ? machine->core_count : 1;
    conf->ncuda = 0;
    conf->nopencl = 0;
    for (int index = machine->core_count; index < workers; index++) {
        const yk_device *device = &machine->devices[index];
        if (worker_type_of(device) == STARPU_CUDA_WORKER)
            conf->workers_cuda_gpuid[conf->ncuda++] = (unsigned)device->ordinal;
        else
            conf->workers_opencl_gpuid[conf->nopencl++] = (unsigned)device->ordinal;
    }
    conf->use_explicit_workers_cuda_gpuid = conf->ncuda > 0;
    conf->use_explicit_workers_opencl_gpuid = conf->nopencl > 0;
}

static yk_status set_variables(char *const *saved, const yk_calibration *calibration)
{
    if (!yk_is_simulated()) {
        yk_settings_hide_others(saved);
        YK_TRY(yk_environment_set("STARPU_PERF_MODEL_DIR", calibration->folder, true));
        /* StarPU 1.4 would also look for files there. */
        YK_TRY(yk_environment_set("XDG_CACHE_HOME", calibration->folder, true));
        YK_TRY(yk_environment_set("STARPU_HOSTNAME", YK_CALIBRATION_HOST, true));
    }
    YK_TRY(yk_environment_set("STARPU_SILENT", "1", false));
    YK_TRY(yk_environment_set("STARPU_FXT_TRACE", "0", false));
    /* StarPU lists OpenCL devices once per process, so it must list any that a later runtime may
     * want. */
    YK_TRY(yk_environment_set("STARPU_OPENCL_ON_CPUS", "1", false));
    /* StarPU 1.3 would bind outside the process's mask, and knows nothing of the held cores. */
    return yk_environment_set("STARPU_WORKERS_NOBIND", "1", false);
}

static yk_status call_init(const yk_survey *survey, const yk_machine *machine,
                           struct starpu_sched_policy *policy)
{
    struct starpu_conf conf;
    configure(machine, policy, &conf);
    const int error = starpu_init(&conf);
    yk_topology_unbind(survey->topology);
    return error ? YK_FAIL(YK_ERROR_DEVICE, "StarPU did not start: %s", strerror(-error)) : YK_OK;
}

/* The simulator prepares StarPU's folder and variables itself, for all of its ranks at once. */
static yk_status initialise(const yk_survey *survey, const yk_machine *machine,
                            struct starpu_sched_policy *policy)
{
    YK_TRY(yk_settings_check());
    yk_calibration calibration = {0};
    if (!yk_is_simulated())
        YK_TRY(yk_calibration_open(&calibration));
    yk_signals signals;
    yk_signals_save(&signals);
    char **saved = NULL;
    yk_status status = yk_environment_save(&saved);
    if (status == YK_OK)
        status = set_variables(saved, &calibration);
    if (status == YK_OK && !yk_is_simulated())
        status = yk_calibration_write(&calibration);
    if (status == YK_OK)
        status = call_init(survey, machine, policy);
    yk_environment_restore(saved);
    yk_signals_restore(&signals);
    /* At once, so that a process that is killed leaves nothing behind. */
    yk_calibration_close(&calibration);
    return status;
}

static void describe_simulated_memory(yk_device_info *device, unsigned node)
{
    const starpu_ssize_t bytes = starpu_memory_get_total(node);
    if (bytes >= 0)
        device->memory_bytes = (uint64_t)bytes;
    const double bytes_per_microsecond = starpu_transfer_bandwidth(STARPU_MAIN_RAM, node);
    if (isnormal(bytes_per_microsecond) && bytes_per_microsecond > 0)
        device->seconds_per_byte = 1e-6 / bytes_per_microsecond;
}

/* Opening a CUDA device has left a margin already. */
static yk_status limit_memory(yk_device_info *device)
{
    const bool is_cuda = device->kind == YK_CUDA;
    int64_t megabytes = 0;
    YK_TRY(yk_variable_integer(is_cuda ? "STARPU_LIMIT_CUDA_MEM" : "STARPU_LIMIT_OPENCL_MEM", 1,
                               INT_MAX, &megabytes));
    if (megabytes > 0)
        device->memory_bytes = (uint64_t)yk_min((int64_t)device->memory_bytes, megabytes << 20);
    else if (!is_cuda)
        device->memory_bytes = device->memory_bytes / 10 * 9;
    return YK_OK;
}

static yk_status find_worker(const yk_device *device, int *worker)
{
    *worker = starpu_worker_get_by_devid(worker_type_of(device), device->ordinal);
    return *worker >= 0
               ? YK_OK
               : YK_FAIL(YK_ERROR_DEVICE,
                         "StarPU started no worker for %s; it lists devices once per process, so "
                         "a program that ran it earlier may need STARPU_OPENCL_ON_CPUS=1",
                         device->name);
}

static yk_status describe_devices(yk_machine *machine, int workers, int *starpu_workers)
{
    for (int index = 0; index < machine->device_count; index++) {
        yk_device *device = &machine->devices[index];
        starpu_workers[index] = -1;
        if (index < workers)
            YK_TRY(find_worker(device, &starpu_workers[index]));
        if (device->info.kind == YK_CPU)
            continue;
        if (yk_is_simulated())
            describe_simulated_memory(
                &device->info, starpu_worker_get_memory_node((unsigned)starpu_workers[index]));
        else
            YK_TRY(limit_memory(&device->info));
        /* Its first copies fault in every page, and so are far slower than a real link. */
        if (device->info.shares_the_cpu && !yk_is_simulated())
            device->info.seconds_per_byte = 1e-9;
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
    static struct starpu_codelet codelet = {.cpu_funcs = {bind_worker},
                                            .opencl_funcs = {bind_worker},
                                            .cuda_funcs = {bind_worker},
                                            .name = "bind"};
    for (int device = 0; device < machine->device_count && starpu_workers[device] >= 0; device++) {
        binding wanted = {survey->topology, survey->worker_cores[device]};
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
                          int *starpu_workers)
{
    if (starpu_is_initialized())
        return YK_FAIL(
            YK_ERROR_STATE,
            "StarPU is running in this process already, and Yoke must be the one to start it");
    struct starpu_sched_policy *policy = NULL;
    YK_TRY(find_policy(starpu_policy, &policy));
    /* StarPU reads and writes its numbers by the locale. */
    const locale_t users = yk_use_plain_locale();
    yk_status status = initialise(survey, machine, policy);
    uselocale(users);
    YK_TRY(status);
    status = describe_devices(machine, count_workers(machine, policy), starpu_workers);
    if (status == YK_OK && !yk_is_simulated())
        status = bind_workers(survey, machine, policy == &yk_policy, starpu_workers);
    if (status != YK_OK)
        yk_starpu_stop(false);
    return status;
}

static void call_shutdown(void)
{
    char **saved = NULL;
    if (!yk_is_simulated() && yk_environment_save(&saved) == YK_OK)
        yk_settings_hide_others(saved);
    starpu_shutdown();
    yk_environment_restore(saved);
}

void yk_starpu_stop(bool device_lost)
{
    yk_policy_end();
    const locale_t users = yk_use_plain_locale();
    if (!device_lost)
        call_shutdown();
    uselocale(users);
    if (device_lost)
        starpu_pause();
}
