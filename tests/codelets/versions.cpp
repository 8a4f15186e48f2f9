// The hand-written CPU versions against their bodies, each called directly on the same launch.
#include "codelets/wrapped.hpp"

#include <yoke/cluster_codelets.h>
#include <yoke/codelets.h>

#include <cstring>

namespace
{

yk_version_function part_of(const yk_kernel *kernel, yk_part_kind kind)
{
    for (int part = 0; part < kernel->part_count; part++)
        if (kernel->parts[part].kind == kind)
            return kernel->parts[part].function;
    FAIL("the kernel lacks a part");
    return nullptr;
}

class Arguments
{
  public:
    template <class T> Arguments &array(yk_shape shape, const std::vector<T> &values)
    {
        yk_view &view = views_.emplace_back();
        view.box.rank = shape.rank;
        for (int64_t axis = shape.rank - 1, stride = 1; axis >= 0; stride *= shape.extent[axis--]) {
            view.box.axis[axis].end = shape.extent[axis];
            view.stride[axis] = stride;
        }
        bytes_.emplace_back(values.size() * sizeof(T));
        std::memcpy(bytes_.back().data(), values.data(), bytes_.back().size());
        return *this;
    }

    template <class T> Arguments &value(T value)
    {
        return array(YK_SHAPE(1), std::vector<T>{value});
    }

    template <class T> Arguments &zeros(yk_shape shape)
    {
        return array(shape, std::vector<T>(volume(shape)));
    }

    // Multiples of `unit` from -1 to 1.
    template <class T> Arguments &random(yk_shape shape, double unit = 1e-9)
    {
        std::uniform_int_distribution<int> multiple(int(-1 / unit), int(1 / unit));
        std::vector<T> values(volume(shape));
        for (T &value : values)
            value = static_cast<T>(multiple(random_) * unit);
        return array(shape, values);
    }

    void require_same_bits(const yk_kernel *kernel, yk_box range,
                           yk_version_function version = nullptr) const
    {
        const Bytes expected = after(part_of(kernel, YK_PART_BODY), range);
        const Bytes actual = after(version ? version : part_of(kernel, YK_PART_CPU), range);
        REQUIRE(expected.size() == static_cast<size_t>(kernel->param_count));
        REQUIRE((expected != bytes_));
        for (int param = 0; param < kernel->param_count; param++) {
            CAPTURE(kernel->name, kernel->params[param].name);
            test::require_same(actual[param], expected[param]);
        }
    }

  private:
    using Bytes = std::vector<std::vector<unsigned char>>;

    static size_t volume(yk_shape shape)
    {
        size_t product = 1;
        for (int axis = 0; axis < shape.rank; axis++)
            product *= shape.extent[axis];
        return product;
    }

    Bytes after(yk_version_function function, yk_box range) const
    {
        Bytes bytes = bytes_;
        std::vector<yk_view> views = views_;
        for (size_t param = 0; param < views.size(); param++)
            views[param].data = bytes[param].data();
        const yk_launch launch = {range, {1, 1, 1}, views.data(), false, nullptr, nullptr, nullptr};
        REQUIRE_OK(function(&launch));
        return bytes;
    }

    std::mt19937 random_{1};
    std::vector<yk_view> views_;
    Bytes bytes_;
};

} // namespace

TEST_CASE("the cavity's CPU version gives the body's bits, at any distance from the walls")
{
    const int64_t nodes = GENERATE(5, 6, 9, 20), inset = GENERATE(0, 1, 3);
    if (nodes - inset <= 2 + inset)
        return;
    CAPTURE(nodes, inset);
    Arguments arguments;
    for (int field = 0; field < 10; field++)
        arguments.random<double>(YK_SHAPE(nodes + 2, nodes + 2, nodes + 2));
    arguments.value(nodes).value(0.01).value(0.16).value(0.21).value(0.31);
    const int64_t begin = 2 + inset, end = nodes - inset;
    arguments.require_same_bits(yk_cavity_kernel(0),
                                YK_BOX({begin, end}, {begin, end}, {begin, end}));
}

TEST_CASE("the compact derivatives' CPU versions give the bodies' bits, on any number of lines")
{
    const int64_t points = GENERATE(5, 18, 1025), lines = GENERATE(3, 4, 7, 16, 19, 27, 83);
    const int64_t axis = GENERATE(0, 1, 2), tile = axis == 2 ? 8 : 64;
    const int64_t tiles = (lines + tile - 1) / tile, first = GENERATE(0, 1) * (tiles - 1);
    CAPTURE(points, lines, axis, first);
    const yk_shape grids[] = {YK_SHAPE(points, 3, lines), YK_SHAPE(3, points, lines),
                              YK_SHAPE(3, lines, points)};
    Arguments arguments;
    arguments.random<double>(grids[axis]).random<double>(grids[axis]);
    arguments.random<double>(YK_SHAPE(points, YK_COMPACT_COLUMNS));
    if (axis < 2)
        arguments.value(axis);
    arguments.value(points).value(lines);
    arguments.require_same_bits(yk_dstar_kernel(axis == 2 ? 1 : 0), YK_BOX({1, 3}, {first, tiles}));
}

TEST_CASE("the sparse product's CPU version gives the body's bits, on rows of any length")
{
    constexpr int64_t order = 14;
    std::vector<int64_t> starts = {0};
    std::vector<int32_t> columns;
    for (int32_t row = 0; row < order; row++) {
        for (int32_t entry = 0; entry < row; entry++)
            columns.push_back((row + 5 * entry) % 13);
        starts.push_back(starts.back() + row);
    }
    const yk_shape entries = YK_SHAPE(starts.back());
    Arguments arguments;
    arguments.random<double>(YK_SHAPE(order)).array(YK_SHAPE(order + 1), starts);
    arguments.array(entries, columns).random<double>(entries).random<double>(YK_SHAPE(order));
    arguments.require_same_bits(yk_cg_kernel(1), YK_BOX({0, order}));
}
