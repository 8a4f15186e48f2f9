/* The check that is always on. It interprets a few iterations of a new loop, which needs no data
 * and does not run the body. Only if one of those may leave its accesses, or depend on its
 * neighbour, do they get a checked run on the real data, and only that can refuse the loop.
 *
 * All of this follows from the calls alone, so every rank does the same. */
#ifndef YOKE_CHECK_SAMPLING_H
#define YOKE_CHECK_SAMPLING_H

#include "check/check.h"

/* A combination of a kernel and accesses may come with ever new ranges, tiles and integers. It is
 * checked for the first few of those, and then ever more rarely. */
static inline bool yk_sampling_is_due(uint64_t count)
{
    return count <= 16 || (count & (count - 1)) == 0;
}

/* For a loop that is valid. Unless it `may_wait` for data, it lets pass what depends on the data.
 * Errors: as yk_check_loop. */
yk_status yk_check_samples(const yk_loop *loop, bool may_wait, yk_fetch_function fetch);

#endif
