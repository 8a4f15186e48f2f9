#include "engine/placement.h"

#include "base/clock.h"

#include <stdlib.h>

typedef struct placer {
    const yk_task_policy *policy;
    void *state;
    int64_t held; /* ready tasks that it has not given out */
} placer;

/* StarPU is one per process, and so is this. */
static struct {
    starpu_pthread_mutex_t lock;
    yk_pool pool;
    const yk_device_info *workers[YK_MAX_WORKERS];
    YK_VECTOR(placer) placers;
    int64_t held;
} shared;

void yk_placement_begin(const yk_machine *machine, double weight_limit)
{
    starpu_pthread_mutex_init(&shared.lock, NULL);
    for (int device = 0; device < machine->device_count; device++)
        shared.workers[device] = &machine->devices[device].info;
    shared.pool = (yk_pool){.worker_count = machine->device_count,
                            .workers = shared.workers,
                            .weight_limit = weight_limit};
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

static void enter(void)
{
    starpu_pthread_mutex_lock(&shared.lock);
    shared.pool.now = yk_clock_seconds();
}

static void leave(void)
{
    starpu_pthread_mutex_unlock(&shared.lock);
}

static placer *placer_of(const yk_placing *placing)
{
    YK_EACH(placer, each, shared.placers)
        if (each->policy == placing->policy)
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

yk_status yk_placement_admit(yk_placing *placing)
{
    starpu_pthread_mutex_lock(&shared.lock);
    const yk_status status = placer_of(placing) ? YK_OK : add_placer(placing->policy);
    placing->kind.pending += status == YK_OK;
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
    job->ready.producer = producer_of(&job->step->run);
    job->ready.waker = waker;
    enter();
    placer *own = placer_of(job->step->run.placing);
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
    return task ? (yk_job *)((char *)task - offsetof(yk_job, ready)) : NULL;
}

bool yk_placement_done(yk_job *job)
{
    const yk_step *step = job->step;
    enter();
    const placer *own = placer_of(step->run.placing);
    step->run.placing->kind.pending--;
    if (own->policy->done)
        own->policy->done(own->state, &shared.pool, &job->ready, step->worker,
                          step->outcome.done ? yk_step_seconds(step) : 0);
    const bool more = shared.held > 0;
    leave();
    return more;
}
