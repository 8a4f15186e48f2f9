#include "exec/queues/placement.h"

#include "backend/launch.h"
#include "backend/program.h"
#include "base/clock.h"
#include "exec/queues/children.h"
#include "exec/queues/workers.h"
#include "exec/starpu/tasks.h"
#include "model/callbacks.h"
#include "model/running_policy.h"
#include "nominal.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* A policy may move any chunk in a loop's first passes, and then each chunk once in so many. */
    FREE_PASSES = 2,
    PASSES_PER_MOVE = 16
};

typedef struct task {
    union { /* first, so that it leads to the rest */
        yk_ready_task ready;
        yk_held_task held;
    };
    yk_executor *executor;
    yk_command *command;
    int worker; /* once it has been handed out */
    bool prefetched;
    bool overlaps;                         /* other kernels on its worker, if they do too */
    bool may_move;                         /* to another memory than has its data */
    uint64_t at_home[YK_MAX_WORKERS / 64]; /* its workers, if it may not */
    /* Nothing writes a ready task's boxes, so what a memory lacks holds until some data moves. */
    uint64_t moves;
    uint32_t is_known[2]; /* for reads and for writes: a bit for each memory */
    double missing[2][YK_MAX_MEMORIES];
} task;

typedef YK_VECTOR(yk_running_policy) policy_list;

struct yk_policies {
    atomic_int_fast64_t held;          /* by them all */
    atomic_int_fast64_t held_children; /* those of them that host tasks have submitted */
    starpu_pthread_mutex_t lock;
    yk_pool pool;
    /* For the program's tasks, and for children. A policy that knew of a waiting parent would take
     * its worker to be busy, and might keep the children back for good. */
    policy_list running[2];
    int64_t pending;
    double traced_seconds, traced_tasks; /* of the tasks whose paths were last worked out */
    const yk_device_info *workers[YK_MAX_WORKERS];
    atomic_int assigned[YK_MAX_WORKERS];    /* each worker's tasks that have not ended */
    atomic_int overlapping[YK_MAX_WORKERS]; /* those of them that run side by side */
    atomic_int calls[YK_MAX_WORKERS];       /* and those that are host tasks */
};

/* StarPU would not give a child to the worker whose StarPU task is waiting for that child. */
static bool is_placed_by_starpu(const yk_executor *executor, const yk_command *command)
{
    return executor->starpu_places && !command->run.loop->options.is_child;
}

static void count_assigned(yk_policies *shared, const task *own, int change)
{
    shared->calls[own->worker] += own->command->run.loop->options.is_call ? change : 0;
    shared->overlapping[own->worker] += own->overlaps ? change : 0;
    shared->assigned[own->worker] += change;
}

/* ---- What a policy may call ---- */

static double missing_of(task *own, int memory, bool writes)
{
    yk_executor *executor = own->executor;
    if (!(own->is_known[writes] & yk_memory_bit(memory))) {
        yk_lock_memories(executor);
        own->missing[writes][memory] =
            yk_coherence_missing_bytes(&own->command->run, memory, writes ? YK_OUT : YK_IN);
        yk_unlock_memories(executor);
        own->is_known[writes] |= yk_memory_bit(memory);
    }
    return own->missing[writes][memory];
}

static double missing_bytes(const yk_ready_task *ready, int worker, yk_mode mode)
{
    task *own = (task *)ready;
    const yk_executor *executor = own->executor;
    if (!executor->has_accelerators)
        return 0;
    const int memory = yk_memory_of(executor->machine, worker);
    const uint64_t moves = __atomic_load_n(&executor->memories.moves, __ATOMIC_RELAXED);
    if (own->moves != moves)
        own->is_known[0] = own->is_known[1] = 0;
    own->moves = moves;
    return (mode & YK_IN ? missing_of(own, memory, false) : 0) +
           (mode & YK_OUT ? missing_of(own, memory, true) : 0);
}

static void prefetch(yk_ready_task *ready, int worker)
{
    task *own = (task *)ready;
    yk_executor *executor = own->executor;
    const int memory = yk_memory_of(executor->machine, worker);
    if (own->prefetched || memory == YK_HOST || !yk_task_allows(ready, worker))
        return;
    yk_lock_memories(executor);
    const size_t first = own->command->copies.count;
    yk_executor_lose_data(executor,
                          yk_coherence_prefetch(&executor->memories, own->command, memory));
    own->prefetched = own->command->copies.count > first;
    const yk_fifo copies = yk_command_startable_copies(own->command, first);
    yk_unlock_memories(executor);
    yk_commands_resume(executor, copies);
}

/* ---- Lifetime ---- */

yk_status yk_placement_start(yk_executor *executor, const yk_config *config)
{
    const yk_machine *machine = executor->machine;
    yk_policies *shared = executor->policies = calloc(1, sizeof *shared);
    if (!shared)
        return YK_OUT_OF_MEMORY();
    starpu_pthread_mutex_init(&shared->lock, NULL);
    for (int device = 0; device < machine->device_count; device++)
        shared->workers[device] = &machine->devices[device].info;
    shared->pool = (yk_pool){.worker_count = machine->device_count,
                             .workers = shared->workers,
                             .weight_limit = config->weight_limit,
                             .core_count = machine->core_count,
                             .missing_bytes = missing_bytes,
                             .prefetch = config->prefetch ? prefetch : NULL};
    shared->traced_tasks = 1;
    return YK_OK;
}

static void finish_policies(policy_list *list)
{
    YK_EACH(yk_running_policy, each, *list) {
        if (each->policy->finish)
            yk_callback_finish(each->policy->finish, each->state);
        free(each->state);
    }
    free(list->items);
}

void yk_placement_stop(yk_executor *executor)
{
    yk_policies *shared = executor->policies;
    if (!shared)
        return;
    finish_policies(&shared->running[false]);
    finish_policies(&shared->running[true]);
    starpu_pthread_mutex_destroy(&shared->lock);
    free(shared);
}

static void enter(yk_policies *shared)
{
    yk_mutex_take(&shared->lock);
    shared->pool.now = yk_clock_seconds();
    shared->pool.pending_work =
        (double)shared->pending * shared->traced_seconds / shared->traced_tasks;
}

static void leave(yk_policies *shared)
{
    starpu_pthread_mutex_unlock(&shared->lock);
}

/* ---- Admitting ---- */

/* NULL if it has not been started, as under StarPU's own policies. */
static yk_running_policy *policy_of(const yk_policies *shared, const yk_command *command)
{
    YK_EACH(yk_running_policy, each, shared->running[command->run.loop->options.is_child])
        if (each->policy == command->run.placement->policy)
            return each;
    return NULL;
}

static yk_status add_policy(yk_policies *shared, const yk_task_policy *policy, bool for_children)
{
    policy_list *list = &shared->running[for_children];
    YK_TRY(YK_RESERVE(*list, list->count + 1));
    void *state = calloc(1, 1 + policy->state_size +
                                (size_t)shared->pool.worker_count * policy->worker_state_size);
    if (!state)
        return YK_OUT_OF_MEMORY();
    list->items[list->count++] = yk_running_policy_make(policy, state);
    return YK_OK;
}

static bool may_use_kind(const yk_executor *executor, const yk_ready_task *task, int kind)
{
    for (int device = 0; device < executor->machine->device_count; device++)
        if ((int)executor->machine->devices[device].info.kind == kind &&
            yk_task_allows(task, device))
            return true;
    return false;
}

/* A task that is meant for a GPU should not have to know which kind this machine has. */
static int usable_target(const yk_executor *executor, const yk_ready_task *task, int target)
{
    if (target < 0 || may_use_kind(executor, task, target))
        return target;
    const int other = target == YK_CUDA ? YK_OPENCL : YK_CUDA;
    return target != YK_CPU && may_use_kind(executor, task, other) ? other : -1;
}

/* Tasks of one kind may differ fourfold in their iterations, and more by a cost function. */
static void weigh(yk_command *command)
{
    yk_run *run = &command->run;
    yk_task_kind *kind = &run->placement->kind;
    const yk_kernel_info *kernel = run->loop->kernel;
    if (kind->cost.threads == 0) {
        kind->cost = yk_launch_cost(run);
        kind->declares_cost = kernel->declares_cost;
    } else if (kernel->declares_cost) {
        const double flop = kernel->cost ? yk_launch_cost(run).flop
                                         : kernel->flop * (double)yk_box_volume(&run->chunk.box);
        const double size = flop / kind->cost.flop;
        command->outcome.flop = run->loop->reads_scalar ? 0 : flop;
        run->size = isnormal(size) && size > 0 ? size : 1;
    }
}

static bool may_move(const yk_executor *executor, const yk_run *run)
{
    if (!executor->has_accelerators || !run->loop->is_cut_for_policy || run->pass < FREE_PASSES)
        return true;
    const yk_span slices = run->chunk.box.axis[run->loop->split_axis];
    const int64_t index = slices.begin / yk_span_length(slices);
    return (run->pass + 3 * index) % PASSES_PER_MOVE == 0;
}

yk_status yk_placement_admit(yk_executor *executor, yk_command *command)
{
    yk_policies *shared = executor->policies;
    const yk_options *options = &command->run.loop->options;
    yk_placement *placement = command->run.placement;
    task *own = malloc(sizeof *own);
    if (!own)
        return YK_OUT_OF_MEMORY();
    weigh(command);
    *own = (task){.ready = {.kind = &placement->kind,
                            .name = options->name[0] ? options->name : placement->kind.kernel_name,
                            .priority = options->priority,
                            .producer = -1,
                            .workers = placement->workers,
                            .followers = -1,
                            .size = command->run.size},
                  .executor = executor,
                  .command = command,
                  .may_move = may_move(executor, &command->run)};
    own->ready.target = usable_target(executor, &own->ready, options->target);
    command->state.task = &own->ready;

    yk_mutex_take(&shared->lock);
    const yk_status status = is_placed_by_starpu(executor, command) || policy_of(shared, command)
                                 ? YK_OK
                                 : add_policy(shared, placement->policy, options->is_child);
    placement->kind.pending += status == YK_OK;
    shared->pending += status == YK_OK;
    leave(shared);
    return status;
}

/* ---- Handing out ---- */

/* The first of the workers that lack least of a chunk's data. */
static int nearest_worker(const yk_executor *executor, const yk_ready_task *chunk)
{
    int nearest = -1;
    double least = INFINITY;
    for (int worker = 0; worker < executor->machine->device_count; worker++) {
        const double missing =
            yk_task_allows(chunk, worker) ? missing_bytes(chunk, worker, YK_INOUT) : INFINITY;
        nearest = missing < least ? worker : nearest;
        least = fmin(least, missing);
    }
    return nearest;
}

static double fetching_seconds(const yk_pool *pool, const yk_ready_task *ready, int worker,
                               yk_mode mode)
{
    /* What a core lacks comes over some accelerator's link. */
    const int link = worker < pool->core_count ? pool->worker_count - 1 : worker;
    return missing_bytes(ready, worker, mode) * yk_link_seconds_per_byte(pool->workers[link]);
}

/* A policy that knows nothing of data would have most of it cross a link in every pass. So a chunk
 * may go only where its data would arrive sooner than the chunk would end by staying. */
static void keep_at_home(const yk_executor *executor, task *own)
{
    const yk_pool *pool = &executor->policies->pool;
    const yk_ready_task *chunk = &own->ready;
    if (own->may_move)
        return;
    const int nearest = nearest_worker(executor, chunk);
    const double staying =
        fetching_seconds(pool, chunk, nearest, YK_INOUT) + yk_task_seconds(pool, chunk, nearest);
    for (int worker = 0; worker < pool->worker_count; worker++)
        if (worker == nearest || (yk_task_allows(chunk, worker) &&
                                  fetching_seconds(pool, chunk, worker, YK_INOUT) <= staying))
            own->at_home[worker / 64] |= (uint64_t)1 << (worker % 64);
    own->ready.workers = own->at_home;
}

/* A halo from a device does not make a loop's chunk that device's consumer. */
static int producer_of(yk_executor *executor, yk_command *command)
{
    if (!executor->has_accelerators || yk_coherence_host_has_inputs(command))
        return -1;
    int memory = YK_HOST;
    if (command->run.loop->options.is_task) {
        yk_lock_memories(executor);
        memory = yk_coherence_producer(&executor->memories, command);
        yk_unlock_memories(executor);
    } else {
        memory = yk_memory_of(executor->machine, nearest_worker(executor, command->state.task));
    }
    return memory == YK_HOST ? -1 : yk_device_of(executor->machine, memory);
}

static void note_ready(yk_executor *executor, yk_command *command, int waker)
{
    yk_policies *shared = executor->policies;
    yk_ready_task *ready = command->state.task;
    ready->waker = waker;
    ready->producer = producer_of(executor, command);
    yk_running_policy *own = policy_of(shared, command);
    own->held++;
    shared->held_children += command->run.loop->options.is_child;
    shared->held++;
    yk_running_policy_ready(own, &shared->pool, ready);
}

/* On a device that is really the CPU, a kind's first task mostly pays for the page faults of new
 * buffers. That time would keep the device from ever getting another. */
static bool is_worth_learning(const yk_policies *shared, const yk_command *command)
{
    yk_placement *placement = command->run.placement;
    const uint32_t memory = yk_memory_bit(command->run.memory);
    const bool cold =
        shared->workers[command->worker]->shares_the_cpu && !(placement->warm_in & memory);
    placement->warm_in |= memory;
    return command->outcome.done && !cold;
}

void yk_placement_done(yk_executor *executor, const yk_command *command)
{
    yk_policies *shared = executor->policies;
    const yk_run *run = &command->run;
    const task *ended = (const task *)command->state.task;
    enter(shared);
    run->placement->kind.pending--;
    shared->pending--;
    count_assigned(shared, ended, -1);
    if (is_worth_learning(shared, command))
        yk_times_record(&run->placement->times, yk_memory_count(executor->machine), run->memory,
                        yk_command_seconds(command) / run->size);
    yk_running_policy *own = policy_of(shared, command);
    if (own && own->policy->done)
        yk_running_policy_done(own, &shared->pool, command->state.task, ended->worker,
                               command->outcome.done ? yk_command_seconds(command) : 0);
    leave(shared);
    /* Another thread may have run the task while its worker waits for it. */
    if (executor->starpu_places)
        yk_workers_poke(executor, ended->worker);
}

/* An accelerator asks one task ahead, whose inputs then travel beside the kernel before; or for as
 * many as it can run side by side. */
static int most_tasks(const yk_executor *executor, int worker)
{
    if (worker < executor->machine->core_count || !executor->prefetch)
        return 1;
    const yk_policies *shared = executor->policies;
    return shared->overlapping[worker] == shared->assigned[worker] ? YK_KERNEL_STREAMS : 2;
}

static bool overlaps_on(const yk_executor *executor, const yk_run *run, int worker)
{
    const int memory = yk_memory_of(executor->machine, worker);
    yk_kernel_info *kernel = run->loop->kernel;
    if (memory == YK_HOST || !executor->contexts[memory]->backend->await ||
        yk_kernel_uses_workspace(&kernel->source))
        return false;
    /* A faulty policy may have chosen a device that has no code for the kernel. */
    const yk_program *program = *yk_kernel_program(kernel, memory, run->loop->variant);
    return program && yk_program_leaves_room(program, run);
}

static bool wants_task(const yk_executor *executor, int worker, int waker)
{
    return executor->policies->assigned[worker] < most_tasks(executor, worker) &&
           yk_workers_is_free(executor, worker, waker);
}

static bool wants_child(const yk_executor *executor, int worker)
{
    const yk_policies *shared = executor->policies;
    return shared->held_children > 0 && yk_children_is_waiting(executor, worker) &&
           shared->assigned[worker] - shared->calls[worker] < most_tasks(executor, worker);
}

static bool ask_for(const yk_executor *executor, int worker, bool for_child, yk_fifo *given)
{
    yk_policies *shared = executor->policies;
    YK_EACH(yk_running_policy, each, shared->running[for_child]) {
        task *next =
            each->held > 0 ? (task *)yk_running_policy_next(each, &shared->pool, worker) : NULL;
        if (!next)
            continue;
        each->held--;
        shared->held--;
        shared->held_children -= for_child;
        next->worker = worker;
        next->overlaps = overlaps_on(executor, &next->command->run, worker);
        count_assigned(shared, next, 1);
        yk_fifo_push(given, next->command);
        return true;
    }
    return false;
}

/* Children come first, and a worker whose host task is waiting takes nothing else. */
static bool give_task(const yk_executor *executor, int worker, int waker, yk_fifo *given)
{
    if (wants_task(executor, worker, waker))
        return ask_for(executor, worker, true, given) || ask_for(executor, worker, false, given);
    return wants_child(executor, worker) && ask_for(executor, worker, true, given);
}

static yk_fifo hand_out(const yk_executor *executor, int first, int waker)
{
    yk_policies *shared = executor->policies;
    const int count = shared->pool.worker_count;
    yk_fifo given = {0};
    for (bool any = true; any;) {
        any = false;
        for (int turn = 0; turn < count && shared->held > 0; turn++)
            any |= give_task(executor, (first + turn) % count, waker, &given);
    }
    return given;
}

/* A chunk that is kept at home can still run wherever its kind can. */
static void start_task(yk_executor *executor, yk_command *command, int worker)
{
    if (!yk_task_allows(&(yk_ready_task){.workers = command->run.placement->workers}, worker))
        yk_executor_fail(executor,
                         YK_FAIL(YK_ERROR_SCHEDULER, "%s was given to %s, which may not run it",
                                 yk_loop_title(command->run.loop).text,
                                 executor->machine->devices[worker].name));
    yk_command_assign(executor, command, worker);
}

static void start_all(yk_executor *executor, yk_fifo given)
{
    for (yk_command *command = NULL; (command = yk_fifo_pop(&given));)
        start_task(executor, command, ((const task *)command->state.task)->worker);
}

void yk_placement_update(yk_executor *executor, yk_fifo ready, int waker)
{
    yk_policies *shared = executor->policies;
    if (!ready.first && shared->held == 0)
        return;
    enter(shared);
    for (yk_command *command = ready.first; command; command = command->state.next)
        keep_at_home(executor, (task *)command->state.task);
    yk_fifo for_starpu = {0};
    for (yk_command *command = NULL; (command = yk_fifo_pop(&ready));)
        if (is_placed_by_starpu(executor, command))
            yk_fifo_push(&for_starpu, command);
        else
            note_ready(executor, command, waker);
    const yk_fifo given = hand_out(executor, (int)yk_max(0, waker), waker);
    leave(shared);
    start_all(executor, given);
    for (yk_command *command = NULL; (command = yk_fifo_pop(&for_starpu));)
        yk_starpu_submit_task(executor, command);
}

void yk_placement_offer_worker(yk_executor *executor, int worker)
{
    yk_policies *shared = executor->policies;
    if (shared->held == 0 || !(wants_task(executor, worker, -1) || wants_child(executor, worker)))
        return;
    enter(shared);
    const yk_fifo given = hand_out(executor, worker, -1);
    leave(shared);
    start_all(executor, given);
}

/* ---- For StarPU's own policies ---- */

void yk_placement_assign(yk_executor *executor, yk_command *command, int worker)
{
    task *own = (task *)command->state.task;
    own->worker = worker;
    count_assigned(executor->policies, own, 1);
    start_task(executor, command, worker);
}

bool yk_placement_has_task(const yk_executor *executor, int worker)
{
    return executor->policies->assigned[worker] > 0;
}

double yk_placement_seconds(yk_executor *executor, const yk_command *command, int worker,
                            double *transfer_seconds)
{
    yk_policies *shared = executor->policies;
    const yk_ready_task *ready = command->state.task;
    enter(shared);
    const double seconds = yk_task_seconds(&shared->pool, ready, worker);
    *transfer_seconds = fetching_seconds(&shared->pool, ready, worker, YK_IN);
    leave(shared);
    return seconds;
}

/* ---- From the submitting thread ---- */

static void set_path(yk_command *command, yk_path path)
{
    task *own = (task *)command->state.task;
    if (!own)
        return;
    yk_policies *shared = own->executor->policies;
    shared->traced_seconds += command->run.size * yk_times_best(&command->run.placement->times);
    shared->traced_tasks++;
    own->ready.path = path.seconds;
    own->ready.followers = path.runs - 1;
}

void yk_executor_update_paths(yk_executor *executor,
                              const yk_batch *(*batch_at)(const void *context, size_t age),
                              const void *context)
{
    yk_policies *shared = executor->policies;
    enter(shared);
    if (shared->pending > 0) {
        shared->traced_seconds = 0;
        shared->traced_tasks = 1;
        const yk_batch *batch = NULL;
        for (size_t age = 0; (batch = batch_at(context, age)); age++)
            yk_batch_trace_paths(batch, set_path);
        shared->pool.revision++;
    }
    leave(shared);
}

void yk_executor_set_bandwidth(yk_executor *executor, yk_device *device, double seconds_per_byte)
{
    yk_mutex_take(&executor->policies->lock);
    device->info.seconds_per_byte = seconds_per_byte;
    leave(executor->policies);
}
