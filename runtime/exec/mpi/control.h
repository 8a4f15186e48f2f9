/* The side channel. Each rank tells the two next to it how far its calls have got, and what they
 * hash to; whichever of two is ahead can then check the other. So if any ranks differ, some pair
 * sees it, even while all are blocked. Only the post's thread calls these. */
#ifndef YOKE_EXEC_MPI_CONTROL_H
#define YOKE_EXEC_MPI_CONTROL_H

#include "exec/mpi/world.h"

enum {
    YK_KEPT_CALLS = 16384
};

typedef struct yk_progress {
    uint64_t count, calls;
} yk_progress;

typedef struct yk_notice {
    yk_progress progress;
    int status; /* YK_OK for a report of progress */
    char message[1024];
} yk_notice;

typedef struct yk_control {
    const yk_world *world;
    yk_progress heard[2]; /* from the rank before, and the rank after */
    yk_notice report, alarm;
    MPI_Request reports[2];
    MPI_Request *alarms; /* one for each rank */
} yk_control;

yk_status yk_control_start(yk_control *control, const yk_world *world);
void yk_control_stop(yk_control *control);

/* Takes in notices. Fails with another rank's failure, if there is word of one. */
yk_status yk_control_listen(yk_control *control);
/* `log` has this rank's latest hashes, each at its count modulo YK_KEPT_CALLS. */
yk_status yk_control_compare(const yk_control *control, const uint64_t *log, uint64_t count);
/* The lesser of the neighbours' counts. */
uint64_t yk_control_slowest(const yk_control *control);
void yk_control_report(yk_control *control, yk_progress own);
/* Tells every other rank, once. */
void yk_control_raise_alarm(yk_control *control, yk_status status, const char *message);
/* Whether all of this rank's notices have been taken in. */
bool yk_control_is_quiet(yk_control *control);

#endif
