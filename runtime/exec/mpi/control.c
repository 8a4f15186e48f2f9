#include "exec/mpi/control.h"

#include "base/clock.h"
#include "base/status.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    NOTICE_TAG,
    LOG_TAG
};

/* A neighbour that is already closing cannot answer. */
static const double seconds_to_await_cause = 5;

yk_status yk_control_start(yk_control *control, const yk_world *world)
{
    *control = (yk_control){.world = world,
                            .report_sends = {MPI_REQUEST_NULL, MPI_REQUEST_NULL},
                            .log_target = -1,
                            .log_send = MPI_REQUEST_NULL,
                            .failure_sends = malloc((size_t)world->count * sizeof(MPI_Request))};
    for (int rank = 0; control->failure_sends && rank < world->count; rank++)
        control->failure_sends[rank] = MPI_REQUEST_NULL;
    return control->failure_sends ? YK_OK : YK_OUT_OF_MEMORY();
}

void yk_control_stop(yk_control *control)
{
    free(control->failure_sends);
    free(control->their_log);
    control->failure_sends = NULL;
    control->their_log = NULL;
}

/* Without memory it still takes the message, so that the send completes. */
static void receive_log(yk_control *control, MPI_Message *handle, int source)
{
    if (!control->their_log)
        control->their_log = malloc(sizeof *control->their_log);
    control->log_source = source;
    const int bytes = control->their_log ? (int)sizeof *control->their_log : 0;
    if (YK_MPI_RESULT(MPI_Mrecv, control->their_log, bytes, MPI_BYTE, handle, MPI_STATUS_IGNORE) !=
        MPI_SUCCESS) {
        free(control->their_log);
        control->their_log = NULL;
    }
}

yk_status yk_control_listen(yk_control *control)
{
    for (;;) {
        int found = 0;
        MPI_Message handle;
        MPI_Status about;
        yk_notice notice = {.status = YK_OK};
        YK_TRY(YK_MPI(MPI_Improbe, MPI_ANY_SOURCE, MPI_ANY_TAG, control->world->control, &found,
                      &handle, &about));
        if (!found)
            return YK_OK;
        if (about.MPI_TAG == LOG_TAG) {
            receive_log(control, &handle, about.MPI_SOURCE);
            continue;
        }
        YK_TRY(YK_MPI(MPI_Mrecv, &notice, sizeof notice, MPI_BYTE, &handle, MPI_STATUS_IGNORE));
        if (notice.status != YK_OK)
            return YK_FAIL((yk_status)notice.status, "on rank %d: %s", about.MPI_SOURCE,
                           notice.message);
        control->neighbours[about.MPI_SOURCE > control->world->rank] = notice.progress;
    }
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it expects every request to end in a wait */
static yk_status send_log(yk_control *control, const yk_call_log *log, int peer)
{
    control->log_target = peer;
    control->log_sent_at = yk_clock_seconds();
    return YK_MPI(MPI_Issend, log, (int)yk_call_log_bytes(log), MPI_BYTE, peer, LOG_TAG,
                  control->world->control, &control->log_send);
}

yk_status yk_control_compare(yk_control *control, const yk_call_log *log)
{
    const int rank = control->world->rank;
    if (control->their_log)
        return yk_call_log_explain(log, rank, control->their_log, control->log_source);
    if (yk_control_has_mismatch(control))
        return yk_clock_seconds() - control->log_sent_at < seconds_to_await_cause
                   ? YK_OK
                   : yk_call_log_explain(log, rank, NULL, control->log_target);
    for (int side = 0; side < 2; side++) {
        const yk_progress neighbour = control->neighbours[side];
        if (neighbour.count > 0 && neighbour.count <= log->count &&
            yk_call_log_at(log, neighbour.count)->calls != neighbour.calls)
            return send_log(control, log, rank - 1 + 2 * side);
    }
    return YK_OK;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* A log that is being sent must not change. */
uint64_t yk_control_log_limit(const yk_control *control)
{
    const yk_world *world = control->world;
    const uint64_t before = control->neighbours[world->rank == 0].count,
                   after = control->neighbours[world->rank < world->count - 1].count;
    return yk_control_has_mismatch(control) ? 0
                                            : (before < after ? before : after) + YK_KEPT_ENTRIES;
}

static bool are_complete(MPI_Request *requests, int count)
{
    int done = 0;
    return YK_MPI_RESULT(MPI_Testall, count, requests, &done, MPI_STATUSES_IGNORE) != MPI_SUCCESS ||
           done;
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
            YK_MPI_RESULT(MPI_Issend, &control->report, sizeof own, MPI_BYTE, peer, NOTICE_TAG,
                          control->world->control, &control->report_sends[side]);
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
            YK_MPI_RESULT(MPI_Issend, &control->failure, sizeof control->failure, MPI_BYTE, rank,
                          NOTICE_TAG, control->world->control, &control->failure_sends[rank]);
}

bool yk_control_is_quiet(yk_control *control)
{
    return are_complete(control->report_sends, 2) && are_complete(&control->log_send, 1) &&
           are_complete(control->failure_sends, control->world->count);
}
