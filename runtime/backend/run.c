#include "backend/run.h"

#include "backend/program.h"
#include "base/clock.h"
#include "base/status.h"

#include <stdlib.h>

typedef struct work {
    yk_context *context;
    const yk_program *program;
    const yk_run *run;
    const yk_kernel *kernel;
    const yk_view *views;
    yk_geometry geometry; /* a hand-written version counts as one group, and has no table */
} work;

/* ---- Partial results ---- */

/* The groups' results for each reduction, on their way to the host. */
typedef struct readback {
    int64_t places[YK_MAX_PARAMS]; /* in `data` */
    char *data;
} readback;

static int64_t result_bytes(const work *job, int index)
{
    const yk_param *param = &job->kernel->params[index];
    return yk_param_reduces(param) ? yk_view_bytes(&job->views[index], param) : 0;
}

static yk_status enqueue_readback(const work *job, readback *results)
{
    const int64_t alignment = sizeof(yk_value), groups = job->geometry.groups;
    int64_t total = 0;
    for (int index = 0; index < job->kernel->param_count; index++) {
        results->places[index] = total;
        total += yk_ceil_div(groups * result_bytes(job, index), alignment) * alignment;
    }
    results->data = malloc((size_t)total + 1);
    if (!results->data)
        return YK_OUT_OF_MEMORY();
    for (int index = 0; index < job->kernel->param_count; index++)
        if (result_bytes(job, index) > 0)
            YK_TRY(job->context->backend->move_workspace(
                job->context, job->geometry.workspace.starts[index],
                groups * result_bytes(job, index), results->data + results->places[index], false));
    return YK_OK;
}

/* Merges them into the chunk's partial results, and returns their size. */
static uint64_t merge_readback(const work *job, const readback *results)
{
    int64_t total = 0;
    for (int index = 0; index < job->kernel->param_count; index++) {
        const yk_view *view = &job->views[index];
        const int64_t bytes = result_bytes(job, index);
        for (int64_t group = 0; bytes > 0 && group < job->geometry.groups; group++)
            job->kernel->params[index].reduction->merge(
                view->data, results->data + results->places[index] + group * bytes,
                yk_box_volume(&view->box));
        total += job->geometry.groups * bytes;
    }
    return (uint64_t)total;
}

/* ---- Launching ---- */

/* Each reduction gets one copy on the device, which starts at the identity. Scratch gets no buffer.
 */
static yk_status enqueue_version(const work *job)
{
    yk_context *context = job->context;
    yk_view views[YK_MAX_PARAMS];
    for (int index = 0; index < job->kernel->param_count; index++) {
        const int64_t start = job->geometry.workspace.starts[index];
        views[index] = job->views[index];
        if (result_bytes(job, index) == 0)
            continue;
        YK_TRY(context->backend->move_workspace(context, start, result_bytes(job, index),
                                                views[index].data, true));
        views[index].data = context->workspace;
        views[index].offset += start / yk_type_size(job->kernel->params[index].type);
    }
    return context->backend->launch_version(context, job->program->codes, job->run, views);
}

static yk_status enqueue_body(const work *job)
{
    yk_context *context = job->context;
    void *buffers[YK_MAX_PARAMS];
    for (int index = 0; index < job->kernel->param_count; index++)
        buffers[index] = yk_param_is_private(&job->kernel->params[index]) ? context->workspace
                                                                          : job->views[index].data;
    return context->backend->launch_body(context,
                                         yk_program_code(job->program, job->geometry.group_size),
                                         job->kernel, &job->geometry, buffers);
}

static yk_status launch(const work *job, bool in_background, uint64_t *bytes_moved)
{
    const yk_backend *backend = job->context->backend;
    /* Partial results must be merged before the task ends. */
    const bool reduces = yk_kernel_reduces(job->kernel);
    readback results = {0};
    backend->begin(job->context, job->run->placement != NULL);
    yk_status status = backend->reserve(job->context, job->geometry.workspace.bytes);
    if (status == YK_OK)
        status = job->program->tuner ? enqueue_body(job) : enqueue_version(job);
    if (status == YK_OK && reduces)
        status = enqueue_readback(job, &results);
    status = backend->end(job->context, status, reduces || !in_background);
    if (status == YK_OK && results.data)
        *bytes_moved = merge_readback(job, &results);
    free(results.data);
    return status;
}

/* ---- Tuning ---- */

/* The planner has made room for a group of the default size, and for no larger one. */
static bool may_tune(const work *job)
{
    const yk_group_sizes *sizes = &job->program->sizes;
    for (int index = 1; index < sizes->count; index++)
        if (yk_group_is_too_costly(job->kernel, job->views, sizes->items[index]))
            return false;
    return !job->run->loop->options.reproducible;
}

/* It waits for earlier kernels first and for its own after, so that the time is its own alone. */
static yk_status launch_on_trial(const work *job, yk_launch_size size, uint64_t *bytes_moved)
{
    const yk_backend *backend = job->context->backend;
    backend->begin(job->context, false);
    YK_TRY(backend->end(job->context, backend->reserve(job->context, job->geometry.workspace.bytes),
                        true));
    const double start = yk_clock_seconds();
    YK_TRY(launch(job, false, bytes_moved));
    yk_tuner_record(job->program->tuner, size, yk_clock_seconds() - start);
    return YK_OK;
}

yk_status yk_run_on_accelerator(yk_context *context, const yk_program *program, const yk_run *run,
                                const yk_view *views, bool in_background, uint64_t *bytes_moved)
{
    work job = {context, program, run, &run->loop->kernel->source, views, {.groups = 1}};
    if (!program->tuner) {
        job.geometry.workspace = yk_workspace_lay_out(job.kernel, views, 1);
        return launch(&job, in_background, bytes_moved);
    }
    const yk_launch_size size = yk_launch_size_of(&run->range);
    const yk_turn turn = may_tune(&job) ? yk_tuner_choose(program->tuner, size)
                                        : (yk_turn){program->tuner->shapes[0], false};
    yk_geometry_lay_out(job.kernel, &run->range, views, turn.shape,
                        yk_program_code(program, turn.shape.size)->most_groups, &job.geometry);
    return turn.is_trial ? launch_on_trial(&job, size, bytes_moved)
                         : launch(&job, in_background, bytes_moved);
}
