/* A library of the program's that could call MPI. */
#include <mpi.h>

double mpi_user_seconds(void);

double mpi_user_seconds(void)
{
    return MPI_Wtime();
}
