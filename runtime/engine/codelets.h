/* The StarPU codelets that jobs run under. */
#ifndef YOKE_ENGINE_CODELETS_H
#define YOKE_ENGINE_CODELETS_H

#include "engine/job.h"

/* For a command whose worker is fixed, and whose pieces are all in that worker's memory. */
extern struct starpu_codelet yk_codelet_pinned;
/* Fetches a roaming piece to its home, and takes no worker. */
extern struct starpu_codelet yk_codelet_flush;

/* The engine keeps these until StarPU has stopped. */

/* For any command whose worker is fixed. A copy's task must have its source as its first handle. */
yk_status yk_codelet_for_pinned(yk_engine *engine, const yk_command *command,
                                struct starpu_codelet **codelet);
/* For a kind of late work. */
yk_status yk_codelet_for(yk_engine *engine, yk_placement *placement,
                         struct starpu_codelet **codelet);

#endif
