// A mesh in a scrambled numbering, whose loops run both under Yoke and serially.
#pragma once

#include "device/indexed_kernels.h"
#include "support/random.hpp"
#include "support/runtime.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace indexed
{

// TEST_DEVICES names only the kind of accelerator.
inline std::string accelerators(int count)
{
    return test::suite_devices() + ":" + std::to_string(count);
}

inline std::string core_and(int count)
{
    return "cpu:1," + accelerators(count);
}

struct Values {
    std::vector<uint64_t> x, y;
    std::vector<float> weight;
    std::vector<double> peak;
    std::vector<uint64_t> all{0};

    bool operator==(const Values &other) const
    {
        return x == other.x && y == other.y && weight == other.weight && peak == other.peak &&
               all == other.all;
    }
};

// Edge e joins the e-th node along a path to the next or the next but one, and has the first as its
// own place. Other nodes have no edge.
struct Mesh {
    int64_t nodes, edges;
    std::vector<int32_t> ends, place;
    Values got, expected;
    yk_runtime *runtime = nullptr;
    struct {
        yk_array *ends, *place, *x, *y, *weight, *peak, *all;
    } arrays{};

    Mesh(int64_t node_count, int64_t edge_count) : nodes(node_count), edges(edge_count)
    {
        test::Random random(uint64_t(nodes + edges));
        place.resize(size_t(nodes));
        std::iota(place.begin(), place.end(), 0);
        for (int64_t n = 0; n < nodes; n++) {
            std::swap(place[size_t(n)], place[size_t(random.between(n, nodes - 1))]);
            got.x.push_back(random.bits());
            got.weight.push_back(float(random.below(9)));
            got.peak.push_back(random.below(700));
        }
        for (int64_t e = 0; e < edges; e++) {
            ends.push_back(place[size_t(e)]);
            ends.push_back(place[size_t((e + 1 + random.below(2)) % nodes)]);
            got.y.push_back(random.bits());
        }
        expected = got;
    }

    template <class T> yk_array *wrap(std::vector<T> &data, yk_shape shape) const
    {
        yk_array *array = nullptr;
        REQUIRE_OK(yk_array_wrap(runtime, &array, data.data(), test::type_of<T>(), shape));
        return array;
    }

    void wrap(yk_runtime *under)
    {
        runtime = under;
        const yk_shape line = YK_SHAPE(nodes);
        arrays = {wrap(ends, YK_SHAPE(edges, 2)), wrap(place, line),      wrap(got.x, line),
                  wrap(got.y, YK_SHAPE(edges)),   wrap(got.weight, line), wrap(got.peak, line),
                  wrap(got.all, YK_SHAPE(1))};
    }

    // How many of the nodes in a span some edges name.
    int64_t named(yk_span some_edges, yk_span among) const
    {
        const std::set<int64_t> all(ends.begin() + 2 * some_edges.begin,
                                    ends.begin() + 2 * some_edges.end);
        return std::distance(all.lower_bound(among.begin), all.lower_bound(among.end));
    }

    int64_t placed(yk_span some_edges, yk_span among) const
    {
        return std::count_if(place.begin() + some_edges.begin, place.begin() + some_edges.end,
                             [&](int64_t n) { return among.begin <= n && n < among.end; });
    }

    yk_status stir(yk_arg option)
    {
        for (size_t n = 0; n < size_t(nodes); n++)
            expected.x[n] = 5 * expected.x[n] + n;
        return YK_FOR(runtime, kernels.stir, YK_BOX({0, nodes}), yk_own(arrays.x), option);
    }

    yk_status gather(yk_arg option, decltype(&yk_for) submit = yk_for)
    {
        for (size_t e = 0; e < size_t(edges); e++)
            expected.y[e] = 7 * expected.y[e] + 3 * expected.x[size_t(ends[2 * e])] +
                            expected.x[size_t(ends[2 * e + 1])];
        return run(
            submit, kernels.gather,
            {yk_own(arrays.ends), YK_INDEXED(arrays.x, arrays.ends), yk_own(arrays.y), option});
    }

    yk_status accumulate(yk_arg option, decltype(&yk_for) submit = yk_for)
    {
        expected.all[0] = 0;
        for (size_t at = 0; at < ends.size(); at++) {
            const uint64_t term = expected.y[at / 2] >> (7 * (at % 2));
            const auto n = size_t(ends[at]);
            expected.x[n] += term;
            expected.weight[n] += float(term % 13);
            expected.peak[n] = std::max(expected.peak[n], double(term % 1001));
            expected.all[0] += term;
        }
        return run(submit, kernels.accumulate,
                   {yk_own(arrays.ends), yk_own(arrays.y), YK_INDEXED(arrays.x, arrays.ends),
                    YK_INDEXED(arrays.weight, arrays.ends), YK_INDEXED(arrays.peak, arrays.ends),
                    yk_all(arrays.all), option});
    }

    yk_status scatter(yk_arg option, decltype(&yk_for) submit = yk_for)
    {
        for (size_t e = 0; e < size_t(edges); e++)
            if (expected.y[e] % 5 > 0)
                expected.x[size_t(place[e])] = expected.y[e];
        return run(
            submit, kernels.scatter,
            {yk_own(arrays.place), yk_own(arrays.y), YK_INDEXED(arrays.x, arrays.place), option});
    }

    yk_status run(decltype(&yk_for) submit, const yk_kernel *kernel,
                  const std::vector<yk_arg> &args) const
    {
        return submit(runtime, kernel, YK_BOX({0, edges}), int(args.size()), args.data());
    }

    void verify() const
    {
        REQUIRE_OK(yk_wait(runtime));
        REQUIRE((got == expected));
    }
};

} // namespace indexed
