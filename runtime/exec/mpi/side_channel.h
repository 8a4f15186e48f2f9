/* Blocking messages outside the program's commands. These messages must still get through after a
 * failure. */
#ifndef YOKE_EXEC_MPI_SIDE_CHANNEL_H
#define YOKE_EXEC_MPI_SIDE_CHANNEL_H

#include "exec/mpi/world.h"

#include <stdatomic.h>

/* As yk_comm_send and yk_comm_receive. Both time out some seconds after `*failed` is set, and never
 * if `failed` is NULL. */
yk_status yk_side_channel_send(const yk_world *world, int rank, const void *data, size_t bytes,
                               const atomic_bool *failed);
yk_status yk_side_channel_receive(const yk_world *world, int rank, void *data, size_t bytes,
                                  const atomic_bool *failed);

#endif
