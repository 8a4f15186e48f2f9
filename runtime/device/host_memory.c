#include "device/host_memory.h"

#include <string.h>

static int64_t row_length(const yk_view *view)
{
    return yk_span_length(view->box.axis[view->box.rank - 1]);
}

static int64_t row_count(const yk_view *view)
{
    return yk_box_is_empty(&view->box) ? 0 : yk_box_volume(&view->box) / row_length(view);
}

static char *row_address(const yk_view *view, int64_t row, int64_t element_size)
{
    int64_t position = yk_view_position(view, &view->box);
    for (int axis = view->box.rank - 2; axis >= 0; axis--) {
        const int64_t length = yk_span_length(view->box.axis[axis]);
        position += row % length * view->stride[axis];
        row /= length;
    }
    return (char *)view->data + position * element_size;
}

void yk_host_copy(const yk_view *to, const yk_view *from, int64_t element_size)
{
    for (int64_t row = 0, rows = row_count(to); row < rows; row++)
        memcpy(row_address(to, row, element_size), row_address(from, row, element_size),
               (size_t)(row_length(to) * element_size));
}

void yk_host_fill(const yk_view *view, const yk_param *param)
{
    for (int64_t row = 0, rows = row_count(view); row < rows; row++)
        param->reduction->fill(row_address(view, row, yk_type_size(param->type)), row_length(view));
}

static void merge(yk_view target, const yk_view *partial, const yk_param *param)
{
    const int64_t size = yk_type_size(param->type);
    target.box = partial->box;
    for (int64_t row = 0, rows = row_count(partial); row < rows; row++)
        param->reduction->merge(row_address(&target, row, size), row_address(partial, row, size),
                                row_length(partial));
}

void yk_host_combine(const yk_run *combine)
{
    const yk_loop *loop = combine->loop;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (yk_param_reduces(operand->param) && !(operand->access.flags & YK_ACCUMULATE))
            yk_host_fill(&combine->places[index].view, operand->param);
    }
    YK_EACH(const yk_partial, partial, loop->partials)
        merge(combine->places[partial->operand].view, &partial->view,
              loop->operands[partial->operand].param);
}
