/* Carries out one command, on whichever thread StarPU gives it to. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/host_memory.h"
#include "backend/launch.h"
#include "base/clock.h"
#include "engine/handles.h"
#include "engine/job.h"
#include "engine/replay.h"
#include "engine/watch.h"
#include "exec/mpi/communicator.h"
#include "exec/starpu/policy.h"

#include <math.h>

static yk_status copy_box(yk_engine *engine, yk_command *command)
{
    const int memory = yk_memory_of(engine->machine, command->worker);
    yk_copy copy = command->copy;
    copy.from.view = yk_handle_view(&copy.from, memory);
    copy.to.view = yk_handle_view(&copy.to, memory);
    if (!copy.from.piece || !copy.to.piece || copy.from.piece->memory != memory)
        command->outcome.bytes_moved =
            (uint64_t)(yk_box_volume(&copy.to.view.box) * copy.element_size);
    const yk_status status =
        yk_engine_backend(engine, command->worker)->copy(engine->contexts[memory], &copy);
    return status == YK_OK
               ? YK_OK
               : yk_engine_fail_copy(engine, status, &copy.to.view.box, command->worker);
}

static void fail_in_background(void *subject, yk_status status)
{
    const yk_job *job = subject;
    job->command->outcome.done = false;
    yk_comm_abort(yk_engine_fail_run(job->engine, status, job->command));
}

static yk_status launch(const yk_job *job, const yk_run *run, const yk_partial *partials,
                        size_t count)
{
    yk_engine *engine = job->engine;
    yk_command *command = job->command;
    const yk_loop *loop = run->loop;
    yk_view views[YK_MAX_PARAMS];
    for (int index = 0; index < loop->operand_count; index++)
        views[index] = loop->operands[index].array
                           ? yk_handle_view(&run->places[index], run->memory)
                           : (yk_view){.data = NULL};
    for (size_t index = 0; index < count; index++)
        views[partials[index].operand] = partials[index].view;
    yk_launch_complete_views(loop, views);
    if (run->memory == YK_HOST)
        return yk_cpu_run(run, views);
    yk_launch_restore_indices(loop, views);
    uint64_t bytes_moved = 0;
    yk_context *context = job->in_background
                              ? yk_engine_begin_errand(engine, run->memory,
                                                       (yk_errand){fail_in_background, (void *)job})
                              : engine->contexts[run->memory];
    YK_TRY(yk_engine_backend(engine, command->worker)
               ->run(context, *yk_kernel_program(loop->kernel, run->memory, loop->variant), run,
                     views, job->in_background, &bytes_moved));
    command->outcome.bytes_moved += bytes_moved;
    return YK_OK;
}

/* One launch, or one for each block of a reproducible reduction. */
static yk_status launch_blocks(const yk_job *job)
{
    yk_run block = job->command->run;
    if (block.partial_count == 0)
        return launch(job, &block, NULL, 0);
    size_t each = 1;
    while (each < block.partial_count && block.partials[each].operand != block.partials[0].operand)
        each++;
    for (size_t first = 0; first < block.partial_count; first += each) {
        block.range = block.partials[first].range;
        YK_TRY(launch(job, &block, &block.partials[first], each));
    }
    return YK_OK;
}

static yk_status run_chunk(const yk_job *job)
{
    const yk_command *command = job->command;
    const bool takes_core = command->run.memory == YK_HOST ||
                            job->engine->machine->devices[command->worker].info.shares_the_cpu;
    const yk_kernel_info *kernel = command->run.loop->kernel;
    if (command->outcome.flop == 0) /* or placement it has worked that out */
        job->command->outcome.flop =
            kernel->cost ? yk_launch_cost(&command->run).flop
                         : kernel->flop * (double)yk_box_volume(&command->run.chunk.box);
    yk_comm_note_core(takes_core);
    const yk_status status = launch_blocks(job);
    yk_comm_note_core(-takes_core);
    return status == YK_OK ? YK_OK : yk_engine_fail_run(job->engine, status, command);
}

static void note_visit(const yk_place *place, int worker, int memory)
{
    if (place->mode & YK_OUT) {
        place->piece->producer = worker;
        __atomic_store_n(&place->piece->holders, yk_memory_bit(memory), __ATOMIC_RELAXED);
    } else if (place->mode & YK_IN) {
        __atomic_fetch_or(&place->piece->holders, yk_memory_bit(memory), __ATOMIC_RELAXED);
    }
}

/* Late work learns here where it has been placed. */
static void settle(yk_job *job)
{
    yk_command *command = job->command;
    const bool roams = command->run.memory == YK_ROAMING;
    command->worker = job->engine->has_crew
                          ? job->device
                          : job->engine->devices_of_workers[starpu_worker_get_id()];
    command->run.memory = yk_memory_of(job->engine->machine, command->worker);
    if (!yk_task_allows(&job->ready, command->worker))
        yk_engine_fail(job->engine,
                       YK_FAIL(YK_ERROR_SCHEDULER, "%s was given to %s, which may not run it",
                               yk_loop_title(command->run.loop).text,
                               job->engine->machine->devices[command->worker].name));
    job->in_background = job->engine->prefetch && command->run.memory != YK_HOST;
    for (int index = 0; roams && index < command->run.loop->operand_count; index++)
        note_visit(&command->run.places[index], command->worker, command->run.memory);
}

static void carry_out(yk_job *job)
{
    yk_command *command = job->command;
    if (command->worker == YK_PLACED_LATE)
        settle(job);
    if ((job->engine->failed || job->engine->cancelled) &&
        (command->kind == YK_COMMAND_RUN || command->kind == YK_COMMAND_COMBINE))
        return;
    yk_status status = YK_OK;
    command->outcome.start = yk_clock_seconds();
    if (command->kind == YK_COMMAND_COPY)
        status = copy_box(job->engine, command);
    else if (command->kind == YK_COMMAND_RUN)
        status = run_chunk(job);
    else if (command->kind == YK_COMMAND_COMBINE)
        yk_host_combine(&command->run);
    else if (command->kind == YK_COMMAND_MOVE)
        yk_cpu_move(&command->message);
    else if (command->kind == YK_COMMAND_STRAND)
        status = yk_strand_run(job->engine, command);
    yk_comm_abort(status);
    command->outcome.end = yk_clock_seconds();
    command->outcome.done = status == YK_OK;
}

void yk_command_carry_out(yk_engine *engine, yk_command *command)
{
    carry_out(&(yk_job){.engine = engine, .command = command});
}

void yk_job_execute(yk_job *job)
{
    carry_out(job);
    yk_policy_note_activity();
    job->executed = true;
    yk_watch_notify();
}

void yk_job_end(yk_job *job)
{
    yk_outcome *outcome = &job->command->outcome;
    if (job->in_background && !job->ended && outcome->done) {
        /* It may have been queued behind the device's previous kernel. */
        double *last_end = &job->engine->last_ends[job->command->run.memory];
        outcome->start = fmax(outcome->start, *last_end);
        outcome->end = *last_end = yk_clock_seconds();
    }
    job->ended = true;
    yk_policy_note_activity();
}
