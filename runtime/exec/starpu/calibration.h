/* The files in which StarPU keeps its measurements of the buses. If they are missing, or are for
 * other counts of cores and devices, StarPU measures every GPU that it can see, even one that it is
 * not to use. It aborts if a GPU is taken, and resets each CUDA device, which frees the program's
 * own allocations. So Yoke writes those files, with nominal figures, in a temporary folder. */
#ifndef YOKE_EXEC_STARPU_CALIBRATION_H
#define YOKE_EXEC_STARPU_CALIBRATION_H

#include <yoke/types.h>

/* StarPU must be given this as STARPU_HOSTNAME. */
#define YK_CALIBRATION_HOST "yoke"

typedef struct yk_calibration {
    char folder[128]; /* empty if there is none. StarPU cuts its paths at 256 bytes. */
} yk_calibration;

/* Before StarPU starts. `calibration` must be all zeros. */
yk_status yk_calibration_open(yk_calibration *calibration);
/* With the variables that StarPU will see, since they change which devices it counts. */
yk_status yk_calibration_write(const yk_calibration *calibration);
/* Once StarPU has started, or after a failure. */
void yk_calibration_close(yk_calibration *calibration);

#endif
