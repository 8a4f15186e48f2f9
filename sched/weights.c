#include "weights.h"

#include <math.h>

/* No sum of weights this long overflows. */
static const double longest_seconds = 1e8;

int64_t yk_weights_at(const yk_weights *weights, int age)
{
    return weights->history[(weights->tail + YK_WINDOW_DEPTH - 1 - age) % YK_WINDOW_DEPTH];
}

void yk_weights_enter(yk_weights *weights)
{
    weights->cumulative += yk_weights_at(weights, weights->tasks++);
}

/* The sum gets one term shorter and gains the newest weight, so its two oldest terms are
 * removed. */
void yk_weights_leave(yk_weights *weights, double seconds)
{
    const int64_t weight = llround(1e9 * fmin(fmax(seconds, 0), longest_seconds));
    weights->cumulative -= yk_weights_at(weights, --weights->tasks);
    if (weights->tasks > 0)
        weights->cumulative += weight - yk_weights_at(weights, weights->tasks - 1);
    weights->history[weights->tail] = weight;
    weights->tail = (weights->tail + 1) % YK_WINDOW_DEPTH;
    if (!yk_weights_are_warm(weights))
        weights->recorded++;
}
