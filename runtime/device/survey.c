#include "device/survey.h"

#include "base/device_list.h"
#include "base/status.h"
#include "device/backend.h"
#include "device/guest.h"

#include <starpu_config.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_CORES = YK_MAX_WORKERS - YK_MAX_MEMORIES
};

static void add_cores(yk_machine *machine, const yk_topology *topology, int count)
{
    yk_device core = yk_topology_describe_core(topology);
    machine->cpu_lanes = core.info.lanes;
    for (; core.ordinal < count && core.ordinal < MAX_CORES; core.ordinal++)
        yk_machine_add(machine, &core);
}

/* PoCL starts its threads at the process's first OpenCL call, and they inherit the caller's
 * binding. So it is held to the last cores now, whether or not this runtime will use it. */
static void add_accelerators(yk_survey *survey)
{
    const int cores = yk_topology_core_count(survey->topology);
    yk_guest guest;
    yk_guest_enter(&guest);
    yk_guest_suggest(&guest, "POCL_MAX_PTHREAD_COUNT", "1");
    yk_guest_suggest(&guest, "POCL_SIGFPE_HANDLER", "0");
    const char *threads = getenv("POCL_MAX_PTHREAD_COUNT");
    survey->held_cores =
        (yk_span){cores - yk_clamp(threads ? strtol(threads, NULL, 10) : 1, 1, cores), cores};
    yk_topology_bind(survey->topology, survey->held_cores);
    for (int kind = 0; kind < YK_DEVICE_KINDS; kind++)
        if (yk_backend_for(kind))
            yk_backend_for(kind)->discover(&survey->found);
    yk_topology_unbind(survey->topology);
    yk_guest_leave(&guest);
}

static void add_notes(yk_survey *survey)
{
    const int cores = yk_topology_core_count(survey->topology);
    if (cores > STARPU_MAXCPUS)
        snprintf(survey->notes[survey->note_count++], sizeof survey->notes[0],
                 "This StarPU drives at most %d cores, and the machine has %d. To use them all, "
                 "build Yoke "
                 "against a StarPU configured with --enable-maxcpus=%d.",
                 STARPU_MAXCPUS, cores, cores);
#ifdef STARPU_USE_CUDA
    const char *lacking = "Yoke has no CUDA back end";
#else
    const char *lacking = "this StarPU has no CUDA";
#endif
    if (access("/dev/nvidiactl", F_OK) == 0)
        snprintf(survey->notes[survey->note_count++], sizeof survey->notes[0],
                 "The machine has an NVIDIA GPU, and %s. The GPU is used only through its OpenCL "
                 "driver.",
                 lacking);
}

yk_status yk_survey_create(yk_survey **survey)
{
    if (!survey)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the place for the survey is NULL");
    yk_survey *made = *survey = calloc(1, sizeof *made);
    const yk_status status = made ? yk_topology_load(&made->topology) : YK_OUT_OF_MEMORY();
    if (status != YK_OK) {
        free(made);
        *survey = NULL;
        return status;
    }
    add_cores(&made->found, made->topology, yk_topology_core_count(made->topology));
    add_accelerators(made);
    add_notes(made);
    return YK_OK;
}

void yk_survey_destroy(yk_survey *survey)
{
    if (survey)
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

typedef struct choice {
    int count;
    const yk_device *accelerators[YK_MAX_MEMORIES];
} choice;

/* Takes up to `most` of a kind, and returns how many. */
static int take(const yk_machine *found, yk_device_kind kind, bool shares_the_cpu, int most,
                choice *chosen)
{
    int taken = 0;
    for (const yk_device *device = found->devices; device < found->devices + found->device_count;
         device++)
        if (taken < most && device->info.kind == kind &&
            device->info.shares_the_cpu == shares_the_cpu) {
            chosen->accelerators[chosen->count++] = device;
            taken++;
        }
    return taken;
}

/* Real accelerators come first, and "all" means them alone unless there are none. */
static yk_status choose_kind(const yk_machine *found, yk_device_kind kind, int wanted,
                             choice *chosen)
{
    const int most = wanted == YK_ALL_OF_KIND ? YK_MAX_MEMORIES : wanted;
    int taken = take(found, kind, false, most, chosen);
    if (wanted != YK_ALL_OF_KIND || taken == 0)
        taken += take(found, kind, true, most - taken, chosen);
    if (wanted == YK_ALL_OF_KIND ? taken > 0 : taken == wanted)
        return YK_OK;
    if (!yk_backend_for(kind))
        return YK_FAIL(YK_ERROR_ARGUMENT, "this build of Yoke has no %s back end",
                       yk_device_kind_name(kind));
    return YK_FAIL(YK_ERROR_ARGUMENT, "this machine has %d %s device%s", taken,
                   yk_device_kind_name(kind), taken == 1 ? "" : "s");
}

static yk_status choose(const yk_survey *survey, const yk_device_list *wanted, choice *chosen)
{
    for (int kind = YK_CPU + 1; kind < YK_DEVICE_KINDS; kind++)
        YK_TRY(choose_kind(&survey->found, kind, wanted->count[kind], chosen));
    if (wanted->count[YK_CPU] > STARPU_MAXCPUS)
        return YK_FAIL(YK_ERROR_ARGUMENT, "this StarPU drives at most %d cores", STARPU_MAXCPUS);
    if (wanted->count[YK_CPU] == 0 && chosen->count == 0)
        return YK_FAIL(YK_ERROR_ARGUMENT, "that is no device at all");
    return YK_OK;
}

/* The cores left once each real accelerator has one to drive it, and the others have theirs. */
static int64_t spare_cores(const yk_survey *survey, const choice *chosen)
{
    int64_t drivers = 0, held = 0;
    for (int index = 0; index < chosen->count; index++)
        if (chosen->accelerators[index]->info.shares_the_cpu)
            held = yk_span_length(survey->held_cores);
        else
            drivers++;
    return yk_topology_core_count(survey->topology) - drivers - held;
}

yk_status yk_survey_select(const yk_survey *survey, const char *devices, yk_machine *machine)
{
    yk_device_list wanted = {.count[YK_CPU] = YK_ALL_OF_KIND};
    choice chosen = {0};
    if (devices) {
        YK_TRY(yk_device_list_parse(devices, &wanted));
        if (choose(survey, &wanted, &chosen) != YK_OK)
            return YK_FAIL(YK_ERROR_ARGUMENT, "devices '%s': %s", devices, yk_error_message());
    } else {
        for (int kind = YK_CPU + 1; kind < YK_DEVICE_KINDS; kind++)
            take(&survey->found, kind, false, YK_MAX_MEMORIES, &chosen);
    }
    const int cores = wanted.count[YK_CPU] == YK_ALL_OF_KIND
                          ? (int)yk_clamp(spare_cores(survey, &chosen), 1, STARPU_MAXCPUS)
                          : wanted.count[YK_CPU];
    add_cores(machine, survey->topology, cores);
    for (int index = 0; index < chosen.count; index++)
        yk_machine_add(machine, chosen.accelerators[index]);
    return YK_OK;
}

yk_span yk_survey_cores_for(const yk_survey *survey, const yk_machine *machine, int device)
{
    if (machine->devices[device].info.shares_the_cpu)
        return survey->held_cores;
    int64_t cores = yk_topology_core_count(survey->topology), others = 0;
    for (int index = 0; index < machine->device_count; index++)
        if (!machine->devices[index].info.shares_the_cpu)
            others++;
        else if (survey->held_cores.begin > 0)
            cores = survey->held_cores.begin;
    /* With cores to spare, the system places workers better: another process may be using the
     * first. */
    return others == cores ? (yk_span){device, device + 1} : (yk_span){0, cores};
}
