/* An estimate of a time that follows real changes at once, and noise slowly. */
#include <yoke/scheduler.h>

#include <math.h>

/* A sample further than this factor from the estimate is an outlier. */
static const double outlier_factor = 1.4;

enum {
    AVERAGED_SAMPLES = 6
};

void yk_pace_record(yk_pace *pace, double seconds)
{
    if (!isnormal(seconds) || seconds < 0)
        return;
    const double known = pace->seconds, suspect = pace->suspect;
    const bool slower = seconds > known * outlier_factor, faster = seconds < known / outlier_factor;
    pace->suspect = 0;
    if (pace->count == 0 || (faster && pace->count == 1)) {
        /* A first sample was taken with cold caches, so a faster second sample replaces it. */
        pace->seconds = seconds;
        pace->count++;
    } else if (!slower && !faster) {
        pace->count += pace->count < AVERAGED_SAMPLES;
        pace->seconds += (seconds - known) / pace->count;
    } else if (suspect > 0 && (suspect > known) == slower) {
        pace->seconds = slower ? fmin(seconds, suspect) : fmax(seconds, suspect);
        pace->count = 2;
    } else {
        pace->suspect = seconds;
    }
}
