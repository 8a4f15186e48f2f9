/* Enqueues a run on any accelerator: a launch for each block, and then what finishes or reads back
 * its reductions. */
#include "backend/launch.h"
#include "backend/operation.h"
#include "backend/program.h"

#include <string.h>

typedef struct run_state {
    yk_context *context;
    yk_operation *operation;
    const yk_program *program;
    const yk_run *run;
    const yk_kernel *kernel;
    yk_blocks blocks;
    int64_t staged_bytes; /* of the operation's staging buffer, by earlier blocks */

    /* Of the blocks that are being enqueued. */
    size_t first_block;
    yk_view views[YK_MAX_PARAMS];
    yk_launch_plan plan;
} run_state;

static const yk_partial *partials_of(const run_state *state, int64_t block)
{
    const size_t number = state->first_block + (size_t)block;
    return &state->run->partials[number * state->blocks.partials_each];
}

static const yk_range *range_of(const run_state *state, int64_t block)
{
    return state->blocks.partials_each > 0 ? &partials_of(state, block)->range : &state->run->range;
}

static yk_status reserve_workspace(run_state *state)
{
    yk_context *context = state->context;
    yk_workspace_lay_out(state->kernel, state->views, &state->plan);
    YK_TRY(yk_context_reserve(context, &context->workspace, state->plan.workspace_bytes));
    state->plan.workspace = context->workspace.buffer;
    return YK_OK;
}

/* ---- Partial results ---- */

static int64_t bytes_of(const run_state *state, const yk_partial *partial)
{
    return yk_view_bytes(&partial->view, &state->kernel->params[partial->operand]);
}

static yk_status take_staging(const run_state *state)
{
    const yk_run *run = state->run;
    int64_t bytes = 0;
    for (size_t index = 0; index < run->partial_count; index++)
        bytes += bytes_of(state, &run->partials[index]) + YK_RESULT_ALIGNMENT;
    return yk_staging_take(state->context, bytes, &state->operation->staging);
}

/* The staging buffer holds an image of the workspace's results. */
static int64_t staged_start(const run_state *state, const yk_partial *partial, int64_t block)
{
    return state->staged_bytes + state->plan.result_starts[partial->operand] -
           state->plan.results_start + block * bytes_of(state, partial);
}

static yk_status move_results(const run_state *state, bool upload)
{
    yk_context *context = state->context;
    const yk_box box = YK_BOX({state->plan.results_start, state->plan.workspace_bytes});
    if (yk_box_is_empty(&box))
        return YK_OK;
    const yk_place host = {
        .memory = YK_HOST,
        .view = yk_view_dense(state->operation->staging.data + state->staged_bytes, &box)};
    const yk_place device = {.memory = state->run->memory,
                             .view = {.data = state->plan.workspace, .stride = {1}, .box = box}};
    const yk_copy copy = {
        .from = upload ? host : device, .to = upload ? device : host, .element_size = 1};
    return context->backend->enqueue_copy(context, state->operation, &copy);
}

static yk_status read_results_back(run_state *state)
{
    yk_operation *operation = state->operation;
    for (int64_t block = 0; block < state->plan.blocks; block++)
        for (size_t index = 0; index < state->blocks.partials_each; index++) {
            const yk_partial *partial = &partials_of(state, block)[index];
            const yk_readback result = {partial->view.data, staged_start(state, partial, block),
                                        bytes_of(state, partial)};
            YK_TRY(YK_PUSH(operation->readbacks, result));
            operation->bytes_moved += (uint64_t)result.bytes;
        }
    YK_TRY(move_results(state, false));
    state->staged_bytes += state->plan.workspace_bytes - state->plan.results_start;
    return YK_OK;
}

/* ---- Hand-written versions ---- */

/* Each reduction gets one copy on the device, which starts at the identity. Scratch gets no buffer.
 */
static yk_status enqueue_version(run_state *state)
{
    yk_context *context = state->context;
    YK_TRY(reserve_workspace(state));
    for (size_t index = 0; index < state->blocks.partials_each; index++) {
        const yk_partial *partial = &partials_of(state, 0)[index];
        yk_view *view = &state->views[partial->operand];
        memcpy(state->operation->staging.data + staged_start(state, partial, 0), partial->view.data,
               (size_t)bytes_of(state, partial));
        view->data = state->plan.workspace;
        view->offset += state->plan.result_starts[partial->operand] /
                        yk_type_size(state->kernel->params[partial->operand].type);
    }
    YK_TRY(move_results(state, true));
    YK_TRY(context->backend->launch_version(context, state->operation, state->program->codes,
                                            state->run, range_of(state, 0), state->views));
    return read_results_back(state);
}

/* ---- Bodies ---- */

/* The planner allows for a group of the default size, and for no larger one. */
static bool may_tune(const run_state *state)
{
    const yk_group_sizes *sizes = &state->program->sizes;
    for (int index = 1; index < sizes->count; index++)
        if (yk_group_is_too_costly(state->kernel, state->views, sizes->items[index]))
            return false;
    return !state->run->loop->options.reproducible;
}

static yk_group_shape choose_shape(const run_state *state)
{
    yk_tuner *tuner = state->program->tuner;
    yk_operation *operation = state->operation;
    if (tuner->shape_count == 1 || !may_tune(state))
        return tuner->shapes[0];
    operation->turn = yk_tuner_choose(tuner, yk_launch_size_of(&state->run->range));
    operation->tuner = operation->turn.is_trial ? tuner : NULL;
    return operation->turn.shape;
}

static yk_status finish(const run_state *state, const yk_code *code, yk_finish_stage stage)
{
    yk_arguments arguments;
    yk_finish_arguments(state->run, state->views, &state->plan, stage, &arguments);
    return state->context->backend->launch(state->context, state->operation, code->finish,
                                           &arguments);
}

static yk_status finish_reductions(run_state *state, const yk_code *code)
{
    const yk_run *run = state->run;
    if (run->finishes_reductions && !run->loop->options.reproducible)
        return finish(state, code, YK_GROUPS_TO_TARGETS);
    YK_TRY(finish(state, code, YK_GROUPS_TO_RESULTS));
    return run->finishes_reductions ? finish(state, code, YK_RESULTS_TO_TARGETS)
                                    : read_results_back(state);
}

/* Every block gets as many groups as the one with the most tiles. A group with no tile leaves the
 * identity, which changes no result. */
static yk_status enqueue_body(run_state *state)
{
    yk_context *context = state->context;
    yk_launch_plan *plan = &state->plan;
    plan->shape = choose_shape(state);
    const yk_code *code = yk_program_code(state->program, plan->shape.size);
    plan->most_groups =
        yk_groups_allowed(state->kernel, state->views, plan->shape.size, code->most_groups);
    yk_tiles_table tiles = {0};
    for (int64_t block = plan->blocks - 1; block >= 0; block--) {
        tiles = yk_tiles_of(range_of(state, block), plan->shape, plan->most_groups);
        plan->groups = yk_clamp(tiles.tiles, plan->groups, plan->most_groups);
    }
    YK_TRY(reserve_workspace(state));
    for (int64_t block = 0; block < plan->blocks; block++) {
        if (block > 0)
            tiles = yk_tiles_of(range_of(state, block), plan->shape, plan->most_groups);
        yk_arguments arguments;
        yk_body_arguments(state->run, state->views, plan, &tiles, block, &arguments);
        YK_TRY(context->backend->launch(context, state->operation, code->function, &arguments));
    }
    return code->finish ? finish_reductions(state, code) : YK_OK;
}

/* ---- Runs ---- */

/* An array reduction takes much of the workspace, so each of its blocks is finished by itself. */
static size_t blocks_at_a_time(const run_state *state)
{
    for (int index = 0; index < state->kernel->param_count; index++)
        if (state->kernel->params[index].kind == YK_PARAM_ARRAY_REDUCTION)
            return 1;
    return state->program->tuner ? state->blocks.count : 1;
}

static yk_status enqueue_blocks(run_state *state)
{
    const yk_run *run = state->run;
    if (run->partial_count > 0 && !run->finishes_reductions)
        YK_TRY(take_staging(state));
    const size_t together = blocks_at_a_time(state);
    for (; state->first_block < state->blocks.count; state->first_block += together) {
        yk_block_views(run, state->blocks, state->first_block, state->views);
        yk_launch_restore_indices(run->loop, state->views);
        state->plan = (yk_launch_plan){.blocks = (int64_t)together};
        YK_TRY(state->program->tuner ? enqueue_body(state) : enqueue_version(state));
    }
    return YK_OK;
}

yk_status yk_operation_run(yk_context *context, const yk_program *program, const yk_run *run,
                           yk_operation **operation)
{
    run_state state = {.context = context,
                       .program = program,
                       .run = run,
                       .kernel = &run->loop->kernel->source,
                       .blocks = yk_blocks_of(run)};
    YK_TRY(yk_operation_create(context, YK_COMPUTE, &state.operation));
    yk_status status = context->backend->begin(context, state.operation);
    if (status == YK_OK)
        status = enqueue_blocks(&state);
    status = context->backend->end(context, state.operation, status);
    return yk_operation_hand_over(context, state.operation, status, operation);
}
