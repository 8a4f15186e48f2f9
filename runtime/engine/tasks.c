/* One StarPU task per command. */
#include "base/clock.h"
#include "engine/codelets.h"
#include "engine/direct.h"
#include "engine/handles.h"
#include "exec/mpi/communicator.h"
#include "exec/placement.h"
#include "exec/simulated/hooks.h"
#include "exec/starpu/policy.h"
#include "platform/process_state.h"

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

/* A command writes only part of a device's piece, so it must keep the rest. */
static enum starpu_data_access_mode mode_of(const yk_place *place, const yk_param *param)
{
    if (place->mode == YK_OUT)
        return STARPU_W;
    return (place->mode & YK_OUT) || yk_param_writes(param) ? STARPU_RW : STARPU_R;
}

static yk_status add_pieces(yk_job *job)
{
    const yk_command *command = job->command;
    if (command->kind == YK_COMMAND_RUN && command->run.memory == YK_HOST)
        return YK_OK;
    /* StarPU frees these. */
    job->task.dyn_handles = malloc(YK_MAX_PARAMS * sizeof(starpu_data_handle_t));
    job->task.dyn_modes = malloc(YK_MAX_PARAMS * sizeof *job->task.dyn_modes);
    if (!job->task.dyn_handles || !job->task.dyn_modes)
        return YK_OUT_OF_MEMORY();
    if (command->kind == YK_COMMAND_ALLOCATE) {
        add_piece(job, command->piece, STARPU_W);
    } else if (command->kind == YK_COMMAND_COPY) {
        add_piece(job, command->copy.from.piece, STARPU_R);
        add_piece(job, command->copy.to.piece, STARPU_RW);
    } else {
        const yk_loop *loop = command->run.loop;
        for (int index = 0; index < loop->operand_count; index++)
            add_piece(job, command->run.places[index].piece,
                      mode_of(&command->run.places[index], loop->operands[index].param));
    }
    return YK_OK;
}

/* ---- Kinds of job ---- */

static void execute_anywhere(void *job)
{
    yk_job_execute(job);
}

static void start_message(void *job)
{
    yk_comm_start_message(job);
}

static void end_late_job(void *job)
{
    yk_job_end(job);
}

static void end_roaming_job(void *argument)
{
    yk_job *job = argument;
    /* StarPU does all of a flush's work, and tells only when it is over. */
    if (job->command->kind == YK_COMMAND_FLUSH) {
        const double now = yk_clock_seconds();
        job->command->outcome = (yk_outcome){.done = true, .start = now, .end = now};
    }
    yk_job_end(job);
    yk_policy_expect_transfers(-1);
}

/* StarPU's workers must stay awake for a job that makes StarPU move data. */
static void watch_transfers(yk_job *job)
{
    job->task.callback_func = end_roaming_job;
    yk_policy_expect_transfers(1);
}

static yk_status describe_late(yk_job *job)
{
    const yk_run *run = &job->command->run;
    YK_TRY(yk_codelet_for(job->engine, run->placement, &job->task.cl));
    YK_TRY(add_pieces(job));
    YK_TRY(yk_placement_admit(job));
    if (job->engine->starpu_places)
        job->task.priority = (int)yk_clamp(job->ready.priority, starpu_sched_get_min_priority(),
                                           starpu_sched_get_max_priority());
    job->task.callback_func = end_late_job;
    if (run->memory == YK_ROAMING)
        watch_transfers(job);
    return YK_OK;
}

static yk_status describe_pinned(yk_job *job)
{
    const yk_command *command = job->command;
    YK_TRY(yk_codelet_for_pinned(job->engine, command, &job->task.cl));
    job->task.workerid = (unsigned)job->engine->starpu_workers[command->worker];
    job->task.execute_on_a_specific_worker = job->engine->starpu_places;
    /* Another worker is waiting for a download. */
    job->task.priority = command->kind == YK_COMMAND_COPY && !command->copy.to.piece;
    return add_pieces(job);
}

static yk_status describe(yk_job *job)
{
    struct starpu_task *task = &job->task;
    task->detach = 0;
    task->cl_arg = task->callback_arg = task->prologue_callback_arg = job;
    if (job->command->worker == YK_PLACED_LATE)
        return describe_late(job);
    if (job->command->worker != YK_ANY_WORKER)
        return describe_pinned(job);
    if (job->command->kind == YK_COMMAND_FLUSH) {
        task->cl = &yk_codelet_flush;
        task->handles[0] = job->command->piece->handle;
        watch_transfers(job);
    } else if (job->command->kind == YK_COMMAND_SEND || job->command->kind == YK_COMMAND_RECEIVE) {
        task->prologue_callback_func = start_message;
        starpu_task_end_dep_add(task, 1);
    } else {
        /* The thread that makes it ready runs it at once, rather than queue it behind a long chunk.
         */
        task->prologue_callback_func = execute_anywhere;
    }
    return YK_OK;
}

/* ---- Submitting ---- */

static bool is_finished(const yk_command *command)
{
    yk_job *job = command->task;
    return !job || (job->engine->has_crew ? job->finished : starpu_task_finished(&job->task));
}

/* StarPU 1.4 counts a dependency twice if it is declared while the earlier task is releasing its
 * successors, and then aborts or starts the later one too soon. So a job closes just before that.
 */
#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION >= 4
static void close_to_successors(void *argument)
{
    yk_job *job = argument;
    starpu_pthread_mutex_lock(&job->successors_lock);
    job->closed = true;
    starpu_pthread_mutex_unlock(&job->successors_lock);
}
#endif

static void start_job(yk_job *job)
{
    starpu_task_init(&job->task);
    starpu_pthread_mutex_init(&job->successors_lock, NULL);
#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION >= 4
    job->task.epilogue_callback_func = close_to_successors;
    job->task.epilogue_callback_arg = job;
#endif
}

static void follow(yk_job *job, yk_job *earlier)
{
    struct starpu_task *predecessor = &earlier->task;
    starpu_pthread_mutex_lock(&earlier->successors_lock);
    if (!earlier->closed)
        starpu_task_declare_deps_array(&job->task, 1, &predecessor);
    starpu_pthread_mutex_unlock(&earlier->successors_lock);
}

static void destroy_job(yk_job *job)
{
    if (!job)
        return;
    starpu_task_clean(&job->task);
    starpu_pthread_mutex_destroy(&job->successors_lock);
    free(job);
}

/* At a kernel's first task, StarPU reads its file of times by the locale. */
static int hand_over(yk_job *job)
{
    if (!job->task.cl || !job->task.cl->model || yk_is_simulated())
        return starpu_task_submit(&job->task);
    const locale_t users = yk_use_plain_locale();
    const int error = starpu_task_submit(&job->task);
    uselocale(users);
    return error;
}

static yk_status submit_command(yk_engine *engine, yk_command *command)
{
    yk_simulated_spend_on_command();
    yk_job *job = calloc(1, sizeof *job);
    if (!job)
        return YK_OUT_OF_MEMORY();
    start_job(job);
    job->engine = engine;
    job->command = command;
    const yk_status status = describe(job);
    if (status != YK_OK) {
        destroy_job(job);
        return status;
    }
    YK_EACH(const yk_link, earlier, command->after)
        if (!is_finished(earlier->command))
            follow(job, earlier->command->task);
    /* The job is then left to StarPU, whose other tasks may point to it. */
    if (hand_over(job) != 0)
        return YK_FAIL(YK_ERROR_DEVICE, "StarPU refused a task");
    command->task = job;
    return YK_OK;
}

yk_status yk_engine_submit(yk_engine *engine, yk_batch *batch)
{
    if (engine->has_crew)
        return yk_direct_submit(engine, batch);
    YK_EACH(yk_command *, command, batch->commands)
        if ((*command)->kind != YK_COMMAND_FREE)
            YK_TRY(submit_command(engine, *command));
    return YK_OK;
}

bool yk_engine_finished(const yk_batch *batch)
{
    for (size_t index = batch->commands.count; index-- > 0;)
        if (!is_finished(batch->commands.items[index]))
            return false;
    return true;
}

/* The last command first, since the others have usually finished by then: each wake-up costs a
 * worker time. */
void yk_engine_wait(const yk_engine *engine, const yk_batch *batch)
{
    for (size_t index = batch->commands.count; index-- > 0;) {
        yk_job *job = batch->commands.items[index]->task;
        if (job && engine->has_crew)
            yk_direct_wait(job);
        else if (job && starpu_task_wait(&job->task) != 0)
            return;
    }
}

void yk_engine_release(yk_batch *batch)
{
    YK_EACH(yk_command *, command, batch->commands) {
        yk_job *job = (*command)->task;
        if (job && job->engine->has_crew)
            yk_direct_release(job);
        else
            destroy_job(job);
        if ((*command)->kind == YK_COMMAND_FREE)
            yk_engine_release_piece((*command)->piece);
    }
}
