// `auto`'s splits of loops, in made-up time.
#include "loop.hpp"
#include "support/random.hpp"

using namespace loop_test;

namespace
{

double falling(double position)
{
    return 1 - (1 - position) * (1 - position);
}

double rising(double position)
{
    return position * position;
}

struct Pool {
    int cores;
    std::vector<double> seconds;
};

const std::vector<Pool> pools = {{2, {1, 1}},
                                 {1, {1, 1}},
                                 {1, {1, 0.1}},
                                 {3, {1, 1, 1, 0.05}},
                                 {0, {1, 0.3}},
                                 {2, {1, 1, 0.2, 0.4}},
                                 {16, std::vector<double>(16, 4)}};

} // namespace

TEST_CASE("with no history, auto balances a first pass in shrinking chunks")
{
    const Pool pool = GENERATE(from_range(pools));
    const int shape = GENERATE(0, 1, 2);
    CAPTURE(pool.seconds, shape);
    Loop loop(pool.cores, pool.seconds);
    if (shape > 0)
        loop.cost_before = shape == 1 ? falling : rising;
    loop.launch = 20e-6;
    loop.pass();
    CHECK(loop.took < (shape == 0 ? 1.02 : 1.06) * loop.ideal());
    CHECK(loop.chunks.size() < 40 * pool.seconds.size());
    if (shape == 0)
        CHECK(yk_box_volume(&loop.chunks.back().box) < loop.info.slices / 50);
}

TEST_CASE("a first pass leaves a device one unbroken share")
{
    Loop loop(1, {1, GENERATE(0.1, 1.2)});
    const double share = loop.pass()[1];
    for (const yk_chunk &chunk : loop.chunks)
        if (chunk.worker == 1)
            REQUIRE(double(chunk.box.axis[0].begin) >= (1 - share) * 4000 - 0.5);
}

TEST_CASE("a triangular loop balances to 5% in three passes, with one slab each")
{
    const Pool pool = GENERATE(from_range(pools));
    const bool falls = GENERATE(true, false);
    CAPTURE(pool.seconds, falls);
    Loop loop(pool.cores, pool.seconds);
    loop.cost_before = falls ? falling : rising;
    loop.after(2);
    for (int pass = 3; pass < 20; pass++) {
        loop.pass();
        REQUIRE(loop.took < 1.05 * loop.ideal());
        REQUIRE(loop.chunks.size() == pool.seconds.size());
    }
}

TEST_CASE("auto surveys again when the cost has moved along the range")
{
    Loop loop(4, {1, 1, 1, 1});
    loop.after(10);
    loop.cost_before = [](double at) {
        return 0.02 * at + 0.98 * std::clamp((at - 0.3) * 10, 0.0, 1.0);
    };
    loop.after(25);
    CHECK(loop.took < 1.1 * loop.ideal());
}

TEST_CASE("auto follows a device that slows down fourfold, and recovers, within five passes")
{
    const Pool pool =
        GENERATE(Pool{1, {1, 0.125}}, Pool{0, {1, 1}}, Pool{2, {1, 1}}, Pool{3, {1, 1, 1, 0.1}});
    CAPTURE(pool.seconds);
    Loop loop(pool.cores, pool.seconds);
    // Moving all of the data takes as long as a core's pass.
    loop.info.slice_bytes_read = loop.info.slice_bytes_written = 1 / Loop::seconds_per_byte / 4000;
    loop.after(20);
    for (const double change : {4.0, 0.25}) {
        loop.seconds.back() *= change;
        CHECK(loop.after(5).back() == Approx(loop.ideal() / loop.seconds.back()).epsilon(0.05));
        loop.after(10);
    }
}

TEST_CASE("one 500-fold outlier moves auto's split by under 5%")
{
    const size_t victim = GENERATE(0, 1);
    const int when = GENERATE(1, 2, 3, 10);
    // A first timing is taken to be cold, so only later ones are doubted for being short.
    const double factor = GENERATE(500.0, 1 / 500.0);
    CAPTURE(victim, when, factor);
    Loop loop(1, {1, 0.5});
    loop.after(factor < 1 ? when + 1 : when);
    loop.seconds[victim] *= factor;
    loop.pass();
    loop.seconds[victim] /= factor;
    for (int pass = 0; pass < 10; pass++)
        REQUIRE(loop.pass()[0] == Approx(1.0 / 3).epsilon(0.05));
}

TEST_CASE("auto counts a fixed cost for each launch")
{
    Loop loop(1, {0.1, 0.01});
    loop.info.host_allowed = false;
    SECTION("in the split")
    {
        // 0.1 x = 0.012 + 0.01 (1 - x)
        *GENERATE_REF(&loop.launch, &loop.exchange) = 0.012;
        CHECK(loop.after(6)[0] == Approx(0.2).epsilon(0.05));
    }
    SECTION("and drops a device whose launch outlasts the loop")
    {
        loop.launch = 0.2;
        CHECK(loop.after(6)[1] == 0);
    }
}

TEST_CASE("auto runs a tiny loop on the first core alone")
{
    Loop loop(4, {4e-6, 3.5e-6, 4e-6, 3.8e-6, 1e-7});
    loop.launch = 20e-6;
    loop.pass();
    for (int pass = 0; pass < 500; pass++)
        REQUIRE(loop.pass() == Shares{1, 0, 0, 0, 0});
}

TEST_CASE("auto gives a slow device's worker to the CPU, and probes the device cheaply")
{
    Loop loop(1, {1, GENERATE(2.0, 30.0)});
    loop.after(10);
    double seconds = 0;
    int probes = 0;
    for (int pass = 0; pass < 1000; pass++) {
        probes += loop.pass()[1] > 0;
        seconds += loop.took;
    }
    CHECK(probes > 4);
    CHECK(seconds / 1000 < 0.5 * 1.03);
    loop.seconds[1] = 0.25;
    CHECK(loop.after(150)[1] == Approx(0.8).epsilon(0.05));
}

TEST_CASE("a first pass gives up on a slow device too, but not on one that has the heavy end")
{
    Loop slow(1, {1, 10});
    slow.pass();
    // Keeping the device would take 0.91.
    CHECK(slow.took < 0.7);
    Loop fast(1, {1, 0.25});
    fast.cost_before = rising;
    fast.pass();
    CHECK(fast.took < 1.05 * fast.ideal());
}

TEST_CASE("auto changes a split only when that pays")
{
    Loop loop(1, {0.01, 0.01});
    const auto passes_until_it_moves = [&](double moving_seconds) {
        const double before = loop.after(50)[1];
        loop.info.slice_bytes_written = moving_seconds / Loop::seconds_per_byte / 4000;
        loop.seconds[1] *= 1.15;
        int passes = 1;
        while (passes < 1000 && loop.pass()[1] == before)
            passes++;
        return passes;
    };
    SECTION("at once if moving is free")
    {
        CHECK(passes_until_it_moves(0) < 5);
    }
    SECTION("or else when the gain has lasted")
    {
        // The shift moves 3.5% of the data, in 350 ms, and gains 0.4 ms a pass.
        const int passes = passes_until_it_moves(10);
        CHECK((passes > 100 && passes < 1000));
    }
}

TEST_CASE("the cores even out while a move to the device does not pay")
{
    Loop loop(2, {0.01, 0.01, 0.01});
    const double on_device = loop.after(20)[2];
    loop.info.slice_bytes_read = loop.info.slice_bytes_written =
        1000 / Loop::seconds_per_byte / 4000;
    loop.seconds[0] *= 3;
    const Shares shares = loop.after(6);
    CHECK(shares[2] == on_device);
    CHECK(shares[1] == Approx(3 * shares[0]).epsilon(0.02));
}

TEST_CASE("a device that a survey barely met is not taken to be fast")
{
    // Moving a slice takes ten times as long as computing it.
    Loop loop(1, {0.015, 0.015}, 126);
    loop.launch = 200e-6;
    loop.info.slice_bytes_read = 0.15 / Loop::seconds_per_byte / 126;
    for (int pass = 0; pass < 20; pass++)
        REQUIRE(loop.pass()[1] < 0.55);
    CHECK(loop.shares[1] > 0.45);
}

TEST_CASE("noise does not keep auto's data moving")
{
    test::Random random(7);
    Loop loop(1, {0.02, 0.02});
    loop.info.slice_bytes_read = loop.info.slice_bytes_written =
        0.1 / Loop::seconds_per_byte / 4000;
    loop.noise = [&] { return 1 + double(random.between(-100, 100)) / 1000; };
    double share = loop.after(30)[1], moved = 0;
    for (int pass = 0; pass < 300; pass++) {
        moved += std::abs(loop.pass()[1] - share) * 0.1;
        share = loop.shares[1];
        REQUIRE(share == Approx(0.5).epsilon(0.1));
    }
    CHECK(moved < 0.015 * 300 * 0.01);
}

TEST_CASE("short loops on cores keep even slabs, through noise and a false profile")
{
    test::Random random(3);
    Loop loop(4, std::vector<double>(4, 20e-6), 40960);
    loop.info.repeats = true;
    loop.cost_before = falling;
    loop.pass();
    loop.cost_before = [](double position) { return position; };
    loop.noise = [&] { return 1 + double(random.between(-200, 200)) / 1000; };
    for (int pass = 0; pass < 200; pass++)
        REQUIRE(loop.pass() == Shares(4, 0.25));
}

TEST_CASE("a short loop leaves even slabs for a slow core, with aligned edges, and comes back")
{
    Loop loop(2, {20e-6, 60e-6}, 40001);
    loop.info.repeats = true;
    CHECK(loop.after(30)[0] == Approx(0.75).margin(0.02));
    CHECK(loop.chunks[0].box.axis[0].end % 64 == 0);
    loop.seconds = {20e-6, 22e-6};
    loop.after(100);
    loop.info.now += 2;
    CHECK(loop.after(30)[0] == Approx(0.5).margin(0.001));
}

TEST_CASE("auto caps a share at the device's memory, unless nobody could take the rest")
{
    Loop capped(1, {1, 0.1});
    capped.capacity[1] = 2400;
    CHECK(capped.pass()[1] <= 0.6);
    CHECK(capped.after(5)[1] == Approx(0.6).margin(1e-3));
    Loop crowded(0, {1, 0.25});
    crowded.capacity = {400, 400};
    crowded.info.capacity = crowded.capacity.data();
    CHECK(crowded.after(5)[1] == Approx(0.8).epsilon(0.02));
}

TEST_CASE("loops that read each other's output share a split when that saves transfers")
{
    // Alone, they would give the device 1/2 and 4/5.
    Loop one(1, {0.1, 0.1}), other(1, {0.1, 0.025});
    const double exchange_seconds = GENERATE(1e-4, 1.0);
    one.reads_from(other, exchange_seconds / Loop::seconds_per_byte / 4000);
    other.reads_from(one, exchange_seconds / Loop::seconds_per_byte / 4000);
    for (int step = 0; step < 20; step++) {
        one.pass();
        other.pass();
    }
    if (exchange_seconds < 1) {
        CHECK(one.shares[1] == Approx(0.5).epsilon(0.03));
        CHECK(other.shares[1] == Approx(0.8).epsilon(0.03));
        return;
    }
    CHECK(one.shares == other.shares);
    // Between those two, what one loses the other gains.
    CHECK((one.shares[1] > 0.49 && one.shares[1] < 0.81));
    // Neither could move alone, but together they follow the device.
    one.seconds[1] /= 10;
    other.seconds[1] /= 10;
    for (int step = 0; step < 10; step++) {
        one.pass();
        other.pass();
    }
    CHECK(one.shares == other.shares);
    CHECK(one.shares[1] > 0.9);
}

TEST_CASE("a light loop stays on the host if its data costs less than a launch")
{
    Loop heavy(1, {0.01, 0.002}), light(1, {1e-5, 2e-6});
    heavy.launch = light.launch = 2e-4;
    const double exchange_seconds = GENERATE(1e-5, 1e-3);
    heavy.reads_from(light, exchange_seconds / Loop::seconds_per_byte / 4000);
    light.reads_from(heavy, exchange_seconds / Loop::seconds_per_byte / 4000);
    for (int step = 0; step < 30; step++) {
        heavy.pass();
        light.pass();
    }
    CHECK(heavy.shares[1] > 0.7);
    CHECK(light.shares[1] == (exchange_seconds < 1e-4 ? 0 : heavy.shares[1]));
}

TEST_CASE("what auto remembers spares a later run its training")
{
    Loop first(1, {1, 0.25}), later(1, {1, 0.25});
    first.cost_before = later.cost_before = falling;
    SECTION("a loop of many passes starts balanced")
    {
        first.after(10);
        later.remember(first);
        later.pass();
        CHECK(later.chunks.size() == 2);
        CHECK(later.took < 1.03 * later.ideal());
    }
    SECTION("one of a single pass is surveyed again, since nothing could correct it afterwards")
    {
        first.pass();
        later.remember(first);
        later.seconds[1] = 0.5;
        later.pass();
        CHECK(later.took < 1.03 * later.ideal());
    }
    SECTION("values that make no sense are ignored")
    {
        later.recall(GENERATE(std::vector<double>{}, std::vector<double>{9, 1, 2},
                              std::vector<double>{9, -1, 0, 0, 0, 1, 0, 0, 0},
                              std::vector<double>{9, 1e300, 0, 0, 0, 1, 0, 0, 0}));
        later.pass();
        CHECK(later.chunks.size() > 10);
    }
}

TEST_CASE("with few slices, many slow cores do not hold fast devices up")
{
    const int devices = GENERATE(1, 2, 4), slices = GENERATE(8, 36, 64, 126);
    CAPTURE(devices, slices);
    std::vector<double> seconds(32, 1);
    seconds.resize(32 + devices, 0.02);
    Loop loop(32, seconds, slices);
    loop.after(5);
    double total = 0;
    for (int pass = 0; pass < 300; pass++) {
        loop.pass();
        total += loop.took;
    }
    const double devices_alone = std::ceil(double(slices) / devices) * 0.02 / slices;
    CHECK(total / 300 < 1.05 * devices_alone);
}

TEST_CASE("a tiny loop that turns heavy is surveyed again")
{
    Loop loop(8, std::vector<double>(8, 4e-6)), later(8, std::vector<double>(8, 1));
    loop.after(10);
    loop.seconds = later.seconds;
    loop.pass();
    Loop &next = GENERATE(false, true) ? loop : later;
    if (&next == &later)
        later.remember(loop);
    next.pass();
    CHECK(next.took < 1.05 * next.ideal());
}

TEST_CASE("a loop with large partial results gets one chunk for each worker, from its first pass")
{
    Loop loop(1, {1, 0.25});
    loop.info.chunk_bytes = 32e6;
    loop.pass();
    CHECK(loop.chunks.size() == 2);
    CHECK(loop.after(2)[1] == Approx(0.8).epsilon(0.02));
}

TEST_CASE("auto hands out every slice once, whatever the timings")
{
    for (int seed = 0; seed < 300; seed++) {
        CAPTURE(seed);
        test::Random random(seed);
        const int cores = random.below(4), workers = cores + int(random.between(cores == 0, 3));
        Loop loop(cores, std::vector<double>(workers, 0.01), random.between(1, 300));
        const double factors[] = {0, 1e-300, 1e-6, 1, 1, 1, 1, 3, 1e6, 1e25};
        loop.noise = [&] { return factors[random.below(10)]; };
        for (int worker = cores; worker < workers; worker++)
            loop.capacity[worker] = random.between(0, loop.info.slices);
        for (int pass = 0; pass < 20; pass++) {
            loop.info.now = 0;
            loop.pass();
            for (const yk_chunk &chunk : loop.chunks)
                REQUIRE((cores > 0 || !chunk.on_host));
        }
    }
}
