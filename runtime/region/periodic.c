#include "region/periodic.h"

#include "base/numbers.h"

yk_image yk_images_of(const yk_box *box, const yk_shape *shape)
{
    yk_image image = {.whole = *box, .periods.rank = box->rank, .shape = *shape};
    if (yk_box_is_empty(box))
        return image;
    for (int axis = 0; axis < box->rank; axis++)
        image.periods.axis[axis] =
            (yk_span){yk_floor_div(box->axis[axis].begin, shape->extent[axis]),
                      yk_ceil_div(box->axis[axis].end, shape->extent[axis])};
    image.count = yk_box_volume(&image.periods);
    return image;
}

bool yk_image_next(yk_image *image)
{
    if (image->next >= image->count)
        return false;
    int64_t number = image->next++;
    image->shifted = false;
    for (int axis = image->periods.rank - 1; axis >= 0; axis--) {
        const yk_span periods = image->periods.axis[axis];
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): with an empty axis, the count is zero */
        const int64_t period = periods.begin + number % yk_span_length(periods);
        number /= yk_span_length(periods);
        image->shift[axis] = period * image->shape.extent[axis];
        image->shifted |= period != 0;
    }
    const yk_box array = yk_box_of_shape(&image->shape);
    const yk_box copy = yk_box_shifted(&array, image->shift, 1);
    image->box = yk_box_intersection(&image->whole, &copy);
    image->source = yk_box_shifted(&image->box, image->shift, -1);
    return true;
}

int64_t yk_images_overlap(const yk_box *box, const yk_box *inside, const yk_shape *shape)
{
    int64_t volume = 0;
    for (yk_image image = yk_images_of(box, shape); yk_image_next(&image);) {
        const yk_box common = yk_box_intersection(&image.source, inside);
        volume = yk_saturating_sum(volume, yk_box_volume(&common));
    }
    return volume;
}
