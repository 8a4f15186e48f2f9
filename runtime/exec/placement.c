#include "exec/placement.h"

#include "backend/launch.h"
#include "base/clock.h"
#include "exec/spin.h"

#include <math.h>
#include <stdlib.h>

static yk_job *job_of(const yk_ready_task *task)
{
    return (yk_job *)((char *)task - offsetof(yk_job, ready));
}

typedef struct placer {
    const yk_task_policy *policy;
    void *state;
    int64_t held; /* ready tasks that it has not given out */
} placer;

/* StarPU is one per process, and so is this. */
static struct {
    starpu_pthread_mutex_t lock;
    const yk_machine *machine;
    yk_pool pool;
    const yk_device_info *workers[YK_MAX_WORKERS];
    YK_VECTOR(placer) placers;
    int64_t held, pending;
    /* Of the tasks whose paths were last worked out. */
    double traced_seconds, traced_tasks;
} shared;

static double missing_bytes(const yk_ready_task *task, int worker, yk_mode mode)
{
    const yk_run *run = &job_of(task)->command->run;
    const uint32_t memory = yk_memory_bit(yk_memory_of(shared.machine, worker));
    double bytes = 0;
    for (const yk_place *place = run->places; place < run->places + run->loop->operand_count;
         place++)
        if (place->piece && (mode & (place->mode == YK_OUT ? YK_OUT : YK_IN)) &&
            !(__atomic_load_n(&place->piece->holders, __ATOMIC_RELAXED) & memory))
            bytes += (double)place->piece->bytes;
    return bytes;
}

/* On a full device a prefetch would only wait, or take the room of data that is needed sooner. */
static bool has_room_to_spare(const yk_ready_task *task, int worker, unsigned node)
{
    const double available = (double)starpu_memory_get_available(node);
    return available < 0 || available - missing_bytes(task, worker, YK_INOUT) >
                                (double)shared.workers[worker]->memory_bytes / 4;
}

static void prefetch(yk_ready_task *task, int worker)
{
    yk_job *job = job_of(task);
    const yk_run *run = &job->command->run;
    const unsigned node =
        starpu_worker_get_memory_node((unsigned)job->engine->starpu_workers[worker]);
    if (job->task.prefetched || run->memory != YK_ROAMING || !has_room_to_spare(task, worker, node))
        return;
    for (int index = 0; index < run->loop->operand_count; index++)
        if (run->places[index].piece)
            run->places[index].piece->prefetched = true;
    starpu_prefetch_task_input_on_node(&job->task, node);
}

void yk_placement_begin(const yk_machine *machine, const yk_config *config)
{
    starpu_pthread_mutex_init(&shared.lock, NULL);
    for (int device = 0; device < machine->device_count; device++)
        shared.workers[device] = &machine->devices[device].info;
    shared.pool = (yk_pool){.worker_count = machine->device_count,
                            .workers = shared.workers,
                            .weight_limit = config->weight_limit,
                            .core_count = machine->core_count,
                            .missing_bytes = missing_bytes,
                            .prefetch = config->prefetch ? prefetch : NULL};
    shared.machine = machine;
    shared.pending = 0;
    shared.traced_seconds = 0;
    shared.traced_tasks = 1;
}

void yk_placement_end(void)
{
    YK_EACH(placer, each, shared.placers) {
        if (each->policy->finish)
            each->policy->finish(each->state);
        free(each->state);
    }
    free(shared.placers.items);
    shared.placers.items = NULL;
    shared.placers.count = shared.placers.capacity = 0;
    starpu_pthread_mutex_destroy(&shared.lock);
}

/* It is mostly held for far less time than a sleep takes. */
static void take_lock(void)
{
#ifndef YK_SIMULATED
    unsigned turns = 0;
    do
        if (starpu_pthread_mutex_trylock(&shared.lock) == 0)
            return;
    while (!yk_spin(&turns));
#endif
    starpu_pthread_mutex_lock(&shared.lock);
}

static void enter(void)
{
    take_lock();
    shared.pool.now = yk_clock_seconds();
    shared.pool.pending_work = (double)shared.pending * shared.traced_seconds / shared.traced_tasks;
}

static void leave(void)
{
    starpu_pthread_mutex_unlock(&shared.lock);
}

static placer *placer_of(const yk_placement *placement)
{
    YK_EACH(placer, each, shared.placers)
        if (each->policy == placement->policy)
            return each;
    return NULL;
}

static yk_status add_placer(const yk_task_policy *policy)
{
    YK_TRY(YK_RESERVE(shared.placers, shared.placers.count + 1));
    void *state = calloc(1, 1 + policy->state_size +
                                (size_t)shared.pool.worker_count * policy->worker_state_size);
    if (!state)
        return YK_OUT_OF_MEMORY();
    shared.placers.items[shared.placers.count++] = (placer){policy, state, 0};
    return YK_OK;
}

static bool may_use_kind(const yk_engine *engine, const yk_ready_task *task, int kind)
{
    for (int device = 0; device < engine->machine->device_count; device++)
        if ((int)engine->machine->devices[device].info.kind == kind && yk_task_allows(task, device))
            return true;
    return false;
}

/* A task that is meant for a GPU should not have to know which kind this machine has. */
static int usable_target(const yk_engine *engine, const yk_ready_task *task, int target)
{
    if (target < 0 || may_use_kind(engine, task, target))
        return target;
    const int other = target == YK_CUDA ? YK_OPENCL : YK_CUDA;
    return target != YK_CPU && may_use_kind(engine, task, other) ? other : -1;
}

/* Tasks of one kind have about as many iterations, but a cost function may tell them apart. */
static void weigh(yk_command *command)
{
    yk_run *run = &command->run;
    yk_task_kind *kind = &run->placement->kind;
    const yk_kernel_info *kernel = run->loop->kernel;
    if (kind->cost.threads == 0) {
        kind->cost = yk_launch_cost(run);
        kind->declares_cost = kernel->declares_cost;
    } else if (kernel->cost) {
        const double flop = yk_launch_cost(run).flop, size = flop / kind->cost.flop;
        command->outcome.flop = run->loop->reads_scalar ? 0 : flop;
        run->size = isnormal(size) && size > 0 ? size : 1;
    }
}

static void describe(yk_job *job)
{
    yk_run *run = &job->command->run;
    const yk_options *options = &run->loop->options;
    weigh(job->command);
    job->ready =
        (yk_ready_task){.kind = &run->placement->kind,
                        .name = options->name[0] ? options->name : run->placement->kind.kernel_name,
                        .priority = options->priority,
                        .workers = run->placement->workers,
                        .followers = -1,
                        .size = run->size};
    job->ready.target = usable_target(job->engine, &job->ready, options->target);
}

yk_status yk_placement_admit(yk_job *job)
{
    yk_placement *placement = job->command->run.placement;
    describe(job);
    if (job->engine->starpu_places)
        return YK_OK;
    take_lock();
    const yk_status status = placer_of(placement) ? YK_OK : add_placer(placement->policy);
    placement->kind.pending += status == YK_OK;
    shared.pending += status == YK_OK;
    leave();
    return status;
}

/* Its predecessors have finished and its successors have not begun, so nobody is writing these. */
static int producer_of(const yk_run *run)
{
    int producer = -1;
    int64_t most = 0;
    const yk_place *first = run->places, *end = first + run->loop->operand_count;
    for (const yk_place *one = first; one < end; one++) {
        int64_t bytes = 0;
        for (const yk_place *other = first; (one->mode & YK_IN) && other < end; other++)
            if ((other->mode & YK_IN) && other->piece->producer == one->piece->producer)
                bytes += other->piece->bytes;
        if (bytes > most && one->piece->producer >= 0) {
            most = bytes;
            producer = one->piece->producer;
        }
    }
    return producer;
}

void yk_placement_ready(yk_job *job, int waker)
{
    job->ready.producer =
        job->command->run.memory == YK_ROAMING ? producer_of(&job->command->run) : -1;
    job->ready.waker = waker;
    enter();
    placer *own = placer_of(job->command->run.placement);
    own->held++;
    shared.held++;
    own->policy->ready(own->state, &shared.pool, &job->ready);
    leave();
}

yk_job *yk_placement_next(int device)
{
    yk_ready_task *task = NULL;
    enter();
    YK_EACH(placer, each, shared.placers)
        if (each->held > 0 && (task = each->policy->next(each->state, &shared.pool, device))) {
            each->held--;
            shared.held--;
            break;
        }
    leave();
    return task ? job_of(task) : NULL;
}

/* On a device that is really the CPU, a kind's first task mostly pays for the page faults of new
 * buffers. That time would keep the device from ever getting another. */
static bool is_worth_learning(const yk_command *command)
{
    yk_placement *placement = command->run.placement;
    const uint32_t memory = yk_memory_bit(command->run.memory);
    const bool cold =
        shared.workers[command->worker]->shares_the_cpu && !(placement->warm_in & memory);
    placement->warm_in |= memory;
    return command->outcome.done && !cold;
}

bool yk_placement_done(yk_job *job)
{
    const yk_command *command = job->command;
    enter();
    const placer *own = placer_of(command->run.placement);
    command->run.placement->kind.pending--;
    shared.pending--;
    if (is_worth_learning(command))
        yk_times_record(&command->run.placement->times, yk_memory_count(shared.machine),
                        command->run.memory, yk_command_seconds(command) / command->run.size);
    if (own->policy->done)
        own->policy->done(own->state, &shared.pool, &job->ready, command->worker,
                          command->outcome.done ? yk_command_seconds(command) : 0);
    const bool more = shared.held > 0;
    leave();
    return more;
}

static void set_path(yk_command *command, yk_path path)
{
    yk_job *job = command->task;
    shared.traced_seconds += command->run.size * yk_times_best(&command->run.placement->times);
    shared.traced_tasks++;
    if (job) {
        job->ready.path = path.seconds;
        job->ready.followers = path.runs - 1;
    }
}

void yk_engine_update_paths(const yk_batch *(*batch_at)(const void *context, size_t age),
                            const void *context)
{
    enter();
    shared.traced_seconds = 0;
    shared.traced_tasks = 1;
    const yk_batch *batch = NULL;
    for (size_t age = 0; (batch = batch_at(context, age)); age++)
        yk_batch_trace_paths(batch, set_path);
    shared.pool.revision++;
    leave();
}

void yk_engine_set_bandwidth(yk_device *device, double seconds_per_byte)
{
    take_lock();
    device->info.seconds_per_byte = seconds_per_byte;
    leave();
}
