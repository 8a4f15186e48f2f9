// The choice of a work-group shape, on made-up times.
#include "backend/tuning.h"
#include "support/catch.hpp"

#include <functional>
#include <utility>
#include <vector>

namespace
{

using Shape = std::pair<int, int>;
using Cost = std::function<double(Shape)>; // seconds per iteration

constexpr yk_launch_size usual = {500000, 1000};
constexpr int whole_contest = 1 + YK_TUNING_ROUNDS * 4;

struct Tuner {
    yk_tuner state{};
    int trials = 0;

    explicit Tuner(const char *list = "64,128", bool has_rows = true, bool coarsens = false)
    {
        yk_group_sizes sizes;
        REQUIRE(yk_group_sizes_parse(list, 1024, &sizes) == YK_OK);
        yk_tuner_start(&state, &sizes, has_rows, coarsens);
    }

    Shape launch(const Cost &cost, yk_launch_size size = usual)
    {
        const yk_turn turn = yk_tuner_choose(&state, size);
        const Shape shape = {turn.shape.size, turn.shape.width};
        if (turn.is_trial)
            yk_tuner_record(&state, &turn, cost(shape) * static_cast<double>(size.iterations));
        trials += turn.is_trial ? 1 : 0;
        return shape;
    }

    Shape settle(const Cost &cost, yk_launch_size size = usual)
    {
        for (int count = 0; count < whole_contest; count++)
            launch(cost, size);
        return launch(cost, size);
    }

    std::vector<double> exported() const
    {
        std::vector<double> values(YK_MOST_TUNING_VALUES);
        values.resize(yk_tuner_export(&state, values.data()));
        return values;
    }
};

Cost favouring(Shape best, double gain = 0.2)
{
    return [=](Shape shape) { return shape == best ? 1 - gain : 1.0; };
}

} // namespace

TEST_CASE("the fastest shape wins, and the trials then stop", "[tuner]")
{
    for (const Shape &best : {Shape{64, 64}, Shape{64, 16}, Shape{128, 128}, Shape{128, 32}}) {
        Tuner tuner;
        CHECK(tuner.settle(favouring(best)) == best);
        CHECK(tuner.settle(favouring({64, 64})) == best);
        CHECK(tuner.trials == whole_contest);
    }
}

TEST_CASE("a gain within the noise keeps the default", "[tuner]")
{
    CHECK(Tuner().settle(favouring({128, 32}, 0.02)) == Shape{64, 64});
}

TEST_CASE("one slow launch, wherever it falls, does not change the winner", "[tuner]")
{
    for (int slow = 0; slow < whole_contest; slow++) {
        int count = 0;
        const Cost cost = [&](Shape shape) {
            return favouring({128, 128})(shape) * (count++ == slow ? 500 : 1);
        };
        CHECK(Tuner().settle(cost) == Shape{128, 128});
    }
}

TEST_CASE("a split that shifts a little is judged per iteration", "[tuner]")
{
    Tuner tuner;
    // The best shape's turns are the largest launches, and take the most seconds.
    for (int count = 0; count < whole_contest; count++)
        tuner.launch(favouring({128, 32}, 0.05), {count % 4 == 0 ? 550000 : 500000, 1000});
    CHECK(tuner.launch(favouring({64, 64})) == Shape{128, 32});
}

TEST_CASE("unlike launches stay out of a contest", "[tuner]")
{
    Tuner tuner;
    for (int count = 0; count < whole_contest - 1; count++) {
        tuner.launch(favouring({128, 32}));
        CHECK(tuner.launch(favouring({64, 16}), {300000, 1000}) == Shape{64, 64});
        CHECK(tuner.launch(favouring({64, 16}), {500000, 10}) == Shape{64, 64});
    }
    CHECK(tuner.settle(favouring({128, 32})) == Shape{128, 32});
    CHECK(tuner.trials == whole_contest);
}

TEST_CASE("a contest starts again when its size no longer comes", "[tuner]")
{
    Tuner tuner;
    for (int count = 0; count < 6; count++)
        tuner.launch(favouring({64, 16}, 0.9), {300000, 1000});
    tuner.settle(favouring({128, 128}));
    CHECK(tuner.settle(favouring({128, 128})) == Shape{128, 128});
}

TEST_CASE("times may come many launches late", "[tuner]")
{
    Tuner tuner;
    std::vector<yk_turn> turns;
    turns.reserve(100);
    // The first contest is abandoned, and its trials are the fastest of all.
    for (int count = 0; count < 100; count++)
        turns.push_back(
            yk_tuner_choose(&tuner.state, count < 6 ? yk_launch_size{300000, 1000} : usual));
    CHECK_FALSE(turns.back().is_trial);
    for (const yk_turn &turn : turns) {
        const bool abandoned = turn.size.iterations != usual.iterations;
        const Cost cost = abandoned ? favouring({64, 16}, 0.9) : favouring({128, 32});
        if (turn.is_trial)
            yk_tuner_record(&tuner.state, &turn,
                            cost({turn.shape.size, turn.shape.width}) *
                                static_cast<double>(turn.size.iterations));
    }
    CHECK(tuner.launch(nullptr) == Shape{128, 32});
}

TEST_CASE("each size class has its own shape, and another tuner can take them over", "[tuner]")
{
    constexpr yk_launch_size small = {400, 20}, largest = {INT64_C(1) << 58, 1 << 20};
    Tuner first, second;
    first.settle(favouring({128, 32}));
    first.settle(favouring({64, 16}), small);
    first.settle(favouring({128, 128}), largest);
    const std::vector<double> values = first.exported();
    yk_tuner_import(&second.state, values.data(), values.size());
    CHECK(second.launch(nullptr) == Shape{128, 32});
    CHECK(second.launch(nullptr, small) == Shape{64, 16});
    CHECK(second.launch(nullptr, largest) == Shape{128, 128});
    CHECK(first.state.learned);
    CHECK_FALSE(second.state.learned);
}

TEST_CASE("remembered values that fit nothing are passed over", "[tuner]")
{
    Tuner tuner;
    const std::vector<double> values = {-1, 64,  64, 1, 32, 64, 64, 1, 1e30, 64,  64, 1,
                                        9,  256, 64, 1, 9,  64, 64, 4, 9,    128, 128};
    yk_tuner_import(&tuner.state, values.data(), values.size());
    CHECK(tuner.exported().empty());
}

TEST_CASE("a coarsened shape can win, and is remembered", "[tuner]")
{
    Tuner first("64,128", true, true), second("64,128", true, true);
    for (int count = 0; count < 2 * whole_contest; count++) {
        const yk_turn turn = yk_tuner_choose(&first.state, usual);
        if (turn.is_trial)
            yk_tuner_record(&first.state, &turn,
                            turn.shape.width == 32 && turn.shape.coarsening > 1 ? 1 : 2);
    }
    const std::vector<double> values = first.exported();
    yk_tuner_import(&second.state, values.data(), values.size());
    const yk_group_shape shape = yk_tuner_choose(&second.state, usual).shape;
    CHECK((shape.size == 128 && shape.width == 32 && shape.coarsening == YK_COARSENING));
}

TEST_CASE("with one candidate there is no trial", "[tuner]")
{
    for (Tuner tuner : {Tuner("1"), Tuner("64", false)}) {
        tuner.settle(nullptr);
        CHECK(tuner.trials == 0);
    }
}

TEST_CASE("a list of group sizes holds different powers of two", "[tuner]")
{
    yk_group_sizes sizes;
    REQUIRE(yk_group_sizes_parse("8, 1,256", 256, &sizes) == YK_OK);
    CHECK(std::vector<int>(sizes.items, sizes.items + sizes.count) == std::vector<int>{8, 1, 256});
    for (const char *bad : {"", "0", "-4", "48", "512", "8,", ",8", "8,,4", "8,8", "8x", "8 4",
                            "1,2,4,8,16,32,64,128,256", "99999999999999999999"})
        CHECK(yk_group_sizes_parse(bad, 256, &sizes) == YK_ERROR_ARGUMENT);
}
