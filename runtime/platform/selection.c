#include "platform/selection.h"

#include "base/status.h"

#include <string.h>

/* ---- Identity ---- */

static bool has_uuid(const yk_device *device)
{
    static const uint8_t none[sizeof device->uuid];
    return memcmp(device->uuid, none, sizeof none) != 0;
}

static bool have_one_driver(const yk_device *a, const yk_device *b)
{
    return a->info.kind == b->info.kind && a->platform == b->platform;
}

/* A GPU's MIG instances share its bus address, and differ in UUID. Two drivers need not agree on a
 * UUID. Where a driver tells neither, the model must do. */
bool yk_are_one_gpu(const yk_device *a, const yk_device *b)
{
    const bool have_buses = a->bus_address && b->bus_address;
    const bool have_uuids = has_uuid(a) && has_uuid(b);
    const bool is_one_uuid = have_uuids && memcmp(a->uuid, b->uuid, sizeof a->uuid) == 0;
    if (have_buses && a->bus_address != b->bus_address)
        return false;
    if (have_uuids && have_one_driver(a, b))
        return is_one_uuid;
    return have_buses || is_one_uuid ||
           (strcmp(a->model, b->model) == 0 &&
            (!have_one_driver(a, b) || a->ordinal == b->ordinal));
}

static bool is_real(const yk_device *device, yk_device_kind kind)
{
    return device->info.kind == kind && !device->info.shares_the_cpu;
}

static void keep_accelerators(yk_machine *found, const bool *stays)
{
    const int count = found->device_count;
    found->device_count = found->core_count;
    for (int index = found->core_count; index < count; index++) {
        const yk_device device = found->devices[index];
        if (stays[index - found->core_count])
            yk_machine_add(found, &device);
    }
}

static bool is_duplicate(const yk_machine *found, const yk_device *device)
{
    for (const yk_device *other = found->devices + found->core_count;
         is_real(device, YK_OPENCL) && other < found->devices + found->device_count; other++) {
        const bool is_preferred = other->lacks_doubles == device->lacks_doubles
                                      ? other->platform < device->platform
                                      : device->lacks_doubles;
        if (is_real(other, YK_OPENCL) && !have_one_driver(other, device) && is_preferred &&
            yk_are_one_gpu(other, device))
            return true;
    }
    return false;
}

void yk_drop_duplicates(yk_machine *found)
{
    bool stays[YK_MAX_WORKERS] = {false};
    for (int index = found->core_count; index < found->device_count; index++)
        stays[index - found->core_count] = !is_duplicate(found, &found->devices[index]);
    keep_accelerators(found, stays);
}

/* ---- A rank's part ---- */

static bool has_cuda_twin(const yk_selection *chosen, const yk_device *device)
{
    for (int index = 0; device->info.kind == YK_OPENCL && index < chosen->count; index++)
        if (chosen->accelerators[index]->info.kind == YK_CUDA &&
            yk_are_one_gpu(chosen->accelerators[index], device))
            return true;
    return false;
}

yk_selection yk_select_candidates(const yk_machine *found, const yk_device_list *wanted)
{
    static const yk_device_kind kinds[] = {YK_CUDA, YK_OPENCL};
    yk_selection chosen = {0};
    for (const yk_device_kind *kind = kinds; kind < kinds + 2; kind++)
        for (const yk_device *device = found->devices + found->core_count;
             device < found->devices + found->device_count; device++)
            if ((!wanted || wanted->count[*kind] != 0) && is_real(device, *kind) &&
                !has_cuda_twin(&chosen, device))
                chosen.accelerators[chosen.count++] = device;
    return chosen;
}

static bool is_among(const yk_selection *chosen, const yk_device *device)
{
    for (int index = 0; index < chosen->count; index++)
        if (chosen->accelerators[index]->info.kind == device->info.kind &&
            chosen->accelerators[index]->ordinal == device->ordinal)
            return true;
    return false;
}

void yk_keep_only(yk_machine *found, const yk_selection *own)
{
    bool stays[YK_MAX_WORKERS] = {false};
    for (int index = found->core_count; index < found->device_count; index++) {
        const yk_device *device = &found->devices[index];
        stays[index - found->core_count] =
            device->info.shares_the_cpu || is_among(own, device) || has_cuda_twin(own, device);
    }
    keep_accelerators(found, stays);
}

/* ---- Selection ---- */

/* StarPU treats a CUDA and an OpenCL device with equal numbers as one GPU, and starts no OpenCL
 * worker for that GPU. */
static bool is_excluded(const yk_device *device, const yk_selection *chosen)
{
    for (int index = 0; index < chosen->count; index++) {
        const yk_device *other = chosen->accelerators[index];
        if (other->info.kind != device->info.kind &&
            (yk_are_one_gpu(other, device) || other->ordinal == device->ordinal))
            return true;
    }
    return false;
}

/* Takes up to `most` devices of a kind, and returns how many. */
static int take(const yk_machine *found, yk_device_kind kind, bool shares_the_cpu, int most,
                yk_selection *chosen)
{
    int taken = 0;
    for (const yk_device *device = found->devices; device < found->devices + found->device_count;
         device++)
        if (taken < most && device->info.kind == kind &&
            device->info.shares_the_cpu == shares_the_cpu && !is_excluded(device, chosen)) {
            chosen->accelerators[chosen->count++] = device;
            taken++;
        }
    return taken;
}

yk_selection yk_select_default(const yk_machine *found)
{
    yk_selection chosen = {0};
    take(found, YK_CUDA, false, YK_MAX_MEMORIES, &chosen);
    take(found, YK_OPENCL, false, YK_MAX_MEMORIES, &chosen);
    return chosen;
}

static yk_status explain_shortage(const yk_machine *found, const yk_absence *absence,
                                  yk_device_kind kind, int taken)
{
    int present = 0;
    for (int index = 0; index < found->device_count; index++)
        present += found->devices[index].info.kind == kind;
    const char *name = yk_device_kind_name(kind), *plural = taken == 1 ? "" : "s";
    if (taken < present)
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "the cuda devices leave %d %s device%s: each other one is the same GPU as "
                       "one of them, or has the same number, which StarPU does not allow",
                       taken, name, plural);
    if (absence->reason[0])
        return YK_FAIL(YK_ERROR_ARGUMENT, "no %s device can be used: %s", name, absence->reason);
    return YK_FAIL(YK_ERROR_ARGUMENT, "this machine has %d %s device%s", taken, name, plural);
}

/* Real accelerators come first, and "all" means only real accelerators unless there are none. */
static yk_status select_kind(const yk_machine *found, const yk_absence *absences,
                             yk_device_kind kind, int wanted, yk_selection *chosen)
{
    const int most = wanted == YK_ALL_OF_KIND ? YK_MAX_MEMORIES : wanted;
    int taken = take(found, kind, false, most, chosen);
    if (wanted != YK_ALL_OF_KIND || taken == 0)
        taken += take(found, kind, true, most - taken, chosen);
    if (wanted == YK_ALL_OF_KIND ? taken > 0 : taken == wanted)
        return YK_OK;
    return explain_shortage(found, &absences[kind], kind, taken);
}

yk_status yk_select(const yk_machine *found, const yk_absence *absences,
                    const yk_device_list *wanted, yk_selection *chosen)
{
    *chosen = (yk_selection){0};
    YK_TRY(select_kind(found, absences, YK_CUDA, wanted->count[YK_CUDA], chosen));
    return select_kind(found, absences, YK_OPENCL, wanted->count[YK_OPENCL], chosen);
}
