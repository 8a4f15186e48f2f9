#include "backend/meter.h"

#include "base/numbers.h"
#include "base/status.h"

#include <stdlib.h>
#include <string.h>

static void drop_oldest(const yk_meter *meter, yk_marks_list *list, size_t count)
{
    for (size_t index = 0; index < count; index++)
        meter->reader->release(list->items[index].marks);
    list->count -= count;
    if (count > 0)
        memmove(list->items, list->items + count, list->count * sizeof *list->items);
}

yk_status yk_meter_start(yk_meter *meter, const yk_mark_reader *reader)
{
    *meter = (yk_meter){.reader = reader, .lock = yk_lock_create()};
    return meter->lock ? YK_OK : YK_OUT_OF_MEMORY();
}

void yk_meter_stop(yk_meter *meter)
{
    drop_oldest(meter, &meter->kernels, meter->kernels.count);
    drop_oldest(meter, &meter->transfers, meter->transfers.count);
    free(meter->kernels.items);
    free(meter->transfers.items);
    yk_lock_destroy(meter->lock);
}

/* Without memory, they go untimed. */
static void keep(const yk_meter *meter, yk_marks_list *list, yk_metered commands)
{
    if (YK_PUSH(*list, commands) != YK_OK)
        meter->reader->release(commands.marks);
}

void yk_meter_announce(yk_meter *meter, int device, uint64_t piece, int from_memory, int to_memory)
{
    meter->announced = (yk_passage){.device = device,
                                    .from = from_memory,
                                    .to = to_memory,
                                    .piece = piece,
                                    .announced = yk_recorder_now()};
}

void yk_meter_add_kernel(yk_meter *meter, yk_marks marks)
{
    yk_lock_take(meter->lock);
    keep(meter, &meter->kernels, (yk_metered){.marks = marks});
    yk_lock_give(meter->lock);
}

void yk_meter_add_transfer(yk_meter *meter, yk_marks marks, bool upload, uint64_t bytes)
{
    yk_lock_take(meter->lock);
    meter->announced.bytes = bytes;
    keep(meter, &meter->transfers, (yk_metered){marks, meter->announced});
    meter->totals.bytes_moved += bytes;
    ++*(upload ? &meter->totals.uploads : &meter->totals.downloads);
    yk_lock_give(meter->lock);
}

static int64_t overlap(yk_interval a, yk_interval b)
{
    return yk_max(0, yk_min(a.end, b.end) - yk_max(a.start, b.start));
}

static bool read_time(const yk_meter *meter, const yk_metered *commands, yk_interval *time)
{
    return !commands->marks.first || meter->reader->read(meter, commands->marks, time);
}

/* A transfer starts after it is announced and has ended by now. The offset moves only as far as
 * that demands, so it settles on the transfer that started soonest, and follows a clock that
 * drifts. */
static void record(yk_meter *meter, yk_passage passage, yk_interval time)
{
    passage.start = passage.announced;
    if (time.end > time.start) {
        const int64_t least = passage.announced - time.start, most = yk_recorder_now() - time.end;
        meter->clock_offset =
            yk_max(least, meter->has_offset ? yk_min(meter->clock_offset, most) : least);
        meter->has_offset = true;
        passage.start = time.start + meter->clock_offset;
    }
    passage.end = passage.start + overlap(time, time);
    yk_recorder_add_passage(meter->recorder, &passage);
}

static void count_transfer(yk_meter *meter, const yk_passage *passage, yk_interval time)
{
    meter->totals.transfer_seconds += 1e-9 * (double)overlap(time, time);
    meter->totals.hidden_seconds += 1e-9 * (double)passage->hidden;
    if (meter->recorder)
        record(meter, *passage, time);
}

/* Walks both lists by time. When one is empty, whatever joins it starts after all that has
 * finished. */
static void count_finished(yk_meter *meter)
{
    size_t kernel = 0, transfer = 0;
    for (;;) {
        const bool has_kernel = kernel < meter->kernels.count,
                   has_transfer = transfer < meter->transfers.count;
        yk_interval computing = {0, 0}, moving = {0, 0};
        if ((!has_kernel && !has_transfer) ||
            (has_kernel && !read_time(meter, &meter->kernels.items[kernel], &computing)) ||
            (has_transfer && !read_time(meter, &meter->transfers.items[transfer], &moving)))
            break;
        if (has_transfer)
            meter->transfers.items[transfer].passage.hidden += overlap(computing, moving);
        if (has_kernel && (!has_transfer || computing.end < moving.end))
            kernel++;
        else
            count_transfer(meter, &meter->transfers.items[transfer++].passage, moving);
    }
    drop_oldest(meter, &meter->kernels, kernel);
    drop_oldest(meter, &meter->transfers, transfer);
}

void yk_meter_collect(yk_meter *meter, yk_usage *usage)
{
    yk_lock_take(meter->lock);
    count_finished(meter);
    usage->bytes_moved += meter->totals.bytes_moved;
    usage->uploads += meter->totals.uploads;
    usage->downloads += meter->totals.downloads;
    usage->transfer_seconds += meter->totals.transfer_seconds;
    usage->hidden_seconds += meter->totals.hidden_seconds;
    meter->totals = (yk_usage){0};
    yk_lock_give(meter->lock);
}
