/* Tells from the environment whether mpirun, srun or the like started this process, without the
 * cost of starting MPI. */
#ifndef YOKE_PLATFORM_LAUNCHER_H
#define YOKE_PLATFORM_LAUNCHER_H

#include <sys/types.h>
#include <yoke/types.h>

typedef struct yk_launcher {
    const char *variable; /* that tells of it */
    bool has_others;      /* false if it does not say how many processes it started */
    bool offers_mpi;      /* it has set the variables of some MPI's start-up protocol */
} yk_launcher;

/* False for a process that was started alone, and for a child of a rank that runs MPI. */
bool yk_launcher_find(yk_launcher *launcher);

/* The CPUs that srun has reserved for this very process, or 0. A script's children share its. */
long yk_launcher_reserved_cpus(void);

/* Fails because every process would do all the work. This thread's message has the reason. */
yk_status yk_launcher_refuse(const yk_launcher *launcher, const char *cure);

/* The nearest ancestor that did not inherit `variable`, which is the launcher; 0 if it is unknown.
 */
pid_t yk_launcher_process(const char *variable);

#endif
