/* The clock. exec/starpu/threads.c implements it with StarPU's, which also works in simulated
 * time. */
#ifndef YOKE_BASE_CLOCK_H
#define YOKE_BASE_CLOCK_H

double yk_clock_seconds(void);

#endif
