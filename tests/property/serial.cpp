#include "property/serial.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace property
{

size_t Field::position(const Index &at) const
{
    int64_t position = 0;
    for (int axis = 0; axis < box.rank; axis++)
        position = position * box.axis[axis].end + at[axis];
    return static_cast<size_t>(position);
}

yk_box window_of(const Access &access, const Field &field, const Index &first, const Index &last)
{
    yk_box box = field.box;
    for (int axis = 0; axis < box.rank; axis++) {
        const yk_axis &map = access.axes[axis];
        const auto image = [&](const Index &iteration, int64_t term) {
            return std::lround(std::floor(double(map.scale * iteration[map.loop_axis] + term) /
                                          double(map.divisor)));
        };
        if (map.kind == YK_AXIS_FIXED)
            box.axis[axis] = {map.low, map.high};
        if (map.kind == YK_AXIS_FOLLOW)
            box.axis[axis] = {std::min(image(first, map.low), image(last, map.low)),
                              std::max(image(first, map.high), image(last, map.high)) + 1};
    }
    return box;
}

namespace
{

// Of the loop that is running.
bool valid;

struct Element {
    size_t position;
    int colour;
    uint32_t number; // within its window
};

std::optional<Index> resolve(const Access &access, const Field &field, Index at, bool reading)
{
    for (int axis = 0; axis < field.box.rank; axis++) {
        const int64_t extent = field.box.axis[axis].end;
        while (reading && field.periodic[axis] && (at[axis] < 0 || at[axis] >= extent))
            at[axis] += at[axis] < 0 ? extent : -extent;
        if (at[axis] >= 0 && at[axis] < extent)
            continue;
        valid = valid && (access.flags & YK_CLIPPED);
        return std::nullopt;
    }
    return at;
}

std::vector<Element> elements_of(const Access &access, const Field &field, const Index &iteration,
                                 bool reading)
{
    const yk_box middle = window_of(access, field, iteration, iteration);
    yk_box window = middle;
    for (int axis = 0; reading && axis < window.rank && yk_box_volume(&middle) > 0; axis++) {
        window.axis[axis].begin -= access.axes[axis].halo_before;
        window.axis[axis].end += access.axes[axis].halo_after;
    }
    std::vector<Element> elements;
    uint32_t number = 0;
    for_each_index(window, [&](const Index &at) {
        int in_halo = 0;
        for (int axis = 0; axis < window.rank; axis++)
            in_halo += at[axis] < middle.axis[axis].begin || at[axis] >= middle.axis[axis].end;
        const bool skipped = in_halo > 1 && (access.flags & YK_WITHOUT_CORNERS);
        if (const auto inside = skipped ? std::nullopt : resolve(access, field, at, reading)) {
            const Index &x = *inside;
            elements.push_back({field.position(x), int((x[0] + x[1] + x[2] + x[3]) % 2), number});
        }
        number++;
    });
    return elements;
}

class Execution
{
  public:
    Execution(const Loop &loop, std::vector<Field> &fields)
        : loop_(loop), fields_(fields), bins_(field(BINS).values.size()),
          touched_(field(OUTPUT).values.size()), written_(touched_.size())
    {
    }

    uint32_t iterate(const Index &iteration)
    {
        uint32_t hash =
            loop_.salt + uint32_t(7 * iteration[0] + 101 * iteration[1] + 1009 * iteration[2]);
        count_++;
        for (int param = FIRST_INPUT; param <= (loop_.updating ? OUTPUT : SECOND_INPUT); param++)
            for (const Element &element :
                 elements_of(loop_.accesses[param], field(param), iteration, true))
                if (element.colour != loop_.colour)
                    hash = hash * 31 + touch(param, element, false);
        for (const Element &element :
             elements_of(loop_.accesses[OUTPUT], field(OUTPUT), iteration, false))
            if (loop_.colour == NO_COLOUR || element.colour == loop_.colour)
                touch(OUTPUT, element, true) = hash + element.number;
        for (const Element &element :
             elements_of(loop_.accesses[BINS], field(BINS), iteration, false))
            bins_[element.position] += hash ^ element.number;
        return hash;
    }

    void store_bins(const yk_box &target)
    {
        const Access &access = loop_.accesses[BINS];
        for_each_index(target, [&](const Index &at) {
            if (!resolve(access, field(BINS), at, false))
                return;
            uint32_t &value = field(BINS).values[field(BINS).position(at)];
            value = (access.flags & YK_ACCUMULATE ? value : 0) + bins_[field(BINS).position(at)];
        });
    }

  private:
    Field &field(int param)
    {
        return fields_[loop_.accesses[param].field];
    }

    uint32_t &touch(int param, const Element &element, bool writing)
    {
        const size_t position = element.position;
        if (&field(param) == &field(OUTPUT)) {
            touched_[position] =
                touched_[position] == 0 || touched_[position] == count_ ? count_ : several;
            written_[position] = written_[position] || writing;
            valid = valid && !(written_[position] && touched_[position] == several);
        }
        return field(param).values[position];
    }

    static constexpr int several = -1;
    const Loop &loop_;
    std::vector<Field> &fields_;
    std::vector<uint32_t> bins_;
    std::vector<int> touched_; // by which iteration
    std::vector<bool> written_;
    int count_ = 0;
};

} // namespace

Totals run_serially(const Loop &loop, std::vector<Field> &fields)
{
    Execution execution(loop, fields);
    Totals totals = {0, 0, true};
    valid = true;
    Index first = {}, last = {};
    for (int axis = 0; axis < loop.range.rank; axis++) {
        const yk_span span = loop.range.axis[axis];
        first[axis] = span.begin;
        last[axis] = span.end - 1 - (span.end - 1 - span.begin) % loop.steps.extent[axis];
    }
    for_each_index(loop.range, [&](const Index &iteration) {
        for (int axis = 0; axis < loop.range.rank; axis++)
            if ((iteration[axis] - first[axis]) % loop.steps.extent[axis] != 0)
                return;
        const uint32_t hash = execution.iterate(iteration);
        totals = {totals.sum + hash, std::max(totals.highest, hash), true};
    });
    const Access &bins = loop.accesses[BINS];
    yk_box target = window_of(bins, fields[bins.field], first, last);
    for (int axis = 0; axis < target.rank; axis++) {
        const yk_span followed = loop.range.axis[bins.axes[axis].loop_axis];
        if (bins.axes[axis].kind == YK_AXIS_FOLLOW && followed.begin == followed.end)
            target.axis[axis] = {0, 0};
    }
    execution.store_bins(target);
    totals.valid = valid;
    return totals;
}

} // namespace property
