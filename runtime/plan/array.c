#include "plan/array.h"

#include "base/status.h"
#include "plan/index/inspection.h"
#include "plan/memory/allocation.h"
#include "region/periodic.h"
#include "region/set.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    CACHE_LINE = 64,
    PAGE = 4096,
    HUGE_PAGE = 2 << 20
};

static const yk_span no_rows = {INT64_MAX, INT64_MIN}, all_rows = {INT64_MIN, INT64_MAX};

yk_status yk_array_new(yk_type type, const yk_view *host, yk_array **array)
{
    yk_array *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->info.type = type;
    made->info.shape.rank = host->box.rank;
    for (int axis = 0; axis < host->box.rank; axis++)
        made->info.shape.extent[axis] = host->box.axis[axis].end;
    made->host = *host;
    made->stale_rows = made->device_rows = no_rows;
    if (yk_region_map_add(&made->holders, &host->box, yk_memory_bit(YK_HOST)) != YK_OK) {
        yk_array_free(made);
        return YK_ERROR_MEMORY;
    }
    *array = made;
    return YK_OK;
}

/* A stencil walks many arrays at once, which small pages' TLB entries do not cover. */
static void ask_for_huge_pages(char *start, int64_t bytes)
{
    const size_t gap = -(uintptr_t)start % PAGE;
    if (bytes >= 2 * HUGE_PAGE)
        madvise(start + gap, (size_t)bytes - gap, MADV_HUGEPAGE);
}

yk_status yk_array_allocate(yk_type type, const yk_shape *shape, int64_t stagger, yk_array **array)
{
    const yk_box box = yk_box_of_shape(shape);
    const int64_t bytes = yk_saturating_product(yk_box_volume(&box), yk_type_size(type));
    const uintptr_t alignment = bytes < PAGE ? CACHE_LINE : PAGE;
    /* calloc leaves large blocks untouched, so what stays on a device takes no host memory. */
    char *allocation = bytes < INT64_MAX / 2 ? calloc(1, (size_t)bytes + alignment) : NULL;
    if (!allocation)
        return YK_FAIL(YK_ERROR_MEMORY, "no host memory for an array of %" PRId64 " bytes", bytes);
    ask_for_huge_pages(allocation, bytes);
    const uintptr_t gap = ((uintptr_t)stagger - (uintptr_t)allocation) % alignment;
    const yk_view view = yk_view_dense(allocation + gap, &box);
    const yk_status status = yk_array_new(type, &view, array);
    if (status == YK_OK)
        (*array)->host_memory = allocation;
    else
        free(allocation);
    return status;
}

void yk_array_free(yk_array *array)
{
    if (!array)
        return;
    free(array->host_memory);
    yk_array_drop_inspections(array);
    free(array->inspections.items);
    yk_uses_free(&array->uses);
    free(array->allocations.items);
    free(array->pending_copies.items);
    free(array->fetched.items);
    yk_region_map_free(&array->holders);
    free(array->acquired.items);
    free(array->provenance.undefined.items);
    free(array->provenance.first_read);
    free(array);
}

yk_status yk_array_make_periodic(yk_array *array, int axis)
{
    YK_TRY(yk_region_map_reserve(&array->holders, array->holders.count + YK_MAX_REMAINDERS));
    const yk_box before = yk_array_reach(&array->info);
    array->info.periodic[axis] = true;
    const yk_box after = yk_array_reach(&array->info);
    yk_box margins[YK_MAX_REMAINDERS];
    const int count = yk_box_subtract(&after, &before, margins);
    for (int margin = 0; margin < count; margin++)
        YK_TRY(yk_region_map_add(&array->holders, &margins[margin], 0));
    yk_array_update_rows(array);
    return YK_OK;
}

int64_t yk_array_allocation_bytes(const yk_array *array, const yk_box *box)
{
    return yk_saturating_sum(array->stagger, yk_array_info_bytes(&array->info, box));
}

static yk_status outdate_ghosts(yk_array *array, const yk_allocation *allocation,
                                const yk_box *written)
{
    for (yk_periodic_part period = yk_periodic_parts_of(&allocation->view.box, &array->info.shape);
         yk_periodic_part_next(&period);) {
        const yk_box outdated = yk_box_shifted(written, period.shift, 1);
        if (period.shifted)
            YK_TRY(yk_region_map_update(&array->holders, &outdated, 0, 0));
    }
    return YK_OK;
}

static bool is_periodic(const yk_array *array)
{
    bool any = false;
    for (int axis = 0; axis < YK_MAX_AXES; axis++)
        any |= array->info.periodic[axis];
    return any;
}

void yk_array_drop_inspections(yk_array *array)
{
    YK_EACH(yk_inspection *, each, array->inspections) {
        yk_inspection_forget_rows(*each);
        yk_inspection_release(*each);
    }
    array->inspections.count = 0;
}

uint64_t yk_array_version(yk_array *array)
{
    static uint64_t versions;
    if (array->version == 0) {
        yk_array_drop_inspections(array);
        array->version = __atomic_add_fetch(&versions, 1, __ATOMIC_RELAXED);
    }
    return array->version;
}

yk_status yk_array_note_write(yk_array *array, const yk_box *box)
{
    yk_array_note_change(array);
    array->is_discarded = false;
    array->provenance.written = true;
    yk_boxes *undefined = &array->provenance.undefined;
    return undefined->count > 0 ? yk_set_remove(undefined, box) : YK_OK;
}

yk_status yk_array_mark_written(yk_array *array, int memory, const yk_box *box)
{
    for (size_t index = 0; is_periodic(array) && index < array->allocations.count; index++)
        YK_TRY(outdate_ghosts(array, array->allocations.items[index], box));
    return yk_region_map_update(&array->holders, box, 0, yk_memory_bit(memory));
}

static void widen(yk_span *rows, const yk_box *box)
{
    *rows = (yk_span){yk_min(rows->begin, box->axis[0].begin), yk_max(rows->end, box->axis[0].end)};
}

static void publish(yk_span *shared, yk_span rows, bool periodic)
{
    rows = periodic && rows.begin < rows.end ? all_rows : rows;
    if (shared->begin != rows.begin)
        __atomic_store_n(&shared->begin, rows.begin, __ATOMIC_RELEASE);
    if (shared->end != rows.end)
        __atomic_store_n(&shared->end, rows.end, __ATOMIC_RELEASE);
}

void yk_array_update_rows(yk_array *array)
{
    /* Going through a long map each time would cost more than the lock that it saves. */
    const size_t most_regions = 64;
    const uint32_t host = yk_memory_bit(YK_HOST);
    const bool is_long = array->holders.count + array->pending_copies.count > most_regions;
    yk_span stale = is_long ? all_rows : no_rows, on_devices = stale;
    int64_t largest = 0;
    uint32_t main_holders = is_long ? array->main_holders : 0;
    for (size_t index = 0; !is_long && index < array->holders.count; index++) {
        const yk_region *region = &array->holders.items[index];
        if (region->bits & ~host)
            widen(&on_devices, &region->box);
        if (region->bits & ~host && yk_box_volume(&region->box) > largest) {
            largest = yk_box_volume(&region->box);
            main_holders = region->bits;
        }
        if (region->bits && !(region->bits & host))
            widen(&stale, &region->box);
    }
    for (size_t index = 0; !is_long && index < array->pending_copies.count; index++) {
        const yk_copy *copy = &array->pending_copies.items[index]->copy;
        widen(&on_devices, &copy->from.view.box);
        if (copy->to.memory == YK_HOST)
            widen(&stale, &copy->to.view.box);
    }
    YK_EACH(const yk_fetched_rows, each, array->fetched)
        if (each->memory != YK_HOST)
            widen(&on_devices, &each->box);
    if (main_holders != array->main_holders)
        __atomic_store_n(&array->main_holders, main_holders, __ATOMIC_RELAXED);
    publish(&array->stale_rows, stale, array->info.periodic[0]);
    publish(&array->device_rows, on_devices, array->info.periodic[0]);
}
