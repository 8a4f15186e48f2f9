/* The communicator of a build without MPI. */
#include "base/status.h"
#include "exec/mpi/communicator.h"
#include "platform/launcher.h"

#include <dlfcn.h>

/* A program that has started an MPI of its own keeps its ranks apart. */
static bool program_has_started_mpi(void)
{
    int (*initialized)(int *) = NULL, started = 0;
    *(void **)&initialized = dlsym(RTLD_DEFAULT, "MPI_Initialized");
    return initialized && initialized(&started) == 0 && started;
}

yk_status yk_comm_open(const int64_t *communicator, bool launched, yk_membership *membership)
{
    *membership = (yk_membership){.count = 1, .sharers = YK_NO_SHARERS};
    yk_launcher launcher;
    if (communicator)
        return YK_FAIL(YK_ERROR_RANKS, "this build of Yoke has no MPI, so its ranks cannot share "
                                       "work; build Yoke with -Dmpi=enabled");
    if (!launched || !yk_launcher_find(&launcher) || program_has_started_mpi())
        return YK_OK;
    yk_fail(YK_ERROR_RANKS, "this build of Yoke has no MPI");
    return yk_launcher_refuse(&launcher, "Build Yoke with -Dmpi=enabled");
}

yk_status yk_comm_gather_devices(const yk_selection *own, yk_device_table *table)
{
    (void)own, (void)table;
    return YK_OK;
}

yk_status yk_comm_start(yk_status so_far, yk_executor *executor, const yk_survey *survey)
{
    (void)executor, (void)survey;
    return so_far;
}

void yk_comm_close(void)
{
}

void yk_comm_log(const yk_log_entry *entry)
{
    (void)entry;
}

yk_status yk_comm_abort(yk_status status)
{
    return status;
}

yk_status yk_comm_failure(void)
{
    return YK_OK;
}

yk_status yk_comm_send(int rank, const void *data, size_t bytes)
{
    (void)data, (void)bytes;
    return YK_FAIL(YK_ERROR_RANKS, "there is no rank %d without MPI", rank);
}

yk_status yk_comm_receive(int rank, void *data, size_t bytes, bool patient)
{
    (void)patient;
    return yk_comm_send(rank, data, bytes);
}

void yk_comm_start_message(yk_command *command)
{
    (void)command;
}

void yk_comm_note_core(int change)
{
    (void)change;
}
