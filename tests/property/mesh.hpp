// A random mesh, with its arrays in the runtime and their serial twins.
#pragma once

#include "property/mesh_kernels.h"
#include "property/twin.hpp"

#include <numeric>

namespace property
{

// The numbers on the nodes or on the edges.
struct Quantity {
    Field field;
    Twin twin;

    uint32_t &at(int64_t row, int64_t column)
    {
        return field.values[row * field.box.axis[1].end + column];
    }

    yk_array *array() const
    {
        return twin.array();
    }
};

template <class T> struct Table {
    std::vector<T> values;
    yk_array *array = nullptr;

    void create(yk_runtime *runtime, yk_shape shape)
    {
        REQUIRE_OK(yk_array_create(runtime, &array, test::type_of<T>(), shape));
        upload();
    }

    void upload() const
    {
        yk_view view;
        REQUIRE_OK(yk_array_acquire(array, nullptr, YK_OUT, &view));
        std::copy(values.begin(), values.end(), static_cast<T *>(view.data) + view.offset);
        REQUIRE_OK(yk_array_release(array, &view));
    }
};

struct Mesh {
    int64_t node_count, edge_count; // a prime, and no more than that
    int width;
    std::array<Quantity, 4> nodes;
    std::array<Quantity, 2> edges;
    Table<int32_t> ends;  // two for each edge
    Table<int64_t> place; // a node for each edge, all distinct
    Table<int32_t> starts;
    Table<uint16_t> columns;
    Table<uint32_t> list;
    yk_array *count, *sum;
    yk_array *extremes = nullptr, *least = nullptr; // of structs
    uint32_t serial_sum = 0;

    Mesh(test::Runtime &runtime, test::Random &random)
        : node_count(std::array{5, 61, 331, 1499}.at(random.below(4))),
          edge_count(random.between(node_count / 2, node_count)), width(int(random.between(1, 3))),
          count(runtime.scalar<int32_t>()), sum(runtime.scalar<uint32_t>())
    {
        for (Quantity &each : nodes)
            create(runtime, random, node_count, each);
        for (Quantity &each : edges)
            create(runtime, random, edge_count, each);
        draw_indices(random);
        starts.values = {0};
        for (int64_t edge = 0; edge < edge_count; edge++)
            starts.values.push_back(starts.values.back() + random.below(4) * random.below(2));
        columns.values.resize(starts.values.back() + 1);
        draw_columns(random);
        list.values.resize(edge_count);
        ends.create(runtime, YK_SHAPE(edge_count, 2));
        place.create(runtime, YK_SHAPE(edge_count));
        starts.create(runtime, YK_SHAPE(edge_count + 1));
        columns.create(runtime, YK_SHAPE(columns.values.size()));
        list.create(runtime, YK_SHAPE(edge_count));
        REQUIRE_OK(yk_array_create(runtime, &extremes, YK_STRUCT(extreme), YK_SHAPE(edge_count)));
        REQUIRE_OK(yk_scalar_create(runtime, &least, YK_STRUCT(extreme)));
    }

    // How far an edge's nodes are from its own number: a few neighbours, or anywhere.
    int64_t draw_reach(test::Random &random) const
    {
        return random.one_in(2) ? random.between(1, 9) : node_count;
    }

    void draw_indices(test::Random &random)
    {
        const int64_t reach = draw_reach(random);
        ends.values.resize(2 * edge_count);
        for (int64_t at = 0; at < 2 * edge_count; at++)
            ends.values[at] =
                random.one_in(9) ? -1 : int32_t((at / 2 + random.between(0, reach)) % node_count);
        place.values.resize(node_count);
        std::iota(place.values.begin(), place.values.end(), 0);
        for (int64_t at = 0; at < node_count; at++)
            std::swap(place.values[at],
                      place.values[random.between(at, std::min(at + reach, node_count - 1))]);
        place.values.resize(edge_count);
    }

    void draw_columns(test::Random &random)
    {
        const int64_t reach = draw_reach(random);
        for (size_t at = 0; at < columns.values.size(); at++)
            columns.values[at] = uint16_t((int64_t(at) + random.between(0, reach)) % node_count);
    }

    // Compares the last values.
    void destroy(test::Random &random)
    {
        REQUIRE(test::get<uint32_t>(sum) == serial_sum);
        for (Quantity &each : nodes)
            each.twin.destroy(random, each.field);
        for (Quantity &each : edges)
            each.twin.destroy(random, each.field);
        for (yk_array *array : {ends.array, place.array, starts.array, columns.array, list.array,
                                count, sum, extremes, least})
            REQUIRE_OK(yk_array_destroy(array));
    }

  private:
    void create(test::Runtime &runtime, test::Random &random, int64_t rows, Quantity &made) const
    {
        made.field = {YK_BOX({0, rows}, {0, width}), {}, {}};
        made.field.values.resize(rows * width);
        made.twin.create(runtime, random, made.field);
    }
};

} // namespace property
