#include "backend/arguments.h"

#include "backend/strides.h"
#include "base/numbers.h"
#include "model/type.h"

#include <string.h>

static const int64_t one_group[YK_MAX_LOOP_AXES] = {1, 1, 1};

static void add_words(yk_arguments *arguments, const void *words, int count)
{
    memcpy(&arguments->words[arguments->word_count], words, (size_t)count * sizeof(int64_t));
    arguments->word_count += count;
}

static void add_word(yk_arguments *arguments, int64_t word)
{
    arguments->words[arguments->word_count++] = word;
}

static void add_layout(yk_arguments *arguments, const yk_view *view, int words)
{
    for (int word = 0; word < words; word++)
        add_word(arguments, word == 0 ? view->offset : view->stride[word - 1]);
}

/* Takes the words of an element of the parameter's type, and fills `size` bytes of them. */
static void add_bits(yk_arguments *arguments, const yk_param *param, const void *bits, int64_t size)
{
    int64_t *first = &arguments->words[arguments->word_count];
    for (int word = yk_type_words(param->type); word > 0; word--)
        add_word(arguments, 0);
    memcpy(first, bits, (size_t)size);
}

static void add_identity(yk_arguments *arguments, const yk_param *param)
{
    _Alignas(YK_LARGEST_ALIGNMENT) yk_value identity[YK_MOST_VALUE_WORDS];
    param->reduction->fill(identity, 1);
    add_bits(arguments, param, identity, yk_type_size(param->type));
}

/* A scalar's results are interleaved, as if the blocks were the elements of an array. */
static int64_t elements_of(const yk_launch_plan *plan, const yk_param *param, const yk_view *view)
{
    return param->kind == YK_PARAM_REDUCTION ? plan->blocks : yk_box_volume(&view->box);
}

static void start_arguments(yk_arguments *arguments, int group_size, const int64_t *groups)
{
    arguments->group_size = group_size;
    memcpy(arguments->groups, groups, sizeof arguments->groups);
    arguments->local_bytes = arguments->word_count = arguments->buffer_count = 0;
}

static void start_body(const yk_launch_plan *plan, const yk_range *range, yk_arguments *arguments)
{
    const yk_launch_grid grid = yk_grid_for(range, plan);
    yk_body_table head = {.terms = plan->groups,
                          .shared_copies = plan->shared_copies,
                          .local_copies = plan->local_copies};
    for (int axis = 0; axis < range->box.rank; axis++) {
        head.axis[axis] = grid.axis[axis];
        head.begin[axis] = range->box.axis[range->box.rank - 1 - axis].begin;
        head.step[axis] = range->step[range->box.rank - 1 - axis];
    }
    start_arguments(arguments, plan->shape.size, grid.groups);
    arguments->local_bytes = plan->local_bytes;
    add_words(arguments, &head, YK_WORDS(sizeof head));
}

void yk_body_arguments(const yk_run *run, const yk_view *views, const yk_launch_plan *plan,
                       int64_t block, const yk_range *range, yk_arguments *arguments)
{
    const yk_kernel_info *kernel = run->loop->kernel;
    start_body(plan, range, arguments);
    for (int index = 0; index < kernel->source.param_count; index++) {
        const yk_param *param = &kernel->source.params[index];
        const yk_view *view = &views[index];
        void *buffer = view->data;
        if (param->kind == YK_PARAM_VALUE && run->places[index].allocation) {
            add_bits(arguments, param, &view->offset, sizeof view->offset);
        } else if (param->kind == YK_PARAM_VALUE) {
            add_bits(arguments, param, view->data, yk_type_size(param->type));
            buffer = NULL;
        } else if (yk_run_updates(run, index)) {
            add_word(arguments, 0);
            add_word(arguments, 0);
        } else if (yk_param_is_private(param)) {
            add_word(arguments, plan->private_starts[index] / yk_type_size(param->type) +
                                    (param->kind == YK_PARAM_REDUCTION ? block : 0));
            add_word(arguments, elements_of(plan, param, view));
            buffer = plan->workspace;
        }
        if (yk_param_reduces(param))
            add_identity(arguments, param);
        if (param->kind != YK_PARAM_SCRATCH)
            add_layout(arguments, view, yk_layout_words(kernel, index));
        arguments->buffers[arguments->buffer_count++] = buffer;
    }
}

static void aim_at_target(yk_finish_entry *entry, const yk_view *target)
{
    entry->elements = yk_box_volume(&target->box);
    entry->to = yk_view_position(target, &target->box);
    for (int slot = 0, axis = target->box.rank - 1; slot < YK_MAX_AXES - 1 && axis >= 0;
         slot++, axis--) {
        entry->length[slot] = yk_span_length(target->box.axis[axis]);
        entry->stride[slot] = axis > 0 ? target->stride[axis - 1] : 0;
    }
}

void yk_finish_arguments(const yk_run *run, const yk_view *views, const yk_launch_plan *plan,
                         yk_finish_stage stage, yk_arguments *arguments)
{
    const bool of_groups = stage != YK_RESULTS_TO_TARGETS, clears = stage == YK_CLEAR_SHARED_COPIES;
    const int64_t terms = of_groups ? plan->groups : plan->blocks;
    const yk_finish_table head = {
        .terms = clears ? 0 : terms,
        .array_terms = of_groups && plan->shared_copies > 0 ? plan->shared_copies : terms,
        .in_order = run->loop->options.reproducible,
        .of_groups = of_groups,
        .clears = clears};
    const int64_t *starts = of_groups ? plan->private_starts : plan->result_starts;
    start_arguments(arguments, plan->shape.size, one_group);
    add_words(arguments, &head, YK_WORDS(sizeof head));
    arguments->buffers[arguments->buffer_count++] = plan->workspace;
    for (int index = 0; index < run->loop->operand_count; index++) {
        const yk_operand *operand = &run->loop->operands[index];
        const yk_param *param = operand->param;
        if (!yk_param_reduces(param))
            continue;
        const int64_t elements = elements_of(plan, param, &views[index]);
        yk_finish_entry entry = {.from = starts[index],
                                 .elements = elements,
                                 .to = plan->result_starts[index] / yk_type_size(param->type),
                                 .length = {elements, 1, 1}};
        void *buffer = plan->workspace;
        if (stage >= YK_RESULTS_TO_TARGETS && !yk_run_updates(run, index)) {
            aim_at_target(&entry, &run->places[index].view);
            entry.accumulates = (operand->access.flags & YK_ACCUMULATE) != 0;
            buffer = run->places[index].view.data;
        }
        add_words(arguments, &entry, yk_finish_words(param) - yk_type_words(param->type));
        add_identity(arguments, param);
        arguments->buffers[arguments->buffer_count++] = buffer;
        arguments->groups[0] = yk_clamp(yk_ceil_div(entry.elements, plan->shape.size),
                                        arguments->groups[0], plan->most_groups);
    }
}

void yk_idle_arguments(const yk_kernel_info *kernel, bool finishing, bool has_atomics,
                       int group_size, yk_arguments *arguments)
{
    const yk_argument_counts counts = yk_argument_counts_of(kernel, finishing);
    *arguments = (yk_arguments){.group_size = group_size,
                                .groups = {1, 1, 1},
                                .word_count = counts.words,
                                .buffer_count = counts.buffers};
    if (!finishing && has_atomics && yk_kernel_has(&kernel->source, YK_PARAM_ARRAY_REDUCTION))
        arguments->local_bytes = sizeof(int64_t);
}

static yk_launch_grid describe_box(const yk_copy *copy, int group_size, yk_copier_table *table)
{
    const yk_strides strides = yk_strides_of(copy);
    const int64_t size = copy->element_size;
    table->from = (int64_t)strides.from_start;
    table->to = (int64_t)strides.to_start;
    /* Rows of one element need no axis. */
    const int skipped = (int64_t)strides.length[0] == size && strides.rank > 1;
    int64_t counts[YK_MAX_AXES] = {1, 1, 1, 1};
    for (int axis = skipped; axis < strides.rank; axis++) {
        counts[axis - skipped] = (int64_t)strides.length[axis] / (axis == 0 ? size : 1);
        table->from_pitch[axis - skipped] = axis == 0 ? size : (int64_t)strides.from_pitch[axis];
        table->to_pitch[axis - skipped] = axis == 0 ? size : (int64_t)strides.to_pitch[axis];
    }
    const yk_group_shape shape = {.size = group_size, .width = group_size, .coarsening = 1};
    const yk_launch_grid grid = yk_grid_covering(YK_MAX_LOOP_AXES, counts, shape);
    memcpy(table->axis, grid.axis, sizeof grid.axis);
    table->axis[YK_MAX_AXES - 1].count = counts[YK_MAX_AXES - 1];
    return grid;
}

static yk_launch_grid describe_ghosts(const yk_copy *copy, int group_size, yk_copier_table *table)
{
    const yk_view *view = &copy->to.view;
    table->from = table->to = yk_view_position(view, &copy->outer) * copy->element_size;
    yk_box filled = copy->inner;
    for (int index = 0; index < YK_MAX_AXES; index++) {
        const int axis = filled.rank - 1 - index;
        table->axis[index].count = table->period[index] = 1;
        if (axis < 0)
            continue;
        const int64_t before = yk_box_volume(&filled);
        const yk_span sources = filled.axis[axis], all = copy->outer.axis[axis];
        filled.axis[axis] = all;
        table->axis[index].count = yk_span_length(all);
        table->to_pitch[index] = view->stride[axis] * copy->element_size;
        table->low[index] = sources.begin - all.begin;
        table->period[index] = yk_span_length(sources);
        table->all_ghosts += table->ghosts[index] = yk_box_volume(&filled) - before;
    }
    return (yk_launch_grid){.groups = {yk_ceil_div(table->all_ghosts, group_size), 1, 1}};
}

void yk_copier_arguments(const yk_copy *copy, int group_size, int64_t most_groups,
                         yk_arguments *arguments)
{
    yk_copier_table table = {.element_size = copy->element_size,
                             .unit = yk_min(8, copy->element_size & -copy->element_size)};
    yk_launch_grid grid = copy->outer.rank > 0 ? describe_ghosts(copy, group_size, &table)
                                               : describe_box(copy, group_size, &table);
    yk_grid_limit(&grid, most_groups);
    start_arguments(arguments, group_size, grid.groups);
    add_words(arguments, &table, YK_WORDS(sizeof table));
    arguments->buffers[arguments->buffer_count++] = copy->from.view.data;
    arguments->buffers[arguments->buffer_count++] = copy->to.view.data;
}
