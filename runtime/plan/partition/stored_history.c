#include "plan/partition/stored_history.h"

#include "model/callbacks.h"

#include <math.h>
#include <stdlib.h>

/* One range may mean far more work in one run than in another, as when each iteration reads all of
 * an input. The data's size then shows it. */
static int data_class_of(const yk_loop *loop)
{
    double bytes = 1;
    for (int index = 0; index < loop->operand_count && !yk_box_is_empty(&loop->range.box);
         index++) {
        const yk_operand *operand = &loop->operands[index];
        if (!operand->array)
            continue;
        const yk_box box = yk_operand_hull(operand, &loop->range);
        bytes += (double)yk_array_info_bytes(&operand->access.array, &box);
    }
    return ilogb(bytes);
}

static uint64_t key_of(const yk_history *history, const yk_loop *loop)
{
    const yk_history_key *key = &history->key;
    uint64_t hash = yk_hash_text(yk_kernel_fingerprint(key->kernel), key->scheduler->name);
    hash = yk_hash_integer(yk_hash_integer(hash, key->split_axis), key->size_class);
    hash = yk_hash_integer(hash, data_class_of(loop));
    for (int worker = 0; worker < history->info.worker_count; worker++)
        hash = yk_hash_integer(hash, history->devices[worker]);
    return hash;
}

/* Only what may go to more than one memory has a choice to make. */
static uint64_t times_key(const yk_history *history)
{
    return yk_hash_text(history->stored_as, "tasks");
}

void yk_history_restore(yk_history *history, const yk_loop *loop, const yk_store *store)
{
    if (!store)
        return;
    history->stored_as = key_of(history, loop);
    size_t count = 0;
    const double *values = yk_store_find(store, history->stored_as, &count);
    if (values && history->key.scheduler->restore)
        yk_callback_restore(history->key.scheduler, history->state, &history->info, values, count);

    yk_times *times = &history->anywhere.times;
    values = yk_store_find(store, times_key(history), &count);
    for (size_t memory = 0; memory < count && memory < YK_MAX_MEMORIES; memory++) {
        yk_pace_record(&times->paces[memory], values[memory]);
        times->seconds[memory] = times->paces[memory].seconds;
    }
}

static void save_times(const yk_history *history, yk_store *store)
{
    double seconds[YK_MAX_MEMORIES];
    size_t count = 0;
    for (size_t memory = 0; memory < YK_MAX_MEMORIES; memory++) {
        seconds[memory] = history->anywhere.times.paces[memory].seconds;
        count = seconds[memory] > 0 ? memory + 1 : count;
    }
    if (count > 0)
        yk_store_put(store, times_key(history), history->info.kernel_name, seconds, count);
}

void yk_history_save(yk_history *history, yk_store *store)
{
    if (!store || history->passes == 0)
        return;
    save_times(history, store);
    const yk_scheduler *scheduler = history->key.scheduler;
    double *values = scheduler->save && history->key.split_axis >= 0
                         ? malloc(YK_MOST_STORED_VALUES * sizeof *values)
                         : NULL;
    const size_t count = values ? yk_callback_save(scheduler, history->state, &history->info,
                                                   values, YK_MOST_STORED_VALUES)
                                : 0;
    if (count > 0)
        yk_store_put(store, history->stored_as, history->info.kernel_name, values, count);
    free(values);
}
