#include "engine/codelets.h"

#include "exec/simulated/hooks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void execute(void *buffers[], void *job)
{
    (void)buffers;
    yk_job_execute(job);
}

/* These block until the device is done, which leaves the core to a device that shares it and gives
 * exact timings. */
struct starpu_codelet yk_codelet_pinned = {
    .cpu_funcs = {execute},
    .opencl_funcs = {execute},
    .cuda_funcs = {execute},
    .nbuffers = STARPU_VARIABLE_NBUFFERS,
    .flags = STARPU_CODELET_SIMGRID_EXECUTE,
    .name = "yoke",
};

struct starpu_codelet yk_codelet_flush = {
    .where = STARPU_NOWHERE,
    .nbuffers = 1,
    .modes = {STARPU_R},
    .specific_nodes = 1,
    .nodes = {STARPU_MAIN_RAM},
    .name = "flush",
};

/* Left to itself, StarPU would bring the whole of the source to the worker's memory. */
static yk_status add_peer_codelet(yk_engine *engine, int source)
{
    YK_TRY(YK_RESERVE(engine->codelets, engine->codelets.count + 1));
    struct starpu_codelet *codelet = malloc(sizeof *codelet);
    if (!codelet)
        return YK_OUT_OF_MEMORY();
    const int owner = engine->starpu_workers[yk_device_of(engine->machine, source)];
    *codelet = (struct starpu_codelet){
        .cuda_funcs = {execute},
        .nbuffers = STARPU_VARIABLE_NBUFFERS,
        .specific_nodes = 1,
        .nodes = {(int)starpu_worker_get_memory_node((unsigned)owner), STARPU_SPECIFIC_NODE_LOCAL},
        .flags = STARPU_CODELET_SIMGRID_EXECUTE,
        .name = "yoke_peer_copy"};
    engine->codelets.items[engine->codelets.count++] = engine->peer_codelets[source] = codelet;
    return YK_OK;
}

yk_status yk_codelet_for_pinned(yk_engine *engine, const yk_command *command,
                                struct starpu_codelet **codelet)
{
    const yk_piece *source = command->kind == YK_COMMAND_COPY ? command->copy.from.piece : NULL;
    *codelet = &yk_codelet_pinned;
    if (!source || source->memory == yk_memory_of(engine->machine, command->worker))
        return YK_OK;
    if (!engine->peer_codelets[source->memory])
        YK_TRY(add_peer_codelet(engine, source->memory));
    *codelet = engine->peer_codelets[source->memory];
    return YK_OK;
}

static int can_execute(unsigned worker, struct starpu_task *task, unsigned implementation)
{
    const yk_job *job = (const yk_job *)task;
    return implementation == 0 &&
           yk_task_allows(&job->ready, job->engine->devices_of_workers[worker]);
}

static uint32_t hash_shape(const yk_box *box, uint32_t hash)
{
    for (int axis = 0; axis < box->rank; axis++)
        hash = starpu_hash_crc32c_be((uint32_t)yk_span_length(box->axis[axis]), hash);
    return hash;
}

/* StarPU keeps a time for each footprint. Its own would see only the handles, which work on cores
 * lacks. */
static uint32_t footprint_of(struct starpu_task *task)
{
    const yk_run *run = &((const yk_job *)task)->command->run;
    uint32_t hash = hash_shape(&run->range.box, 0);
    for (int index = 0; index < run->loop->operand_count; index++)
        hash = hash_shape(&run->places[index].view.box, hash);
    return hash;
}

typedef struct late_codelet {
    struct starpu_codelet codelet;
    struct starpu_perfmodel model;
    char symbol[96];
} late_codelet;

/* The symbol names the file in which StarPU keeps the times from run to run. */
static void add_history_model(late_codelet *late, const yk_task_kind *kind)
{
    snprintf(late->symbol, sizeof late->symbol, "yoke_%.64s_%d", kind->kernel_name, kind->index);
    for (char *bad = late->symbol; (bad = strpbrk(bad, "/ .")); bad++)
        *bad = '_';
    late->model = (struct starpu_perfmodel){
        .type = STARPU_HISTORY_BASED, .symbol = late->symbol, .footprint = footprint_of};
    late->codelet.model = &late->model;
}

yk_status yk_codelet_for(yk_engine *engine, yk_placement *placement,
                         struct starpu_codelet **codelet)
{
    if (!placement->codelet) {
        YK_TRY(YK_RESERVE(engine->codelets, engine->codelets.count + 1));
        late_codelet *late = calloc(1, sizeof *late);
        if (!late)
            return YK_OUT_OF_MEMORY();
        /* While an asynchronous kernel runs, StarPU takes the worker's next task and fetches its
         * inputs. */
        late->codelet =
            (struct starpu_codelet){.cpu_funcs = {execute},
                                    .opencl_funcs = {execute},
                                    .opencl_flags = {engine->prefetch ? STARPU_OPENCL_ASYNC : 0},
                                    .cuda_funcs = {execute},
                                    .cuda_flags = {engine->prefetch ? STARPU_CUDA_ASYNC : 0},
                                    .can_execute = can_execute,
                                    .flags = STARPU_CODELET_SIMGRID_EXECUTE,
                                    .nbuffers = STARPU_VARIABLE_NBUFFERS,
                                    .name = placement->kind.kernel_name};
        if (yk_is_simulated())
            late->codelet.model = yk_simulated_model();
        else if (engine->starpu_places)
            add_history_model(late, &placement->kind);
        engine->codelets.items[engine->codelets.count++] = placement->codelet = late;
    }
    *codelet = placement->codelet;
    return YK_OK;
}
