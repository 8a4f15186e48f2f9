/* For programs that use MPI themselves. Build them with your MPI's compiler. */
#ifndef YOKE_MPI_H
#define YOKE_MPI_H

#include <mpi.h>
#include <yoke.h>

/* As yk_init, on the ranks of `communicator`, all of which call it. Yoke works on duplicates, so
 * your own messages never meet its own. MPI must have been started with MPI_THREAD_MULTIPLE. If it
 * is finalised first, that finishes the work as yk_shutdown would, and only yk_shutdown may follow.
 */
static inline yk_status yk_init_mpi(yk_runtime **runtime, const yk_config *config,
                                    MPI_Comm communicator)
{
    return yk_init_fortran_mpi(runtime, config, MPI_Comm_c2f(communicator));
}

#endif
