#include "api/dangling.h"

#include "api/host_tasks.h"
#include "base/status.h"
#include "plan/distributed/distributed_array.h"
#include "platform/addresses.h"

#include <math.h>

#define CURE "call yk_wait or yk_shutdown while that memory is still there"

/* Main has returned a little before Yoke hears of it. A write in between may have hit the frames of
 * `exit`. */
static const double unnoticed_seconds = 100e-6;

/* Finished commands may name arrays that have been destroyed, so arrays are only compared. */
typedef struct search {
    const yk_runtime *runtime;
    const yk_array *array;
    double seconds; /* since when the memory has been gone */
} search;

/* Infinite if the command has yet to end. */
static double end_of(const yk_command *command)
{
    return yk_command_has_finished(command) || command->outcome.done ? command->outcome.end
                                                                     : INFINITY;
}

/* A plan's commands keep the outcomes of its last launch until they run again. */
static bool is_used_by(const search *wanted, const yk_batch *batch, bool all_pending)
{
    YK_EACH(yk_command *const, command, batch->commands)
        YK_EACH(const yk_requirement, each, (*command)->requirements)
            if (each->array == wanted->array &&
                (all_pending ||
                 end_of(*command) > wanted->seconds - (each->writes ? unnoticed_seconds : 0)))
                return true;
    return false;
}

static bool is_in_use(const search *wanted)
{
    YK_EACH(const yk_window_entry, entry, wanted->runtime->window.entries)
        for (int index = 0; index < entry->signature->array_count; index++)
            if (entry->signature->arrays[index] == wanted->array)
                return true;
    YK_EACH(const yk_in_flight, work, wanted->runtime->in_flight) {
        const yk_plan *plan = work->cached ? work->cached->plan : NULL;
        if (plan ? is_used_by(wanted, &plan->batch, !yk_command_has_finished(yk_plan_closing(plan)))
                 : is_used_by(wanted, &work->batch, false))
            return true;
    }
    return false;
}

static yk_status check_block(yk_block *block, void *context)
{
    search wanted = *(const search *)context;
    wanted.array = block->array;
    return !block->array->host_memory && is_in_use(&wanted) ? YK_ERROR_STATE : YK_OK;
}

static yk_status check_unused(yk_array *array, double seconds, const char *fate)
{
    search wanted = {array->runtime, array, seconds};
    if (array->distributed
            ? yk_distributed_each_block(array->distributed, check_block, &wanted) == YK_OK
            : !is_in_use(&wanted))
        return YK_OK;
    return YK_FAIL(YK_ERROR_STATE,
                   "the memory of the array %s%s%s %s while work on it was "
                   "pending; " CURE,
                   array->name, array->name[0] ? " " : "", yk_box_format(&array->host.box).text,
                   fate);
}

static bool holds(yk_address_range range, uintptr_t address)
{
    return address >= range.begin && address < range.end;
}

static yk_status check_contexts(const yk_runtime *runtime, yk_address_range dead, double seconds)
{
    YK_EACH(const yk_in_flight, work, runtime->in_flight) {
        if (!work->loop || !work->loop->options.is_call ||
            !holds(dead, yk_call_context(work->loop)))
            continue;
        YK_EACH(yk_command *const, command, work->batch.commands)
            if (end_of(*command) > seconds)
                return YK_FAIL(YK_ERROR_STATE,
                               "%s: its context went out of scope while it was pending; " CURE,
                               yk_loop_title(work->loop).text);
    }
    return YK_OK;
}

yk_status yk_dangling_check_stack(yk_runtime *runtime, yk_address_range dead, double seconds)
{
    YK_EACH(yk_array *, each, runtime->arrays) {
        yk_array *array = *each;
        if (array->wrapped && holds(dead, array->addresses.begin)) {
            YK_TRY(check_unused(array, seconds, "went out of scope"));
            array->wrapped = false;
        }
    }
    return check_contexts(runtime, dead, seconds);
}

yk_status yk_dangling_check_heap(yk_runtime *runtime, double seconds)
{
    const bool is_busy = runtime->in_flight.count > 0 || !yk_window_is_empty(&runtime->window);
    YK_EACH(yk_array *, each, runtime->arrays) {
        yk_array *array = *each;
        if (array->wrapped && ((is_busy && array->borrowed) || yk_array_is_on_devices(array)) &&
            yk_is_freed(array->addresses.begin, array->addresses.end)) {
            YK_TRY(check_unused(array, seconds, "was freed"));
            /* All ranks must agree on what is wrapped, and their heaps differ. */
            array->wrapped = runtime->ranks != NULL;
        }
    }
    return YK_OK;
}
