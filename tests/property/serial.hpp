// Random loops, and what they mean when run serially. This shares no code with the runtime or the
// kernels.
#pragma once

#include "property/kernels.h"

#include <array>
#include <vector>

namespace property
{

using Index = std::array<int64_t, YK_MAX_AXES>;

// Visits a box's indices in storage order.
template <class Visit>
void for_each_index(const yk_box &box, Visit visit, int axis = 0, Index at = {})
{
    if (axis == box.rank)
        return visit(at);
    for (at[axis] = box.axis[axis].begin; at[axis] < box.axis[axis].end; at[axis]++)
        for_each_index(box, visit, axis + 1, at);
}

struct Field {
    yk_box box;
    std::array<bool, YK_MAX_AXES> periodic;
    std::vector<uint32_t> values;

    size_t position(const Index &at) const;
};

struct Access {
    int field;
    std::array<yk_axis, YK_MAX_AXES> axes;
    unsigned flags;
};

struct Loop {
    yk_box range;
    yk_shape steps;
    std::array<Access, ARRAY_PARAMS> accesses;
    bool updating;
    int colour;
    uint32_t salt;
};

struct Totals {
    uint32_t sum, highest;
    // False if it left an array or its iterations depended on each other.
    bool valid;
};

// The box without its halo that iterations first to last touch.
yk_box window_of(const Access &access, const Field &field, const Index &first, const Index &last);

Totals run_serially(const Loop &loop, std::vector<Field> &fields);

} // namespace property
