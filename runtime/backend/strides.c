#include "backend/strides.h"

yk_strides yk_strides_of(const yk_copy *copy)
{
    const yk_view *source = &copy->from.view, *target = &copy->to.view;
    const size_t size = (size_t)copy->element_size;
    yk_strides out = {.rank = 1,
                      .length = {size},
                      .from_pitch = {1},
                      .to_pitch = {1},
                      .from_start = (size_t)yk_view_position(source, &source->box) * size,
                      .to_start = (size_t)yk_view_position(target, &target->box) * size};
    for (int axis = source->box.rank - 1; axis >= 0; axis--) {
        const size_t length = (size_t)yk_span_length(source->box.axis[axis]);
        const size_t from = (size_t)source->stride[axis] * size;
        const size_t to = (size_t)target->stride[axis] * size;
        const int last = out.rank - 1;
        if (length == 1 || (from == out.length[last] * out.from_pitch[last] &&
                            to == out.length[last] * out.to_pitch[last])) {
            out.length[last] *= length;
        } else {
            out.length[out.rank] = length;
            out.from_pitch[out.rank] = from;
            out.to_pitch[out.rank++] = to;
        }
    }
    return out;
}
