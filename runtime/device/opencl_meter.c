#include "device/opencl_meter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

cl_event *yk_commands_event(yk_commands *commands)
{
    if (!commands->timed)
        return NULL;
    if (!commands->first)
        return &commands->first;
    if (commands->last)
        clReleaseEvent(commands->last);
    commands->last = NULL;
    return &commands->last;
}

static void release(const yk_commands *commands)
{
    if (commands->first)
        clReleaseEvent(commands->first);
    if (commands->last)
        clReleaseEvent(commands->last);
}

static void drop_oldest(yk_command_list *list, size_t count)
{
    for (size_t index = 0; index < count; index++)
        release(&list->items[index]);
    list->count -= count;
    if (count > 0)
        memmove(list->items, list->items + count, list->count * sizeof *list->items);
}

void yk_meter_start(yk_meter *meter)
{
    starpu_pthread_mutex_init(&meter->lock, NULL);
}

void yk_meter_stop(yk_meter *meter)
{
    drop_oldest(&meter->kernels, meter->kernels.count);
    drop_oldest(&meter->transfers, meter->transfers.count);
    free(meter->kernels.items);
    free(meter->transfers.items);
    starpu_pthread_mutex_destroy(&meter->lock);
}

/* Without memory, they go untimed. */
static void keep(yk_command_list *list, const yk_commands *commands)
{
    if (!commands->first || YK_PUSH(*list, *commands) != YK_OK)
        release(commands);
}

void yk_meter_add_kernel(yk_meter *meter, const yk_commands *commands)
{
    starpu_pthread_mutex_lock(&meter->lock);
    keep(&meter->kernels, commands);
    starpu_pthread_mutex_unlock(&meter->lock);
}

void yk_meter_add_transfer(yk_meter *meter, const yk_commands *commands, bool upload,
                           uint64_t bytes)
{
    starpu_pthread_mutex_lock(&meter->lock);
    keep(&meter->transfers, commands);
    meter->totals.bytes_moved += bytes;
    ++*(upload ? &meter->totals.uploads : &meter->totals.downloads);
    starpu_pthread_mutex_unlock(&meter->lock);
}

typedef struct interval {
    cl_ulong start, end; /* nanoseconds */
} interval;

/* False while the commands are unfinished. Failed ones take no time. */
static bool read_interval(const yk_commands *commands, interval *time)
{
    cl_int state = CL_COMPLETE;
    clGetEventInfo(yk_commands_final(commands), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                   &state, NULL);
    if (state > CL_COMPLETE)
        return false;
    if (clGetEventProfilingInfo(commands->first, CL_PROFILING_COMMAND_START, sizeof time->start,
                                &time->start, NULL) ||
        clGetEventProfilingInfo(yk_commands_final(commands), CL_PROFILING_COMMAND_END,
                                sizeof time->end, &time->end, NULL))
        *time = (interval){0, 0};
    return true;
}

static double overlap_seconds(interval a, interval b)
{
    const cl_ulong start = a.start > b.start ? a.start : b.start,
                   end = a.end < b.end ? a.end : b.end;
    return end > start ? 1e-9 * (double)(end - start) : 0;
}

/* Walks both lists by time. When one is empty, whatever joins it starts after all that has
 * finished. */
static void count_finished(yk_meter *meter)
{
    size_t kernel = 0, transfer = 0;
    for (;;) {
        const bool has_kernel = kernel < meter->kernels.count,
                   has_transfer = transfer < meter->transfers.count;
        interval computing = {0, 0}, moving = {0, 0};
        if ((!has_kernel && !has_transfer) ||
            (has_kernel && !read_interval(&meter->kernels.items[kernel], &computing)) ||
            (has_transfer && !read_interval(&meter->transfers.items[transfer], &moving)))
            break;
        meter->totals.hidden_seconds += overlap_seconds(computing, moving);
        if (has_kernel && (!has_transfer || computing.end < moving.end)) {
            kernel++;
        } else {
            meter->totals.transfer_seconds += overlap_seconds(moving, moving);
            transfer++;
        }
    }
    drop_oldest(&meter->kernels, kernel);
    drop_oldest(&meter->transfers, transfer);
}

void yk_meter_collect(yk_meter *meter, yk_usage *usage)
{
    starpu_pthread_mutex_lock(&meter->lock);
    count_finished(meter);
    usage->bytes_moved += meter->totals.bytes_moved;
    usage->uploads += meter->totals.uploads;
    usage->downloads += meter->totals.downloads;
    usage->transfer_seconds += meter->totals.transfer_seconds;
    usage->hidden_seconds += meter->totals.hidden_seconds;
    usage->busy_seconds += fmax(0, meter->totals.transfer_seconds - meter->totals.hidden_seconds);
    meter->totals = (yk_usage){0};
    starpu_pthread_mutex_unlock(&meter->lock);
}
