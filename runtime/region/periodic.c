#include "region/periodic.h"

#include "base/numbers.h"

yk_periodic_part yk_periodic_parts_of(const yk_box *box, const yk_shape *shape)
{
    yk_periodic_part period = {.whole = *box, .periods.rank = box->rank, .shape = *shape};
    if (yk_box_is_empty(box))
        return period;
    for (int axis = 0; axis < box->rank; axis++)
        period.periods.axis[axis] =
            (yk_span){yk_floor_div(box->axis[axis].begin, shape->extent[axis]),
                      yk_ceil_div(box->axis[axis].end, shape->extent[axis])};
    period.count = yk_box_volume(&period.periods);
    return period;
}

bool yk_periodic_part_next(yk_periodic_part *period)
{
    if (period->next >= period->count)
        return false;
    int64_t number = period->next++;
    period->shifted = false;
    for (int axis = period->periods.rank - 1; axis >= 0; axis--) {
        const yk_span periods = period->periods.axis[axis];
        /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): with an empty axis, the count is zero */
        const int64_t index = periods.begin + number % yk_span_length(periods);
        number /= yk_span_length(periods);
        period->shift[axis] = index * period->shape.extent[axis];
        period->shifted |= index != 0;
    }
    const yk_box array = yk_box_of_shape(&period->shape);
    const yk_box copy = yk_box_shifted(&array, period->shift, 1);
    period->box = yk_box_intersection(&period->whole, &copy);
    period->source = yk_box_shifted(&period->box, period->shift, -1);
    return true;
}

int64_t yk_periodic_overlap(const yk_box *box, const yk_box *inside, const yk_shape *shape)
{
    int64_t volume = 0;
    for (yk_periodic_part period = yk_periodic_parts_of(box, shape);
         yk_periodic_part_next(&period);) {
        const yk_box common = yk_box_intersection(&period.source, inside);
        volume = yk_saturating_sum(volume, yk_box_volume(&common));
    }
    return volume;
}
