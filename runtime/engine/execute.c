/* Carries out one step, on whichever thread StarPU gives it to. */
#include "base/clock.h"
#include "device/cpu.h"
#include "device/host_memory.h"
#include "device/launch.h"
#include "engine/handles.h"
#include "engine/job.h"
#include "engine/policy.h"

#include <math.h>

static yk_status copy_box(yk_engine *engine, yk_step *step)
{
    const int memory = yk_memory_of(engine->machine, step->worker);
    yk_copy copy = step->copy;
    copy.from.view = yk_handle_view(&copy.from, memory);
    copy.to.view = yk_handle_view(&copy.to, memory);
    if (!copy.from.piece || !copy.to.piece)
        step->outcome.bytes_moved =
            (uint64_t)(yk_box_volume(&copy.to.view.box) * copy.element_size);
    const yk_status status =
        yk_engine_backend(engine, step->worker)->copy(engine->contexts[memory], &copy);
    return status == YK_OK ? YK_OK
                           : yk_engine_fail_copy(engine, status, &copy.to.view.box, step->worker);
}

static yk_status run_chunk(const yk_job *job)
{
    yk_engine *engine = job->engine;
    yk_step *step = job->step;
    const yk_run *run = &step->run;
    const yk_loop *loop = run->loop;
    yk_view views[YK_MAX_PARAMS];
    for (int index = 0; index < loop->operand_count; index++)
        views[index] = yk_handle_view(&run->places[index], run->memory);
    yk_launch_complete_views(loop, views);
    const yk_status status =
        run->memory == YK_HOST
            ? yk_cpu_run(run, views)
            : yk_engine_backend(engine, step->worker)
                  ->run(engine->contexts[run->memory],
                        *yk_kernel_program(loop->kernel, run->memory, loop->variant), run, views,
                        job->in_background, &step->outcome.bytes_moved);
    if (status == YK_OK)
        return YK_OK;
    return yk_engine_fail(engine,
                          YK_FAIL(status, "%s failed over %s on %s: %s", yk_loop_title(loop).text,
                                  yk_box_format(&run->range.box).text,
                                  engine->machine->devices[step->worker].name, yk_error_message()));
}

/* Late work learns here where it has been placed. */
static void settle(yk_job *job)
{
    yk_step *step = job->step;
    step->worker = job->engine->devices_of_workers[starpu_worker_get_id()];
    step->run.memory = yk_memory_of(job->engine->machine, step->worker);
    if (!yk_task_allows(&job->ready, step->worker))
        yk_engine_fail(job->engine,
                       YK_FAIL(YK_ERROR_SCHEDULER, "%s was given to %s, which may not run it",
                               yk_loop_title(step->run.loop).text,
                               job->engine->machine->devices[step->worker].name));
    job->in_background = job->engine->prefetch && step->run.memory != YK_HOST;
    for (int index = 0; index < step->run.loop->operand_count; index++)
        if (step->run.places[index].mode & YK_OUT)
            step->run.places[index].piece->producer = step->worker;
}

void yk_job_execute(yk_job *job)
{
    yk_step *step = job->step;
    if (step->worker == YK_PLACED_LATE)
        settle(job);
    if (job->engine->failed && (step->kind == YK_STEP_RUN || step->kind == YK_STEP_COMBINE))
        return;
    yk_status status = YK_OK;
    step->outcome.start = yk_clock_seconds();
    if (step->kind == YK_STEP_COPY)
        status = copy_box(job->engine, step);
    else if (step->kind == YK_STEP_RUN)
        status = run_chunk(job);
    else if (step->kind == YK_STEP_COMBINE)
        yk_host_combine(&step->run);
    step->outcome.end = yk_clock_seconds();
    step->outcome.done = status == YK_OK;
    yk_policy_note_activity();
}

void yk_job_end(yk_job *job)
{
    yk_outcome *outcome = &job->step->outcome;
    if (job->in_background && !job->ended && outcome->done) {
        /* It may have been queued behind the device's previous kernel. */
        double *last_end = &job->engine->last_ends[job->step->run.memory];
        outcome->start = fmax(outcome->start, *last_end);
        outcome->end = *last_end = yk_clock_seconds();
    }
    job->ended = true;
    yk_policy_note_activity();
}
