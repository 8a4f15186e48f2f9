#include "window/plan_cache.h"

#include "base/status.h"
#include "exec/executor.h"
#include "plan/estimate.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A plan that so many launches have not needed came of a chance cut, or of an earlier phase. */
    LONGEST_DISUSE = 1024,
    /* A command takes about 2 kB, with its share of a loop. */
    MOST_COMMANDS = 1 << 16,
    MORE_COMMANDS_PER_WORKER = 1 << 10,
    SURPRISES_TO_REPLAN = 2
};

static void destroy(yk_cached_plan *cached)
{
    yk_plan_destroy(cached->plan);
    free(cached);
}

static void drop_slot(yk_plan_cache *cache, size_t index)
{
    yk_cached_plan *cached = cache->slots.items[index].cached;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see that the slot is removed */
    cache->commands -= cached->plan->batch.commands.count;
    YK_REMOVE(cache->slots, index);
    cached->dropped = true;
    if (!cached->in_flight)
        destroy(cached);
}

static void evict(yk_plan_cache *cache, const yk_machine *machine)
{
    const size_t most = MOST_COMMANDS + MORE_COMMANDS_PER_WORKER * (size_t)machine->device_count;
    while (cache->slots.count > 0) {
        const yk_plan_slot *oldest = cache->slots.items;
        YK_EACH(const yk_plan_slot, each, cache->slots)
            oldest = each->last_use < oldest->last_use ? each : oldest;
        if (cache->commands <= most && oldest->last_use + LONGEST_DISUSE > cache->launches)
            return;
        drop_slot(cache, (size_t)(oldest - cache->slots.items));
    }
}

static yk_status make_plan(const yk_machine *machine, yk_cached_plan *cached, size_t value_count)
{
    yk_submission *submissions = malloc(cached->count * sizeof *submissions);
    if (!submissions)
        return YK_OUT_OF_MEMORY();
    for (size_t index = 0; index < cached->count; index++) {
        submissions[index] = cached->entries[index].signature->submission;
        submissions[index].part = (yk_loop_part)cached->entries[index].part;
        submissions[index].discarded = cached->entries[index].discarded;
    }
    const yk_status status =
        yk_plan_create(machine, submissions, cached->count, value_count, &cached->plan);
    free(submissions);
    YK_TRY(status);
    YK_EACH(yk_loop_chain *, chain, cached->plan->chains)
        yk_executor_bind_chain(*chain);
    return yk_executor_bind(&cached->plan->batch);
}

static yk_status add(yk_plan_cache *cache, const yk_machine *machine,
                     const yk_window_entry *entries, size_t count, size_t value_count,
                     uint64_t hash)
{
    evict(cache, machine);
    YK_TRY(YK_RESERVE(cache->slots, cache->slots.count + 1));
    yk_cached_plan *made = calloc(1, sizeof *made + count * sizeof *entries);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->count = count;
    memcpy(made->entries, entries, count * sizeof *entries);
    const yk_status status = make_plan(machine, made, value_count);
    if (status != YK_OK) {
        destroy(made);
        return status;
    }
    cache->commands += made->plan->batch.commands.count;
    cache->slots.items[cache->slots.count++] = (yk_plan_slot){hash, 0, made};
    return YK_OK;
}

static uint64_t hash_of(const yk_window_entry *entries, size_t count)
{
    uint64_t hash = count;
    for (size_t index = 0; index < count; index++)
        hash = 31 * hash + entries[index].stamp;
    return hash;
}

static yk_plan_slot *find(const yk_plan_cache *cache, const yk_window_entry *entries, size_t count,
                          bool even_in_flight)
{
    const uint64_t hash = hash_of(entries, count);
    YK_EACH(yk_plan_slot, slot, cache->slots)
        if (slot->hash == hash && (even_in_flight || !slot->cached->in_flight) &&
            slot->cached->count == count &&
            memcmp(slot->cached->entries, entries, count * sizeof *entries) == 0)
            return slot;
    return NULL;
}

bool yk_plan_cache_has(const yk_plan_cache *cache, const yk_window_entry *entries, size_t count)
{
    return find(cache, entries, count, true) != NULL;
}

yk_status yk_plan_cache_take(yk_plan_cache *cache, const yk_machine *machine,
                             const yk_window_entry *entries, size_t count, size_t value_count,
                             yk_cached_plan **cached)
{
    yk_plan_slot *slot = find(cache, entries, count, false);
    if (!slot) {
        YK_TRY(add(cache, machine, entries, count, value_count, hash_of(entries, count)));
        slot = &cache->slots.items[cache->slots.count - 1];
    }
    slot->last_use = ++cache->launches;
    *cached = slot->cached;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): an evicted plan has left the slots */
    (*cached)->in_flight = true;
    return YK_OK;
}

/* The next plan starts from these times. A task that has become long leaves the window. */
static void learn_task_times(const yk_cached_plan *cached)
{
    YK_EACH(yk_command *const, each, cached->plan->batch.commands) {
        const yk_command *command = *each;
        if (command->kind != YK_COMMAND_RUN || !command->run.loop->options.is_task ||
            !command->outcome.done)
            continue;
        yk_signature *signature = cached->entries[command->submission].signature;
        signature->submission.seconds = yk_command_seconds(command) + 1e-9;
        signature->can_wait = signature->submission.seconds < YK_TINY_SECONDS;
        yk_estimate_learn(command);
    }
}

/* Planning takes longer than tiny tasks do, so it must promise them another number of workers. */
static bool is_outgrown(const yk_plan *plan, double task_seconds)
{
    const double worth_sharing = 0.5e-6, tasks = (double)plan->task_count;
    if (task_seconds > 3 * plan->task_seconds)
        return plan->task_workers < plan->usable_workers ||
               task_seconds > 2 * YK_TINY_SECONDS * tasks;
    return task_seconds > 0 && 3 * task_seconds < plan->task_seconds && plan->task_workers > 1 &&
           task_seconds < worth_sharing * tasks;
}

void yk_plan_cache_return(yk_plan_cache *cache, yk_cached_plan *cached, double task_seconds)
{
    cached->in_flight = false;
    if (cached->dropped) {
        destroy(cached);
        return;
    }
    cached->surprises = is_outgrown(cached->plan, task_seconds) ? cached->surprises + 1 : 0;
    if (cached->surprises < SURPRISES_TO_REPLAN)
        return;
    learn_task_times(cached);
    size_t index = 0;
    while (cache->slots.items[index].cached != cached)
        index++;
    drop_slot(cache, index);
}

static bool has_signature(const yk_cached_plan *cached, const yk_signature *signature)
{
    for (size_t index = 0; index < cached->count; index++)
        if (cached->entries[index].signature == signature)
            return true;
    return false;
}

void yk_plan_cache_drop(yk_plan_cache *cache, const yk_signature *signature)
{
    for (size_t index = cache->slots.count; index-- > 0;)
        if (!signature || has_signature(cache->slots.items[index].cached, signature))
            drop_slot(cache, index);
}
