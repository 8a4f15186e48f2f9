/* Runs commands on StarPU's workers. Whoever holds the runtime's lock calls these. */
#ifndef YOKE_EXEC_EXECUTOR_H
#define YOKE_EXEC_EXECUTOR_H

#include "model/store.h"
#include "plan/loop.h"
#include "platform/discovery.h"

YK_BEGIN_DECLS

typedef struct yk_executor yk_executor;
struct yk_loop_chain;

/* Lets an idle worker plan the submissions that a caller has left in the window for so many
 * seconds. `flush` must not
 * block, and may do nothing. */
typedef struct yk_window_hook {
    void (*flush)(void *context, double seconds);
    void *context;
} yk_window_hook;

/* `machine` and `store` must outlive the executor. `starpu_policy` names one of StarPU's own, or is
 * NULL. */
yk_status yk_executor_start(yk_survey *survey, yk_machine *machine, const yk_config *config,
                            const char *starpu_policy, yk_store *store, yk_window_hook window,
                            yk_executor **executor);

/* Every batch, array and program must have been released. Accepts NULL. */
void yk_executor_stop(yk_executor *executor);

/* ---- Kernels ---- */

/* If YOKE_CUDA_CHECK is set, compiles a kernel's body for CUDA, which needs no GPU. */
yk_status yk_executor_check_kernel(const yk_kernel_info *kernel);

/* After the kernel's analysis and before its first loop. The kernel must outlive the executor. */
void yk_executor_add_kernel(yk_executor *executor, yk_kernel_info *kernel);

/* With nothing in flight: fills in whether each kernel was specialised, and how its fusions did. */
void yk_executor_explain(yk_executor *executor);

/* Builds a variant of a kernel for each accelerator whose memory's bit is set. `usage` has an entry
 * for each device. */
yk_status yk_executor_build(yk_executor *executor, yk_kernel_info *kernel, unsigned variant,
                            uint32_t memories, yk_usage *usage);
void yk_executor_release_programs(yk_executor *executor, yk_kernel_info *kernel);

/* ---- Commands ---- */

/* After a failure, none of the batch has started. */
yk_status yk_executor_submit(yk_executor *executor, yk_batch *batch);

/* Lets a held command start once the link's earlier command has ended; or now, if that is NULL. The
 * link must last until then. */
void yk_executor_release(yk_executor *executor, yk_link *link);

/* Before a planned chain first runs. */
void yk_executor_bind_chain(struct yk_loop_chain *chain);

/* Counts a batch that will never start as finished. */
void yk_executor_abandon(yk_batch *batch);

/* Links the commands of a cached plan for good. The first and the last are joins, which all the
 * others follow and precede. */
yk_status yk_executor_bind(yk_batch *plan);

/* Runs such a plan once more, after what its first command now follows. The last launch must have
 * finished. */
void yk_executor_launch(yk_executor *executor, yk_batch *plan, bool is_long);

static inline bool yk_command_has_finished(const yk_command *command)
{
    return __atomic_load_n(&command->state.finished, __ATOMIC_SEQ_CST);
}

/* Whether no command in flight may take long. */
bool yk_executor_is_all_short(const yk_executor *executor);

/* Tells idle workers of the window. `mark` is 0 if the window is empty, and otherwise changes with
 * every submission. */
void yk_executor_note_window(yk_executor *executor, uint64_t mark);

/* Before any command: has joins timed too, and cached plans' copies kept, for a trace. */
void yk_executor_expect_trace(yk_executor *executor);

/* Without a trace, the workers count and free the copies of cached plans. This moves their counts
 * to `totals`, which has an entry for each device. */
void yk_executor_take_copy_usage(yk_executor *executor, yk_usage *totals);

/* ---- Task policies ---- */

/* Tells the policies their tasks' paths. `batch_at` gives every batch in flight, newest first, and
 * then NULL. */
void yk_executor_update_paths(yk_executor *executor,
                              const yk_batch *(*batch_at)(const void *context, size_t age),
                              const void *context);

/* Changes what the policies are told of a device. */
void yk_executor_set_bandwidth(yk_executor *executor, yk_device *device, double seconds_per_byte);

/* ---- Arrays ---- */

/* Makes an array's host memory faster to copy, where that can be done, until it is released. */
void yk_executor_pin(yk_executor *executor, const yk_array *array, int64_t bytes);

/* As yk_array_make_periodic, while other arrays are in use. */
yk_status yk_executor_make_periodic(yk_executor *executor, yk_array *array, int axis);

/* Frees the allocations of an array that no unfinished command or copy uses. */
void yk_executor_release_array(yk_executor *executor, yk_array *array);

/* Whether the calling thread is a core's or an accelerator's worker. */
bool yk_is_worker_thread(void);

/* ---- Failures ---- */

/* No further kernel starts, for good. Any thread may call it. */
void yk_executor_cancel_kernels(yk_executor *executor);

/* Once a command has failed, kernels are cancelled. Copies go on, so that the maps stay true. */
bool yk_executor_has_failed(const yk_executor *executor);

/* Reports a failure that no call can return, as if a command had failed. */
void yk_executor_fail(yk_executor *executor, yk_status status);

/* The same, with the command named in the message. */
void yk_executor_fail_command(yk_executor *executor, yk_status status, const yk_command *command);

/* Whether kernels are being cancelled, for either reason; and the same as a failure. */
bool yk_executor_cancels_kernels(const yk_executor *executor);
yk_status yk_executor_cancellation(const yk_executor *executor);

/* Gives the first failure, if any. */
yk_status yk_executor_failure(const yk_executor *executor);

/* With nothing in flight: lets kernels run again. Returns false if a copy failed. */
bool yk_executor_recover(yk_executor *executor);

YK_END_DECLS

#endif
