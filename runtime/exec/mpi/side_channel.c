#include "exec/mpi/side_channel.h"

#include "base/clock.h"
#include "base/status.h"

#include <sched.h>
#include <time.h>

/* It polls hard at first, since clocks are compared by these messages. */
static const double eager_seconds = 2e-3;
static const long pause_nanoseconds = 200000;
/* Rank 0 may first have had to give up on several others. */
static const double patience_seconds = 3, patience_with_first_seconds = 20;

typedef struct vigil {
    int rank;
    const atomic_bool *failed;
    double start, last_hope;
} vigil;

static vigil vigil_for(int rank, const atomic_bool *failed)
{
    const double now = yk_clock_seconds();
    return (vigil){rank, failed, now, now};
}

static yk_status pause_or_give_up(vigil *waiting)
{
    const double now = yk_clock_seconds();
    if (!waiting->failed || !*waiting->failed)
        waiting->last_hope = now;
    if (now - waiting->last_hope >
        (waiting->rank == 0 ? patience_with_first_seconds : patience_seconds))
        return YK_FAIL(YK_ERROR_RANKS, "rank %d did not answer after a failure", waiting->rank);
    if (now - waiting->start < eager_seconds)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = pause_nanoseconds}, NULL);
    return YK_OK;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows no end to a request but a wait */
yk_status yk_side_channel_send(const yk_world *world, int rank, const void *data, size_t bytes,
                               const atomic_bool *failed)
{
    MPI_Request request = MPI_REQUEST_NULL;
    YK_TRY(YK_MPI(MPI_Isend, data, (int)bytes, MPI_BYTE, rank, 0, world->aside, &request));
    vigil waiting = vigil_for(rank, failed);
    for (int done = 0;;) {
        YK_TRY(YK_MPI(MPI_Test, &request, &done, MPI_STATUS_IGNORE));
        if (done)
            return YK_OK;
        const yk_status status = pause_or_give_up(&waiting);
        if (status != YK_OK) {
            MPI_Request_free(&request);
            return status;
        }
    }
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

yk_status yk_side_channel_receive(const yk_world *world, int rank, void *data, size_t bytes,
                                  const atomic_bool *failed)
{
    vigil waiting = vigil_for(rank, failed);
    for (int found = 0;;) {
        YK_TRY(YK_MPI(MPI_Iprobe, rank, 0, world->aside, &found, MPI_STATUS_IGNORE));
        if (found)
            return YK_MPI(MPI_Recv, data, (int)bytes, MPI_BYTE, rank, 0, world->aside,
                          MPI_STATUS_IGNORE);
        YK_TRY(pause_or_give_up(&waiting));
    }
}
