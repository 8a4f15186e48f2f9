#include "jacobi.hpp"

#include "conditions.hpp"
#include "measure.hpp"
#include "overheads/peers/peers.hpp"
#include "rows.hpp"

#include <algorithm>
#include <stdexcept>

namespace bench
{
namespace
{

YK_KERNEL(jacobi, (i, j), ((in, float, u), (out, float, next)), {
    YK_AT(next, i, j) =
        0.25f * (YK_AT(u, i - 1, j) + YK_AT(u, i + 1, j) + YK_AT(u, i, j - 1) + YK_AT(u, i, j + 1));
})

} // namespace

JacobiFields::JacobiFields(int64_t interior) : side_(interior + 2), start_(side_ * side_)
{
    for (size_t at = 0; at < start_.size(); at++)
        start_[at] = static_cast<float>(1 + at * at % 1021);
    field = spare = start_;
}

double JacobiFields::milliseconds_for(const std::function<void()> &work)
{
    std::copy(start_.begin(), start_.end(), field.begin());
    std::copy(start_.begin(), start_.end(), spare.begin());
    const double seconds = seconds_for(work);
    if (first_result_.empty())
        first_result_ = field;
    if (field != first_result_ || field == start_)
        throw std::runtime_error("the Jacobi sweeps do not agree");
    return 1e3 * seconds;
}

std::function<void()> JacobiFields::sweeps_on(const Runtime &runtime, int sweeps)
{
    yk_array *from = nullptr, *to = nullptr;
    check(yk_array_wrap(runtime.get(), &from, field.data(), YK_F32, YK_SHAPE(side_, side_)));
    check(yk_array_wrap(runtime.get(), &to, spare.data(), YK_F32, YK_SHAPE(side_, side_)));
    return [&runtime, sweeps, side = side_, from, to]() mutable {
        for (int sweep = 0; sweep < sweeps; sweep++) {
            check(YK_FOR(runtime.get(), &jacobi, YK_BOX({1, side - 1}, {1, side - 1}),
                         yk_without_corners(yk_halo(from, 1)), yk_own(to)));
            std::swap(from, to);
        }
        check(yk_wait(runtime.get()));
    };
}

double JacobiFields::milliseconds_on(const Runtime &runtime, int sweeps)
{
    const std::function<void()> work = sweeps_on(runtime, sweeps);
    milliseconds_for(work);
    return milliseconds_for(work);
}

void jacobi_row(int rounds)
{
    constexpr int sweeps = 5000;
    JacobiFields fields(jacobi_interior);
    Sides sides = yoke_sides([&](Condition condition) {
        return fields.milliseconds_on(start_under(condition, "cpu"), sweeps);
    });
    add_peer_sides(sides, false, [&](const PeerModule &module) {
        auto *peer = module.function<JacobiSweeps>("peer_jacobi");
        const auto work = [&] { peer(fields.field.data(), fields.spare.data(), sweeps); };
        fields.milliseconds_for(work);
        return fields.milliseconds_for(work);
    });
    take_turns(sides, rounds);

    const Side &openmp = best(sides, "OpenMP");
    const std::vector<double> speeds = ratios(openmp, sides[0]);
    print_row("Jacobi 256²", "at least 0.95 of OpenMP",
              describe_ratios(speeds) +
                  formatted("; µs a sweep: Yoke %.1f, %s %.1f", 1e3 * sides[0].typical() / sweeps,
                            openmp.name().c_str(), 1e3 * openmp.typical() / sweeps),
              median(speeds) >= 0.95);
    print_conditions_row(sides);
}

} // namespace bench
