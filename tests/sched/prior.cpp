// How `auto` starts a loop whose cost is declared, beside GPUs, in made-up time.
#include "loop.hpp"
#include "support/random.hpp"

using namespace loop_test;

namespace
{

// Cores that would each take `seconds`, and GPUs that are `speed` times as fast.
std::vector<double> times_of(int cores, int gpus, double seconds, double speed)
{
    std::vector<double> times(cores, seconds);
    times.resize(cores + gpus, seconds / speed);
    return times;
}

int workers_in(const Shares &shares)
{
    return int(std::count_if(shares.begin(), shares.end(), [](double each) { return each > 0; }));
}

} // namespace

TEST_CASE("a short loop with a declared cost is balanced from its first pass, with no profiling")
{
    const int gpus = GENERATE(1, 4);
    Loop loop(8, times_of(8, gpus, 0.1, 50));
    loop.declare(0.1, 50);
    loop.pass();
    CHECK(loop.chunks.size() <= loop.seconds.size());
    CHECK(loop.took < 1.1 * loop.ideal());
    loop.after(4);
    CHECK(loop.took < 1.05 * loop.ideal());
}

TEST_CASE("a wrong declared cost, or a GPU far from its nominal speed, is mended in four passes")
{
    const auto [declared, speed] = GENERATE(table<double, double>(
        {{1e-6, 20}, {1e-3, 20}, {1e3, 20}, {0.05, 2}, {0.05, 200}, {1e300, 20}, {NAN, 20}}));
    CAPTURE(declared, speed);
    Loop loop(4, times_of(4, 1, 0.05, speed));
    loop.declare(declared, 20);
    loop.after(5);
    CHECK(loop.took < 1.1 * loop.ideal());
}

TEST_CASE("a long loop is still profiled, so a wrong prior does not spoil a single pass")
{
    const double speed = GENERATE(2.0, 20.0, 200.0);
    CAPTURE(speed);
    Loop loop(4, times_of(4, 1, 10, speed));
    loop.declare(10, 20);
    loop.pass();
    CHECK(loop.took < 1.06 * loop.ideal());
}

TEST_CASE("a declared uneven cost balances a first pass, short or long")
{
    const double seconds = GENERATE(0.1, 10.0);
    CAPTURE(seconds);
    std::vector<double> slice_flop(YK_COST_PARTS);
    std::iota(slice_flop.begin(), slice_flop.end(), 0.5);
    Loop loop(1, times_of(1, 4, seconds, 50));
    loop.declare(seconds, 50);
    loop.cost_before = [](double position) { return position * position; };
    loop.info.slice_flop = slice_flop.data();
    loop.pass();
    CHECK(loop.took < 1.06 * loop.ideal());
}

TEST_CASE("cores get no share that is shorter than reading what any share reads")
{
    Loop loop(8, times_of(8, 1, 0.1, 50));
    loop.declare(0.1, 50);
    loop.info.cost.bytes = loop.info.slice_cost.bytes = 0.01 * YK_CORE_BANDWIDTH;
    CHECK(loop.pass().back() == 1);
}

TEST_CASE("a loop whose halos would take longer than its kernel stays on one GPU")
{
    Loop loop(4, times_of(4, 4, 2e-3, 100));
    loop.declare(2e-3, 100);
    loop.info.repeats = true;
    loop.info.halo_bytes = 1e4;
    for (int pass = 0; pass < 50; pass++) {
        REQUIRE(workers_in(loop.pass()) == 1);
        REQUIRE(loop.chunks[0].worker >= 4);
    }
}

TEST_CASE("a light loop starts where its inputs are, though it reads them across their slices")
{
    Loop heavy(4, times_of(4, 1, 5e-3, 500)), light(4, times_of(4, 1, 4e-6, 500));
    heavy.declare(5e-3, 500);
    light.declare(4e-6, 500);
    REQUIRE(heavy.pass().back() == 1);
    const bool is_supplied = GENERATE(false, true);
    if (is_supplied)
        light.reads_across(heavy, 1e5, GENERATE(false, true));
    CHECK(light.pass().back() == (is_supplied ? 1 : 0));
}

TEST_CASE("loops that transpose each other's output come together on one GPU")
{
    Loop one(1, times_of(1, 2, 0.04, 100)), other(1, times_of(1, 2, 0.04, 100));
    one.declare(0.04, 100);
    other.declare(0.04, 100);
    const double bytes = GENERATE(1e3, 1e7);
    one.pass();
    one.reads_across(other, bytes);
    other.reads_across(one, bytes);
    for (int step = 0; step < 10; step++) {
        other.pass();
        one.pass();
    }
    CHECK((one.shares[1] > 0 && one.shares[2] > 0) == (bytes < 1e7));
    if (bytes == 1e7)
        CHECK(one.shares == other.shares);
}

TEST_CASE("a first pass with much to upload runs in parts, and later ones do not")
{
    Loop loop(1, times_of(1, 2, 0.5, 100));
    loop.declare(0.5, 100);
    loop.info.slice_bytes_read = 0.01 / Loop::seconds_per_byte / 4000;
    loop.pass();
    CHECK(loop.chunks.size() > 4);
    CHECK(loop.chunks.size() < 20);
    loop.pass();
    CHECK(loop.chunks.size() <= 3);
}

TEST_CASE("a later run does not take cores that were never timed to be as fast as the GPU")
{
    Loop first(4, times_of(4, 1, 5e-3, 500)), later(4, times_of(4, 1, 5e-3, 500));
    first.declare(5e-3, 500);
    later.declare(5e-3, 500);
    REQUIRE(first.after(2).back() == 1);
    later.remember(first);
    CHECK(later.pass().back() == 1);
}

TEST_CASE("auto hands out every slice once, whatever is declared")
{
    for (int seed = 0; seed < 400; seed++) {
        CAPTURE(seed);
        test::Random random(seed);
        const double factors[] = {0, 1e-300, 1e-6, 1, 1, 1, 1, 3, 1e6, 1e25};
        const auto factor = [&] { return factors[random.below(10)]; };
        const int cores = random.below(4), gpus = int(random.between(1, 3));
        Loop loop(cores, times_of(cores, gpus, 0.01, 5), random.between(1, 300));
        loop.declare(0.1 * factor(), double(random.between(1, 100)));
        loop.info.cost.threads = loop.info.slice_cost.threads = std::max(1.0, 100 * factor());
        loop.info.slice_cost.bytes = 1e5 * factor();
        loop.info.halo_bytes = random.below(2) * 1e3;
        loop.info.slice_bytes_read = 1e4 * factor();
        std::vector<double> slice_flop(YK_COST_PARTS);
        std::generate(slice_flop.begin(), slice_flop.end(), factor);
        loop.info.slice_flop = slice_flop.data();
        loop.noise = factor;
        for (int worker = cores; worker < cores + gpus; worker++)
            loop.capacity[worker] = random.between(0, 2 * loop.info.slices);
        for (int pass = 0; pass < 10; pass++) {
            loop.info.now = 0;
            loop.pass();
            for (const yk_chunk &chunk : loop.chunks)
                REQUIRE((cores > 0 || !chunk.on_host));
        }
    }
}
