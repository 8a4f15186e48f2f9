/* A cast is one way to deal a script out: a role for each core, whose lines it reads straight
 * through. */
#ifndef YOKE_ENGINE_CAST_H
#define YOKE_ENGINE_CAST_H

#include "plan/dependencies/schedule.h"

#include <stdatomic.h>

/* A turn. Its launch's views and values follow it in memory, and its awaits those. */
typedef struct yk_line {
    uint32_t bytes, number;
    int await_count;
    bool awaited;
    const yk_await *awaits;
    yk_command *command;
    yk_version_function kernel; /* NULL if the command takes more than one call of it */
    yk_launch launch;
} yk_line;

typedef struct yk_kernel_tally {
    yk_kernel_info *kernel;
    uint64_t launches, iterations;
    double seconds, flop;
} yk_kernel_tally;

typedef struct yk_role {
    /* Turns taken. It goes on from replay to replay, so that it never has to be reset. */
    _Alignas(64) atomic_uint_fast64_t progress;
    _Alignas(64) char *lines;
    size_t bytes;
    YK_VECTOR(yk_kernel_tally) tallies;
    double seconds; /* of them all */
} yk_role;

struct yk_cast {
    yk_strands strands;
    int core_count;
    yk_role *roles; /* one for each core; NULL if the cast is not made */
    /* The replayer's: the longest strand's time in the last two replays, or infinity. */
    double seconds[2];
    uint64_t last_retired; /* the later one's number, from 1 */
};

/* The arguments are those of yk_strands_make. Clear the cast even after a failure. */
yk_status yk_cast_make(const yk_script *script, const double *seconds, int most_workers,
                       yk_cast *cast);
void yk_cast_clear(yk_cast *cast);

#endif
