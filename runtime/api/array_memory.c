#include "api/array_memory.h"

#include "api/runtime.h"
#include "backend/backend.h"
#include "base/status.h"
#include "builtin.h"
#include "plan/distributed/distributed_array.h"
#include "platform/addresses.h"
#include "platform/pages.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

/* Pinning takes longer than staging a small array many times. */
enum {
    LEAST_BYTES = 256 << 10
};

/* ---- Ranks' blocks ---- */

static yk_status prepare_block(void *runtime, const yk_array *array)
{
    const int64_t bytes = yk_array_info_bytes(&array->info, &array->host.box);
    if (array->host_memory)
        YK_TRY(yk_array_memory_check(runtime, bytes));
    return yk_array_memory_prepare(runtime, array, bytes);
}

static void release_block(void *runtime, const yk_array *array)
{
    yk_array_memory_release(runtime, array);
}

/* ---- Lifetime ---- */

static bool can_pin(const yk_machine *machine)
{
    for (int device = machine->core_count; device < machine->device_count; device++)
        if (yk_backend_for(machine->devices[device].info.kind)->pin)
            return true;
    return false;
}

/* Pinning commits every page and keeps it from being reclaimed, so it must leave room for all else.
 * A node's ranks are assumed to share one limit. */
static int64_t find_pin_room(const yk_survey *survey)
{
    const int64_t bytes = (int64_t)survey->found.devices[0].info.memory_bytes;
    return bytes > 0 ? bytes / 4 * 3 / survey->ranks_on_node : INT64_MAX;
}

static double swap_bytes(void)
{
    struct sysinfo system;
    return sysinfo(&system) == 0 ? (double)system.totalswap * system.mem_unit : INFINITY;
}

yk_status yk_array_memory_start(yk_runtime *runtime, const yk_survey *survey)
{
    yk_array_memory *memory = &runtime->array_memory;
    const yk_machine *machine = &runtime->machine;
    /* What stays on an accelerator takes no host memory, unless it is pinned. */
    memory->largest_bytes = machine->device_count > machine->core_count
                                ? INFINITY
                                : survey->quota.memory_bytes + swap_bytes();
    memory->pin_room = can_pin(machine) ? find_pin_room(survey) : 0;
    if (runtime->ranks)
        runtime->ranks->block_hooks = (yk_block_hooks){prepare_block, release_block, runtime};
    const yk_page_layout layout =
        yk_page_layout_of(machine, strcmp(runtime->defaults.scheduler, yk_sched_static.name) == 0,
                          runtime->defaults.ratio);
    return yk_pages_create(survey->topology, &layout, &memory->pages);
}

void yk_array_memory_stop(yk_array_memory *memory)
{
    yk_pages_destroy(memory->pages);
    free(memory->prepared.items);
}

/* ---- Arrays ---- */

yk_status yk_array_memory_check(const yk_runtime *runtime, int64_t bytes)
{
    return (double)bytes <= runtime->array_memory.largest_bytes
               ? YK_OK
               : YK_FAIL(YK_ERROR_MEMORY,
                         "no host memory for an array of %" PRId64
                         " bytes: the process's control group allows it %.0f, with all swap space",
                         bytes, runtime->array_memory.largest_bytes);
}

yk_status yk_array_memory_prepare(yk_runtime *runtime, const yk_array *array, int64_t bytes)
{
    yk_array_memory *memory = &runtime->array_memory;
    if (bytes < LEAST_BYTES || (!memory->pages && bytes > memory->pin_room))
        return YK_OK;
    YK_TRY(YK_RESERVE(memory->prepared, memory->prepared.count + 1));
    const int64_t begin = (int64_t)(uintptr_t)array->host.data;
    /* Of an array that every rank wraps whole, this rank's loops use a part that may yet change. */
    const yk_page_request request = {.addresses = {begin, begin + bytes},
                                     .is_touched = !array->host_memory,
                                     .interleaves = array->distributed != NULL};
    /* A policy splits the stack's mapping, from which the C library works out the stack's bounds.
     */
    const bool may_place = memory->pages && !yk_is_on_first_stack((uintptr_t)begin);
    const yk_prepared_array made = {array, request.addresses,
                                    may_place && yk_pages_place(memory->pages, &request),
                                    bytes <= memory->pin_room};
    if (made.is_pinned) {
        yk_executor_pin(runtime->executor, array, bytes);
        memory->pin_room -= bytes;
    }
    if (made.is_placed || made.is_pinned)
        memory->prepared.items[memory->prepared.count++] = made;
    return YK_OK;
}

/* The executor unpins it, once no copy uses it. */
void yk_array_memory_release(yk_runtime *runtime, const yk_array *array)
{
    yk_array_memory *memory = &runtime->array_memory;
    for (size_t index = memory->prepared.count; index-- > 0;) {
        const yk_prepared_array *each = &memory->prepared.items[index];
        if (each->array != array)
            continue;
        if (each->is_placed)
            yk_pages_release(memory->pages, each->addresses);
        memory->pin_room += each->is_pinned ? yk_span_length(each->addresses) : 0;
        YK_REMOVE(memory->prepared, index);
        return;
    }
}
