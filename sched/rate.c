/* A worker's time per iteration, averaged over its latest rounds. */
#include <yoke/scheduler.h>

#include <math.h>

/* A sample counts as no further than this factor from the typical one. */
static const double outlier_factor = 1.5;

bool yk_rate_record(yk_rate *rate, double seconds_per_iteration)
{
    if (!isnormal(seconds_per_iteration) || seconds_per_iteration < 0)
        return false;
    if (rate->count < YK_RATE_SAMPLES)
        rate->count++;
    for (int age = rate->count - 1; age > 0; age--)
        rate->samples[age] = rate->samples[age - 1];
    rate->samples[0] = seconds_per_iteration;
    return true;
}

/* The median of the newest three samples: one outlier cannot move it, and a real change moves it
 * within two samples. */
static double typical_sample(const yk_rate *rate)
{
    const double *newest = rate->samples;
    if (rate->count < 3)
        return newest[0];
    return fmax(fmin(newest[0], newest[1]), fmin(fmax(newest[0], newest[1]), newest[2]));
}

double yk_rate_average(const yk_rate *rate)
{
    if (rate->count == 0)
        return 0;
    const double typical = typical_sample(rate);
    double sum = 0, weights = 0;
    for (int age = 0; age < rate->count; age++) {
        const double weight = YK_RATE_SAMPLES - age;
        sum +=
            weight * fmin(fmax(rate->samples[age] / typical, 1 / outlier_factor), outlier_factor);
        weights += weight;
    }
    return typical * (sum / weights);
}
