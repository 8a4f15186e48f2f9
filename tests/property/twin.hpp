// A field's twin in the runtime, and the host's ways to compare and change the two.
#pragma once

#include "property/serial.hpp"
#include "support/random.hpp"
#include "support/runtime.hpp"

namespace property
{

class Twin
{
  public:
    // Gives the field and a new array the same random values. The array may be wrapped and padded.
    void create(yk_runtime *runtime, test::Random &random, Field &field)
    {
        yk_shape shape = {field.box.rank, {}}, strides = shape;
        int64_t stride = 1;
        for (int axis = shape.rank - 1; axis >= 0; axis--) {
            shape.extent[axis] = field.box.axis[axis].end;
            view_.stride[axis] = strides.extent[axis] = stride;
            stride = stride * shape.extent[axis] + (random.one_in(2) ? random.between(1, 3) : 0);
        }
        memory_.clear();
        persistent_ = true;
        if (random.one_in(3)) {
            REQUIRE_OK(yk_array_create(runtime, &array_, YK_U32, shape));
        } else {
            memory_.assign(stride, padding);
            view_.data = memory_.data();
            view_.box = field.box;
            persistent_ = random.one_in(2);
            REQUIRE_OK(yk_array_wrap_strided(runtime, &array_, view_.data, YK_U32, shape, strides));
            REQUIRE_OK(yk_array_set_persistent(array_, persistent_));
        }
        if (yk_rank_count(runtime) > 1 && random.one_in(2))
            distribute(random);
        for (int axis = 0; axis < shape.rank; axis++)
            if (field.periodic.at(axis))
                REQUIRE_OK(yk_array_set_periodic(array_, axis));
        acquire(random, field, field.box, YK_OUT);
    }

    // Compares the last values, and checks that the padding is untouched.
    void destroy(test::Random &random, Field &field)
    {
        if (memory_.empty())
            acquire(random, field, field.box, YK_IN);
        REQUIRE_OK(yk_array_destroy(array_));
        if (memory_.empty())
            return;
        exchange(random, field, view_, YK_IN);
        for_each_index(view_.box, [&](const Index &at) { element(view_, at) = padding; });
        REQUIRE(memory_ == std::vector<uint32_t>(memory_.size(), padding));
    }

    yk_array *array() const
    {
        return array_;
    }

    void acquire(test::Random &random, Field &field, const yk_box &box, yk_mode mode) const
    {
        yk_view view;
        REQUIRE_OK(yk_array_acquire(array_, &box, mode, &view));
        exchange(random, field, view, mode);
        REQUIRE_OK(yk_array_release(array_, &view));
    }

    // After a wait for `box`, which gives it back unless the array is persistent.
    void use_returned_memory(test::Random &random, Field &field, const yk_box &box) const
    {
        yk_view part = view_;
        part.box = box;
        if (!persistent_)
            exchange(random, field, part, YK_INOUT);
    }

  private:
    static uint32_t &element(const yk_view &view, const Index &at)
    {
        int64_t position = view.offset;
        for (int axis = 0; axis < view.box.rank; axis++)
            position += at.at(axis) * view.stride[axis];
        return static_cast<uint32_t *>(view.data)[position];
    }

    // Compares what may be read, then gives both sides new values where they may be written.
    static void exchange(test::Random &random, Field &field, const yk_view &view, yk_mode mode)
    {
        std::vector<uint32_t> found, expected;
        for_each_index(view.box, [&](const Index &at) {
            if (mode & YK_IN) {
                found.push_back(element(view, at));
                expected.push_back(field.values[field.position(at)]);
            }
            if (mode == YK_OUT || (mode == YK_INOUT && random.one_in(3)))
                element(view, at) = field.values[field.position(at)] = random.bits();
        });
        REQUIRE(found == expected);
    }

    // Slabs along any axis, or tiles.
    void distribute(test::Random &random)
    {
        yk_shape grid = yk_array_shape(array_), tile = grid;
        for (int axis = 0; axis < grid.rank; axis++) {
            grid.extent[axis] = random.below(2);
            tile.extent[axis] = random.between(1, 5);
        }
        grid.extent[random.below(grid.rank)] = 0;
        REQUIRE_OK(random.one_in(3) ? yk_array_distribute_cyclic(array_, grid, tile)
                                    : yk_array_distribute(array_, grid));
    }

    static constexpr uint32_t padding = 0xDEADBEEF;
    yk_array *array_ = nullptr;
    std::vector<uint32_t> memory_; // empty if Yoke created the array
    yk_view view_ = {};
    bool persistent_ = true;
};

} // namespace property
