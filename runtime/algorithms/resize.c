/* yk_array_resize. Host memory grows by half at a time, and accelerators keep their allocations. */
#include "algorithms/calls.h"
#include "algorithms/reshape.h"
#include "api/distributed_submit.h"
#include "backend/cpu/host_memory.h"
#include "exec/mpi/communicator.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- In one process ---- */

static bool is_periodic(const yk_array *array)
{
    bool any = false;
    for (int axis = 0; axis < YK_MAX_AXES; axis++)
        any |= array->info.periodic[axis];
    return any;
}

/* An accelerator that is busy with other arrays might evict this one at any moment. Allocations
 * with periodic ghosts are laid out for the old length, so they must go. */
static yk_status await_quiet(yk_array *array)
{
    yk_runtime *runtime = array->runtime;
    const bool has_accelerators = yk_memory_count(&runtime->machine) > 1;
    if (!has_accelerators || is_periodic(array))
        YK_TRY(yk_array_settle(array, &array->host.box, YK_INOUT));
    return has_accelerators ? yk_in_flight_drain(runtime) : YK_OK;
}

/* Rows that only an accelerator holds are left out, so that they take no host memory. */
static void copy_host_rows(const yk_array *array, const yk_array *larger, int64_t length)
{
    yk_box kept = array->host.box;
    kept.axis[0].end = yk_min(kept.axis[0].end, length);
    YK_EACH(const yk_region, region, array->holders) {
        yk_view from = array->host, to = larger->host;
        from.box = to.box = yk_box_intersection(&region->box, &kept);
        if ((region->bits & yk_memory_bit(YK_HOST)) && !yk_box_is_empty(&from.box))
            yk_host_copy(&to, &from, yk_type_size(array->info.type));
    }
}

/* `spare` gets the old memory. A failure after that leaves the new memory unclaimed or unprepared,
 * which only makes it slower. */
static void swap_host_memory(yk_array *array, yk_array *spare)
{
    yk_runtime *runtime = array->runtime;
    const int64_t bytes = yk_array_info_bytes(&spare->info, &spare->host.box);
    void *data = spare->host.data, *memory = spare->host_memory;
    yk_array_memory_release(runtime, array);
    yk_address_ranges_remove(&runtime->addresses, &array->addresses);
    spare->host.data = array->host.data;
    spare->host_memory = array->host_memory;
    array->host.data = data;
    array->host_memory = memory;
    yk_array_remove(runtime, spare);
    array->addresses =
        (yk_address_range){(uintptr_t)data, (uintptr_t)data + (uintptr_t)bytes, array};
    (void)yk_address_ranges_add(&runtime->addresses, &array->addresses);
    (void)yk_array_memory_prepare(runtime, array, bytes);
}

static yk_status reallocate(yk_array *array, int64_t length, int64_t capacity)
{
    yk_shape shape = array->info.shape;
    shape.extent[0] = capacity;
    const yk_box box = yk_box_of_shape(&shape);
    yk_array *spare = NULL;
    YK_TRY(yk_array_memory_check(array->runtime, yk_array_info_bytes(&array->info, &box)));
    YK_TRY(yk_array_allocate(array->info.type, &shape, array->stagger, &spare));
    copy_host_rows(array, spare, length);
    swap_host_memory(array, spare);
    return YK_OK;
}

static yk_status make_room(yk_array *array, int64_t length)
{
    const int64_t rows = array->info.shape.extent[0];
    int64_t capacity = rows + array->spare_rows;
    if (length > capacity || length < capacity / 4) {
        capacity =
            length > capacity ? yk_max(length, capacity + capacity / 2) : length + length / 2;
        if (reallocate(array, length, capacity) != YK_OK) {
            capacity = length;
            YK_TRY(reallocate(array, length, capacity));
        }
    } else if (length > rows) {
        yk_box added = array->host.box;
        added.axis[0] = (yk_span){rows, length};
        memset((char *)array->host.data +
                   yk_view_position(&array->host, &added) * yk_type_size(array->info.type),
               0, (size_t)yk_array_info_bytes(&array->info, &added));
    }
    array->spare_rows = capacity - length;
    return YK_OK;
}

static yk_status resize_here(yk_array *array, int64_t length)
{
    yk_region_map holders = {0};
    YK_TRY(await_quiet(array));
    yk_status status = yk_array_holders_for(array, length, &holders);
    if (status == YK_OK)
        status = make_room(array, length);
    if (status == YK_OK) {
        if (is_periodic(array))
            yk_executor_release_array(array->runtime->executor, array);
        yk_array_set_length(array, length, &holders);
    }
    yk_region_map_free(&holders);
    return status;
}

/* ---- On several ranks ---- */

static yk_shape default_grid(const yk_ranks *ranks, const yk_shape *shape)
{
    const yk_shape wanted = yk_grid_rule_apply(&ranks->grid, shape->rank);
    return yk_grid_complete(&wanted, shape, ranks->count);
}

/* Blocks that a migration or the program has made uneven keep their cuts. */
static yk_status choose_distribution(const yk_array *array, const yk_shape *shape,
                                     yk_distribution *made)
{
    const yk_distribution *old = &array->distributed->distribution;
    if (!yk_distribution_is_even(old))
        return yk_distribution_like(made, shape, old);
    const yk_shape usual = default_grid(array->runtime->ranks, &old->shape);
    const bool is_usual =
        memcmp(usual.extent, old->grid.extent, (size_t)shape->rank * sizeof *usual.extent) == 0;
    const yk_shape grid = is_usual ? default_grid(array->runtime->ranks, shape) : old->grid;
    return yk_distribution_even(made, shape, &grid);
}

static yk_status resize_on_ranks(yk_array *array, int64_t length)
{
    yk_shape shape = array->info.shape;
    yk_distribution distribution = {0};
    shape.extent[0] = length;
    yk_ranks_log_array_call(array, YK_CALL_DESCRIBE, yk_hash_word(YK_HASH_START, (uint64_t)length));
    yk_status status = choose_distribution(array, &shape, &distribution);
    if (status == YK_OK)
        status = yk_ranks_reshape(array, &distribution, true);
    yk_distribution_free(&distribution);
    yk_in_flight_limit(array->runtime);
    return yk_comm_abort(status);
}

/* ---- The call ---- */

/* Most of the wait, during which other threads may enter. */
static yk_status await_users(yk_array *array)
{
    yk_runtime *runtime = array->runtime;
    yk_requirement use = {array, array->host.box, true, -1};
    yk_command host = {.kind = YK_COMMAND_JOIN, .requirements = {.items = &use, .count = 1}};
    if (array->distributed || yk_box_is_empty(&use.box))
        return YK_OK;
    yk_window_flush(runtime);
    YK_LET_OTHERS_IN(array);
    const yk_status status = yk_in_flight_wait_for_users(runtime, &host);
    runtime->waiter = NULL;
    return status;
}

static yk_status resize(yk_array *array, int64_t length)
{
    YK_ENTER_FOR_ELEMENTS(array);
    YK_TRY(yk_refuse_in_host_task(array->runtime));
    YK_TRY(yk_refuse_if_recording(array->runtime));
    YK_TRY(yk_check_created(array));
    if (length != array->info.shape.extent[0])
        YK_TRY(await_users(array));
    YK_TRY(yk_check_array(array, "array", -1, YK_OUT, YK_ANY_ROWS, array));
    yk_shape shape = array->info.shape;
    if (length == shape.extent[0])
        return YK_OK;
    shape.extent[0] = length;
    YK_TRY(yk_array_check_shape(array->info.type, &shape));
    YK_TRY(array->distributed ? resize_on_ranks(array, length) : resize_here(array, length));
    yk_sequences_outdate(array, "resized");
    return YK_OK;
}

yk_status yk_array_resize(yk_array *array, int64_t length)
{
    const yk_status status = resize(array, length);
    return status == YK_OK ? YK_OK : YK_FAIL(status, "yk_array_resize: %s", yk_error_message());
}
