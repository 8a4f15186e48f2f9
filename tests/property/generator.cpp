#include "property/generator.hpp"

#include "property/settings.hpp"

#include <algorithm>

namespace property
{

using test::Random;

static int64_t usual_extent(int rank)
{
    constexpr std::array<int64_t, 5> extents = {0, 150, 14, 7, 4};
    return extents.at(rank);
}

Field random_field(Random &random, int rank)
{
    Field field = {{rank, {}}, {}, {}};
    for (int axis = 0; axis < rank; axis++) {
        field.box.axis[axis].end =
            random.one_in(12) ? random.between(1, 2) : usual_extent(rank) + random.between(0, 2);
        field.periodic.at(axis) = random.one_in(2);
    }
    field.values.resize(yk_box_volume(&field.box));
    std::generate(field.values.begin(), field.values.end(), [&] { return random.bits(); });
    return field;
}

static yk_axis random_fixed(Random &random, int64_t extent)
{
    const int64_t begin = random.between(0, extent - 1);
    return yk_fixed(begin,
                    std::min(extent, begin + (random.one_in(30) ? 0 : random.between(1, 3))));
}

static yk_axis random_read_axis(Random &random, int axis, int loop_rank, int64_t extent)
{
    const int loop_axis = axis < loop_rank && !random.one_in(5) ? axis : random.below(loop_rank);
    const int64_t low = random.between(-2, 1), high = low + random.between(0, 1);
    switch (random.below(10)) {
    case 0:
        return extent < 20 ? yk_whole() : random_fixed(random, extent);
    case 1:
        return random_fixed(random, extent);
    case 2:
        return yk_affine(loop_axis, -1, extent - 1 + low, extent - 1 + high, 1);
    case 3:
        return yk_affine(loop_axis, random.between(1, 2), low, high, random.between(1, 3));
    case 4:
    case 5:
        return yk_window(loop_axis, low, high);
    default:
        return yk_follow(loop_axis);
    }
}

static void add_halos(Random &random, Access &access, int rank)
{
    for (int axis = 0; axis < rank; axis++)
        if (random.one_in(2))
            access.axes.at(axis) = yk_widen(
                access.axes.at(axis), random.between(0, rank < 3 ? 2 : 1), random.between(0, 1));
    access.flags |= random.one_in(2) ? YK_WITHOUT_CORNERS : 0;
}

static Access random_access(Random &random, int loop_rank, const std::vector<Field> &fields)
{
    Access access = {
        random.below(int(fields.size())), {}, random.one_in(8) ? 0U : unsigned{YK_CLIPPED}};
    const yk_box &box = fields[access.field].box;
    for (int axis = 0; axis < box.rank; axis++)
        access.axes.at(axis) = random_read_axis(random, axis, loop_rank, box.axis[axis].end);
    return access;
}

// Each loop axis gets an array axis that keeps its iterations apart, now and then too narrowly.
static void separate_writes(Random &random, const Loop &loop, const Field &field, Access &access)
{
    const int rank = field.box.rank, rotation = random.one_in(3) ? random.below(rank) : 0;
    for (int loop_axis = 0; loop_axis < loop.range.rank; loop_axis++) {
        const int axis = (loop_axis + rotation) % rank;
        const int64_t step = loop.steps.extent[loop_axis], last = field.box.axis[axis].end - 1;
        const std::array<yk_axis, 8> choices = {
            yk_follow(loop_axis),
            yk_follow(loop_axis),
            yk_follow(loop_axis),
            yk_window(loop_axis, 0, step - 1),
            yk_tiles(loop_axis, 2),
            yk_affine(loop_axis, -1, last, last, 1),
            yk_affine(loop_axis, 1, 0, 0, step),
            yk_affine(loop_axis, 3, 0, random.between(0, 2), 2)};
        access.axes.at(axis) = choices.at(random.below(choices.size()));
    }
}

static void random_range(Random &random, int array_rank, Loop &loop)
{
    for (int axis = 0; axis < loop.range.rank; axis++) {
        const int64_t extent = usual_extent(array_rank);
        const int64_t begin = random.one_in(3) ? random.between(-1, extent / 2) : 0;
        const int64_t end = random.one_in(3) ? random.between(begin + 1, extent + 1) : extent;
        loop.range.axis[axis] = {begin, random.one_in(40) ? begin : end};
        loop.steps.extent[axis] = random.one_in(4) ? random.between(2, 3) : 1;
    }
}

Loop random_loop(Random &random, int loop_rank, const std::vector<Field> &fields)
{
    const int rank = fields[0].box.rank;
    Loop loop = {{loop_rank, {}}, {loop_rank, {}}, {}, random.one_in(2), NO_COLOUR, random.bits()};
    random_range(random, rank, loop);
    for (Access &access : loop.accesses)
        access = random_access(random, loop_rank, fields);
    Access &output = loop.accesses[OUTPUT];
    separate_writes(random, loop, fields[output.field], output);
    // One colour is part of an `out`, which YOKE_CHECK refuses.
    if (random.one_in(2) && (loop.updating || setting("YOKE_CHECK", 0) == 0))
        loop.colour = random.below(2);
    if (!loop.updating && loop.colour == NO_COLOUR && !random.one_in(4))
        output.flags |= YK_OVERWRITE;

    for (const int param : {FIRST_INPUT, SECOND_INPUT, OUTPUT}) {
        Access &access = loop.accesses.at(param);
        const bool on_output = access.field == output.field;
        if (on_output && loop.colour != NO_COLOUR)
            access.flags |= YK_IN_PLACE;
        if (on_output && loop.colour == NO_COLOUR && !random.one_in(4))
            access.axes = output.axes;
        else if (param != OUTPUT || loop.updating)
            add_halos(random, access, rank);
    }
    loop.accesses[BINS].flags |= random.one_in(3) ? 0 : YK_ACCUMULATE;
    return loop;
}

} // namespace property
