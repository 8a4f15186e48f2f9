// What travels for accesses through index arrays, and where a loop that needs one memory runs.
#include "device/indexed.hpp"
#include "property/settings.hpp"

using namespace indexed;
using test::Runtime;

namespace
{

constexpr int64_t nodes = 6000, edges = 1200, word = 8, list_entry = 4;
constexpr yk_span all_nodes = {0, nodes}, low_nodes = {0, nodes / 2},
                  high_nodes = {nodes / 2, nodes};
constexpr yk_span all_edges = {0, edges}, low_edges = {0, edges / 2},
                  high_edges = {edges / 2, edges};

// The growth of a figure of all accelerators' usage.
template <class Work> int64_t growth(yk_runtime *runtime, uint64_t yk_usage::*figure, Work work)
{
    const auto total = [&] {
        REQUIRE_OK(yk_wait_without_copying(runtime));
        uint64_t sum = 0;
        for (int device = 0; device < yk_device_count(runtime); device++)
            if (yk_device_describe(runtime, device)->kind != YK_CPU)
                sum += yk_device_usage(runtime, device)->*figure;
        return int64_t(sum);
    };
    const int64_t before = total();
    work();
    return total() - before;
}

#define BYTES_OF(...) growth(runtime, &yk_usage::bytes_moved, [&] { REQUIRE_OK(__VA_ARGS__); })

// Under `static`, the core has the low half.
yk_arg halves()
{
    return yk_ratio(0.5);
}

// Two arrays, each of which a pass writes anywhere from the other, and a counter.
struct Shuffler {
    std::vector<uint64_t> one, other, expected;
    std::vector<int32_t> odd{0};
    int32_t expected_odd = 0;
    yk_runtime *runtime = nullptr;
    yk_array *from = nullptr, *to = nullptr, *counter = nullptr;

    Shuffler() : one(nodes), other(nodes)
    {
        test::Random random(1);
        std::generate(one.begin(), one.end(), [&] { return random.bits(); });
        expected = one;
    }

    void wrap(Runtime &under)
    {
        runtime = under;
        from = under.wrap(one);
        to = under.wrap(other);
        counter = under.wrap(odd);
    }

    void stir(const std::string &devices)
    {
        for (size_t n = 0; n < expected.size(); n++)
            expected[n] = 5 * expected[n] + n;
        REQUIRE_OK(YK_FOR(runtime, kernels.stir, YK_BOX({0, nodes}), yk_own(from),
                          yk_devices(devices.c_str())));
    }

    void shuffle(int pairs_of_passes, yk_arg option = yk_priority(0))
    {
        for (int pass = 0; pass < 2 * pairs_of_passes; pass++) {
            const std::vector<uint64_t> old = expected;
            for (size_t n = 0; n < old.size(); n++) {
                expected[(7 * n + 3) % old.size()] = 3 * old[n] + 1;
                expected_odd += int32_t(old[n] % 2);
            }
            REQUIRE_OK(YK_FOR(runtime, kernels.shuffle, YK_BOX({0, nodes}), yk_own(from),
                              yk_distinct(yk_all(to)), yk_all(counter), yk_int(nodes), option));
            std::swap(from, to);
        }
    }

    void verify() const
    {
        REQUIRE_OK(yk_wait(runtime));
        CHECK(one == expected);
        CHECK(odd[0] == expected_odd);
    }
};

} // namespace

TEST_CASE("a constant array's named rows travel once, and again after a write")
{
    Mesh mesh(nodes, edges);
    Runtime runtime("static", core_and(1));
    mesh.wrap(runtime);
    const int64_t rows = mesh.named(high_edges, all_nodes), own = edges / 2 * (2 * 4 + word);
    CHECK(BYTES_OF(mesh.gather(halves())) == own + rows * (word + list_entry));
    for (int pass = 0; pass < 5; pass++)
        CHECK(BYTES_OF(mesh.gather(halves())) == 0);
    REQUIRE_OK(mesh.stir(yk_devices("cpu")));
    CHECK(BYTES_OF(mesh.gather(halves())) == rows * word);
    mesh.verify();
    mesh.got.x[size_t(mesh.ends.back())] = mesh.expected.x[size_t(mesh.ends.back())] = 17;
    REQUIRE_OK(mesh.gather(halves()));
    mesh.verify();
}

TEST_CASE("a split that wavers settles on one list of rows")
{
    Mesh mesh(nodes, edges);
    Runtime runtime("static", core_and(1));
    mesh.wrap(runtime);
    const int64_t rows = mesh.named({edges * 48 / 100, edges}, all_nodes), shift = edges * 4 / 100;
    int passes = 0;
    for (const double ratio : {0.52, 0.48, 0.5, 0.51, 0.49, 0.515}) {
        REQUIRE_OK(mesh.stir(yk_devices("cpu")));
        const int64_t bytes = BYTES_OF(mesh.gather(yk_ratio(ratio)));
        CHECK((++passes <= 2 || bytes <= (rows + shift) * word));
    }
    mesh.verify();
}

TEST_CASE("a core and a device swap only the rows that each reads of the other's")
{
    Mesh mesh(nodes, edges);
    Runtime runtime("static", core_and(1));
    mesh.wrap(runtime);
    const int64_t rows = mesh.named(low_edges, high_nodes) + mesh.named(high_edges, low_nodes);
    const auto steps = [&](int count) {
        for (int step = 0; step < count; step++) {
            REQUIRE_OK(mesh.stir(halves()));
            REQUIRE_OK(mesh.gather(halves()));
        }
    };
    steps(2);
    CHECK(growth(runtime, &yk_usage::bytes_moved, [&] { steps(100); }) == 100 * rows * word);
    mesh.verify();
}

TEST_CASE("two devices swap only such rows, through the host")
{
    Mesh mesh(nodes, edges);
    Runtime runtime("static", accelerators(2));
    mesh.wrap(runtime);
    const int64_t rows = mesh.named(low_edges, high_nodes) + mesh.named(high_edges, low_nodes);
    for (int step = 0; step < 4; step++) {
        REQUIRE_OK(mesh.stir(halves()));
        const int64_t bytes = BYTES_OF(mesh.gather(halves()));
        CHECK((step < 2 || bytes == 2 * rows * word));
    }
    mesh.verify();
}

TEST_CASE("a device sends only the named rows of its partial results", "[atomics]")
{
    Mesh mesh(nodes, edges);
    Runtime runtime("static", core_and(1));
    mesh.wrap(runtime);
    REQUIRE_OK(mesh.accumulate(halves()));
    for (int pass = 0; pass < 4; pass++)
        CHECK(BYTES_OF(mesh.accumulate(halves())) ==
              mesh.named(high_edges, all_nodes) * (word + 4 + word) + word);
    mesh.verify();
}

TEST_CASE("a lone device moves nothing between steps", "[atomics]")
{
    const char *scheduler = GENERATE("auto", "ws");
    const int64_t edge_count = GENERATE(edges, nodes);
    Mesh mesh(nodes, edge_count);
    Runtime runtime(scheduler, accelerators(1));
    mesh.wrap(runtime);
    const yk_arg none = yk_priority(0);
    const auto steps = [&](int count) {
        for (int step = 0; step < count; step++) {
            REQUIRE_OK(mesh.stir(none));
            REQUIRE_OK(mesh.gather(none));
            REQUIRE_OK(mesh.scatter(none));
            REQUIRE_OK(mesh.accumulate(none));
        }
    };
    steps(1);
    const int64_t bytes = growth(runtime, &yk_usage::bytes_moved, [&] { steps(20); });
    // Under `ws` each of eight chunks has a partial result of the scalar sum.
    if (std::string(scheduler) == "auto")
        CHECK(bytes == 0);
    else if (edge_count < nodes)
        CHECK(bytes <= 20 * 8 * word);
    mesh.verify();
}

TEST_CASE("written rows return to the memory that holds them")
{
    Mesh mesh(nodes, edges);
    Runtime runtime("static", core_and(1));
    mesh.wrap(runtime);
    REQUIRE_OK(mesh.scatter(halves()));
    CHECK(BYTES_OF(mesh.scatter(halves())) == 2 * edges / 2 * word);
    CHECK(growth(runtime, &yk_usage::iterations, [&] { REQUIRE_OK(mesh.scatter(halves())); }) ==
          edges / 2);
    const int64_t rows = mesh.placed(low_edges, high_nodes) + mesh.placed(high_edges, low_nodes);
    const auto steps = [&](int count) {
        for (int step = 0; step < count; step++) {
            REQUIRE_OK(mesh.stir(halves()));
            REQUIRE_OK(mesh.scatter(halves()));
        }
    };
    steps(2);
    CHECK(growth(runtime, &yk_usage::bytes_moved, [&] { steps(100); }) == 100 * 2 * rows * word);
    mesh.verify();
}

TEST_CASE("a small task on a core leaves a device's array where it is")
{
    Mesh mesh(nodes, edges);
    Runtime runtime("static", core_and(1));
    mesh.wrap(runtime);
    const std::string device = accelerators(1);
    for (int step = 0; step < 4; step++) {
        const int64_t stirring = BYTES_OF(mesh.stir(yk_devices(device.c_str()))),
                      reading = BYTES_OF(mesh.gather(yk_devices("cpu"), yk_task)),
                      writing = BYTES_OF(mesh.scatter(yk_devices("cpu"), yk_task)),
                      adding = BYTES_OF(mesh.accumulate(yk_devices("cpu"), yk_task));
        if (step < 2)
            continue;
        CHECK(stirring == 0);
        CHECK(reading == mesh.named(all_edges, all_nodes) * word);
        CHECK(writing == 2 * edges * word);
        CHECK(adding <= 2 * reading);
    }
    mesh.verify();
}

TEST_CASE("rows of several axes travel in parts", "[shapes]")
{
    constexpr int64_t length = 500, some = 90, per_row = int64_t{2} * 4 * 3;
    Mesh mesh(length, some);
    std::vector<uint16_t> got(size_t(length * per_row));
    std::iota(got.begin(), got.end(), uint16_t{1});
    std::vector<uint16_t> expected = got;
    Runtime runtime("static", core_and(2));
    yk_array *place = runtime.wrap(mesh.place), *x = runtime.wrap(got, YK_SHAPE(length, 2, 4, 3));
    for (int step = 0; step < 6; step++) {
        REQUIRE_OK(YK_FOR(runtime, kernels.stir_planes, YK_BOX({0, length}, {0, 2}, {0, 4}),
                          yk_own(x), yk_split_axis(2 - step % 3), yk_ratio(0.3)));
        REQUIRE_OK(YK_FOR(runtime, kernels.swap_planes, YK_BOX({0, some}), yk_own(place),
                          YK_INDEXED(x, place), yk_ratio(0.3)));
        for (size_t at = 0; at < expected.size(); at++)
            expected[at] = uint16_t(size_t{5} * expected[at] + at / per_row + 3 * (at / 12 % 2) +
                                    7 * (at / 3 % 4) + at % 3);
        for (size_t at = 0; at < some * 12; at++) {
            const size_t e = at / 12, j = at / 3 % 4, k = at % 3;
            uint16_t *row = &expected[size_t(mesh.place[e] * per_row)];
            std::swap(row[3 * j + k], row[12 + 3 * (3 - j) + k]);
            row[12 + 3 * (3 - j) + k] += uint16_t(e);
        }
    }
    REQUIRE_OK(yk_wait(runtime));
    CHECK(got == expected);
}

TEST_CASE("indexed loops and loops in one memory are right under every scheduler")
{
    const uint64_t device_bytes = GENERATE(0, 340000);
    const std::string devices = GENERATE(core_and(2), accelerators(2));
    Mesh sparse(nodes, edges), dense(nodes / 3, nodes / 3);
    Shuffler shuffler;
    Runtime runtime(nullptr, devices);
    if (device_bytes > 0)
        property::set_device_bytes(runtime, device_bytes);
    sparse.wrap(runtime);
    dense.wrap(runtime);
    shuffler.wrap(runtime);
    for (const char *name :
         {"auto", "static", "lp", "lp-split", "lp-quick", "box", "ws", "icount", "hpiww"}) {
        CAPTURE(name, device_bytes, devices);
        const yk_arg scheduler = yk_sched(name);
        for (int step = 0; step < 6; step++) {
            Mesh &mesh = step % 2 ? dense : sparse;
            REQUIRE_OK(mesh.stir(scheduler));
            REQUIRE_OK(mesh.scatter(scheduler));
            REQUIRE_OK(mesh.gather(scheduler, step < 2 ? yk_task : yk_for));
            REQUIRE_OK(mesh.accumulate(scheduler, step < 2 ? yk_task : yk_for));
            REQUIRE_OK(mesh.scatter(scheduler, yk_task));
            shuffler.stir(step % 3 ? devices : accelerators(1));
            shuffler.shuffle(1, scheduler);
        }
        sparse.verify();
        dense.verify();
        shuffler.verify();
    }
}

TEST_CASE("a chain of loops that need one memory stays with its data")
{
    const char *scheduler = GENERATE("auto", "static", "ws");
    const bool is_on_device = GENERATE(false, true), waits = GENERATE(false, true);
    Shuffler shuffler;
    Runtime runtime(scheduler, core_and(1));
    // A GPU would be given a trial.
    const_cast<yk_device_info *>(yk_device_describe(runtime, 1))->shares_the_cpu = true;
    shuffler.wrap(runtime);
    const int64_t iterations = growth(runtime, &yk_usage::iterations, [&] {
        shuffler.stir(is_on_device ? accelerators(1) : "cpu");
        if (waits)
            REQUIRE_OK(yk_wait_without_copying(runtime));
        shuffler.shuffle(40);
    });
    CHECK(iterations == (is_on_device ? 81 * nodes : 0));
    CHECK(int64_t(yk_device_usage(runtime, 1)->bytes_moved) ==
          (is_on_device ? 2 * nodes * word + 4 : 0));
    const std::string other = is_on_device ? "cpu" : accelerators(1);
    CHECK(growth(runtime, &yk_usage::iterations, [&] {
              shuffler.shuffle(1, yk_devices(other.c_str()));
          }) == (is_on_device ? 0 : 2 * nodes));
    shuffler.verify();
}

TEST_CASE("such a loop leaves a device that cannot hold it")
{
    Shuffler shuffler;
    Runtime runtime(nullptr, core_and(1));
    property::set_device_bytes(runtime, nodes * word * 3 / 2);
    shuffler.wrap(runtime);
    shuffler.stir(accelerators(1));
    CHECK(growth(runtime, &yk_usage::iterations, [&] { shuffler.shuffle(2); }) == 0);
    shuffler.verify();
}

TEST_CASE("with no core, such a loop runs in parts")
{
    Shuffler shuffler;
    Runtime runtime(nullptr, accelerators(2));
    property::set_device_bytes(runtime, nodes * word * 3 / 2);
    shuffler.wrap(runtime);
    CHECK(growth(runtime, &yk_usage::launches, [&] { shuffler.shuffle(4); }) > 8);
    shuffler.verify();
}
