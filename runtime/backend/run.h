/* Runs a chunk on any accelerator, in one launch. */
#ifndef YOKE_BACKEND_RUN_H
#define YOKE_BACKEND_RUN_H

#include "backend/backend.h"

/* A back end's `run`, made of its smaller operations. */
yk_status yk_run_on_accelerator(yk_context *context, const yk_program *program, const yk_run *run,
                                const yk_view *views, bool in_background, uint64_t *bytes_moved);

#endif
