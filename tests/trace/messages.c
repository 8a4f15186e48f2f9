/* messages FILE: writes the trace of made-up messages among three ranks. Their times are random
 * within a few nanoseconds, so many are equal, and many receives seem to end before their sends. */
#include "base/clock.h"
#include "trace/formats/output.h"

#include <stdlib.h>

enum {
    RANKS = 3,
    MESSAGES = 600,
    AT_ONCE = 6
};

double yk_clock_seconds(void)
{
    return 0;
}

static int random_below(int limit)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (int)(state >> 16) % limit;
}

static yk_status add_message(yk_timeline *timeline, int number)
{
    const int from = random_below(RANKS), to = (from + 1 + random_below(RANKS - 1)) % RANKS;
    for (int receives = 0; receives < 2; receives++) {
        const int64_t start = 1000 + number / AT_ONCE * 13 + random_below(4);
        YK_TRY(yk_timeline_add(timeline,
                               (yk_event){.category = receives ? YK_SLICE_RECEIVE : YK_SLICE_SEND,
                                          .rank = receives ? to : from,
                                          .from = from,
                                          .to = to,
                                          .start = start,
                                          .end = start + random_below(3),
                                          .id = (uint64_t)(2 * number + receives + 1),
                                          .match = (uint64_t)number,
                                          .bytes = 8}));
    }
    return YK_OK;
}

static yk_status write_trace(yk_output *output, yk_timeline *timeline, const char *path)
{
    YK_TRY(yk_output_open(output, path));
    YK_TRY(yk_timeline_start(timeline, RANKS, NULL));
    for (int number = 0; number < MESSAGES; number++)
        YK_TRY(add_message(timeline, number));
    YK_TRY(yk_timeline_complete(timeline));
    timeline->scheduler = "none";
    timeline->complete = true;
    return yk_output_write(output, timeline);
}

int main(int argc, char **argv)
{
    yk_output output = {0};
    yk_timeline timeline = {0};
    const bool written = argc == 2 && write_trace(&output, &timeline, argv[1]) == YK_OK;
    yk_timeline_clear(&timeline);
    yk_output_close(&output);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
