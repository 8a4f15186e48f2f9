#include "profile.h"

#include <math.h>

/* No part of the range costs nothing, so that a time per unit of cost can be learned anywhere. */
static const double least_density = 1e-3;

yk_profile yk_profile_of(const double costs[YK_PROFILE_BINS])
{
    yk_profile profile = {{0}};
    double total = 0, before = 0;
    for (int bin = 0; bin < YK_PROFILE_BINS; bin++)
        total += costs[bin];
    for (int edge = 1; isnormal(total) && edge < YK_PROFILE_BINS; edge++) {
        before += costs[edge - 1];
        profile.lead[edge] =
            (1 - least_density) * (before / total - (double)edge / YK_PROFILE_BINS);
    }
    return profile;
}

static double cost_before(const yk_profile *profile, double position)
{
    const double place = position * YK_PROFILE_BINS;
    const int bin = place < YK_PROFILE_BINS ? (int)place : YK_PROFILE_BINS - 1;
    return position + profile->lead[bin] +
           (place - bin) * (profile->lead[bin + 1] - profile->lead[bin]);
}

double yk_profile_between(const yk_profile *profile, double begin, double end)
{
    return cost_before(profile, end) - cost_before(profile, begin);
}

static double cost_at_edge(const yk_profile *profile, int edge)
{
    return (double)edge / YK_PROFILE_BINS + profile->lead[edge];
}

double yk_profile_position(const yk_profile *profile, double cost)
{
    int low = 0, high = YK_PROFILE_BINS;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        *(cost_at_edge(profile, middle) <= cost ? &low : &high) = middle;
    }
    const double start = cost_at_edge(profile, low), width = cost_at_edge(profile, high) - start;
    return (low + fmin(1, fmax(0, (cost - start) / width))) / YK_PROFILE_BINS;
}

double yk_profile_unevenness(const yk_profile *profile)
{
    double largest = 0;
    for (int edge = 1; edge < YK_PROFILE_BINS; edge++)
        largest = fmax(largest, fabs(profile->lead[edge]));
    return largest;
}
