// Whether Helmholtz keeps its tiles under each condition. versus_openmp.cpp compares it with
// OpenMP.
#include "conditions.hpp"
#include "measure.hpp"
#include "rows.hpp"

namespace bench
{

void helmholtz_conditions_row(int rounds)
{
    Result first;
    Sides sides = yoke_sides([&](Condition condition) {
        const auto helmholtz = on_yoke("helmholtz", start_under(condition, "cpu"));
        helmholtz->run(20);
        const double seconds = seconds_to_run(*helmholtz, 100);
        if (first.empty())
            first = helmholtz->result();
        require_agreement(helmholtz->result(), first, 1e-9);
        return seconds;
    });
    take_turns(sides, (rounds + 2) / 3);
    print_conditions_row(sides, "helmholtz 4000");
}

} // namespace bench
