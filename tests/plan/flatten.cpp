// 3-D loops with too few planes for their workers are shared out in whole rows.
#include "plan/planning.hpp"
#include "support/random.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <yoke.h>

using namespace test;

namespace
{

using Runs = std::vector<const yk_command *>;
const yk_shape himeno = YK_SHAPE(126, 126, 254);
constexpr int gpu_lanes = 256;

// A sweep of Himeno M then takes a core 8 ms.
double seconds_of(const yk_run &run)
{
    return 2e-9 * double(yk_box_volume(&run.chunk.box)) / (run.memory == YK_HOST ? 1 : 32);
}

struct Sweep : Planning {
    Sweep(int cores, int gpus, yk_shape shape, const char *scheduler, uint64_t memory = 1ULL << 40)
        : Planning(made_up_machine(cores, std::vector<int>(gpus, gpu_lanes), memory)),
          range(yk_box_of_shape(&shape)), x(array(shape)),
          options(yk_options_default(scheduler, YK_DEFAULT_RATIO, 4))
    {
    }

    // Requires each iteration to be in exactly one run.
    Runs run(int passes = 1)
    {
        Runs runs;
        for (; passes > 0; passes--) {
            retire_all();
            runs = scheduled_pass(
                submission({out, YK_PARAM_REDUCTION}, range, {yk_own(x), yk_all(total)}, options),
                seconds_of);
            int64_t covered = 0;
            bool is_sound = true;
            for (const yk_command *one : runs) {
                covered += yk_box_volume(&one->run.chunk.box);
                is_sound &= yk_box_contains(&range, &one->run.chunk.box);
                for (const yk_command *other : runs)
                    is_sound &= one == other ||
                                !yk_box_overlaps(&one->run.chunk.box, &other->run.chunk.box);
            }
            REQUIRE(is_sound);
            REQUIRE(covered == yk_box_volume(&range));
        }
        return runs;
    }

    bool has_whole_rows(const Runs &runs) const
    {
        return std::all_of(runs.begin(), runs.end(), [&](const yk_command *each) {
            return yk_span_length(each->run.chunk.box.axis[2]) == range.axis[2].end;
        });
    }

    yk_box range;
    yk_array *x, *total = array(YK_SHAPE(1));
    yk_options options;
};

double balance(const Runs &runs, int cores)
{
    std::vector<double> iterations(cores);
    for (const yk_command *each : runs)
        if (each->worker < cores)
            iterations.at(each->worker) += double(yk_box_volume(&each->run.chunk.box));
    return std::accumulate(iterations.begin(), iterations.end(), 0.0) / cores /
           *std::max_element(iterations.begin(), iterations.end());
}

std::vector<std::string> boxes(const Runs &runs)
{
    std::vector<std::string> found;
    for (const yk_command *each : runs)
        found.push_back(std::to_string(each->worker) + ": " +
                        yk_box_format(&each->run.chunk.box).text);
    return found;
}

std::vector<yk_chunk> given;
std::vector<yk_timing> heard;

// Random slabs, to workers in random order.
yk_status split_at_random(void * /*state*/, const yk_loop_info *loop, yk_round *round)
{
    Random random(round->pass);
    yk_chunk chunk = {round->remaining, 0, false, {}};
    yk_span &slab = chunk.box.axis[round->axis];
    for (given.clear(); slab.begin < loop->slices; slab.begin = slab.end) {
        slab.end = random.between(slab.begin + 1, loop->slices);
        chunk.worker =
            (chunk.worker + 1 + random.below(loop->worker_count - 1)) % loop->worker_count;
        given.push_back(chunk);
        if (yk_round_add(round, chunk) != YK_OK)
            return YK_ERROR_MEMORY;
    }
    return YK_OK;
}

void listen(void * /*state*/, const yk_loop_info * /*loop*/, const yk_timing *timings, int count)
{
    heard.assign(timings, timings + count);
}

const char *random_scheduler()
{
    static const yk_scheduler scheduler = {
        sizeof scheduler, "random-slabs", "",      0,       0,      split_at_random,
        listen,           nullptr,        nullptr, nullptr, nullptr};
    REQUIRE(yk_scheduler_register(&scheduler) == YK_OK);
    return scheduler.name;
}

} // namespace

TEST_CASE("Himeno M is balanced on many cores, in whole rows", "[flatten]")
{
    const auto [cores, gpus] = GENERATE(table<int, int>({{96, 0}, {128, 0}, {120, 8}}));
    const std::string scheduler = GENERATE("static", "auto", "lp", "lp-quick", "box");
    if (scheduler == "box" && gpus > 0)
        return;
    CAPTURE(cores, gpus, scheduler);
    Sweep sweep(cores, gpus, himeno, scheduler.c_str());
    const Runs runs = sweep.run(12);
    CHECK(balance(runs, cores) >= 0.9);
    CHECK(sweep.has_whole_rows(runs));
    std::map<int, int> counts;
    for (const yk_command *each : runs)
        counts[each->worker]++;
    // Among so many cores a sweep is as short as a launch, so `auto` need not use the GPUs.
    CHECK(int(counts.size()) >= cores + (scheduler == "auto" ? 0 : gpus));
    CHECK(std::all_of(counts.begin(), counts.end(), [cores = cores](const auto &count) {
        return count.second <= (count.first < cores ? 3 : 1);
    }));
    if (scheduler == "static" || scheduler == "auto") {
        const auto steady = boxes(runs);
        CHECK(boxes(sweep.run()) == steady);
    }
}

TEST_CASE("rows stay whole in several rounds, and in dynamically placed chunks")
{
    Sweep sweep(128, 0, himeno, GENERATE("lp-split", "ws"));
    CHECK(sweep.has_whole_rows(sweep.run(2)));
}

TEST_CASE("a loop is flattened only where its planes are too few")
{
    using Boxes = std::vector<std::string>;
    const auto first_two = [](int cores, int gpus, yk_shape shape, int axis = -1) {
        Sweep sweep(cores, gpus, shape, "static");
        sweep.options.split_axis = axis;
        sweep.options.ratio = 0.5;
        Boxes found = boxes(sweep.run());
        found.resize(2);
        return found;
    };
    CHECK(first_two(2, 0, YK_SHAPE(3, 50, 40)) ==
          Boxes{"0: [0, 1) x [0, 50) x [0, 40)", "0: [1, 2) x [0, 25) x [0, 40)"});
    CHECK(first_two(2, 0, YK_SHAPE(3, 50, 40), 0)[0] == "0: [0, 2) x [0, 50) x [0, 40)");
    CHECK(first_two(16, 0, himeno)[1] == "1: [8, 16) x [0, 126) x [0, 254)");
    CHECK(first_two(4, 1, himeno)[1] == "1: [16, 32) x [0, 126) x [0, 254)");
    CHECK(first_two(4, 0, YK_SHAPE(2, 400, 40))[1] == "1: [0, 2) x [100, 200) x [0, 40)");
    CHECK(first_two(3, 0, YK_SHAPE(2, 2, 3000))[1] == "1: [0, 2) x [0, 2) x [1000, 2000)");
}

TEST_CASE("a scheduler hears of each flattened chunk as it gave it")
{
    Sweep sweep(4, 0, YK_SHAPE(5, 7, 3), random_scheduler());
    for (int pass = 0; pass < 50; pass++) {
        sweep.run();
        REQUIRE(heard.size() == given.size());
        for (size_t index = 0; index < given.size(); index++) {
            REQUIRE(yk_box_equal(&heard[index].chunk.box, &given[index].box));
            REQUIRE(heard[index].slices == 35);
            REQUIRE(heard[index].seconds == Approx(2e-9 * yk_box_volume(&given[index].box)));
        }
    }
}

TEST_CASE("timings count each iteration once, however flattened chunks were moved or cut")
{
    const uint64_t memory = GENERATE(1 << 20, 2000, 200);
    Sweep sweep(2, 2, YK_SHAPE(21, 7, 3), random_scheduler(), memory);
    sweep.options.reproducible = GENERATE(false, true);
    for (int pass = 0; pass < 50; pass++) {
        sweep.run();
        int64_t iterations = 0;
        for (const yk_timing &timing : heard)
            iterations += yk_box_volume(&timing.chunk.box);
        REQUIRE(iterations == 21 * 7 * 3);
    }
}

TEST_CASE("a reproducible reduction has the same blocks on any number of cores")
{
    const auto blocks = [](int cores) {
        Sweep sweep(cores, 0, himeno, "static");
        sweep.options.reproducible = true;
        const Runs runs = sweep.run();
        CHECK(balance(runs, cores) > 0.85);
        std::set<std::string> found;
        for (const yk_command *each : runs)
            for (size_t index = 0; index < each->run.partial_count; index++)
                found.insert(yk_box_format(&each->run.partials[index].range.box).text);
        return found;
    };
    CHECK(blocks(GENERATE(96, 128)) == blocks(2));
}

TEST_CASE("each of many loops finds its own history again")
{
    Planning plan(made_up_machine(2, {}));
    const auto history_of = [&](int size_class, const char *scheduler) {
        return plan
            .submission({YK_PARAM_VALUE}, YK_BOX({0, int64_t{1} << 2 * size_class}), {yk_real(1)},
                        yk_options_default(scheduler, YK_DEFAULT_RATIO, 1))
            .history;
    };
    std::vector<const yk_history *> found[2];
    for (auto &histories : found)
        for (int size_class = 0; size_class < 20; size_class++)
            for (const char *scheduler : {"auto", "static", "lp"})
                histories.push_back(history_of(size_class, scheduler));
    CHECK(found[0] == found[1]);
    CHECK(std::set(found[0].begin(), found[0].end()).size() == 60);
}
