/* Runs commands on StarPU's workers. One submitting thread at a time calls these. */
#ifndef YOKE_EXEC_EXECUTOR_H
#define YOKE_EXEC_EXECUTOR_H

#include "model/store.h"
#include "plan/loop.h"
#include "platform/discovery.h"
#include "trace/record/recorder.h"

typedef struct yk_engine yk_engine;

/* `machine` and `store` must outlive the engine. `starpu_policy` names one of StarPU's own, or is
 * NULL. It is `alone` if there are no other ranks. */
yk_status yk_engine_start(const yk_survey *survey, yk_machine *machine, const yk_config *config,
                          const char *starpu_policy, yk_store *store, bool alone,
                          yk_engine **engine);
/* Every batch, piece and program must have been released. Accepts NULL. */
void yk_engine_stop(yk_engine *engine);
/* Whether it runs commands without StarPU's tasks; see crew.h. Only then can it run strands. */
bool yk_engine_has_crew(const yk_engine *engine);
/* Whether it has a crew, and all its unfinished jobs are brief. */
bool yk_engine_is_all_brief(const yk_engine *engine);

/* If YOKE_CUDA_CHECK is set, compiles a kernel's body for CUDA, which needs no GPU. */
yk_status yk_engine_check_kernel(const yk_kernel_info *kernel);
/* Builds a variant of a kernel for an accelerator, and counts that in `usage`. */
yk_status yk_engine_build(yk_engine *engine, yk_kernel_info *kernel, unsigned variant, int device,
                          yk_usage *usage);
void yk_engine_release_programs(yk_engine *engine, yk_kernel_info *kernel);

/* On failure, the batch's later commands never run and count as finished. */
yk_status yk_engine_submit(yk_engine *engine, yk_batch *batch);
bool yk_engine_finished(const yk_batch *batch);
void yk_engine_wait(const yk_engine *engine, const yk_batch *batch);
/* Whether the timings of its copies and chunks can be read, late chunks aside. */
bool yk_engine_timed(const yk_batch *batch);
/* Blocks until `test` passes. It is called again whenever a command has run. */
void yk_engine_wait_until(const yk_engine *engine, bool (*test)(void *context), void *context);
/* Tells the schedulers their tasks' paths. `batch_at` gives every batch in flight, newest first,
 * and then NULL. */
void yk_engine_update_paths(const yk_batch *(*batch_at)(const void *context, size_t age),
                            const void *context);
/* Changes what task policies are told of a device. */
void yk_engine_set_bandwidth(yk_device *device, double seconds_per_byte);
/* Frees the tasks of a finished batch, and the pieces of its free commands. */
void yk_engine_release(yk_batch *batch);
/* Makes an array's host memory faster to copy, where it can, until its host piece is released. */
void yk_engine_pin(yk_engine *engine, void *data, int64_t bytes);
void yk_engine_release_piece(yk_piece *piece);

/* Adds the finished transfers of roaming pieces to `usage`, which has an entry per device. */
void yk_engine_collect(yk_engine *engine, yk_usage *usage);
/* Before any command: has those transfers recorded too, as they are collected. */
void yk_engine_record_transfers(yk_engine *engine, yk_recorder *recorder);

/* Once a command has failed, kernels are cancelled. Copies go on, so that the maps stay true. */
bool yk_engine_has_failed(const yk_engine *engine);
/* With nothing in flight: gives the first failure, if any. */
yk_status yk_engine_failure(const yk_engine *engine);
/* With nothing in flight: lets kernels run again. Returns false if a copy failed. */
bool yk_engine_recover(yk_engine *engine);

#endif
