/* Tells whether mpirun or a similar launcher started this process, without the cost of starting
 * MPI. */
#ifndef YOKE_EXEC_MPI_LAUNCHER_H
#define YOKE_EXEC_MPI_LAUNCHER_H

#include <stdbool.h>
#include <stdlib.h>

static inline bool yk_launched_with_others(void)
{
    /* Open MPI's variable, then MPICH's and Slurm's. A launcher that uses only PMIx gives no
     * size. */
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    size = size ? size : getenv("PMI_SIZE");
    return size ? strtol(size, NULL, 10) > 1 : getenv("PMIX_RANK") != NULL;
}

#endif
