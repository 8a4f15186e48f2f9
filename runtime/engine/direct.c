#include "engine/direct.h"

#include "engine/crew.h"
#include "engine/replay.h"
#include "exec/placement.h"

#include <stdlib.h>

/* An entry in a job's list of followers. It is allocated with the follower. */
struct yk_edge {
    yk_job *follower;
    yk_edge *next;
};

/* In place of the list, once the job has run. */
static yk_edge closed;

/* Beside a job of this length, waking a thread costs little. */
static const double brief_seconds = 200e-6;

/* ---- Finishing ---- */

/* A job for any worker is run by the thread that makes it ready, rather than wait behind a long
 * chunk. */
static void release(yk_job *job, int waker, yk_job **own)
{
    if (job->command->worker != YK_ANY_WORKER) {
        yk_crew_offer(job, waker);
        return;
    }
    job->next = *own;
    *own = job;
}

static yk_edge *oldest_first(yk_edge *newest)
{
    yk_edge *oldest = NULL;
    while (newest) {
        yk_edge *edge = newest;
        newest = edge->next;
        edge->next = oldest;
        oldest = edge;
    }
    return oldest;
}

void yk_direct_finish(yk_job *job, int worker)
{
    for (yk_job *own = NULL; job;) {
        yk_edge *edge = oldest_first(atomic_exchange(&job->followers, &closed));
        job->finished = true;
        yk_crew_notify(job);
        while (edge) {
            yk_job *follower = edge->follower;
            edge = edge->next;
            if (--follower->blockers == 0)
                release(follower, worker, &own);
        }
        job = own;
        if (job) {
            own = job->next;
            yk_job_execute(job);
        }
    }
}

/* ---- Submitting ---- */

static double elements_of(const yk_run *run)
{
    double elements = 1;
    for (int index = 0; index < run->loop->operand_count; index++)
        if (run->loop->operands[index].array)
            elements += (double)yk_box_volume(&run->places[index].view.box);
    return elements;
}

/* A host function may block until the caller has gone on, so it is never brief. */
static bool may_be_long(const yk_command *command, double elements)
{
    if (command->kind == YK_COMMAND_STRAND)
        return !(yk_replayer_seconds(command->strand.replayer) < brief_seconds);
    if (command->kind != YK_COMMAND_RUN)
        return false;
    const yk_loop *loop = command->run.loop;
    const double pace = loop->kernel->seconds_per_iteration;
    return loop->options.is_call || pace == 0 ||
           pace * (double)yk_box_volume(&command->run.chunk.box) > brief_seconds ||
           loop->kernel->seconds_per_element * elements > brief_seconds;
}

static bool follow(yk_job *job, yk_job *earlier, yk_edge *edge)
{
    *edge = (yk_edge){job, earlier->followers};
    while (edge->next != &closed)
        if (atomic_compare_exchange_weak(&earlier->followers, &edge->next, edge))
            return true;
    return false;
}

static yk_status create_job(yk_engine *engine, yk_command *command)
{
    yk_job *job = malloc(sizeof *job + command->after.count * sizeof(yk_edge));
    if (!job)
        return YK_OUT_OF_MEMORY();
    job->engine = engine;
    job->command = command;
    job->in_background = false;
    job->elements = command->kind == YK_COMMAND_RUN ? elements_of(&command->run) : 0;
    job->is_long = may_be_long(command, job->elements);
    atomic_init(&job->executed, false);
    atomic_init(&job->finished, false);
    atomic_init(&job->followers, NULL);
    atomic_init(&job->blockers, command->after.count + 1);
    const yk_status status = command->worker == YK_PLACED_LATE ? yk_placement_admit(job) : YK_OK;
    if (status == YK_OK)
        command->task = job;
    else
        free(job);
    return status;
}

static void start_job(yk_job *job)
{
    yk_edge *edge = (yk_edge *)(job + 1);
    size_t passed = 1;
    YK_EACH(const yk_link, earlier, job->command->after)
        passed += !earlier->command->task || !follow(job, earlier->command->task, edge++);
    if (atomic_fetch_sub(&job->blockers, passed) > passed)
        return;
    if (job->command->worker == YK_ANY_WORKER) {
        yk_job_execute(job);
        yk_direct_finish(job, -1);
    } else {
        yk_crew_offer(job, -1);
    }
}

/* A replay's strands wait for one another, so either all of them start or none does. */
yk_status yk_direct_submit(yk_engine *engine, yk_batch *batch)
{
    yk_status status = YK_OK;
    int long_jobs = 0;
    YK_EACH(yk_command *, command, batch->commands)
        if (status == YK_OK && (*command)->kind != YK_COMMAND_FREE) {
            status = create_job(engine, *command);
            long_jobs += status == YK_OK && ((yk_job *)(*command)->task)->is_long;
        }
    if (status != YK_OK) {
        YK_EACH(yk_command *, command, batch->commands) {
            free((*command)->task);
            (*command)->task = NULL;
        }
        return status;
    }
    yk_crew_expect(long_jobs);
    YK_EACH(yk_command *, command, batch->commands)
        if ((*command)->task)
            start_job((*command)->task);
    return YK_OK;
}

/* ---- Retiring ---- */

static bool has_finished(void *job)
{
    return ((const yk_job *)job)->finished;
}

void yk_direct_wait(yk_job *job)
{
    yk_crew_wait(job, has_finished, job);
}

void yk_direct_release(yk_job *job)
{
    const yk_command *command = job->command;
    if (command->kind == YK_COMMAND_RUN && command->outcome.done) {
        yk_kernel_info *kernel = command->run.loop->kernel;
        const double seconds = yk_command_seconds(command) + 1e-9;
        kernel->seconds_per_iteration = seconds / (double)yk_box_volume(&command->run.chunk.box);
        kernel->seconds_per_element = seconds / job->elements;
    }
    free(job);
}
