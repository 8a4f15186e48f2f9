/* Runs steps as StarPU tasks. One submitting thread at a time calls these. */
#ifndef YOKE_ENGINE_ENGINE_H
#define YOKE_ENGINE_ENGINE_H

#include "device/survey.h"
#include "plan/loop.h"

typedef struct yk_engine yk_engine;

/* `machine` must outlive the engine. `starpu_policy` names one of StarPU's own, or is NULL. */
yk_status yk_engine_start(const yk_survey *survey, yk_machine *machine, const yk_config *config,
                          const char *starpu_policy, yk_engine **engine);
/* Every batch, piece and program must have been released. Accepts NULL. */
void yk_engine_stop(yk_engine *engine);

/* Builds a variant of a kernel for an accelerator, and counts that in `usage`. */
yk_status yk_engine_build(yk_engine *engine, yk_kernel_info *kernel, unsigned variant, int device,
                          yk_usage *usage);
void yk_engine_release_programs(yk_engine *engine, yk_kernel_info *kernel);

/* On failure, the batch's later steps never run and count as finished. */
yk_status yk_engine_submit(yk_engine *engine, yk_batch *batch);
bool yk_engine_finished(const yk_batch *batch);
void yk_engine_wait(const yk_batch *batch);
/* Frees the tasks of a finished batch, and the pieces of its free steps. */
void yk_engine_release(yk_batch *batch);
void yk_engine_release_piece(yk_piece *piece);

/* Adds the finished transfers of roaming pieces to `usage`, which has an entry per device. */
void yk_engine_collect(yk_engine *engine, yk_usage *usage);

/* Once a step has failed, kernels are cancelled. Copies go on, so that the maps stay true. */
bool yk_engine_has_failed(const yk_engine *engine);
/* With nothing in flight: gives the first failure, if any. */
yk_status yk_engine_failure(const yk_engine *engine);
/* With nothing in flight: lets kernels run again. Returns false if a copy failed. */
bool yk_engine_recover(yk_engine *engine);

#endif
