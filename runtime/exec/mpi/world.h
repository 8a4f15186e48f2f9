/* Starts MPI, and makes Yoke's own communicators. */
#ifndef YOKE_EXEC_MPI_WORLD_H
#define YOKE_EXEC_MPI_WORLD_H

#include "exec/mpi/communicator.h"

#include <mpi.h>

typedef struct yk_world {
    MPI_Comm data, control, side_channel;
    MPI_Comm node; /* the ranks that share this one's memory */
    int rank, count;
    int tag_limit;         /* the largest tag */
    int64_t message_limit; /* bytes; a longer message goes in fragments */
} yk_world;

/* As yk_comm_open. With a `count` of 1, yk_world_leave is not needed. */
yk_status yk_world_join(const int64_t *communicator, bool launched, yk_world *world,
                        yk_sharers *sharers);
/* As yk_comm_gather_devices. */
yk_status yk_world_gather_devices(const yk_world *world, const yk_selection *own,
                                  yk_device_table *table);
/* Reads the settings. If any rank has failed, every rank fails with the first failed rank's
 * message. */
yk_status yk_world_agree(yk_world *world, yk_status so_far);
void yk_world_leave(yk_world *world);

/* Under MPI_THREAD_SERIALIZED, Yoke's threads take turns in MPI. So every call that one of them may
 * make goes through one of these macros. */
void yk_mpi_enter(void);
int yk_mpi_leave(int result);
#define YK_MPI_RESULT(function, ...) (yk_mpi_enter(), yk_mpi_leave(function(__VA_ARGS__)))

/* Turns the result of the MPI function `call` into a status. */
yk_status yk_mpi_check(int error, const char *call);
#define YK_MPI(function, ...) yk_mpi_check(YK_MPI_RESULT(function, __VA_ARGS__), #function)

#endif
