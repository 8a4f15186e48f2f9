/* Carries messages between ranks, over MPI. A process has one communicator at most, and without one
 * these calls do nothing.
 *
 * The communicator has a thread of its own, which sleeps between looks at its requests so that it
 * can share a core with a worker. It also compares this rank's calls with its neighbours', and
 * spreads word of a failure. After a failure anywhere, every message command ends at once and
 * kernels are cancelled. */
#ifndef YOKE_EXEC_MPI_COMMUNICATOR_H
#define YOKE_EXEC_MPI_COMMUNICATOR_H

#include "base/variables.h"
#include "exec/executor.h"
#include "plan/distributed/call_log.h"
#include "platform/gpu_sharing.h"

typedef struct yk_membership {
    int rank, count;
    yk_sharers sharers;
} yk_membership;

/* The longest message. MPI counts in ints, and some transports fail well before their limit. */
static inline yk_status yk_read_message_limit(int64_t *bytes)
{
    *bytes = (int64_t)1 << 30;
    return yk_variable_integer("YOKE_MESSAGE_LIMIT", 1, *bytes, bytes);
}

/* Joins the ranks of a communicator, given by its Fortran handle. Without one, and if `launched`
 * allows, it joins those that mpirun started. With one rank there is no communicator. */
yk_status yk_comm_open(const int64_t *communicator, bool launched, yk_membership *membership);
/* Until yk_comm_start, and on every rank alike: collects the `own` of each of the node's ranks.
 * `table` starts as zeros, and stays so if there is nothing to divide. The caller frees its
 * devices. */
yk_status yk_comm_gather_devices(const yk_selection *own, yk_device_table *table);
/* Every rank calls this next, with how its start has gone. It fails on all if it fails on any, and
 * the communicator is then closed. */
yk_status yk_comm_start(yk_status so_far, yk_executor *executor, const yk_survey *survey);
/* No command may be in flight. It waits until the other ranks have closed, or failed. */
void yk_comm_close(void);

/* Appends to this rank's log of calls. */
void yk_comm_log(const yk_log_entry *entry);
/* Ends the runtime on every rank, with this thread's message, unless `status` is YK_OK. Returns it.
 */
yk_status yk_comm_abort(yk_status status);
/* The first failure that this rank has heard of, if any. */
yk_status yk_comm_failure(void);

/* Blocking messages of up to 64 kB outside the program's commands, for traces. They arrive in
 * order, and both ends know the size. They pass even after a failure, but then fail if the other
 * rank does not come within seconds, unless the receive is `patient`. */
yk_status yk_comm_send(int rank, const void *data, size_t bytes);
yk_status yk_comm_receive(int rank, void *data, size_t bytes, bool patient);

/* Starts a send or a receive. It is ended, through StarPU, when MPI is done with it. */
void yk_comm_start_message(yk_command *command);
/* A kernel has taken a core, or given it back. The communicator polls hard only while a core is
 * free. */
void yk_comm_note_core(int change);

#endif
