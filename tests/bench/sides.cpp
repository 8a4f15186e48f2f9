#include "sides.hpp"

#include "measure.hpp"
#include "on_yoke.hpp"

#include <algorithm>
#include <stdexcept>

namespace bench
{

std::string Side::name() const
{
    return variant.empty() ? family : family + " (" + variant + ")";
}

double Side::typical() const
{
    return median(figures);
}

void add_peer_sides(Sides &sides, bool with_tbb,
                    const std::function<double(const PeerModule &)> &sample)
{
    for (const PeerModule &module : PeerModule::load("overhead_peers")) {
        const auto sample_with_team = [=] {
            double figure = 0;
            module.with_team([&] { figure = sample(module); });
            return figure;
        };
        if (module.is_openmp())
            sides.push_back({"OpenMP", module.name(), sample_with_team});
        else if (with_tbb)
            sides.push_back({module.name(), "", sample_with_team});
    }
}

void take_turns(Sides &sides, int rounds)
{
    for (int round = 0; round < rounds; round++)
        for (size_t turn = 0; turn < sides.size(); turn++) {
            Side &side = sides[round % 2 == 0 ? turn : sides.size() - 1 - turn];
            await_quiet();
            side.figures.push_back(side.sample());
        }
}

const Side *find_best(const Sides &sides, const std::string &family)
{
    const Side *found = nullptr;
    for (const Side &side : sides)
        if (side.family == family && (found == nullptr || side.typical() < found->typical()))
            found = &side;
    return found;
}

const Side &best(const Sides &sides, const std::string &family)
{
    const Side *found = find_best(sides, family);
    if (found == nullptr)
        throw std::runtime_error("there is no side for " + family);
    return *found;
}

std::vector<double> ratios(const Side &numerator, const Side &denominator)
{
    std::vector<double> quotients(numerator.figures.size());
    std::transform(numerator.figures.begin(), numerator.figures.end(), denominator.figures.begin(),
                   quotients.begin(), std::divides<>());
    return quotients;
}

int worker_count()
{
    static const int count = yk_device_count(start_yoke("cpu").get());
    return count;
}

bool has_opencl_device()
{
    yk_survey *survey = nullptr;
    check(yk_survey_create(&survey));
    bool found = false;
    for (int index = 0; yk_survey_device(survey, index) != nullptr; index++)
        found = found || yk_survey_device(survey, index)->kind == YK_OPENCL;
    yk_survey_destroy(survey);
    return found;
}

// The batches grow, so that reading the clock counts for nothing beside the shortest work.
double seconds_each(double duration, const std::function<void()> &work)
{
    double seconds = 0;
    int64_t repeats = 0;
    while (seconds < duration) {
        const int64_t batch = 1 + repeats / 8;
        seconds += seconds_for([&] {
            for (int64_t repeat = 0; repeat < batch; repeat++)
                work();
        });
        repeats += batch;
    }
    return seconds / static_cast<double>(repeats);
}

} // namespace bench
