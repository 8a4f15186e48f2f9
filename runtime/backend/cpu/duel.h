/* Compares the speeds of two versions of a loop, which take turns on its launches. The duel is told
 * the times, and has no clock.
 *
 * Launches are gathered into batches. Each batch of the challenger is set against one that the
 * champion ran at about the same time, and the median of those ratios decides. */
#ifndef YOKE_BACKEND_CPU_DUEL_H
#define YOKE_BACKEND_CPU_DUEL_H

#include <yoke/types.h>

YK_BEGIN_DECLS

typedef enum yk_duel_side {
    YK_CHAMPION,
    YK_CHALLENGER
} yk_duel_side;

enum {
    YK_MOST_BATCHES = 21
};

/* It starts as zeros. */
typedef struct yk_duel {
    struct yk_duel_times {
        double seconds, iterations; /* of the open batch */
        int launches, batches;
        float rates[YK_MOST_BATCHES]; /* seconds per iteration */
    } sides[2];
} yk_duel;

/* Which side should run the next launch. */
yk_duel_side yk_duel_turn(const yk_duel *duel);

/* Returns 0 while the duel goes on, and then the challenger's time over the champion's. */
double yk_duel_record(yk_duel *duel, yk_duel_side side, double seconds, double iterations);

YK_END_DECLS

#endif
