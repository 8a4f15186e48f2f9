// Jacobi sweeps on one OpenCL device, from host memory and back, with and without Yoke.
#include "conditions.hpp"
#include "jacobi.hpp"
#include "measure.hpp"
#include "plain_opencl.hpp"
#include "rows.hpp"
#include "sides.hpp"

#include <cstdio>

namespace bench
{
namespace
{

constexpr int sweeps = 100;
constexpr int64_t usual = 2048, small = 256;
const char *const by_hand = "by hand";

// Yoke starts first, so the device's threads are the same for both.
Sides compare(int64_t interior, int rounds)
{
    using Launch = PlainOpencl::Launch;
    JacobiFields fields(interior);
    const std::string model = yk_device_describe(start_yoke("opencl:1").get(), 0)->model;
    PlainOpencl plain(model, interior);

    const auto timed = [&](const std::function<void()> &work) {
        return [&fields, work] {
            fields.milliseconds_for(work);
            return fields.milliseconds_for(work);
        };
    };
    Sides sides = yoke_sides(
        [&](Condition condition) {
            return fields.milliseconds_on(start_under(condition, "opencl:1"), sweeps);
        },
        false);
    sides.resize(interior == small ? sides.size() : 1);
    for (const auto &form : {std::pair{Launch::item_per_point, "an item for each point"},
                             std::pair{Launch::group_per_row, "a group for each row"},
                             std::pair{Launch::item_per_row, "an item for each row"}})
        if (plain.can_launch(form.first))
            sides.push_back({by_hand, form.second, timed([&, form] {
                                 plain.run(form.first, sweeps, fields.field.data(),
                                           fields.spare.data());
                             })});
    take_turns(sides, rounds);
    return sides;
}

std::vector<double> speed_ratios(const Sides &sides)
{
    return ratios(best(sides, by_hand), sides[0]);
}

void print_size(int64_t interior, const Sides &sides, double target)
{
    const Side &peer = best(sides, by_hand);
    print_row(formatted("One OpenCL device, %d Jacobi sweeps on %d² with their transfers", sweeps,
                        static_cast<int>(interior)),
              formatted("at least %g of a hand-written host program with the same kernel", target),
              formatted("%s; Yoke %.1f ms, %s %.1f ms",
                        describe_ratios(speed_ratios(sides)).c_str(), sides[0].typical(),
                        peer.name().c_str(), peer.typical()),
              median(speed_ratios(sides)) >= target);
}

} // namespace

void opencl_row(int rounds)
{
    if (!has_opencl_device()) {
        std::fputs("There is no OpenCL device, so its row is left out.\n", stderr);
        return;
    }
    print_size(usual, compare(usual, rounds), 0.95);
    const Sides at_small = compare(small, rounds);
    print_size(small, at_small, 0.9);
    print_conditions_row(at_small);
}

} // namespace bench
