/* Carries out one step, on whichever thread StarPU gives it to. */
#include "base/clock.h"
#include "device/cpu.h"
#include "device/host_memory.h"
#include "device/launch.h"
#include "engine/state.h"

#include <starpu.h>
#include <stdio.h>

/* The task has the piece's handle, so StarPU has put it in this worker's memory. */
static void *buffer_of(const yk_piece *piece)
{
    const void *variable =
        starpu_data_get_interface_on_node(piece->handle, starpu_worker_get_local_memory_node());
    return (void *)STARPU_VARIABLE_GET_PTR(variable); /* NOLINT(performance-no-int-to-ptr) */
}

static yk_status copy_box(yk_engine *engine, yk_step *step)
{
    yk_copy copy = step->copy;
    if (copy.from.piece)
        copy.from.view.data = buffer_of(copy.from.piece);
    if (copy.to.piece)
        copy.to.view.data = buffer_of(copy.to.piece);
    if (!copy.from.piece || !copy.to.piece)
        step->outcome.bytes_moved =
            (uint64_t)(yk_box_volume(&copy.to.view.box) * copy.element_size);
    yk_context *context = engine->contexts[yk_memory_of(engine->machine, step->worker)];
    const yk_status status = yk_engine_backend(engine, step->worker)->copy(context, &copy);
    if (status == YK_OK)
        return YK_OK;
    return YK_FAIL(status, "copying %s on %s: %s", yk_box_format(&copy.to.view.box).text,
                   engine->machine->devices[step->worker].name, yk_error_message());
}

static yk_status run_chunk(yk_engine *engine, yk_step *step)
{
    const yk_run *run = &step->run;
    const yk_loop *loop = run->loop;
    yk_view views[YK_MAX_PARAMS];
    yk_launch_views(run, views);
    for (int index = 0; index < loop->operand_count; index++)
        if (run->places[index].piece)
            views[index].data = buffer_of(run->places[index].piece);
    const yk_status status =
        run->memory == YK_HOST
            ? yk_cpu_run(run, views)
            : yk_engine_backend(engine, step->worker)
                  ->run(engine->contexts[run->memory],
                        *yk_kernel_program(loop->kernel, run->memory, loop->variant), run, views,
                        &step->outcome.bytes_moved);
    if (status == YK_OK)
        return YK_OK;
    return YK_FAIL(status, "kernel '%s' failed over %s on %s: %s", loop->kernel->source.name,
                   yk_box_format(&run->range.box).text, engine->machine->devices[step->worker].name,
                   yk_error_message());
}

void yk_engine_execute(yk_engine *engine, yk_step *step)
{
    if (engine->failed && (step->kind == YK_STEP_RUN || step->kind == YK_STEP_COMBINE))
        return;
    yk_status status = YK_OK;
    step->outcome.start = yk_clock_seconds();
    if (step->kind == YK_STEP_COPY)
        status = copy_box(engine, step);
    else if (step->kind == YK_STEP_RUN)
        status = run_chunk(engine, step);
    else if (step->kind == YK_STEP_COMBINE)
        yk_host_combine(&step->run);
    step->outcome.end = yk_clock_seconds();
    step->outcome.done = status == YK_OK;
    if (status != YK_OK && step->kind == YK_STEP_COPY)
        engine->lost_data = true;
    if (status != YK_OK && !atomic_exchange(&engine->failed, true)) {
        engine->failure = status;
        snprintf(engine->message, sizeof engine->message, "%s", yk_error_message());
    }
}
