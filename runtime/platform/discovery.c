#include "platform/discovery.h"

#include "backend/backend.h"
#include "base/device_list.h"
#include "base/variables.h"
#include "platform/driver_threads.h"
#include "platform/launcher.h"
#include "platform/process_state.h"
#include "platform/stacks.h"
#include "platform/worker_cores.h"

#include <math.h>
#include <starpu_config.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_CORES = YK_MAX_WORKERS - YK_MAX_MEMORIES
};

static void keep_within_quota(const yk_survey *survey, yk_device_info *device)
{
    if ((double)device->memory_bytes > survey->quota.memory_bytes)
        device->memory_bytes = (uint64_t)survey->quota.memory_bytes;
}

static void add_cores(yk_machine *machine, const yk_survey *survey, int count)
{
    const yk_topology *topology = survey->topology;
    yk_device core = yk_topology_describe_core(topology);
    keep_within_quota(survey, &core.info);
    machine->cpu_lanes = core.info.lanes;
    machine->inner_cache_bytes = yk_topology_cache_bytes(topology, 2);
    machine->cache_bytes = yk_max(machine->inner_cache_bytes, yk_topology_cache_bytes(topology, 3));
    for (; core.ordinal < count && core.ordinal < MAX_CORES; core.ordinal++)
        yk_machine_add(machine, &core);
}

static void discover(yk_survey *survey, yk_device_kind kind)
{
    yk_absence *absence = &survey->absences[kind];
    if (!yk_backend_for(kind))
        snprintf(absence->reason, sizeof absence->reason,
                 yk_is_simulated() ? "the simulated machine has no %s device"
                                   : "this build of Yoke has no %s back end",
                 yk_device_kind_name(kind));
    else if (yk_backend_for(kind)->discover(&survey->found) != YK_OK)
        snprintf(absence->reason, sizeof absence->reason, "%s", yk_error_message());
}

/* PoCL starts once in a process, so it is confined to the last cores now, whether or not this
 * runtime will use it. Its threads cannot be told from those of a GPU's driver, which must not all
 * wait for one core. */
static void start_drivers(yk_survey *survey)
{
    const int cores = yk_topology_core_count(survey->topology);
    const int64_t threads = strtol(yk_variable("POCL_MAX_PTHREAD_COUNT", "1"), NULL, 10);
    survey->held_cores = (yk_span){cores - yk_clamp(threads, 1, cores), cores};
    yk_topology_bind(survey->topology, (yk_span){0, cores});
    const yk_thread_name name = yk_driver_threads_begin();
    discover(survey, YK_OPENCL);
    yk_driver_threads_end(&name);
    const bool has_opencl = survey->found.device_count > survey->found.core_count;
    discover(survey, YK_CUDA);
    yk_topology_unbind(survey->topology);
    if (has_opencl && yk_select_default(&survey->found).count == 0)
        yk_driver_threads_bind(survey->topology, survey->held_cores);
}

static yk_status add_accelerators(yk_survey *survey)
{
    char **saved = NULL;
    YK_TRY(yk_environment_save(&saved));
    yk_status status = yk_environment_set("POCL_MAX_PTHREAD_COUNT", "1", false);
    if (status == YK_OK)
        status = yk_environment_set("POCL_SIGFPE_HANDLER", "0", false);
    if (status == YK_OK) {
        yk_signals signals;
        yk_signals_save(&signals);
        start_drivers(survey);
        yk_signals_restore(&signals);
    }
    yk_environment_restore(saved);
    return status;
}

/* Workers beyond a quota would only get the whole process throttled for part of each period. A
 * node's ranks are assumed to share one quota. */
static int count_usable_cores(const yk_survey *survey)
{
    return (int)fmin(yk_topology_core_count(survey->topology),
                     ceil(survey->quota.cores / survey->ranks_on_node));
}

static void add_notes(yk_survey *survey)
{
    const int cores = yk_topology_core_count(survey->topology);
    if (cores > STARPU_MAXCPUS)
        snprintf(survey->notes[survey->note_count++], sizeof survey->notes[0],
                 "This StarPU drives at most %d cores, and the machine has %d. tools/build-starpu "
                 "builds one that drives them all.",
                 STARPU_MAXCPUS, cores);
    if (survey->found.core_count < yk_min(cores, MAX_CORES))
        snprintf(survey->notes[survey->note_count++], sizeof survey->notes[0],
                 "A CPU quota allows this process the time of %d of its %d cores.",
                 survey->found.core_count, cores);
    if (survey->absences[YK_CUDA].reason[0] && access("/dev/nvidiactl", F_OK) == 0)
        snprintf(survey->notes[survey->note_count++], sizeof survey->notes[0],
                 "The machine has an NVIDIA GPU, but %s. %s", survey->absences[YK_CUDA].reason,
                 yk_backend_for(YK_CUDA)
                     ? "At best it is used through OpenCL."
                     : "For that, build against the StarPU from tools/build-starpu --cuda.");
}

yk_status yk_survey_create(yk_survey **survey)
{
    const size_t stack_bytes = yk_stacks_follow_limit();
    const yk_status status = yk_survey_share(&(yk_sharers)YK_NO_SHARERS, survey);
    yk_stacks_restore(stack_bytes);
    return status;
}

static yk_status fill_in(yk_survey *survey, const yk_sharers *sharers)
{
    YK_TRY(yk_topology_load(&survey->topology));
    survey->undivided_cores = yk_topology_core_count(survey->topology);
    /* A launcher counts hardware threads. */
    survey->owns_cores = !yk_is_simulated() &&
                         yk_launcher_reserved_cpus() >= yk_topology_cpu_count(survey->topology);
    yk_topology_divide(survey->topology, sharers->of_cores);
    survey->ranks_on_node = sharers->on_node;
    survey->quota = yk_is_simulated() ? (yk_quota){INFINITY, INFINITY} : yk_quota_read();
    add_cores(&survey->found, survey, count_usable_cores(survey));
    YK_TRY(add_accelerators(survey));
    yk_drop_duplicates(&survey->found);
    for (int index = survey->found.core_count; index < survey->found.device_count; index++)
        if (survey->found.devices[index].info.shares_the_cpu)
            keep_within_quota(survey, &survey->found.devices[index].info);
    add_notes(survey);
    return YK_OK;
}

yk_status yk_survey_share(const yk_sharers *sharers, yk_survey **survey)
{
    if (!survey)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the place for the survey is NULL");
    *survey = calloc(1, sizeof **survey);
    const yk_status status = *survey ? fill_in(*survey, sharers) : YK_OUT_OF_MEMORY();
    if (status != YK_OK) {
        yk_survey_destroy(*survey);
        *survey = NULL;
    }
    return status;
}

void yk_survey_destroy(yk_survey *survey)
{
    if (!survey)
        return;
    yk_survey_close(survey);
    yk_topology_destroy(survey->topology);
    free(survey);
}

const yk_device_info *yk_survey_device(const yk_survey *survey, int index)
{
    return survey && index >= 0 && index < survey->found.device_count
               ? &survey->found.devices[index].info
               : NULL;
}

const char *yk_survey_note(const yk_survey *survey, int index)
{
    return survey && index >= 0 && index < survey->note_count ? survey->notes[index] : NULL;
}

/* ---- Selection ---- */

/* A malformed list is left for yk_survey_select to refuse. */
yk_selection yk_survey_locate(yk_survey *survey, const char *devices)
{
    yk_device_list wanted = {{0}};
    if (devices && yk_device_list_parse(devices, &wanted) != YK_OK)
        return (yk_selection){0};
    const yk_selection candidates = yk_select_candidates(&survey->found, devices ? &wanted : NULL);
    if (candidates.count > 0)
        yk_numa_locate(survey->topology, &survey->found);
    return candidates;
}

static yk_status choose(const yk_survey *survey, const yk_device_list *wanted, yk_selection *chosen)
{
    YK_TRY(yk_select(&survey->found, survey->absences, wanted, chosen));
    if (wanted->count[YK_CPU] > STARPU_MAXCPUS)
        return YK_FAIL(YK_ERROR_ARGUMENT, "this StarPU drives at most %d cores", STARPU_MAXCPUS);
    if (wanted->count[YK_CPU] == 0 && chosen->count == 0)
        return YK_FAIL(YK_ERROR_ARGUMENT, "that is no device at all");
    return YK_OK;
}

/* The cores left once each real accelerator has one to drive it, and OpenCL devices that are really
 * the CPU have theirs. */
static int64_t spare_cores(const yk_survey *survey, const yk_selection *chosen)
{
    int64_t drivers = 0, held = 0;
    for (int index = 0; index < chosen->count; index++)
        if (chosen->accelerators[index]->info.shares_the_cpu)
            held = yk_span_length(survey->held_cores);
        else
            drivers++;
    return survey->found.core_count - drivers - held;
}

yk_status yk_survey_select(const yk_survey *survey, const char *devices, yk_machine *machine)
{
    yk_device_list wanted = {.count[YK_CPU] = YK_ALL_OF_KIND};
    yk_selection chosen = yk_select_default(&survey->found);
    if (devices) {
        YK_TRY(yk_device_list_parse(devices, &wanted));
        if (choose(survey, &wanted, &chosen) != YK_OK)
            return YK_FAIL(YK_ERROR_ARGUMENT, "devices '%s': %s", devices, yk_error_message());
    }
    const int cores = wanted.count[YK_CPU] == YK_ALL_OF_KIND
                          ? (int)yk_clamp(spare_cores(survey, &chosen), 1, STARPU_MAXCPUS)
                          : wanted.count[YK_CPU];
    add_cores(machine, survey, cores);
    machine->cores_are_taken = cores >= survey->found.core_count && !yk_is_simulated();
    for (int index = 0; index < chosen.count; index++)
        yk_machine_add(machine, chosen.accelerators[index]);
    return YK_OK;
}

void yk_survey_assign_cores(yk_survey *survey, yk_machine *machine)
{
    const yk_core_supply supply = {.layout = yk_numa_layout_of(survey->topology),
                                   .held = survey->held_cores,
                                   .is_own = survey->owns_cores};
    yk_assign_worker_cores(&supply, machine, survey->worker_cores);
}
