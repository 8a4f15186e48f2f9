// Random time steps, repeated, must give the bits of a serial run. The cache is said to be so small
// that they are tiled on every axis, and neighbouring loops are fused. TEST_PROGRAMS and TEST_SEED
// choose how many programs and which, and TEST_SCALE makes them large enough for an accelerator.
#include "property/chain_kernels.h"
#include "property/settings.hpp"
#include "support/random.hpp"
#include "support/runtime.hpp"

#include <array>
#include <cstring>
#include <numeric>

using namespace property;
using test::Random;

namespace
{

using Index = std::array<int64_t, 3>;

enum class Kind {
    STENCIL,
    PRODUCT,
    MASK,
    UPDATE,
    RELAX,
    SCALE,
    DISCARD,
    FACE,
    LINE
};

// The last field is written and read within a step, and never compared.
constexpr int fields = 3, temporary = fields, totals = 2;

struct Loop {
    Kind kind;
    yk_box range; // in the grid, also for a face or a line
    int from, other, to, total;
    int axis;       // of a face, or that a relaxation takes every second index of
    int64_t source; // of a face
    Index first, second;
    bool accumulates;
};

class Program
{
  public:
    Program(test::Runtime &runtime, uint64_t seed)
        : runtime_(runtime), random_(seed), rank_(1 + int(seed % 3)),
          kernels_(*chain_kernels_of_rank(rank_)), reach_(random_.one_in(4) ? 3 : 1)
    {
        const std::array<int64_t, 3> usual = {12000, 110, 24};
        shape_.rank = whole_.rank = rank_;
        for (int axis = 0; axis < rank_; axis++) {
            const int64_t extent =
                usual.at(rank_ - 1) *
                (axis == 0 ? (rank_ == 3 ? 3 : 1) * int64_t(setting("TEST_SCALE", 1)) : 1);
            extents_.at(axis) = shape_.extent[axis] = whole_.axis[axis].end =
                random_.between(extent / 2, extent * 3 / 2);
            periodic_.at(axis) = random_.one_in(3);
        }
        for (int field = 0; field <= fields; field++)
            create(field);
        for (yk_array *&total : total_arrays_)
            total = runtime.scalar<int64_t>();
    }

    void run()
    {
        const std::vector<Loop> step = random_step();
        for (int stretch = 0; stretch < 4; stretch++) {
            const int64_t steps = stretch == 0 ? 6 : random_.between(1, 2 + 40 / int(step.size()));
            for (const bool serially : {false, true})
                for (int64_t time = 0; time < steps; time++)
                    for (const Loop &loop : step)
                        serially ? run_serially(loop, salt_at(time)) : submit(loop, salt_at(time));
            compare();
        }
        for (yk_array *array : arrays_)
            REQUIRE_OK(yk_array_destroy(array));
        for (yk_array *array : total_arrays_)
            REQUIRE_OK(yk_array_destroy(array));
    }

  private:
    static double salt_at(int64_t time)
    {
        return 0.1 + 0.01 * double(time % 7);
    }

    void create(int field)
    {
        std::vector<double> &values = values_.at(field);
        values.resize(yk_box_volume(&whole_));
        for (double &value : values)
            value = random_.below(1000) / 999.0;
        yk_array *&array = arrays_.at(field);
        REQUIRE_OK(yk_array_create(runtime_, &array, YK_F64, shape_));
        for (int axis = 0; axis < rank_; axis++)
            if (periodic_.at(axis))
                REQUIRE_OK(yk_array_set_periodic(array, axis));
        REQUIRE_OK(yk_array_scatter(array, whole_, 0, values.data()));
    }

    void compare()
    {
        std::vector<double> found(values_[0].size());
        for (int field = 0; field < fields; field++) {
            REQUIRE_OK(yk_array_gather(arrays_.at(field), whole_, YK_ALL_RANKS, found.data()));
            const size_t first =
                std::mismatch(found.begin(), found.end(), values_.at(field).begin()).first -
                found.begin();
            CAPTURE(field);
            REQUIRE(first == found.size());
        }
        for (int total = 0; total < totals; total++)
            REQUIRE(test::get<int64_t>(total_arrays_.at(total)) == totals_.at(total));
    }

    // ---- Making loops ----

    Loop random_loop(Kind kind)
    {
        Loop loop = {kind,
                     whole_,
                     random_.below(fields),
                     random_.below(fields),
                     0,
                     random_.below(totals),
                     random_.below(rank_),
                     0,
                     {},
                     {},
                     random_.one_in(2)};
        loop.to = (loop.from + 1 + random_.below(fields - 1)) % fields;
        loop.other = loop.other == loop.to ? loop.from : loop.other;
        for (int axis = 0; axis < rank_; axis++) {
            loop.first.at(axis) = random_.between(-reach_, reach_);
            loop.second.at(axis) = random_.between(-reach_, reach_);
            const int64_t edge = periodic_.at(axis) && kind != Kind::RELAX ? 0 : reach_;
            loop.range.axis[axis] = {edge, extents_.at(axis) - edge};
        }
        if (random_.one_in(12))
            loop.range = random_.box_within(loop.range);
        if (kind == Kind::RELAX) {
            loop.first = {};
            loop.first.at(loop.axis) = 1;
        }
        if (kind == Kind::FACE)
            place_face(loop);
        if (kind == Kind::LINE)
            loop.range.axis[rank_ - 1] = {1, extents_.at(rank_ - 1)};
        return loop;
    }

    // A wall, or a ghost that is copied from the other end.
    void place_face(Loop &loop)
    {
        const int64_t last = extents_.at(loop.axis) - 1, target = random_.one_in(2) ? 0 : last;
        loop.range.axis[loop.axis] = {target, target + 1};
        loop.source = random_.one_in(2) ? 1 : last - 1;
        loop.from = random_.one_in(4) ? loop.from : loop.to;
    }

    // The next loop reads it. So may a stencil, and a loop after one that changes a part of it.
    void add_temporary(std::vector<Loop> &step)
    {
        Loop writer = random_loop(random_.one_in(2) ? Kind::PRODUCT : Kind::STENCIL),
             reader = random_loop(Kind::UPDATE), stencil = random_loop(Kind::STENCIL);
        writer.to = reader.from = stencil.from = temporary;
        const bool has_stencil = writer.kind == Kind::PRODUCT && random_.one_in(3);
        reader.range = writer.range = has_stencil ? whole_ : writer.range;
        step.insert(step.end(), {writer, reader});
        if (has_stencil)
            step.push_back(stencil);
        if (random_.one_in(2)) {
            writer.kind = Kind::MASK;
            step.insert(step.end(), {random_loop(Kind::RELAX), writer, reader});
        }
        if (!random_.one_in(3))
            step.push_back(random_loop(Kind::DISCARD));
    }

    std::vector<Loop> random_step()
    {
        std::vector<Loop> step = {random_loop(Kind::STENCIL), random_loop(Kind::SCALE)};
        for (int64_t left = random_.between(0, 6); left > 0; left--) {
            const auto kind = Kind(random_.below(rank_ == 1 ? 7 : 9));
            if (kind == Kind::DISCARD)
                add_temporary(step);
            else
                step.push_back(random_loop(kind));
        }
        return step;
    }

    // ---- On Yoke ----

    yk_arg around(int field, const Index &first, const Index &second) const
    {
        std::array<yk_axis, 3> axes = {};
        for (int axis = 0; axis < rank_; axis++)
            axes.at(axis) =
                yk_widen(yk_follow(axis), -std::min({first.at(axis), second.at(axis), int64_t(0)}),
                         std::max({first.at(axis), second.at(axis), int64_t(0)}));
        return yk_map(arrays_.at(field), rank_, axes.data());
    }

    // The loop has no index for the array's axis `missing`.
    yk_arg across(int field, int missing, const yk_axis &there) const
    {
        std::array<yk_axis, 3> axes = {};
        for (int axis = 0; axis < rank_; axis++)
            axes.at(axis) = axis == missing ? there : yk_follow(axis - int(axis > missing));
        return yk_map(arrays_.at(field), rank_, axes.data());
    }

    static yk_box without_axis(yk_box box, int missing)
    {
        for (int axis = missing; axis + 1 < box.rank; axis++)
            box.axis[axis] = box.axis[axis + 1];
        box.rank--;
        return box;
    }

    yk_status try_to_submit(const Loop &loop, double salt)
    {
        const yk_arg from = yk_own(arrays_.at(loop.from)), to = yk_own(arrays_.at(loop.to)),
                     total = yk_all(total_arrays_.at(loop.total));
        const Index &p = loop.first, &q = loop.second;
        const int64_t target = loop.range.axis[loop.axis].begin;
        yk_shape steps = {rank_, {1, 1, 1}};
        steps.extent[loop.axis] = 2;
        switch (loop.kind) {
        case Kind::STENCIL:
            return YK_FOR(runtime_, kernels_.stencil, loop.range, around(loop.from, p, q), to,
                          yk_int(p[0]), yk_int(p[1]), yk_int(p[2]), yk_int(q[0]), yk_int(q[1]),
                          yk_int(q[2]), yk_real(salt));
        case Kind::PRODUCT:
            return YK_FOR(runtime_, kernels_.product, loop.range, from,
                          yk_own(arrays_.at(loop.other)), to, yk_real(salt));
        case Kind::UPDATE:
            return YK_FOR(runtime_, kernels_.update, loop.range, from, to,
                          loop.accumulates ? yk_accumulate(total) : total);
        case Kind::RELAX:
            return YK_FOR(runtime_, kernels_.relax, loop.range,
                          yk_in_place(around(loop.to, p, {-p[0], -p[1], -p[2]})), yk_int(p[0]),
                          yk_int(p[1]), yk_int(p[2]), yk_steps(steps));
        case Kind::MASK:
            return YK_FOR(runtime_, kernels_.mask, loop.range, from, to);
        case Kind::SCALE:
            return YK_FOR(runtime_, kernels_.scale, loop.range, from, to);
        case Kind::FACE:
            return YK_FOR(runtime_, kernels_.face, without_axis(loop.range, loop.axis),
                          across(loop.from, loop.axis, yk_fixed(loop.source, loop.source + 1)),
                          across(loop.to, loop.axis, yk_fixed(target, target + 1)),
                          yk_int(loop.axis), yk_int(loop.source), yk_int(target));
        case Kind::LINE:
            return YK_FOR(runtime_, kernels_.line, without_axis(loop.range, rank_ - 1), to,
                          yk_int(extents_.at(rank_ - 1)));
        default:
            return yk_array_discard(arrays_[temporary]);
        }
    }

    void submit(const Loop &loop, double salt)
    {
        const yk_status status = try_to_submit(loop, salt);
        if (status != YK_OK)
            FAIL(test::outcome(status));
    }

    // ---- Serially ----

    double &at(int field, const Index &index, const Index &offset = {}, int sign = 1)
    {
        int64_t position = 0;
        for (int axis = 0; axis < rank_; axis++) {
            const int64_t extent = extents_[axis], own = index[axis] + sign * offset[axis];
            position = position * extent + (own < 0         ? own + extent
                                            : own >= extent ? own - extent
                                                            : own);
        }
        return values_[field][position];
    }

    double result_at(const Loop &loop, const Index &index, double salt)
    {
        const double x = at(loop.from, index), old = at(loop.to, index);
        Index other = index;
        switch (loop.kind) {
        case Kind::STENCIL:
            return 0.4 * at(loop.from, index, loop.first) +
                   0.35 * at(loop.from, index, loop.second) + salt;
        case Kind::PRODUCT:
            return x * at(loop.other, index) / (1 + x * x) + salt;
        case Kind::UPDATE:
            return 0.5 * old + 0.3 * x;
        case Kind::RELAX:
            return (index[loop.axis] - loop.range.axis[loop.axis].begin) % 2 != 0
                       ? old
                       : 0.45 *
                             (at(loop.to, index, loop.first, -1) + at(loop.to, index, loop.first));
        case Kind::MASK:
            return x > 0.45 || index[0] < 3 ? 0.1 : old;
        case Kind::SCALE:
            return 0.7 * x;
        case Kind::FACE:
            other[loop.axis] = loop.source;
            return 0.9 * at(loop.from, other);
        default:
            other[rank_ - 1]--;
            return 0.6 * old + 0.3 * at(loop.to, other);
        }
    }

    void run_serially(const Loop &loop, double salt)
    {
        if (loop.kind == Kind::DISCARD)
            return;
        std::array<yk_span, 3> spans = {{{0, 1}, {0, 1}, {0, 1}}};
        std::copy_n(loop.range.axis, rank_, spans.begin());
        int64_t total = 0;
        for (int64_t i = spans[0].begin; i < spans[0].end; i++)
            for (int64_t j = spans[1].begin; j < spans[1].end; j++)
                for (int64_t k = spans[2].begin; k < spans[2].end; k++) {
                    const double result = result_at(loop, {i, j, k}, salt);
                    at(loop.to, {i, j, k}) = result;
                    total += int64_t(1000 * result);
                }
        if (loop.kind == Kind::UPDATE)
            totals_.at(loop.total) = total + (loop.accumulates ? totals_.at(loop.total) : 0);
    }

    test::Runtime &runtime_;
    Random random_;
    int rank_;
    const chain_kernels &kernels_;
    int64_t reach_;
    yk_shape shape_ = {};
    yk_box whole_ = {};
    Index extents_ = {};
    std::array<bool, 3> periodic_ = {};
    std::array<std::vector<double>, fields + 1> values_;
    std::array<yk_array *, fields + 1> arrays_ = {};
    std::array<int64_t, totals> totals_ = {};
    std::array<yk_array *, totals> total_arrays_ = {};
};

// Gives the calls of a hand-written version for each launch, which are many if it runs in tiles.
double run_programs(const std::string &devices, uint64_t count)
{
    trace_if_asked();
    setenv("YOKE_CACHE_BYTES", std::to_string(setting("TEST_CACHE_BYTES", 6000)).c_str(), 1);
    test::Runtime runtime(nullptr, devices);
    unsetenv("YOKE_CACHE_BYTES");
    const uint64_t calls_before = chain_scale_calls();
    for (uint64_t seed = setting("TEST_SEED", 0); count-- > 0; seed++) {
        CAPTURE(devices, seed);
        Program(runtime, seed).run();
    }
    REQUIRE_OK(yk_wait(runtime));
    uint64_t launches = 1;
    for (int index = 0; const yk_kernel_usage *usage = yk_kernel_usage_at(runtime, index); index++)
        launches += std::strncmp(usage->name, "scale", 5) == 0 ? usage->launches : 0;
    return double(chain_scale_calls() - calls_before) / double(launches);
}

// Timings decide whether the cores get a share that is worth tiling. Every round must give the
// right bits, and one must have run in tiles. Ranks could disagree on that, so they have a single
// round.
void check_programs(const std::string &devices, uint64_t count)
{
    const int rounds = yk_rank_count(test::Runtime(nullptr, devices)) > 1 ? 1 : 5;
    double calls = 0;
    for (int round = 0; round < rounds && calls <= 1.5; round++)
        calls = run_programs(devices, count);
    CHECK(calls > 1.5);
}

} // namespace

TEST_CASE("tiled and fused time steps match a serial run on the suite's devices", "[suite]")
{
    check_programs(test::suite_devices(), setting("TEST_PROGRAMS", 30));
}

TEST_CASE("they do on any number of cores", "[cores]")
{
    check_programs("cpu:" + std::to_string(GENERATE(1, 3, 4)), setting("TEST_PROGRAMS", 15));
}

TEST_CASE("an array may be destroyed while loops that read it are held back", "[suite]")
{
    constexpr int64_t length = 40000;
    setenv("YOKE_CACHE_BYTES", "6000", 1);
    test::Runtime runtime;
    unsetenv("YOKE_CACHE_BYTES");
    const yk_box all = YK_BOX({0, length});
    std::vector<double> values(length);
    std::iota(values.begin(), values.end(), 0.5);
    std::array<yk_array *, 2> u = {};
    for (yk_array *&array : u)
        REQUIRE_OK(yk_array_create(runtime, &array, YK_F64, YK_SHAPE(length)));
    REQUIRE_OK(yk_array_scatter(u[0], all, 0, values.data()));
    for (int pass = 0; pass < 60; pass++) {
        if (pass == 50)
            REQUIRE_OK(yk_wait(runtime));
        REQUIRE_OK(YK_FOR(runtime, chain_kernels_of_rank(1)->scale, all, yk_own(u.at(pass % 2)),
                          yk_own(u.at(1 - pass % 2))));
        for (double &value : values)
            value *= 0.7;
    }
    REQUIRE_OK(yk_array_destroy(u[1]));
    yk_view view;
    REQUIRE_OK(yk_array_acquire(u[0], nullptr, YK_IN, &view));
    CHECK(std::equal(values.begin(), values.end(), static_cast<double *>(view.data) + view.offset));
    REQUIRE_OK(yk_array_release(u[0], &view));
}

TEST_CASE("a loop that reads a discarded array is refused, until the array is written", "[suite]")
{
    test::Runtime runtime;
    const chain_kernels &kernels = *chain_kernels_of_rank(1);
    const yk_box all = YK_BOX({0, 100});
    std::array<yk_array *, 2> u = {};
    for (yk_array *&array : u)
        REQUIRE_OK(yk_array_create(runtime, &array, YK_F64, YK_SHAPE(100)));
    const auto scale = [&](int from) {
        return YK_FOR(runtime, kernels.scale, all, yk_own(u.at(from)), yk_own(u.at(1 - from)));
    };
    for (int pass = 0; pass < 10; pass++) {
        REQUIRE_OK(scale(0));
        REQUIRE_OK(scale(1));
        REQUIRE_OK(yk_array_discard(u[1]));
        if (pass % 2 == 0)
            REQUIRE_OK(yk_wait(runtime));
        REQUIRE(scale(1) == YK_ERROR_STATE);
        CHECK_THAT(yk_error_message(), Mentions("discarded"));
    }
    const std::vector<double> ones(100, 1);
    REQUIRE_OK(yk_array_scatter(u[1], all, 0, ones.data()));
    REQUIRE_OK(scale(1));
    yk_view view;
    REQUIRE_OK(yk_array_acquire(u[0], nullptr, YK_IN, &view));
    CHECK(static_cast<double *>(view.data)[view.offset + 99] == 0.7);
    CHECK(yk_array_discard(u[0]) == YK_ERROR_STATE);
    REQUIRE_OK(yk_array_release(u[0], &view));
}
