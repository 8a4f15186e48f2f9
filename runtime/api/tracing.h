/* The runtime's trace, from yk_init to yk_shutdown. */
#ifndef YOKE_API_TRACING_H
#define YOKE_API_TRACING_H

#include "api/runtime.h"

/* Before the ranks agree on how their starts have gone. `path` may be NULL. */
yk_status yk_tracing_open(yk_runtime *runtime, int rank, const char *path, bool prints_summary);
/* After that. A failure here ends the runtime, as any between ranks does. */
void yk_tracing_start(yk_runtime *runtime);
/* Inside a public call, with nothing in flight: writes the trace, and records no more. A failure of
 * the run comes before any of its own. */
yk_status yk_tracing_finish(yk_runtime *runtime, yk_status run);
/* Once the workers have stopped. */
void yk_tracing_close(yk_runtime *runtime);

#endif
