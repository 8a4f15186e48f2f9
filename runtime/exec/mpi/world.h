/* Starts MPI, and makes Yoke's own communicators. */
#ifndef YOKE_EXEC_MPI_WORLD_H
#define YOKE_EXEC_MPI_WORLD_H

#include "exec/mpi/communicator.h"

#include <mpi.h>

typedef struct yk_world {
    MPI_Comm data, control, aside;
    int rank, count;
    int tag_limit;         /* the largest */
    int64_t message_limit; /* bytes; a longer message goes in fragments */
} yk_world;

/* As yk_comm_open. With a count of 1 there is nothing to leave. */
yk_status yk_world_join(const int64_t *communicator, bool launched, yk_world *world,
                        yk_sharers *sharers);
/* Reads the settings, and has every rank fail if any has, with the message of the first. */
yk_status yk_world_agree(yk_world *world, yk_status so_far);
void yk_world_leave(yk_world *world);

/* Turns the result of the MPI function `call` into a status. */
yk_status yk_mpi_check(int error, const char *call);
#define YK_MPI(function, ...) yk_mpi_check(function(__VA_ARGS__), #function)

#endif
