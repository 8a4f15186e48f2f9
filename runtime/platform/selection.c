#include "platform/selection.h"

#include "base/status.h"

#include <string.h>

/* A device whose OpenCL driver reports no bus address is identified by its model. */
static bool are_one_gpu(const yk_device *a, const yk_device *b)
{
    return a->bus_address && b->bus_address ? a->bus_address == b->bus_address
                                            : strcmp(a->model, b->model) == 0;
}

/* StarPU treats a CUDA and an OpenCL device with equal numbers as one GPU, and starts no OpenCL
 * worker for that GPU. */
static bool is_excluded(const yk_device *device, const yk_selection *chosen)
{
    for (int index = 0; index < chosen->count; index++) {
        const yk_device *other = chosen->accelerators[index];
        if (other->info.kind != device->info.kind &&
            (are_one_gpu(other, device) || other->ordinal == device->ordinal))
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
