/* The clock. engine/ supplies it from StarPU, so that it also works in simulated time. */
#ifndef YOKE_BASE_CLOCK_H
#define YOKE_BASE_CLOCK_H

double yk_clock_seconds(void);

#endif
