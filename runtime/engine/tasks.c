/* One StarPU task per step. */
#include "engine/codelets.h"
#include "engine/handles.h"
#include "engine/placement.h"
#include "engine/policy.h"

#include <stdlib.h>

/* ---- Data ---- */

static void add_piece(yk_job *job, yk_piece *piece, enum starpu_data_access_mode mode)
{
    struct starpu_task *task = &job->task;
    if (!piece)
        return;
    yk_handle_register(job->engine, piece);
    int slot = 0;
    while (slot < task->nbuffers && task->dyn_handles[slot] != piece->handle)
        slot++;
    task->dyn_modes[slot] = slot < task->nbuffers ? task->dyn_modes[slot] | mode : mode;
    task->dyn_handles[slot] = piece->handle;
    task->nbuffers += slot == task->nbuffers;
}

/* A step writes only part of a device's piece, so it must keep the rest. */
static enum starpu_data_access_mode mode_of(const yk_place *place, const yk_param *param)
{
    if (place->mode == YK_OUT)
        return STARPU_W;
    return (place->mode & YK_OUT) || yk_param_writes(param) ? STARPU_RW : STARPU_R;
}

static yk_status add_pieces(yk_job *job)
{
    const yk_step *step = job->step;
    if (step->kind == YK_STEP_RUN && step->run.memory == YK_HOST)
        return YK_OK;
    /* StarPU frees these. */
    job->task.dyn_handles = malloc(YK_MAX_PARAMS * sizeof(starpu_data_handle_t));
    job->task.dyn_modes = malloc(YK_MAX_PARAMS * sizeof *job->task.dyn_modes);
    if (!job->task.dyn_handles || !job->task.dyn_modes)
        return YK_OUT_OF_MEMORY();
    if (step->kind == YK_STEP_ALLOCATE) {
        add_piece(job, step->piece, STARPU_W);
    } else if (step->kind == YK_STEP_COPY) {
        add_piece(job, step->copy.from.piece, STARPU_R);
        add_piece(job, step->copy.to.piece, STARPU_RW);
    } else {
        const yk_loop *loop = step->run.loop;
        for (int index = 0; index < loop->operand_count; index++)
            add_piece(job, step->run.places[index].piece,
                      mode_of(&step->run.places[index], loop->operands[index].param));
    }
    return YK_OK;
}

/* ---- Kinds of job ---- */

static void execute_anywhere(void *job)
{
    yk_job_execute(job);
}

static void end_late_job(void *job)
{
    yk_job_end(job);
}

static void end_roaming_job(void *argument)
{
    yk_job *job = argument;
    yk_job_end(job);
    yk_policy_expect_transfers(-1);
}

/* StarPU's workers must stay awake for a job that makes StarPU move data. */
static void watch_transfers(yk_job *job)
{
    job->task.callback_func = end_roaming_job;
    yk_policy_expect_transfers(1);
}

static int usable_target(const yk_engine *engine, const yk_ready_task *task, int target)
{
    for (int device = 0; target >= 0 && device < engine->machine->device_count; device++)
        if ((int)engine->machine->devices[device].info.kind == target &&
            yk_task_allows(task, device))
            return target;
    return -1;
}

static yk_status describe_late(yk_job *job)
{
    const yk_run *run = &job->step->run;
    const yk_options *options = &run->loop->options;
    job->ready =
        (yk_ready_task){.kind = &run->placing->kind,
                        .name = options->name[0] ? options->name : run->placing->kind.kernel_name,
                        .priority = options->priority,
                        .workers = run->placing->workers};
    job->ready.target = usable_target(job->engine, &job->ready, options->target);
    YK_TRY(yk_codelet_for(job->engine, run->placing, &job->task.cl));
    YK_TRY(add_pieces(job));
    if (job->engine->starpu_places)
        job->task.priority = (int)yk_clamp(options->priority, starpu_sched_get_min_priority(),
                                           starpu_sched_get_max_priority());
    else
        YK_TRY(yk_placement_admit(run->placing));
    job->task.callback_func = end_late_job;
    if (run->memory == YK_ROAMING)
        watch_transfers(job);
    return YK_OK;
}

static yk_status describe_pinned(yk_job *job)
{
    const yk_step *step = job->step;
    job->task.cl = &yk_codelet_pinned;
    job->task.workerid = (unsigned)job->engine->starpu_workers[step->worker];
    job->task.execute_on_a_specific_worker = job->engine->starpu_places;
    /* Another worker is waiting for a download. */
    job->task.priority = step->kind == YK_STEP_COPY && !step->copy.to.piece;
    return add_pieces(job);
}

static yk_status describe(yk_job *job)
{
    struct starpu_task *task = &job->task;
    task->detach = 0;
    task->cl_arg = task->callback_arg = task->prologue_callback_arg = job;
    if (job->step->worker == YK_PLACED_LATE)
        return describe_late(job);
    if (job->step->worker != YK_ANY_WORKER)
        return describe_pinned(job);
    if (job->step->kind == YK_STEP_FLUSH) {
        task->cl = &yk_codelet_flush;
        task->handles[0] = job->step->piece->handle;
        watch_transfers(job);
    } else {
        /* The thread that makes it ready runs it at once, rather than queue it behind a long chunk.
         */
        task->prologue_callback_func = execute_anywhere;
    }
    return YK_OK;
}

/* ---- Submitting ---- */

static bool is_finished(const yk_step *step)
{
    yk_job *job = step->task;
    return !job || starpu_task_finished(&job->task);
}

static void destroy_job(yk_job *job)
{
    if (job)
        starpu_task_clean(&job->task);
    free(job);
}

static yk_status submit_step(yk_engine *engine, yk_step *step)
{
    yk_job *job = calloc(1, sizeof *job);
    if (!job)
        return YK_OUT_OF_MEMORY();
    starpu_task_init(&job->task);
    job->engine = engine;
    job->step = step;
    const yk_status status = describe(job);
    if (status != YK_OK) {
        destroy_job(job);
        return status;
    }
    YK_EACH(yk_step *, earlier, step->after)
        if (!is_finished(*earlier)) {
            struct starpu_task *predecessor = &((yk_job *)(*earlier)->task)->task;
            starpu_task_declare_deps_array(&job->task, 1, &predecessor);
        }
    /* The job is then left to StarPU, whose other tasks may point to it. */
    if (starpu_task_submit(&job->task) != 0)
        return YK_FAIL(YK_ERROR_DEVICE, "StarPU refused a task");
    step->task = job;
    return YK_OK;
}

yk_status yk_engine_submit(yk_engine *engine, yk_batch *batch)
{
    YK_EACH(yk_step *, step, batch->steps)
        if ((*step)->kind != YK_STEP_FREE)
            YK_TRY(submit_step(engine, *step));
    return YK_OK;
}

bool yk_engine_finished(const yk_batch *batch)
{
    for (size_t index = batch->steps.count; index-- > 0;)
        if (!is_finished(batch->steps.items[index]))
            return false;
    return true;
}

/* The last step first, since the others have usually finished by then: each wake-up costs a worker
 * time. */
void yk_engine_wait(const yk_batch *batch)
{
    for (size_t index = batch->steps.count; index-- > 0;) {
        yk_job *job = batch->steps.items[index]->task;
        if (job && starpu_task_wait(&job->task) != 0)
            return;
    }
}

void yk_engine_release(yk_batch *batch)
{
    YK_EACH(yk_step *, step, batch->steps) {
        destroy_job((*step)->task);
        if ((*step)->kind == YK_STEP_FREE)
            yk_engine_release_piece((*step)->piece);
    }
}
