#include "backend/cpu/duel.h"

#include "base/numbers.h"

#include <math.h>

/* A batch is long enough to hold a tile's slow first loop with its quick later ones. */
static const double batch_seconds = 5e-4;
enum {
    BATCH_LAUNCHES = 128
};

static int pairs_of(const yk_duel *duel)
{
    return (int)yk_min(duel->sides[YK_CHAMPION].batches, duel->sides[YK_CHALLENGER].batches);
}

/* Who goes first in a pair follows no short period, which the loop's own costs might share. */
yk_duel_side yk_duel_turn(const yk_duel *duel)
{
    const int lead = duel->sides[YK_CHAMPION].batches - duel->sides[YK_CHALLENGER].batches;
    if (lead != 0)
        return lead > 0 ? YK_CHALLENGER : YK_CHAMPION;
    return __builtin_parity((unsigned)pairs_of(duel)) ? YK_CHAMPION : YK_CHALLENGER;
}

static void sort_ratios(const yk_duel *duel, int count, double *ratios)
{
    for (int pair = 0; pair < count; pair++) {
        const double ratio = (double)duel->sides[YK_CHALLENGER].rates[pair] /
                             (double)duel->sides[YK_CHAMPION].rates[pair];
        int place = pair;
        for (; place > 0 && ratios[place - 1] > ratio; place--)
            ratios[place] = ratios[place - 1];
        ratios[place] = ratio;
    }
}

/* The wider the gap, the fewer pairs it takes, so a slow challenger costs little. */
static double verdict(const yk_duel *duel)
{
    static const struct {
        int pairs, outliers;
        double gap;
    } rules[] = {{3, 0, 2}, {5, 0, 1.15}, {9, 1, 1.05}, {13, 2, 1}};
    const int count = pairs_of(duel);
    double ratios[YK_MOST_BATCHES] = {0};
    sort_ratios(duel, count, ratios);
    bool is_clear = count == YK_MOST_BATCHES;
    for (size_t rule = 0; rule < sizeof rules / sizeof *rules && count >= rules[rule].pairs; rule++)
        is_clear |= ratios[rules[rule].outliers] > rules[rule].gap ||
                    ratios[count - 1 - rules[rule].outliers] * rules[rule].gap < 1;
    return is_clear ? ratios[count / 2] : 0;
}

double yk_duel_record(yk_duel *duel, yk_duel_side side, double seconds, double iterations)
{
    struct yk_duel_times *times = &duel->sides[side];
    times->seconds += seconds;
    times->iterations += iterations;
    if (times->batches == YK_MOST_BATCHES ||
        (++times->launches < BATCH_LAUNCHES && times->seconds < batch_seconds))
        return 0;
    times->rates[times->batches++] = (float)(fmax(times->seconds, 1e-9) / times->iterations);
    times->seconds = times->iterations = times->launches = 0;
    return verdict(duel);
}
