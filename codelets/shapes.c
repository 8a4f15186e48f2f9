#include "shapes.h"

#include <inttypes.h>

yk_status shape_get(const char *codelet, const char *name, const yk_array *array, int rank,
                    yk_shape *shape)
{
    if (!array)
        return yk_fail(YK_ERROR_ARGUMENT, "%s: `%s` is NULL", codelet, name);
    *shape = yk_array_shape(array);
    if (shape->rank != rank)
        return yk_fail(YK_ERROR_ARGUMENT, "%s: `%s` has rank %d, and must have rank %d", codelet,
                       name, shape->rank, rank);
    return YK_OK;
}

yk_status shape_get_grid(const char *codelet, const char *name, const yk_array *array, int rank,
                         yk_shape *shape)
{
    YK_TRY(shape_get(codelet, name, array, rank, shape));
    for (int axis = 0; axis < rank; axis++)
        if (shape->extent[axis] < 3)
            return yk_fail(YK_ERROR_ARGUMENT,
                           "%s: `%s` has extent %" PRId64 " on axis %d, which leaves no interior",
                           codelet, name, shape->extent[axis], axis);
    return YK_OK;
}

yk_status shape_require(const char *codelet, const char *name, const yk_array *array,
                        yk_shape expected)
{
    yk_shape shape = {0};
    YK_TRY(shape_get(codelet, name, array, expected.rank, &shape));
    for (int axis = 0; axis < expected.rank; axis++)
        if (shape.extent[axis] != expected.extent[axis])
            return yk_fail(YK_ERROR_ARGUMENT,
                           "%s: `%s` has extent %" PRId64 " on axis %d, and must have %" PRId64,
                           codelet, name, shape.extent[axis], axis, expected.extent[axis]);
    return YK_OK;
}

yk_status shape_require_apart(const char *codelet, const char *out_name, const yk_array *out,
                              yk_box written, const char *in_name, const yk_array *in, yk_box read)
{
    bool overlap = out == in && yk_box_volume(&written) > 0 && yk_box_volume(&read) > 0;
    for (int axis = 0; overlap && axis < written.rank; axis++)
        overlap = written.axis[axis].begin < read.axis[axis].end &&
                  read.axis[axis].begin < written.axis[axis].end;
    return overlap ? yk_fail(YK_ERROR_ARGUMENT,
                             "%s: it would write `%s` where it reads `%s`; use a second array",
                             codelet, out_name, in_name)
                   : YK_OK;
}

yk_box shape_box(yk_shape shape)
{
    yk_box box = {.rank = shape.rank};
    for (int axis = 0; axis < shape.rank; axis++)
        box.axis[axis].end = shape.extent[axis];
    return box;
}
