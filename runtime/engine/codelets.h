/* The StarPU codelets that jobs run under. */
#ifndef YOKE_ENGINE_CODELETS_H
#define YOKE_ENGINE_CODELETS_H

#include "engine/job.h"

/* For a step whose worker is fixed. */
extern struct starpu_codelet yk_codelet_pinned;
/* Fetches a roaming piece to its home, and takes no worker. */
extern struct starpu_codelet yk_codelet_flush;

/* For a kind of late work. The engine keeps it until StarPU has stopped. */
yk_status yk_codelet_for(yk_engine *engine, yk_placing *placing, struct starpu_codelet **codelet);

#endif
