#include "exec/queues/device.h"

#include "base/clock.h"
#include "exec/mpi/communicator.h"
#include "exec/queues/commands.h"
#include "exec/queues/workers.h"

#include <math.h>
#include <stdlib.h>

enum {
    KEPT_KERNELS = 16,
    /* With nothing left to evict, a workspace is asked for this often. */
    MOST_WORKSPACE_TRIES = 3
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
    bool lacks_workspace; /* the driver has refused the current run's, and no room is made yet */
    int workspace_tries;  /* of the current run, with nothing to evict */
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

bool yk_device_return_rows(yk_executor *executor, yk_command *command)
{
    if (command->kind != YK_COMMAND_RUN || command->run.returns_left == 0)
        return false;
    yk_lock_memories(executor);
    const yk_fifo returns = {yk_coherence_start_returns(command), NULL};
    yk_unlock_memories(executor);
    yk_commands_resume(executor, returns);
    return true;
}

static bool shares_the_cpu(const yk_device_queues *queues)
{
    return queues->context->device->info.shares_the_cpu;
}

/* ---- Enqueueing. A command that fails here, or has no work, still passes through its stream. ----
 */

static void add_to_stream(yk_device_queues *queues, yk_stream stream, yk_command *command,
                          yk_operation *operation)
{
    command->state.operation = operation;
    command->state.is_watched = false;
    command->outcome.done = false;
    command->outcome.start = yk_clock_seconds();
    yk_fifo_push(&queues->streams[stream], command);
    queues->has_enqueued = true;
}

/* A prefetch that fails is skipped, or made again as an ordinary copy, when it leaves its stream.
 */
static void fail(yk_device_queues *queues, yk_command *command, yk_status status)
{
    if (status != YK_OK && !(command->kind == YK_COMMAND_COPY && command->copy.is_prefetch))
        yk_executor_fail_command(queues->executor, status, command);
}

static void enqueue_copy(yk_device_queues *queues, yk_command *command)
{
    yk_operation *operation = NULL;
    if (!command->copy.is_covered)
        fail(queues, command,
             queues->context->backend->copy(queues->context, &command->copy, &operation));
    add_to_stream(queues, yk_stream_of(&command->copy), command, operation);
}

/* Returns false if the run is to be tried again, once there is more room for its workspace. */
static bool enqueue_run(yk_device_queues *queues, yk_command *command)
{
    const yk_run *run = &command->run;
    yk_context *context = queues->context;
    yk_operation *operation = NULL;
    if (command->kind == YK_COMMAND_RUN && !yk_executor_cancels(queues->executor, command)) {
        yk_command_count_flop(command);
        context->was_refused = context->has_launched = false;
        const yk_status status = context->backend->run(
            context, *yk_kernel_program(run->loop->kernel, run->memory, run->loop->variant), run,
            &operation);
        if (status != YK_OK && context->was_refused && !context->has_launched &&
            queues->workspace_tries < MOST_WORKSPACE_TRIES)
            return false;
        fail(queues, command, status);
    }
    add_to_stream(queues, YK_COMPUTE, command, operation);
    yk_command_reach(queues->executor, command, YK_ENQUEUED, queues->device);
    return true;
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

/* The maps are still true, so only the run fails. */
static void fail_for_memory(yk_executor *executor, const yk_command *command, yk_status status)
{
    const bool is_cuda = executor->machine->devices[command->worker].info.kind == YK_CUDA;
    yk_executor_fail(executor, YK_FAIL(status,
                                       "%s; something else holds the device's memory: free that, "
                                       "or set STARPU_LIMIT_%s_MEM to the megabytes that are left",
                                       yk_error_message(), is_cuda ? "CUDA" : "OPENCL"));
}

/* With the memories' lock. It does nothing more while the device has no room yet. */
static void prepare(yk_executor *executor, yk_command *command)
{
    yk_memories *memories = &executor->memories;
    bool has_room = false;
    const yk_status status = yk_executor_cancels(executor, command)
                                 ? YK_OK
                                 : yk_allocations_reserve(memories, command, &has_room);
    if (status != YK_OK && yk_allocations_take_refusal(memories, command->run.memory))
        fail_for_memory(executor, command, status);
    else
        yk_executor_lose_data(executor, status);
    if (has_room)
        yk_executor_lose_data(executor, yk_coherence_prepare(memories, command));
    command->is_prepared = has_room || yk_executor_cancels(executor, command);
}

/* With that lock too. */
static void make_room_for_workspace(yk_device_queues *queues)
{
    bool evicted = false;
    yk_executor_lose_data(queues->executor,
                          yk_allocations_evict_for(&queues->executor->memories, queues->current,
                                                   &evicted, &queues->lacks_workspace));
    queues->workspace_tries += !evicted && !queues->lacks_workspace;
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
    else if (queues->lacks_workspace)
        make_room_for_workspace(queues);
    yk_fifo copies = yk_command_startable_copies(command, first);
    yk_fifo internal = {0};
    for (; queues->copies_passed < command->copies.count; queues->copies_passed++) {
        yk_command *copy = command->copies.items[queues->copies_passed];
        if (yk_copy_is_internal(&copy->copy) && copy->awaited_copies > 0)
            break;
        if (yk_copy_is_internal(&copy->copy))
            yk_fifo_push(&internal, copy);
    }
    const bool supplied = command->is_prepared && !queues->lacks_workspace &&
                          command->awaited_copies == 0 &&
                          queues->copies_passed == command->copies.count;
    yk_unlock_memories(executor);
    yk_commands_resume(executor, copies);
    for (yk_command *copy = NULL; (copy = yk_fifo_pop(&internal));)
        enqueue_copy(queues, copy);
    return supplied;
}

static bool has_followers_elsewhere(const yk_command *command)
{
    return __atomic_load_n(&command->state.followers[YK_ENDED], __ATOMIC_RELAXED) != NULL ||
           (command->kind == YK_COMMAND_RUN && command->run.returned);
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
        queues->workspace_tries = 0;
    }
    yk_command *command = queues->current;
    if (!command ||
        (command->kind == YK_COMMAND_RUN && (!supply_current(queues) || must_hold_back(queues))))
        return false;
    queues->lacks_workspace = !enqueue_run(queues, command);
    if (!queues->lacks_workspace)
        queues->current = NULL;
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
    if (command->copy.is_prefetch && !command->outcome.done &&
        !yk_coherence_skip_copy(&executor->memories, &command->copy)) {
        yk_unlock_memories(executor);
        command->copy.is_prefetch = false;
        yk_device_push(executor, command);
        return;
    }
    const yk_unblocked unblocked = yk_coherence_finish_copy(&executor->memories, command);
    yk_unlock_memories(executor);
    yk_commands_resume(executor, (yk_fifo){unblocked.first, NULL});
    if (unblocked.ended)
        yk_command_reach(executor, unblocked.ended, YK_ENDED, queues->device);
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
    fail(queues, command, status);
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
