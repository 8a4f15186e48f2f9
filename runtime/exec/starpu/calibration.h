/* StarPU's measurements of the buses. It aborts on a file
 * that is damaged, half written or cannot be written. So it works in a temporary folder of this
 * process's own, and the user's cache has only archives, which a run can do without. */
#ifndef YOKE_EXEC_STARPU_CALIBRATION_H
#define YOKE_EXEC_STARPU_CALIBRATION_H

#include "exec/starpu/archive.h"

typedef struct yk_calibration {
    char folder[128]; /* empty once closed. StarPU cuts its paths at 256 bytes. */
    yk_archive buses;
    int lock; /* held while the buses are measured, so that other processes wait for the figures */
} yk_calibration;

/* Before StarPU starts. `accelerators` counts the node's. On failure it is closed. */
yk_status yk_calibration_open(yk_calibration *calibration, int accelerators);
/* Once it has started. */
void yk_calibration_keep_buses(yk_calibration *calibration);
/* Once it has stopped, or needs the folder no more. Accepts one that is closed, or all zeros. */
void yk_calibration_close(yk_calibration *calibration);

#endif
