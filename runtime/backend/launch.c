#include "backend/launch.h"

#include "analysis/analysis.h"
#include "backend/cpu/host_memory.h"
#include "base/status.h"
#include "model/callbacks.h"

#include <math.h>
#include <string.h>

static _Thread_local bool in_progress;

static yk_view view_of_value(const yk_operand *operand, const yk_place *place)
{
    yk_view view = {.data = (void *)operand->value, .stride = {1}, .box = YK_BOX({0, 1})};
    const yk_view *scalar = &place->view;
    if (place->allocation) {
        view.data = scalar->data;
        view.offset = yk_view_position(scalar, &scalar->box);
    } else if (scalar->data) {
        view.data = (char *)scalar->data +
                    yk_view_position(scalar, &scalar->box) * yk_type_size(operand->param->type);
    }
    return view;
}

static yk_view view_of_reduction(const yk_run *run, int index, const yk_partial *partials,
                                 size_t count)
{
    for (size_t at = 0; at < count; at++) {
        if (partials[at].operand != index)
            continue;
        if (!run->finishes_reductions)
            yk_host_fill(&partials[at].view, run->loop->operands[index].param);
        return partials[at].view;
    }
    return yk_run_updates(run, index) ? run->places[index].view
                                      : yk_view_dense(NULL, &run->places[index].view.box);
}

void yk_launch_views(const yk_run *run, const yk_partial *partials, size_t count, yk_view *views)
{
    for (int index = 0; index < run->loop->operand_count; index++) {
        const yk_operand *operand = &run->loop->operands[index];
        if (yk_param_is_array(operand->param))
            views[index] = run->places[index].view;
        else if (operand->param->kind == YK_PARAM_VALUE)
            views[index] = view_of_value(operand, &run->places[index]);
        else if (operand->param->kind == YK_PARAM_SCRATCH)
            views[index] = (yk_view){.stride = {1}, .box = YK_BOX({0, operand->scratch_count})};
        else
            views[index] = view_of_reduction(run, index, partials, count);
        if (operand->param->kind != YK_PARAM_VALUE && operand->access.flags & YK_RELATIVE)
            yk_view_move_corner_to_origin(&views[index]);
    }
}

yk_blocks yk_blocks_of(const yk_run *run)
{
    if (run->partial_count == 0)
        return (yk_blocks){1, 0};
    size_t each = 1;
    while (each < run->partial_count && run->partials[each].operand != run->partials[0].operand)
        each++;
    return (yk_blocks){run->partial_count / each, each};
}

const yk_range *yk_block_views(const yk_run *run, yk_blocks blocks, size_t block, yk_view *views)
{
    const yk_partial *partials =
        blocks.partials_each > 0 ? &run->partials[block * blocks.partials_each] : NULL;
    yk_launch_views(run, partials, blocks.partials_each, views);
    return partials ? &partials->range : &run->range;
}

void yk_launch_restore_indices(const yk_loop *loop, yk_view *views)
{
    for (int index = 0; loop->on_blocks && index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (operand->param->kind != YK_PARAM_VALUE && !(operand->access.flags & YK_RELATIVE))
            views[index] = yk_view_shifted(&views[index], operand->access.origin);
    }
}

yk_launch yk_launch_make(const yk_loop *loop, const yk_range *range, const yk_view *views)
{
    yk_launch launch = {.range = range->box, .views = views, .aliased = loop->variant & YK_ALIASED};
    memcpy(launch.step, range->step, sizeof launch.step);
    if (loop->kernel->analysis)
        launch.traits = loop->kernel->analysis->traits.of_launches;
    if (loop->options.reproducible)
        launch.traits |= YK_LAUNCH_REPRODUCIBLE;
    return launch;
}

bool yk_launch_is_plain(const yk_run *run)
{
    for (int index = 0; index < run->loop->operand_count; index++) {
        const yk_param *param = run->loop->operands[index].param;
        if (param->kind == YK_PARAM_SCRATCH || yk_param_reduces(param))
            return false;
    }
    return !run->crosses_period;
}

/* An access through index arrays touches no more than a row for each index. */
static double traffic_of(const yk_run *run, const yk_operand *operand)
{
    const yk_loop *loop = run->loop;
    const yk_box *box = &run->places[operand - loop->operands].view.box;
    double elements = (double)yk_box_volume(box), indices = 0;
    YK_EACH_INDEX(index, loop, operand)
        indices += (double)yk_box_volume(&run->places[index - loop->operands].view.box);
    if (operand->is_indexed && elements > 0)
        elements *= fmin(1, indices / (double)yk_span_length(box->axis[0]));
    const double passes = operand->param->kind == YK_PARAM_INOUT ? 2 : 1;
    return passes * elements * (double)yk_type_size(operand->param->type);
}

yk_cost yk_launch_cost(const yk_run *run)
{
    const yk_loop *loop = run->loop;
    const yk_box numbers = yk_range_numbers(&run->range);
    yk_cost cost = {loop->kernel->flop * (double)yk_box_volume(&numbers), 0, INFINITY};
    yk_view views[YK_MAX_PARAMS];
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        views[index] = (yk_view){.box = run->places[index].view.box};
        if (operand->param->kind == YK_PARAM_VALUE && !run->places[index].allocation)
            views[index] = view_of_value(operand, &run->places[index]);
        if (yk_param_is_array(operand->param))
            cost.bytes += traffic_of(run, operand);
    }
    const yk_launch launch = yk_launch_make(loop, &run->range, views);
    if (loop->kernel->cost)
        yk_callback_cost(loop->kernel->cost, loop->kernel->source.name, &launch, &cost);
    /* The bounds also turn NaN into a number. */
    cost = (yk_cost){fmax(cost.flop, 0), fmax(cost.bytes, 0), fmax(cost.threads, 1)};
    return cost;
}

yk_status yk_launch_call(yk_version_function version, const yk_launch *launch)
{
    YK_EXPECT_NO_REASON();
    in_progress = true;
    const yk_status status = yk_callback_version(version, launch);
    in_progress = false;
    return status;
}

bool yk_launch_in_progress(void)
{
    return in_progress;
}
