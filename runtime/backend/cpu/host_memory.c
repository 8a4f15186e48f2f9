#include "backend/cpu/host_memory.h"

#include <string.h>

/* Walks the rows of a view's box, in storage order. */
typedef struct cursor {
    char *row;
    int64_t counts[YK_MAX_AXES - 1], steps[YK_MAX_AXES - 1],
        places[YK_MAX_AXES - 1]; /* fastest first */
} cursor;

static cursor first_row(const yk_view *view, int64_t element_size)
{
    cursor at = {.row = (char *)view->data + yk_view_position(view, &view->box) * element_size};
    for (int axis = view->box.rank - 2, slot = 0; axis >= 0; axis--, slot++) {
        at.counts[slot] = yk_span_length(view->box.axis[axis]);
        at.steps[slot] = view->stride[axis] * element_size;
    }
    return at;
}

static inline bool next_row(cursor *at)
{
    for (int slot = 0; slot < YK_MAX_AXES - 1; slot++) {
        if (++at->places[slot] < at->counts[slot]) {
            at->row += at->steps[slot];
            return true;
        }
        at->row -= (at->places[slot] - 1) * at->steps[slot];
        at->places[slot] = 0;
    }
    return false;
}

static int64_t row_length(const yk_view *view)
{
    return yk_span_length(view->box.axis[view->box.rank - 1]);
}

/* A face or a boundary across the last axis has rows of a few elements, for which a call would cost
 * most. Two copies of a fixed size, which may overlap, cover any length up to twice that. */
static inline void copy_row(char *to, const char *from, size_t bytes)
{
    if (bytes < 4 || bytes > 32) {
        memcpy(to, from, bytes);
    } else if (bytes >= 16) {
        memcpy(to, from, 16);
        memcpy(to + bytes - 16, from + bytes - 16, 16);
    } else if (bytes >= 8) {
        memcpy(to, from, 8);
        memcpy(to + bytes - 8, from + bytes - 8, 8);
    } else {
        memcpy(to, from, 4);
        memcpy(to + bytes - 4, from + bytes - 4, 4);
    }
}

void yk_host_copy(const yk_view *to, const yk_view *from, int64_t element_size)
{
    if (yk_box_is_empty(&to->box))
        return;
    const size_t bytes = (size_t)(row_length(to) * element_size);
    cursor target = first_row(to, element_size), source = first_row(from, element_size);
    do
        copy_row(target.row, source.row, bytes);
    while (next_row(&target) && next_row(&source));
}

void yk_host_fill(const yk_view *view, const yk_param *param)
{
    if (yk_box_is_empty(&view->box))
        return;
    cursor at = first_row(view, yk_type_size(param->type));
    do
        param->reduction->fill(at.row, row_length(view));
    while (next_row(&at));
}

void yk_host_merge(const yk_view *into, const yk_view *from, const yk_param *param)
{
    if (yk_box_is_empty(&into->box))
        return;
    const int64_t size = yk_type_size(param->type);
    cursor target = first_row(into, size), source = first_row(from, size);
    do
        param->reduction->merge(target.row, source.row, row_length(into));
    while (next_row(&target) && next_row(&source));
}

void yk_host_combine(const yk_run *combine)
{
    const yk_loop *loop = combine->loop;
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (yk_param_reduces(operand->param) && !(operand->access.flags & YK_ACCUMULATE))
            yk_host_fill(&combine->places[index].view, operand->param);
    }
    YK_EACH(const yk_partial, partial, loop->partials) {
        yk_view target = combine->places[partial->operand].view, terms = partial->view;
        target.box = terms.box = yk_box_intersection(&target.box, &terms.box);
        yk_host_merge(&target, &terms, loop->operands[partial->operand].param);
    }
}
