/* Enqueues a run on any accelerator: a launch for each block, and then what finishes or reads back
 * its reductions. */
#include "backend/launch.h"
#include "backend/operation.h"
#include "backend/row_copy.h"

#include <string.h>

enum {
    /* Work-items' scratch and partial results may take this much, or a 64th of the device's memory.
     * Fewer groups are launched if they would take more. */
    LEAST_WORKSPACE_BUDGET = 32 << 20,
    MEMORY_PER_WORKSPACE = 64
};

typedef struct run_state {
    yk_context *context;
    yk_operation *operation;
    const yk_program *program;
    const yk_run *run;
    const yk_kernel *kernel;
    yk_blocks blocks;
    yk_launch_limits limits;
    int64_t staged_bytes; /* of the operation's staging buffer, by earlier blocks */
    bool has_rows;        /* some partial result has; the lists come first in that buffer */
    int64_t listed_rows;  /* there so far */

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

static const yk_range *view_block(run_state *state, size_t block)
{
    const yk_range *range = yk_block_views(state->run, state->blocks, block, state->views);
    yk_launch_restore_indices(state->run->loop, state->views);
    return range;
}

/* An atomic parameter that is updated in place has copies of no elements. */
static void drop_needless_copies(run_state *state)
{
    for (int index = 0; index < state->kernel->param_count; index++)
        if (yk_run_updates(state->run, index))
            state->views[index].box.axis[0] = (yk_span){0, 0};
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

static yk_status take_staging(run_state *state)
{
    const yk_run *run = state->run;
    int64_t bytes = 0;
    for (const yk_partial *each = run->partials; each < run->partials + run->partial_count;
         each++) {
        const int64_t list = yk_span_length(each->rows.listed) * (int64_t)sizeof(uint32_t);
        state->staged_bytes += yk_ceil_div(list, YK_RESULT_ALIGNMENT) * YK_RESULT_ALIGNMENT;
        bytes += bytes_of(state, each) + YK_RESULT_ALIGNMENT +
                 yk_type_size(state->kernel->params[each->operand].type);
    }
    return yk_staging_take(state->context, state->staged_bytes + bytes, &state->operation->staging);
}

/* The staging buffer holds an image of the workspace's results. */
static int64_t staged_start(const run_state *state, const yk_partial *partial, int64_t block)
{
    return state->staged_bytes + state->plan.result_starts[partial->operand] -
           state->plan.results_start + block * bytes_of(state, partial);
}

static yk_status move_bytes(const run_state *state, yk_span bytes, bool upload)
{
    yk_context *context = state->context;
    const yk_box box = {1, {bytes}};
    const int64_t start = state->staged_bytes + bytes.begin - state->plan.results_start;
    if (yk_box_is_empty(&box))
        return YK_OK;
    const yk_place host = {.memory = YK_HOST,
                           .view = yk_view_dense(state->operation->staging.data + start, &box)};
    const yk_place device = {.memory = state->run->memory,
                             .view = {.data = state->plan.workspace, .stride = {1}, .box = box}};
    const yk_copy copy = {
        .from = upload ? host : device, .to = upload ? device : host, .element_size = 1};
    return context->backend->enqueue_copy(context, state->operation, &copy);
}

static yk_status move_results(const run_state *state, bool upload)
{
    return move_bytes(state, (yk_span){state->plan.results_start, state->plan.workspace_bytes},
                      upload);
}

/* The only block's. */
static yk_status read_one_back(run_state *state, const yk_readback *result)
{
    const yk_partial *partial = result->partial;
    const int64_t start = state->plan.result_starts[partial->operand];
    if (!partial->rows.set)
        return move_bytes(state, (yk_span){start, start + bytes_of(state, partial)}, false);
    char *staging = state->operation->staging.data;
    yk_row_transfer transfer = {.device = {.memory = state->run->memory, .view = partial->view},
                                .rows = partial->rows,
                                .element_size = result->element_size,
                                .packed = staging + result->start,
                                .list = (uint32_t *)staging + state->listed_rows};
    transfer.device.view.data = state->plan.workspace;
    transfer.device.view.offset += start / result->element_size;
    transfer.device.view.box = partial->box_of_rows;
    state->listed_rows += yk_span_length(partial->rows.listed);
    return yk_row_copier_enqueue(state->context, state->operation, &transfer);
}

static yk_status read_results_back(run_state *state)
{
    yk_operation *operation = state->operation;
    for (int64_t block = 0; block < state->plan.blocks; block++)
        for (size_t index = 0; index < state->blocks.partials_each; index++) {
            const yk_partial *partial = &partials_of(state, block)[index];
            const yk_readback result = {partial, staged_start(state, partial, block),
                                        yk_type_size(state->kernel->params[partial->operand].type)};
            YK_TRY(YK_PUSH(operation->readbacks, result));
            operation->bytes_moved +=
                (uint64_t)(yk_partial_elements(partial) * result.element_size);
            if (state->has_rows)
                YK_TRY(read_one_back(state, &result));
        }
    if (!state->has_rows)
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
    YK_TRY(context->backend->launch_version(context, state->operation, &state->program->code,
                                            state->run, range_of(state, 0), state->views));
    return read_results_back(state);
}

/* ---- Bodies ---- */

/* The order of a reproducible run's terms must depend neither on a race nor on free memory. */
static yk_launch_limits limits_of(const run_state *state)
{
    const yk_context *context = state->context;
    const bool is_reproducible = state->run->loop->options.reproducible;
    const bool has_atomics = context->device->has_atomics && yk_kernel_suits_atomics(state->kernel);
    const uint64_t memory = is_reproducible ? 0 : context->device->info.memory_bytes;
    return (yk_launch_limits){
        .resident_items = state->program->code.resident_items,
        .workspace_bytes = yk_max(LEAST_WORKSPACE_BUDGET, (int64_t)(memory / MEMORY_PER_WORKSPACE)),
        .has_atomics = has_atomics,
        .uses_atomics = has_atomics && !is_reproducible};
}

/* The planner allows for a group of the default size, and for no larger one. */
static bool may_tune(const run_state *state)
{
    const int64_t bytes = yk_item_bytes(state->kernel, state->views, state->limits.uses_atomics);
    return !state->run->loop->options.reproducible &&
           bytes <= state->limits.workspace_bytes / yk_largest_group(&state->context->group_sizes);
}

static yk_status choose_launch(run_state *state)
{
    yk_operation *operation = state->operation;
    state->limits = limits_of(state);
    bool is_narrow = true;
    for (size_t block = 0; block < state->blocks.count; block++)
        is_narrow &= yk_launch_is_narrow(state->kernel, view_block(state, block), state->views);
    drop_needless_copies(state);
    if (yk_program_leaves_room(state->program, state->run))
        operation->small_run = state->run;
    return yk_program_choose(state->program, state->run, state->views, is_narrow, may_tune(state),
                             &operation->choice);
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

static yk_status launch(const run_state *state, int64_t block, const yk_range *range)
{
    yk_arguments arguments;
    yk_body_arguments(state->run, state->views, &state->plan, block, range, &arguments);
    return state->context->backend->launch(state->context, state->operation,
                                           state->operation->choice.code->function, &arguments);
}

/* A range that no grid can cover is halved. */
static yk_status cover(const run_state *state, const yk_range *range)
{
    const yk_launch_grid grid = yk_grid_for(range, &state->plan);
    const int slow = grid.groups[2] > YK_MOST_GROUPS_ACROSS ? 2 : 1;
    if (grid.groups[slow] <= YK_MOST_GROUPS_ACROSS)
        return launch(state, 0, range);
    yk_box low = yk_range_numbers(range), high = low;
    const int axis = low.rank - 1 - slow;
    low.axis[axis].end = high.axis[axis].begin = low.axis[axis].end / 2;
    const yk_range first = yk_range_part(range, &low), second = yk_range_part(range, &high);
    YK_TRY(cover(state, &first));
    return cover(state, &second);
}

static yk_status enqueue_body(run_state *state)
{
    const yk_launch_choice *choice = &state->operation->choice;
    yk_launch_plan *plan = &state->plan;
    plan->shape = choice->turn.shape;
    plan->runs_rows = yk_largest_group(&state->context->group_sizes) == 1;
    if (!yk_groups_stride(state->kernel, choice->is_narrow))
        return cover(state, &state->run->range);
    yk_launch_plan_limit(state->kernel, state->views, &state->limits, plan);
    for (int64_t block = 0; block < plan->blocks; block++) {
        const yk_launch_grid grid = yk_grid_for(range_of(state, block), plan);
        plan->groups = yk_max(plan->groups, yk_grid_size(&grid));
    }
    YK_TRY(reserve_workspace(state));
    const bool has_results = state->run->partial_count > 0;
    if (has_results && plan->shared_copies > 0)
        YK_TRY(finish(state, choice->code, YK_CLEAR_SHARED_COPIES));
    for (int64_t block = 0; block < plan->blocks; block++)
        YK_TRY(launch(state, block, range_of(state, block)));
    return has_results ? finish_reductions(state, choice->code) : YK_OK;
}

/* ---- Runs ---- */

/* An array reduction takes much of the workspace, so each of its blocks is finished by itself. */
static size_t blocks_at_a_time(const run_state *state)
{
    return state->program->body && !yk_kernel_has(state->kernel, YK_PARAM_ARRAY_REDUCTION)
               ? state->blocks.count
               : 1;
}

static yk_status enqueue_blocks(run_state *state)
{
    const yk_run *run = state->run;
    if (run->partial_count > 0 && !run->finishes_reductions)
        YK_TRY(take_staging(state));
    const size_t together = blocks_at_a_time(state);
    for (; state->first_block < state->blocks.count; state->first_block += together) {
        view_block(state, state->first_block);
        drop_needless_copies(state);
        state->plan = (yk_launch_plan){.blocks = (int64_t)together};
        YK_TRY(state->program->body ? enqueue_body(state) : enqueue_version(state));
    }
    return YK_OK;
}

static yk_status enqueue_run(run_state *state)
{
    yk_context *context = state->context;
    yk_operation *operation = state->operation;
    if (state->program->body)
        YK_TRY(choose_launch(state));
    for (size_t index = 0; index < state->run->partial_count; index++)
        state->has_rows |= state->run->partials[index].rows.set != NULL;
    if (state->has_rows)
        yk_row_copier_prepare(context);
    YK_TRY(yk_kernel_streams_place(context, operation, yk_kernel_uses_workspace(state->kernel)));
    const yk_status status = context->backend->begin(context, operation);
    return context->backend->end(context, operation,
                                 status == YK_OK ? enqueue_blocks(state) : status);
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
    return yk_operation_hand_over(context, state.operation, enqueue_run(&state), operation);
}
