#include "exec/mpi/side_channel.h"

#include "base/clock.h"
#include "base/status.h"

#include <sched.h>
#include <time.h>

/* A wait polls without sleeping at first, since clocks are compared by these messages. */
static const double eager_seconds = 2e-3;
static const long pause_nanoseconds = 200000;
/* The timeout for rank 0 is longer, since rank 0 may first have to time out on several others. */
static const double timeout_seconds = 3, rank_zero_timeout_seconds = 20;

typedef struct wait_timer {
    int rank;
    const atomic_bool *failed;
    double start, last_healthy;
} wait_timer;

static wait_timer start_timer(int rank, const atomic_bool *failed)
{
    const double now = yk_clock_seconds();
    return (wait_timer){rank, failed, now, now};
}

static yk_status pause_or_time_out(wait_timer *timer)
{
    const double now = yk_clock_seconds();
    if (!timer->failed || !*timer->failed)
        timer->last_healthy = now;
    if (now - timer->last_healthy >
        (timer->rank == 0 ? rank_zero_timeout_seconds : timeout_seconds))
        return YK_FAIL(YK_ERROR_RANKS, "rank %d did not answer after a failure", timer->rank);
    if (now - timer->start < eager_seconds)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = pause_nanoseconds}, NULL);
    return YK_OK;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it expects every request to end in a wait */
yk_status yk_side_channel_send(const yk_world *world, int rank, const void *data, size_t bytes,
                               const atomic_bool *failed)
{
    MPI_Request request = MPI_REQUEST_NULL;
    YK_TRY(YK_MPI(MPI_Isend, data, (int)bytes, MPI_BYTE, rank, 0, world->side_channel, &request));
    wait_timer timer = start_timer(rank, failed);
    for (int done = 0;;) {
        YK_TRY(YK_MPI(MPI_Test, &request, &done, MPI_STATUS_IGNORE));
        if (done)
            return YK_OK;
        const yk_status status = pause_or_time_out(&timer);
        if (status != YK_OK) {
            YK_MPI_RESULT(MPI_Request_free, &request);
            return status;
        }
    }
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

yk_status yk_side_channel_receive(const yk_world *world, int rank, void *data, size_t bytes,
                                  const atomic_bool *failed)
{
    wait_timer timer = start_timer(rank, failed);
    for (int found = 0;;) {
        YK_TRY(YK_MPI(MPI_Iprobe, rank, 0, world->side_channel, &found, MPI_STATUS_IGNORE));
        if (found)
            return YK_MPI(MPI_Recv, data, (int)bytes, MPI_BYTE, rank, 0, world->side_channel,
                          MPI_STATUS_IGNORE);
        YK_TRY(pause_or_time_out(&timer));
    }
}
