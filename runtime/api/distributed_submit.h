/* What the public calls do in a runtime of several ranks. The caller has entered it, and checked
 * what one process would check. A failure after that ends the runtime on every rank. */
#ifndef YOKE_API_DISTRIBUTED_SUBMIT_H
#define YOKE_API_DISTRIBUTED_SUBMIT_H

#include "api/distributed_log.h"
#include "base/hash.h"
#include "plan/distributed/host_access.h"

/* These bracket the planning of one batch, which is dropped if it has no commands. The second
 * frees the exchange, and with `wait` blocks until the batch has finished. */
yk_status yk_ranks_begin_batch(yk_runtime *runtime, yk_exchange *exchange);
yk_status yk_ranks_end_batch(yk_runtime *runtime, yk_exchange *exchange, yk_status planned,
                             bool wait);

/* Submits this rank's share of a loop that has been checked and built. The caller keeps the loop.
 */
yk_status yk_ranks_submit(yk_runtime *runtime, const yk_loop *loop, yk_key *key);
/* Brings all of a CSR access's row starts to every rank's planner. */
yk_status yk_ranks_settle_row_starts(yk_array *starts);

typedef enum yk_returning {
    YK_RETURN_NOTHING,
    YK_RETURN_UNLESS_PERSISTENT,
    YK_RETURN_ALL
} yk_returning;

/* Finishes all work, on all ranks. */
yk_status yk_ranks_wait(yk_runtime *runtime, yk_returning returning);

/* Adds up each of `count` words over the ranks, and waits for the sums. */
yk_status yk_ranks_sum(yk_runtime *runtime, int64_t *words, int64_t count);

/* Makes a new array distributed. Its storage is `host`, unless that is NULL. */
yk_status yk_ranks_add_array(yk_array *array, const yk_view *host);
/* Gives a new array without storage this rank's block. */
yk_status yk_ranks_use_block(yk_array *array, const yk_box *owned, const yk_view *stored);
/* In place of that, on a rank whose block is refused, so that the others refuse the array too.
 * Returns `refusal`, with its message. */
yk_status yk_ranks_refuse_block(yk_array *array, yk_status refusal);
yk_status yk_ranks_set_periodic(yk_array *array, int axis);
/* Waits until it can be discarded, and returns it to its owner if it is wrapped. */
yk_status yk_ranks_retire_array(yk_array *array);
void yk_ranks_discard_blocks(yk_runtime *runtime, yk_array *array);

yk_status yk_ranks_acquire(yk_array *array, const yk_box *box, yk_mode mode, yk_view *view);
yk_status yk_ranks_acquire_owned(yk_array *array, yk_mode mode, yk_view *view);
yk_status yk_ranks_release(yk_array *array, const yk_view *view);
yk_status yk_ranks_wait_for_box(yk_array *array, const yk_box *box);
yk_status yk_ranks_gather(yk_array *array, const yk_box *box, int root, void *block);
yk_status yk_ranks_scatter(yk_array *array, const yk_box *box, int root, const void *block);

#endif
