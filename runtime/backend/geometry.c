#include "backend/geometry.h"

#include "base/numbers.h"
#include "model/float_sum.h"
#include "model/type.h"

#include <string.h>

enum {
    /* Work-items' scratch and partial results may take this much. Fewer groups are launched if
     * they would take more. */
    WORKSPACE_BUDGET = 32 << 20,
    ALIGNMENT = 128
};

int64_t yk_view_bytes(const yk_view *view, const yk_param *param)
{
    return yk_box_volume(&view->box) * yk_type_size(param->type);
}

yk_launch_size yk_launch_size_of(const yk_range *range)
{
    const yk_box numbers = yk_range_numbers(range);
    return (yk_launch_size){yk_box_volume(&numbers), numbers.axis[numbers.rank - 1].end};
}

/* ---- The workspace ---- */

static int64_t private_bytes(const yk_view *view, const yk_param *param)
{
    return yk_view_bytes(view, param) * yk_private_widening(param);
}

static int64_t affordable_groups(const yk_kernel *kernel, const yk_view *views, int group_size)
{
    int64_t bytes_per_item = 1;
    for (int index = 0; index < kernel->param_count; index++)
        if (yk_param_is_private(&kernel->params[index]))
            bytes_per_item += private_bytes(&views[index], &kernel->params[index]);
    return WORKSPACE_BUDGET / bytes_per_item / group_size;
}

bool yk_group_is_too_costly(const yk_kernel *kernel, const yk_view *views, int group_size)
{
    return affordable_groups(kernel, views, group_size) == 0;
}

static int64_t padded(int64_t bytes, int64_t alignment)
{
    return yk_ceil_div(bytes, alignment) * alignment;
}

void yk_workspace_lay_out(const yk_kernel *kernel, const yk_view *views, yk_launch_plan *plan)
{
    int64_t end = 0;
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        const int64_t copies = param->kind == YK_PARAM_REDUCTION ? plan->blocks : plan->shape.size;
        plan->private_starts[index] = end;
        if (yk_param_is_private(param))
            end += padded(plan->groups * copies * private_bytes(&views[index], param), ALIGNMENT);
    }
    plan->results_start = end;
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        plan->result_starts[index] = end;
        if (yk_param_reduces(param))
            end += padded(plan->blocks * yk_view_bytes(&views[index], param), YK_RESULT_ALIGNMENT);
    }
    plan->workspace_bytes = end;
}

/* ---- Tiles ---- */

static void describe_axes(const yk_range *range, yk_tiles_table *table)
{
    const yk_box numbers = yk_range_numbers(range);
    for (int slot = 0; slot < YK_MAX_LOOP_AXES; slot++) {
        const int axis = slot - (YK_MAX_LOOP_AXES - numbers.rank);
        table->axis[slot].begin = axis < 0 ? 0 : range->box.axis[axis].begin;
        table->axis[slot].step = axis < 0 ? 1 : range->step[axis];
        table->axis[slot].count = axis < 0 ? 1 : numbers.axis[axis].end;
    }
}

/* A range with few rows or short ones would leave most of the shape idle. */
static int64_t fit_width(yk_group_shape shape, int64_t rows, int64_t row_length)
{
    int64_t width = shape.width;
    while (shape.size / width > rows)
        width *= 2;
    while (width / 2 >= row_length)
        width /= 2;
    return width;
}

/* Long tiles pay for the divisions that find them, but there must be enough to go round. A GPU has
 * no spare groups to even the load out, so each gets several. */
static int64_t trips_per_tile(int64_t iterations, int64_t groups, int group_size)
{
    const int64_t each = iterations / (groups * group_size);
    return group_size == 1 ? yk_clamp(each, 1, 16384) : yk_clamp(each / 4, 1, 16);
}

static void cut_into_tiles(yk_launch_size size, yk_group_shape shape, int64_t groups,
                           yk_tiles_table *table)
{
    table->rows = size.iterations / size.row_length;
    table->width = fit_width(shape, table->rows, size.row_length);
    const int64_t trips = yk_ceil_div(size.row_length, table->width);
    const int64_t parts = yk_ceil_div(trips, trips_per_tile(size.iterations, groups, shape.size));
    table->tile_length = yk_ceil_div(trips, parts) * table->width;
    table->tiles_per_row = yk_ceil_div(size.row_length, table->tile_length);
    table->tiles = yk_ceil_div(table->rows, shape.size / table->width) * table->tiles_per_row;
}

int64_t yk_groups_allowed(const yk_kernel *kernel, const yk_view *views, int group_size,
                          int64_t most_groups)
{
    return yk_clamp(affordable_groups(kernel, views, group_size), 1, most_groups);
}

yk_tiles_table yk_tiles_of(const yk_range *range, yk_group_shape shape, int64_t groups)
{
    yk_tiles_table table;
    describe_axes(range, &table);
    cut_into_tiles(yk_launch_size_of(range), shape, groups, &table);
    return table;
}

/* ---- Arguments ---- */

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

static int64_t bits_of(const yk_param *param, const void *element)
{
    int64_t bits = 0;
    memcpy(&bits, element, (size_t)yk_type_size(param->type));
    return bits;
}

static int64_t identity_of(const yk_param *param)
{
    yk_value identity;
    param->reduction->fill(&identity, 1);
    return bits_of(param, &identity);
}

/* A scalar's results are interleaved, as if the blocks were the elements of an array. */
static int64_t elements_of(const yk_launch_plan *plan, const yk_param *param, const yk_view *view)
{
    return param->kind == YK_PARAM_REDUCTION ? plan->blocks : yk_box_volume(&view->box);
}

static void start_arguments(yk_arguments *arguments, int group_size, int64_t groups)
{
    arguments->group_size = group_size;
    arguments->groups = groups;
    arguments->word_count = arguments->buffer_count = 0;
}

void yk_body_arguments(const yk_run *run, const yk_view *views, const yk_launch_plan *plan,
                       const yk_tiles_table *tiles, int64_t block, yk_arguments *arguments)
{
    const yk_kernel_info *kernel = run->loop->kernel;
    start_arguments(arguments, plan->shape.size, plan->groups);
    add_words(arguments, tiles, YK_WORDS(sizeof *tiles));
    for (int index = 0; index < kernel->source.param_count; index++) {
        const yk_param *param = &kernel->source.params[index];
        const yk_view *view = &views[index];
        void *buffer = view->data;
        if (param->kind == YK_PARAM_VALUE && run->places[index].allocation) {
            add_word(arguments, view->offset);
        } else if (param->kind == YK_PARAM_VALUE) {
            add_word(arguments, bits_of(param, view->data));
            buffer = NULL;
        } else if (yk_param_is_private(param)) {
            add_word(arguments, plan->private_starts[index] / yk_type_size(param->type) +
                                    (param->kind == YK_PARAM_REDUCTION ? block : 0));
            add_word(arguments, elements_of(plan, param, view));
            buffer = plan->workspace;
        }
        if (yk_param_reduces(param))
            add_word(arguments, identity_of(param));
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
    const yk_finish_table head = {stage == YK_RESULTS_TO_TARGETS ? plan->blocks : plan->groups,
                                  run->loop->options.reproducible, stage != YK_RESULTS_TO_TARGETS};
    const int64_t *starts =
        stage == YK_RESULTS_TO_TARGETS ? plan->result_starts : plan->private_starts;
    start_arguments(arguments, plan->shape.size, 1);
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
                                 .identity = identity_of(param),
                                 .length = {elements, 1, 1}};
        void *buffer = plan->workspace;
        if (stage != YK_GROUPS_TO_RESULTS) {
            aim_at_target(&entry, &run->places[index].view);
            entry.accumulates = (operand->access.flags & YK_ACCUMULATE) != 0;
            buffer = run->places[index].view.data;
        }
        add_words(arguments, &entry, yk_finish_words(param));
        arguments->buffers[arguments->buffer_count++] = buffer;
        arguments->groups = yk_clamp(yk_ceil_div(entry.elements, plan->shape.size),
                                     arguments->groups, plan->most_groups);
    }
}

void yk_idle_arguments(const yk_kernel_info *kernel, bool finishing, int group_size,
                       yk_arguments *arguments)
{
    *arguments = (yk_arguments){.group_size = group_size, .groups = 1};
    if (finishing) {
        arguments->word_count = YK_WORDS(sizeof(yk_finish_table));
        arguments->buffer_count = 1;
    } else {
        add_words(arguments, &(yk_tiles_table){.width = 1}, YK_WORDS(sizeof(yk_tiles_table)));
    }
    for (int index = 0; index < kernel->source.param_count; index++) {
        const yk_param *param = &kernel->source.params[index];
        if (finishing && !yk_param_reduces(param))
            continue;
        arguments->word_count += finishing ? yk_finish_words(param) : yk_body_words(kernel, index);
        arguments->buffer_count++;
    }
}
