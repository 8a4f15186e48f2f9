/* What can be told of the program from the libraries that it links. */
#ifndef YOKE_PLATFORM_LINKAGE_H
#define YOKE_PLATFORM_LINKAGE_H

#include <stdbool.h>

/* False only if the program links Yoke, and nothing but Yoke links MPI. Ask before MPI starts,
 * since its plug-ins link it too. */
bool yk_program_may_call_mpi(void);

#endif
