#include "api/declared_cost.h"

#include "analysis/analysis.h"
#include "backend/launch.h"
#include "nominal.h"

/* In `node` and the functions that it calls. Code that cannot be seen counts as many. */
static int count_loops(const yk_node *node, int calls_deep)
{
    const int many = 2, deepest = 4;
    int loops = node->kind == YK_NODE_OPAQUE ? many : node->kind == YK_NODE_LOOP;
    if (node->kind == YK_NODE_CALL) {
        const yk_symbol *callee = node->child->kind == YK_NODE_NAME ? node->child->symbol : NULL;
        if (callee && callee->kind == YK_SYMBOL_FUNCTION && callee->definition &&
            !callee->overload && calls_deep < deepest)
            loops = count_loops(callee->definition, calls_deep + 1);
        else if (!callee || callee->kind != YK_SYMBOL_STANDARD)
            loops = many;
    }
    for (const yk_node *child = node->child; child && loops < many; child = child->next)
        loops += count_loops(child, calls_deep);
    return loops;
}

/* A body does about as much as its arrays' boxes suggest, if it has no loop but one over the
 * entries of a sparse row. */
static bool has_known_cost(const yk_loop *loop)
{
    const yk_kernel_info *kernel = loop->kernel;
    if (kernel->declares_cost || !kernel->analysis)
        return kernel->declares_cost;
    int loops_allowed = 0;
    for (int index = 0; index < loop->operand_count; index++)
        loops_allowed |= loop->operands[index].row_starts != NULL;
    const yk_node *body = kernel->analysis->syntax.body;
    return body && count_loops(body, 0) <= loops_allowed;
}

/* On the loop's GPUs, where an iteration is then one thread. */
static bool runs_only_its_body(const yk_loop *loop, const yk_loop_info *info)
{
    for (int worker = 0; worker < info->worker_count; worker++)
        if (yk_is_gpu(info->workers[worker]) &&
            yk_kernel_version(loop->kernel, info->workers[worker]->kind))
            return false;
    return true;
}

static yk_cost cost_of_part(const yk_loop *loop, const yk_loop_info *info, const yk_box *numbers)
{
    yk_place places[YK_MAX_PARAMS] = {{0}};
    const yk_run run = {
        .loop = loop, .places = places, .range = yk_range_part(&loop->range, numbers)};
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (!operand->array)
            continue;
        const yk_box box = places[index].view.box = yk_operand_hull(operand, &run.range);
        if (operand->param->kind == YK_PARAM_VALUE)
            places[index] = yk_array_host_place(operand->array, &box);
    }
    yk_cost cost = yk_launch_cost(&run);
    if (runs_only_its_body(loop, info))
        cost.threads = fmin(cost.threads, (double)yk_box_volume(numbers));
    return cost;
}

void yk_describe_cost(const yk_loop *loop, yk_history *history, double slice_flop[YK_COST_PARTS])
{
    yk_loop_info *info = &history->info;
    yk_box numbers = yk_range_numbers(&loop->range);
    /* A scheduler that splits has timings after the first pass; others cut by each pass's cost. */
    const bool may_differ =
        !history->key.scheduler->split && loop->kernel->cost && !loop->reads_scalar;
    if ((history->passes > 0 && !may_differ) || loop->options.is_task ||
        yk_box_is_empty(&numbers) || yk_count_gpus(info->workers, info->worker_count) == 0 ||
        !has_known_cost(loop))
        return;
    info->cost = cost_of_part(loop, info, &numbers);
    yk_box slice = numbers;
    slice.axis[info->axis].end = 1;
    if (history->key.flattened)
        slice.axis[1].end = 1;
    info->slice_cost = cost_of_part(loop, info, &slice);
    if (!loop->kernel->cost || !history->key.scheduler->split)
        return;
    const double slices = (double)numbers.axis[info->axis].end;
    for (int part = 0; part < YK_COST_PARTS; part++) {
        const int64_t begin = (int64_t)(slices * part / YK_COST_PARTS),
                      end = yk_max(begin + 1, (int64_t)(slices * (part + 1) / YK_COST_PARTS));
        numbers.axis[info->axis] = (yk_span){begin, end};
        slice_flop[part] = cost_of_part(loop, info, &numbers).flop / (double)(end - begin);
    }
    info->slice_flop = slice_flop;
}
