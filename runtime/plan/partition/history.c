#include "plan/partition/history.h"

#include "base/device_list.h"
#include "base/hash.h"
#include "base/invariant.h"
#include "base/status.h"
#include "builtin.h"
#include "model/callbacks.h"
#include "plan/partition/reduction_blocks.h"
#include "plan/partition/registry.h"
#include "plan/partition/stored_history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool has_device(const yk_history_key *key, int device)
{
    return key->device_bits[device / 64] >> (device % 64) & 1;
}

static yk_status choose_devices(const yk_machine *machine, const yk_options *options,
                                yk_history_key *key, int *count, bool *left_out)
{
    const char *text = options->devices;
    const bool borrows_a_core = options->is_call && machine->core_count == 0;
    yk_device_list wanted = {{YK_ALL_OF_KIND, YK_ALL_OF_KIND, YK_ALL_OF_KIND}};
    if (text)
        YK_TRY(yk_device_list_parse(text, &wanted));
    int taken[YK_DEVICE_KINDS] = {0};
    const char *without_doubles = NULL;
    for (int device = 0; device < machine->device_count; device++) {
        const yk_device_kind kind = machine->devices[device].info.kind;
        if (taken[kind] == wanted.count[kind])
            continue;
        taken[kind]++;
        const bool can_run = yk_kernel_runs_on(key->kernel, &machine->devices[device]);
        if (can_run && kind != YK_CPU && options->needs_cores) {
            *left_out = true;
        } else if (borrows_a_core || can_run) {
            key->device_bits[device / 64] |= (uint64_t)1 << (device % 64);
            ++*count;
        } else if (kind != YK_CPU && key->kernel->body) {
            without_doubles = machine->devices[device].name;
        }
    }
    for (int kind = 0; kind < YK_DEVICE_KINDS; kind++)
        if (taken[kind] < wanted.count[kind])
            return YK_FAIL(YK_ERROR_ARGUMENT, "devices '%s': the runtime has %s:%d", text,
                           yk_device_kind_name(kind), taken[kind]);
    if (*count == 0 && *left_out)
        return YK_FAIL(
            YK_ERROR_DEVICE,
            "accelerators cannot follow this thread's rounding or flush mode; let it use "
            "a core, or submit it in the default mode");
    if (*count == 0 && without_doubles)
        return YK_FAIL(YK_ERROR_DEVICE, "it uses double, which %s does not have", without_doubles);
    if (*count == 0 && text)
        return YK_FAIL(YK_ERROR_DEVICE,
                       "the runtime has no device in '%s' that it has a version for", text);
    if (*count == 0)
        return YK_FAIL(YK_ERROR_DEVICE, "it has no version for any of the runtime's devices");
    return YK_OK;
}

static int default_split_axis(const yk_box *numbers, int worker_count)
{
    int longest = 0;
    for (int axis = 0; axis < numbers->rank; axis++) {
        if (numbers->axis[axis].end >= worker_count)
            return axis;
        if (numbers->axis[axis].end > numbers->axis[longest].end)
            longest = axis;
    }
    return longest;
}

static bool same_key(const yk_history_key *a, const yk_history_key *b)
{
    return a->kernel == b->kernel && a->scheduler == b->scheduler && a->whole == b->whole &&
           a->split_axis == b->split_axis && a->flattened == b->flattened &&
           a->size_class == b->size_class && a->submitter == b->submitter &&
           memcmp(a->device_bits, b->device_bits, sizeof a->device_bits) == 0;
}

static void destroy(yk_history *history)
{
    if (history->state && history->key.scheduler->finish)
        yk_callback_finish(history->key.scheduler->finish, history->state);
    free(history->state);
    free(history->devices);
    free(history->workers);
    free(history->capacity);
    free(history->unfinished);
    free(history->open.items);
    free(history->previous.items);
    free(history->current.items);
    free(history);
}

static yk_status create(const yk_machine *machine, const yk_history_key *key, int count,
                        yk_history **history)
{
    yk_history *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->key = *key;
    made->devices = calloc((size_t)count, sizeof(int));
    made->workers = calloc((size_t)count, sizeof(const yk_device_info *));
    made->capacity = calloc((size_t)count, sizeof(int64_t));
    made->unfinished = calloc((size_t)count, sizeof(int));
    made->state = calloc(1, 1 + key->scheduler->state_size +
                                (size_t)count * key->scheduler->worker_state_size);
    if (!made->devices || !made->workers || !made->capacity || !made->unfinished || !made->state) {
        destroy(made);
        return YK_OUT_OF_MEMORY();
    }
    made->info = (yk_loop_info){.kernel_name = key->kernel->source.name,
                                .workers = made->workers,
                                .cpu_lanes = machine->cpu_lanes,
                                .axis = (int)yk_max(0, key->split_axis),
                                .cores_are_taken = machine->cores_are_taken,
                                .capacity = made->capacity,
                                .suppliers = made->suppliers,
                                .cross_suppliers = made->cross_suppliers,
                                .unfinished = made->unfinished};
    for (int device = 0; device < machine->device_count; device++)
        if (has_device(key, device)) {
            made->devices[made->info.worker_count] = device;
            made->workers[made->info.worker_count++] = &machine->devices[device].info;
            made->info.host_allowed |= device < machine->core_count;
        }
    *history = made;
    return YK_OK;
}

static void set_up_placements(yk_history *history, const yk_machine *machine, int first_index)
{
    const yk_history_key *key = &history->key;
    history->anywhere = history->on_cores = (yk_placement){
        .kind = {.kernel_name = key->kernel->source.name, .index = first_index},
        .policy = key->scheduler->tasks ? key->scheduler->tasks : yk_sched_auto.tasks};
    history->on_cores.kind.index++;
    history->anywhere.kind.seconds = history->anywhere.times.seconds;
    history->on_cores.kind.seconds = history->on_cores.times.seconds;
    memcpy(history->anywhere.workers, key->device_bits, sizeof key->device_bits);
    for (int core = 0; core < machine->core_count; core++)
        history->on_cores.workers[core / 64] |= key->device_bits[core / 64] & (uint64_t)1
                                                                                  << (core % 64);
    history->anywhere.takes_any_core = history->on_cores.takes_any_core =
        machine->core_count > 0 && has_device(key, machine->core_count - 1);
}

static yk_history **bucket_of(const yk_histories *histories, const yk_history_key *key)
{
    const uint64_t hash = yk_hash_word((uintptr_t)key->kernel, (uint64_t)key->size_class);
    return &histories->buckets.items[hash % histories->buckets.count];
}

static void add_to_bucket(const yk_histories *histories, yk_history *history)
{
    yk_history **bucket = bucket_of(histories, &history->key);
    history->next = *bucket;
    *bucket = history;
}

static yk_status grow_buckets(yk_histories *histories)
{
    const size_t count = 2 * histories->all.count + 1;
    YK_TRY(YK_RESERVE(histories->buckets, count));
    histories->buckets.count = count;
    memset(histories->buckets.items, 0, count * sizeof(yk_history *));
    YK_EACH(yk_history *, known, histories->all)
        add_to_bucket(histories, *known);
    return YK_OK;
}

static yk_status find_or_add(yk_histories *histories, const yk_machine *machine,
                             const yk_loop *loop, const yk_history_key *key, int count,
                             yk_history **history)
{
    if (histories->buckets.count == histories->all.count)
        YK_TRY(grow_buckets(histories));
    for (yk_history *known = *bucket_of(histories, key); known; known = known->next)
        if (same_key(&known->key, key)) {
            *history = known;
            return YK_OK;
        }
    YK_TRY(YK_RESERVE(histories->all, histories->all.count + 1));
    YK_TRY(create(machine, key, count, history));
    set_up_placements(*history, machine, 2 * (int)histories->all.count);
    yk_history_restore(*history, loop, histories->store);
    add_to_bucket(histories, *history);
    return YK_PUSH(histories->all, *history);
}

/* `box` gives the cores a shell around the accelerators' block, which needs the true shape. */
static void choose_slices(const yk_machine *machine, const yk_loop *loop, int workers,
                          yk_history_key *key)
{
    const yk_box numbers = yk_range_numbers(&loop->range);
    const bool has_blocks = yk_loop_has_reduction_blocks(loop);
    key->split_axis = has_blocks ? yk_reduction_blocks_finest_axis(loop) : loop->options.split_axis;
    if (key->split_axis >= 0 && (!has_blocks || key->split_axis == 2))
        return;
    int cores = workers;
    for (int device = machine->core_count; device < machine->device_count; device++)
        cores -= has_device(key, device);
    const int axis = has_blocks ? key->split_axis : default_split_axis(&numbers, workers);
    key->flattened = (key->scheduler != &yk_sched_box || cores == workers) &&
                     yk_flattening_pays(&numbers, axis, workers, cores);
    key->split_axis = key->flattened ? 0 : axis;
}

/* A task's work may show in its boxes alone. */
static int size_class_of(const yk_loop *loop, const yk_box *numbers)
{
    double size = (double)yk_box_volume(numbers) + 1;
    for (int index = 0;
         loop->options.is_task && !yk_box_is_empty(numbers) && index < loop->operand_count; index++)
        if (yk_param_writes(loop->operands[index].param)) {
            const yk_box box = yk_operand_hull(&loop->operands[index], &loop->range);
            size += (double)yk_box_volume(&box);
        }
    return ilogb(size) / 2;
}

yk_status yk_history_find(yk_histories *histories, const yk_machine *machine, const yk_loop *loop,
                          yk_history **history)
{
    const yk_options *options = &loop->options;
    const yk_box numbers = yk_range_numbers(&loop->range);
    yk_history_key key = {.kernel = loop->kernel,
                          .split_axis = -1,
                          .size_class = size_class_of(loop, &numbers),
                          .submitter = histories->submitter};
    int count = 0;
    YK_TRY(yk_scheduler_find(options->scheduler, &key.scheduler));
    YK_TRY(choose_devices(machine, options, &key, &count, &loop->kernel->was_kept_on_cores));
    if (!options->is_task)
        choose_slices(machine, loop, count, &key);
    return find_or_add(histories, machine, loop, &key, count, history);
}

yk_status yk_history_restrict(yk_histories *histories, const yk_machine *machine,
                              const yk_loop *loop, yk_history *whole, int memory,
                              yk_history **history)
{
    yk_history_key key = whole->key;
    key.whole = whole;
    key.flattened = false;
    int count = 0;
    for (int worker = 0; worker < whole->info.worker_count; worker++) {
        const int device = whole->devices[worker];
        if (yk_memory_of(machine, device) == memory)
            count++;
        else
            key.device_bits[device / 64] &= ~((uint64_t)1 << (device % 64));
    }
    YK_INVARIANT(count > 0);
    choose_slices(machine, loop, count, &key);
    return find_or_add(histories, machine, loop, &key, count, history);
}

void yk_histories_clear(yk_histories *histories)
{
    /* A scheduler's states may point to one another. */
    YK_EACH(yk_history *, history, histories->all)
        yk_history_save(*history, histories->store);
    YK_EACH(yk_history *, history, histories->all)
        destroy(*history);
    free(histories->all.items);
    free(histories->buckets.items);
    *histories = (yk_histories){0};
}
