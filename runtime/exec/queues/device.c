#include "exec/queues/device.h"

#include "base/clock.h"
#include "exec/mpi/communicator.h"
#include "exec/queues/commands.h"
#include "exec/queues/workers.h"

#include <math.h>
#include <stdlib.h>

enum {
    KEPT_KERNELS = 16
};

struct yk_device_queues {
    yk_command *_Atomic inbox; /* newest first */
    yk_executor *executor;
    yk_context *context;
    int device;
    yk_fifo ready;
    /* Runs are prepared one at a time, so that internal copies keep their order with kernels. */
    yk_command *current;
    size_t copies_passed; /* of the current run */
    yk_fifo streams[YK_STREAMS];
    bool has_enqueued; /* since the last flush */
    bool takes_core;
    struct {
        double start, end;
    } kernels[KEPT_KERNELS]; /* the latest that have ended */
    size_t kernel_count;
};

yk_status yk_device_queues_create(yk_executor *executor, int device, yk_device_queues **queues)
{
    *queues = calloc(1, sizeof **queues);
    if (!*queues)
        return YK_OUT_OF_MEMORY();
    (*queues)->executor = executor;
    (*queues)->context = executor->contexts[yk_memory_of(executor->machine, device)];
    (*queues)->device = device;
    return YK_OK;
}

void yk_device_push(yk_executor *executor, yk_command *command)
{
    const int worker = command->worker;
    yk_device_queues *queues = executor->devices[yk_memory_of(executor->machine, worker)];
    command->state.next = queues->inbox;
    while (!atomic_compare_exchange_weak(&queues->inbox, &command->state.next, command))
        continue;
    yk_workers_poke(executor, worker);
}

static bool shares_the_cpu(const yk_device_queues *queues)
{
    return queues->context->device->info.shares_the_cpu;
}

/* ---- Enqueueing. A command that fails here, or has no work, still passes through its stream. ----
 */

static void add_to_stream(yk_device_queues *queues, yk_stream stream, yk_command *command,
                          yk_operation *operation, yk_status status)
{
    if (status != YK_OK)
        yk_executor_fail_command(queues->executor, status, command);
    command->state.operation = status == YK_OK ? operation : NULL;
    command->state.is_watched = false;
    command->outcome.done = false;
    command->outcome.start = yk_clock_seconds();
    yk_fifo_push(&queues->streams[stream], command);
    queues->has_enqueued = true;
}

static void enqueue_copy(yk_device_queues *queues, yk_command *command)
{
    yk_operation *operation = NULL;
    const yk_status status =
        queues->context->backend->copy(queues->context, &command->copy, &operation);
    add_to_stream(queues, yk_stream_of(&command->copy), command, operation, status);
}

static void enqueue_run(yk_device_queues *queues, yk_command *command)
{
    const yk_run *run = &command->run;
    yk_operation *operation = NULL;
    yk_status status = YK_OK;
    if (command->kind == YK_COMMAND_RUN && !yk_executor_cancels(queues->executor, command)) {
        yk_command_count_flop(command);
        status = queues->context->backend->run(
            queues->context, *yk_kernel_program(run->loop->kernel, run->memory, run->loop->variant),
            run, &operation);
    }
    add_to_stream(queues, YK_COMPUTE, command, operation, status);
    yk_command_reach(queues->executor, command, YK_ENQUEUED, queues->device);
}

static bool take_inbox(yk_device_queues *queues)
{
    yk_command *oldest = NULL;
    for (yk_command *newest = queues->inbox ? atomic_exchange(&queues->inbox, NULL) : NULL;
         newest;) {
        yk_command *command = newest;
        newest = command->state.next;
        command->state.next = oldest;
        oldest = command;
    }
    yk_fifo arrived = {oldest, NULL};
    for (yk_command *command = NULL; (command = yk_fifo_pop(&arrived));)
        if (command->kind == YK_COMMAND_COPY)
            enqueue_copy(queues, command);
        else
            yk_fifo_push(&queues->ready, command);
    return oldest != NULL;
}

/* With the memories' lock. It does nothing more while the device has no room yet. */
static void prepare(yk_executor *executor, yk_command *command)
{
    bool has_room = false;
    if (!yk_executor_cancels(executor, command))
        yk_executor_lose_data(executor,
                              yk_allocations_reserve(&executor->memories, command, &has_room));
    if (has_room)
        yk_executor_lose_data(executor, yk_coherence_prepare(&executor->memories, command));
    command->is_prepared = has_room || yk_executor_cancels(executor, command);
}

/* Returns whether the current run has all that it needs, its internal copies enqueued. */
static bool supply_current(yk_device_queues *queues)
{
    yk_executor *executor = queues->executor;
    yk_command *command = queues->current;
    yk_lock_memories(executor);
    const size_t first = command->copies.count;
    if (!command->is_prepared)
        prepare(executor, command);
    yk_fifo copies = yk_command_startable_copies(command, first);
    yk_fifo internal = {0};
    for (; queues->copies_passed < command->copies.count; queues->copies_passed++) {
        yk_command *copy = command->copies.items[queues->copies_passed];
        if (yk_copy_is_internal(&copy->copy) && copy->awaited_copies > 0)
            break;
        if (yk_copy_is_internal(&copy->copy))
            yk_fifo_push(&internal, copy);
    }
    const bool supplied = command->is_prepared && command->awaited_copies == 0 &&
                          queues->copies_passed == command->copies.count;
    yk_unlock_memories(executor);
    yk_commands_resume(executor, copies);
    for (yk_command *copy = NULL; (copy = yk_fifo_pop(&internal));)
        enqueue_copy(queues, copy);
    return supplied;
}

static bool has_followers_elsewhere(const yk_command *command)
{
    return __atomic_load_n(&command->state.followers[YK_ENDED], __ATOMIC_RELAXED) != NULL;
}

/* A device that is really the CPU does one thing at a time. A download that a core waits for must
 * not find the next kernel ahead of it. */
static bool must_hold_back(const yk_device_queues *queues)
{
    const yk_fifo *compute = &queues->streams[YK_COMPUTE];
    for (const yk_command *each = compute->first; each && shares_the_cpu(queues);
         each = each->state.next)
        if (each->kind == YK_COMMAND_RUN && has_followers_elsewhere(each))
            return true;
    return false;
}

static bool advance(yk_device_queues *queues)
{
    if (!queues->current) {
        queues->current = yk_fifo_pop(&queues->ready);
        queues->copies_passed = 0;
    }
    yk_command *command = queues->current;
    if (!command ||
        (command->kind == YK_COMMAND_RUN && (!supply_current(queues) || must_hold_back(queues))))
        return false;
    queues->current = NULL;
    enqueue_run(queues, command);
    return true;
}

/* ---- Ending ---- */

static double overlap(const yk_outcome *copy, double start, double end)
{
    return fmax(0, fmin(copy->end, end) - fmax(copy->start, start));
}

/* A kernel that has not ended is taken to run from its enqueueing, or from the end of the last. */
static double hidden_part(const yk_device_queues *queues, const yk_outcome *copy)
{
    double seconds = 0, last_end = 0;
    for (size_t index = 0; index < KEPT_KERNELS; index++) {
        seconds += overlap(copy, queues->kernels[index].start, queues->kernels[index].end);
        last_end = fmax(last_end, queues->kernels[index].end);
    }
    const yk_command *running = queues->streams[YK_COMPUTE].first;
    if (running && running->kind == YK_COMMAND_RUN &&
        (!shares_the_cpu(queues) || running->outcome.start <= copy->start))
        seconds += overlap(copy, fmax(running->outcome.start, last_end), INFINITY);
    return seconds;
}

static void end_copy(yk_device_queues *queues, yk_command *command)
{
    yk_executor *executor = queues->executor;
    if (!yk_copy_is_internal(&command->copy))
        command->copy.hidden_seconds = hidden_part(queues, &command->outcome);
    yk_lock_memories(executor);
    const yk_unblocked unblocked = yk_coherence_finish_copy(&executor->memories, command);
    yk_unlock_memories(executor);
    yk_commands_resume(executor, (yk_fifo){unblocked.first, NULL});
    for (int memory = YK_HOST + 1; memory < yk_memory_count(executor->machine); memory++)
        if ((unblocked.memories & yk_memory_bit(memory)) && executor->devices[memory] != queues)
            yk_workers_poke(executor, yk_device_of(executor->machine, memory));
}

static bool end_oldest(yk_device_queues *queues, yk_fifo *stream)
{
    yk_command *command = stream->first;
    if (!command)
        return false;
    yk_outcome *outcome = &command->outcome;
    yk_status status = YK_OK;
    if (!command->state.operation)
        outcome->start = outcome->end = yk_clock_seconds();
    else if (!queues->context->backend->test(queues->context, command->state.operation, outcome,
                                             &status))
        return false;
    yk_fifo_pop(stream);
    outcome->done =
        status == YK_OK && (command->state.operation || command->kind == YK_COMMAND_JOIN);
    if (status != YK_OK)
        yk_executor_fail_command(queues->executor, status, command);
    if (command->kind == YK_COMMAND_COPY) {
        end_copy(queues, command);
        return true;
    }
    const size_t slot = queues->kernel_count++ % KEPT_KERNELS;
    queues->kernels[slot].start = outcome->start;
    queues->kernels[slot].end = outcome->end;
    command->is_prepared = false;
    yk_command_reach(queues->executor, command, YK_ENDED, queues->device);
    return true;
}

bool yk_device_progress(yk_device_queues *queues)
{
    bool moved = false;
    for (yk_fifo *stream = queues->streams; stream < queues->streams + YK_STREAMS; stream++)
        while (end_oldest(queues, stream))
            moved = true;
    for (bool more = true; more; moved |= more) {
        more = take_inbox(queues);
        more |= advance(queues);
    }
    if (queues->has_enqueued)
        queues->context->backend->flush(queues->context);
    moved |= queues->has_enqueued;
    queues->has_enqueued = false;
    const bool takes_core = shares_the_cpu(queues) && queues->streams[YK_COMPUTE].first;
    if (takes_core != queues->takes_core)
        yk_comm_note_core(takes_core ? 1 : -1);
    queues->takes_core = takes_core;
    return moved;
}

/* ---- Sleeping ---- */

bool yk_device_is_idle(const yk_device_queues *queues)
{
    return !queues->streams[YK_COMPUTE].first && !queues->streams[YK_UPLOAD].first &&
           !queues->streams[YK_DOWNLOAD].first;
}

/* Most commands of a cached plan matter only to the next kernel, which is enqueued already. */
static yk_command *first_that_matters(const yk_device_queues *queues, const yk_fifo *stream)
{
    yk_command *found = NULL;
    for (yk_command *each = stream->first; each; each = each->state.next) {
        found = each->state.operation ? each : found;
        if (found &&
            (queues->current || !each->state.followers_stay || has_followers_elsewhere(each)))
            break;
    }
    return found;
}

yk_device_state yk_device_watch(yk_device_queues *queues, void (*wake)(void *), void *argument)
{
    for (int stream = 0; stream < YK_STREAMS; stream++) {
        yk_command *command = first_that_matters(queues, &queues->streams[stream]);
        if (!command || command->state.is_watched)
            continue;
        if (!queues->context->backend->notify(queues->context, command->state.operation, wake,
                                              argument))
            return YK_DEVICE_POLLS;
        command->state.is_watched = true;
    }
    return yk_device_is_idle(queues) ? YK_DEVICE_IDLE : YK_DEVICE_NOTIFIES;
}
