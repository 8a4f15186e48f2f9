#include "exec/mpi/control.h"

#include "base/status.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

yk_status yk_control_start(yk_control *control, const yk_world *world)
{
    *control = (yk_control){.world = world,
                            .report_sends = {MPI_REQUEST_NULL, MPI_REQUEST_NULL},
                            .failure_sends = malloc((size_t)world->count * sizeof(MPI_Request))};
    for (int rank = 0; control->failure_sends && rank < world->count; rank++)
        control->failure_sends[rank] = MPI_REQUEST_NULL;
    return control->failure_sends ? YK_OK : YK_OUT_OF_MEMORY();
}

void yk_control_stop(yk_control *control)
{
    free(control->failure_sends);
    control->failure_sends = NULL;
}

yk_status yk_control_listen(yk_control *control)
{
    for (;;) {
        int found = 0;
        MPI_Message handle;
        MPI_Status about;
        yk_notice notice = {.status = YK_OK};
        YK_TRY(YK_MPI(MPI_Improbe, MPI_ANY_SOURCE, 0, control->world->control, &found, &handle,
                      &about));
        if (!found)
            return YK_OK;
        YK_TRY(YK_MPI(MPI_Mrecv, &notice, sizeof notice, MPI_BYTE, &handle, MPI_STATUS_IGNORE));
        if (notice.status != YK_OK)
            return YK_FAIL((yk_status)notice.status, "on rank %d: %s", about.MPI_SOURCE,
                           notice.message);
        control->neighbours[about.MPI_SOURCE > control->world->rank] = notice.progress;
    }
}

yk_status yk_control_compare(const yk_control *control, const uint64_t *log, uint64_t count)
{
    for (int side = 0; side < 2; side++) {
        const yk_progress neighbour = control->neighbours[side];
        if (neighbour.count > 0 && neighbour.count <= count &&
            log[neighbour.count % YK_KEPT_CALLS] != neighbour.calls)
            return YK_FAIL(
                YK_ERROR_RANKS,
                "ranks %d and %d differ within their first %" PRIu64 " calls; all must make "
                "the same calls in the same order, with the same shapes, ranges and accesses",
                control->world->rank - 1 + side, control->world->rank + side, neighbour.count);
    }
    return YK_OK;
}

uint64_t yk_control_slowest(const yk_control *control)
{
    const yk_world *world = control->world;
    const uint64_t before = control->neighbours[world->rank == 0].count,
                   after = control->neighbours[world->rank < world->count - 1].count;
    return before < after ? before : after;
}

static bool are_complete(MPI_Request *requests, int count)
{
    int done = 0;
    return MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE) != MPI_SUCCESS || done;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it expects every request to end in a wait */
/* The sends are synchronous, so once a rank's sends are complete none is left unreceived. Errors
 * are ignored: if MPI itself fails, the control channel cannot report it. */
void yk_control_report(yk_control *control, yk_progress own)
{
    if (own.count == control->report.progress.count || !are_complete(control->report_sends, 2))
        return;
    control->report.progress = own;
    for (int side = 0; side < 2; side++) {
        const int peer = control->world->rank - 1 + 2 * side;
        if (peer >= 0 && peer < control->world->count)
            MPI_Issend(&control->report, sizeof own, MPI_BYTE, peer, 0, control->world->control,
                       &control->report_sends[side]);
    }
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

void yk_control_broadcast_failure(yk_control *control, yk_status status, const char *message)
{
    if (control->failure.status != YK_OK)
        return;
    control->failure.status = (int)status;
    snprintf(control->failure.message, sizeof control->failure.message, "%.1023s", message);
    for (int rank = 0; rank < control->world->count; rank++)
        if (rank != control->world->rank)
            MPI_Issend(&control->failure, sizeof control->failure, MPI_BYTE, rank, 0,
                       control->world->control, &control->failure_sends[rank]);
}

bool yk_control_is_quiet(yk_control *control)
{
    return are_complete(control->report_sends, 2) &&
           are_complete(control->failure_sends, control->world->count);
}
