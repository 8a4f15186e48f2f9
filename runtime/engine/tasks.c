/* One StarPU task per step, and one handle per device's piece.
 *
 * StarPU allocates the pieces, and evicts them when a device is full. The planner orders the steps
 * box by box, so StarPU's own ordering, which is by whole handles, is off. */
#include "engine/state.h"

#include <starpu.h>
#include <stdlib.h>

/* A task with what it points to. StarPU does not free it, so later tasks can still depend on it. */
typedef struct job {
    struct starpu_task task;
    yk_engine *engine;
    yk_step *step;
} job;

/* ---- On the workers ---- */

static void execute_anywhere(void *argument)
{
    const job *own = argument;
    yk_engine_execute(own->engine, own->step);
}

static void execute_on_worker(void *buffers[], void *argument)
{
    (void)buffers;
    execute_anywhere(argument);
}

/* Steps block until the device is done, which leaves the core to a device that shares it and gives
 * exact timings. */
static struct starpu_codelet codelet = {
    .cpu_funcs = {execute_on_worker},
    .opencl_funcs = {execute_on_worker},
    .nbuffers = STARPU_VARIABLE_NBUFFERS,
    .name = "yoke",
};

/* ---- Pieces ---- */

static void register_piece(yk_piece *piece)
{
    /* StarPU would keep a freed buffer for a later one of the same size, which seldom comes. */
    static struct starpu_data_interface_ops uncached;
    if (!uncached.dontcache) {
        uncached = starpu_interface_variable_ops;
        uncached.dontcache = 1;
    }
    struct starpu_variable_interface variable = {.id = STARPU_VARIABLE_INTERFACE_ID,
                                                 .elemsize = (size_t)piece->bytes};
    starpu_data_handle_t handle = NULL;
    starpu_data_register(&handle, -1, &variable, &uncached);
    starpu_data_set_sequential_consistency_flag(handle, 0);
    piece->handle = handle;
}

void yk_engine_release_piece(yk_piece *piece)
{
    if (piece && piece->handle) {
        starpu_data_unregister_no_coherency(piece->handle);
        piece->handle = NULL;
    }
}

static void add_piece(struct starpu_task *task, const yk_piece *piece,
                      enum starpu_data_access_mode mode)
{
    if (!piece)
        return;
    int slot = 0;
    while (slot < task->nbuffers && task->dyn_handles[slot] != piece->handle)
        slot++;
    task->dyn_modes[slot] = slot < task->nbuffers ? task->dyn_modes[slot] | mode : mode;
    task->dyn_handles[slot] = piece->handle;
    task->nbuffers += slot == task->nbuffers;
}

/* A step writes only part of a piece, so it must keep the rest: STARPU_RW. */
static yk_status add_pieces(struct starpu_task *task, const yk_step *step)
{
    /* StarPU frees these. */
    task->dyn_handles = malloc(YK_MAX_PARAMS * sizeof(starpu_data_handle_t));
    task->dyn_modes = malloc(YK_MAX_PARAMS * sizeof *task->dyn_modes);
    if (!task->dyn_handles || !task->dyn_modes)
        return YK_OUT_OF_MEMORY();
    if (step->kind == YK_STEP_ALLOCATE) {
        register_piece(step->piece);
        add_piece(task, step->piece, STARPU_W);
    } else if (step->kind == YK_STEP_COPY) {
        add_piece(task, step->copy.from.piece, STARPU_R);
        add_piece(task, step->copy.to.piece, STARPU_RW);
    } else {
        const yk_loop *loop = step->run.loop;
        for (int index = 0; index < loop->operand_count; index++)
            add_piece(task, step->run.places[index].piece,
                      yk_param_writes(loop->operands[index].param) ? STARPU_RW : STARPU_R);
    }
    return YK_OK;
}

/* ---- Tasks ---- */

static bool is_finished(const yk_step *step)
{
    job *own = step->task;
    return !own || starpu_task_finished(&own->task);
}

static yk_status describe(job *own)
{
    struct starpu_task *task = &own->task;
    const yk_step *step = own->step;
    task->detach = 0;
    if (step->worker == YK_ANY_WORKER) {
        /* The thread that makes it ready runs it at once, rather than queue it behind a long chunk.
         */
        task->prologue_callback_func = execute_anywhere;
        task->prologue_callback_arg = own;
        return YK_OK;
    }
    task->cl = &codelet;
    task->cl_arg = own;
    task->workerid = (unsigned)own->engine->starpu_workers[step->worker];
    /* Another worker is waiting for a download. */
    task->priority = step->kind == YK_STEP_COPY && !step->copy.to.piece;
    return step->kind == YK_STEP_RUN && step->run.memory == YK_HOST ? YK_OK
                                                                    : add_pieces(task, step);
}

static void destroy_job(job *own)
{
    if (own)
        starpu_task_clean(&own->task);
    free(own);
}

static yk_status submit_step(yk_engine *engine, yk_step *step)
{
    job *own = calloc(1, sizeof *own);
    if (!own)
        return YK_OUT_OF_MEMORY();
    starpu_task_init(&own->task);
    own->engine = engine;
    own->step = step;
    const yk_status status = describe(own);
    if (status != YK_OK) {
        destroy_job(own);
        return status;
    }
    YK_EACH(yk_step *, earlier, step->after)
        if (!is_finished(*earlier)) {
            struct starpu_task *predecessor = &((job *)(*earlier)->task)->task;
            starpu_task_declare_deps_array(&own->task, 1, &predecessor);
        }
    /* The job is then left to StarPU, whose other tasks may point to it. */
    if (starpu_task_submit(&own->task) != 0)
        return YK_FAIL(YK_ERROR_DEVICE, "StarPU refused a task");
    step->task = own;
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
        job *own = batch->steps.items[index]->task;
        if (own && starpu_task_wait(&own->task) != 0)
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
