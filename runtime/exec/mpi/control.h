/* The control channel. Each rank tells its two neighbours how many calls it has made, and their
 * hash; whichever of two ranks is ahead can then check the other. So if any ranks differ, some pair
 * detects it, even while all ranks are blocked. The rank that detects it sends its log to the
 * other, which finds the cause and fails. Only the communicator's thread calls these functions. */
#ifndef YOKE_EXEC_MPI_CONTROL_H
#define YOKE_EXEC_MPI_CONTROL_H

#include "exec/mpi/world.h"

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
    yk_progress neighbours[2]; /* from the rank before, and the rank after */
    yk_notice report, failure;
    MPI_Request report_sends[2];
    MPI_Request *failure_sends; /* one for each rank */
    /* After a mismatch: the neighbour that this rank's log goes to, or -1; and a log that came. */
    int log_target, log_source;
    double log_sent_at;
    MPI_Request log_send;
    yk_call_log *their_log;
} yk_control;

yk_status yk_control_start(yk_control *control, const yk_world *world);
void yk_control_stop(yk_control *control);

/* Receives pending notices. If one reports another rank's failure, fails with that failure. */
yk_status yk_control_listen(yk_control *control);
/* Fails if a neighbour's log differs from this rank's, though perhaps only in a later call. */
yk_status yk_control_compare(yk_control *control, const yk_call_log *log);
/* Whether this rank has sent its log to a neighbour, and so awaits a failure. */
static inline bool yk_control_has_mismatch(const yk_control *control)
{
    return control->log_target >= 0;
}
/* The count that this rank's log must stay below, until the next call. */
uint64_t yk_control_log_limit(const yk_control *control);
void yk_control_report(yk_control *control, yk_progress own);
/* Sends a failure to every other rank. Only the first call has an effect. */
void yk_control_broadcast_failure(yk_control *control, yk_status status, const char *message);
/* Whether all of this rank's notices have been received. */
bool yk_control_is_quiet(yk_control *control);

#endif
