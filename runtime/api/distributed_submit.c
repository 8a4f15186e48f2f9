/* Submitting and waiting on several ranks. */
#include "api/distributed_submit.h"

#include "api/distributed_changes.h"
#include "api/distributed_inspect.h"
#include "base/status.h"
#include "exec/mpi/communicator.h"
#include "plan/distributed/allreduce.h"
#include "plan/distributed/share.h"

#include <stdlib.h>

const yk_messages *yk_rank_messages(const yk_runtime *runtime)
{
    return runtime ? &runtime->messages : NULL;
}

/* ---- Batches ---- */

yk_status yk_ranks_begin_batch(yk_runtime *runtime, yk_exchange *exchange)
{
    yk_in_flight *work = NULL;
    YK_TRY(yk_comm_abort(yk_in_flight_begin(runtime, &work)));
    *exchange = (yk_exchange){.batch = &work->batch, .ranks = runtime->ranks};
    return YK_OK;
}

yk_status yk_ranks_end_batch(yk_runtime *runtime, yk_exchange *exchange, yk_status planned,
                             bool wait)
{
    free(exchange->items.items);
    YK_TRY(
        yk_comm_abort(yk_in_flight_submit(runtime, yk_planner_guard(&runtime->planner, planned))));
    if (exchange->batch->commands.count == 0) {
        runtime->in_flight.count--;
        return YK_OK;
    }
    if (!wait)
        return YK_OK;
    yk_in_flight_update_paths(runtime, runtime->in_flight.count / 8);
    yk_in_flight_wait(runtime);
    if (yk_executor_has_failed(runtime->executor) || yk_comm_failure() != YK_OK)
        return yk_in_flight_drain(runtime);
    yk_in_flight_collect(runtime);
    return YK_OK;
}

/* ---- Submitting ---- */

/* The batch so far is submitted, so that the chain can be planned before the rest. */
static yk_status close_chain_first(yk_exchange *exchange, const yk_transfer *transfer)
{
    yk_runtime *runtime = exchange->context;
    const yk_open_chain *open = runtime->window.open_chain;
    if (!open || (transfer && !yk_open_chain_conflicts(open, transfer)))
        return YK_OK;
    yk_in_flight *work = NULL;
    YK_TRY(yk_in_flight_submit(runtime, YK_OK));
    runtime->in_flight.count -= exchange->batch->commands.count == 0;
    YK_TRY(yk_in_flight_begin(runtime, &work));
    exchange->batch = &work->batch;
    return YK_OK;
}

static yk_status begin_beside_chain(yk_runtime *runtime, yk_exchange *exchange)
{
    yk_in_flight *work = NULL;
    YK_TRY(yk_comm_abort(yk_in_flight_append(runtime, &work)));
    *exchange = (yk_exchange){.batch = &work->batch,
                              .ranks = runtime->ranks,
                              .catch_up = runtime->window.open_chain ? close_chain_first : NULL,
                              .context = runtime};
    return YK_OK;
}

yk_status yk_ranks_submit(yk_runtime *runtime, const yk_loop *loop, yk_key *key)
{
    yk_share share;
    yk_exchange exchange;
    YK_TRY(yk_share_begin(runtime->ranks, loop, &share));
    YK_TRY(yk_ranks_log_submission(runtime, &share));
    YK_TRY(yk_ranks_inspect(runtime, &share));
    yk_open_chain_admit(runtime, loop);
    if (!runtime->window.open_chain)
        yk_in_flight_limit(runtime);

    yk_loop *local = share.local;
    yk_status status = begin_beside_chain(runtime, &exchange);
    if (status == YK_OK)
        status = yk_ranks_end_batch(runtime, &exchange,
                                    yk_share_plan_before(&share, &exchange, &local), false);
    if (status != YK_OK) {
        yk_loop_destroy(local);
        return status;
    }
    if (local)
        YK_TRY(yk_comm_abort(yk_submit_share(runtime, loop, local, key)));
    YK_TRY(begin_beside_chain(runtime, &exchange));
    status = yk_share_plan_after(&share, &exchange);
    runtime->ranks->submissions++;
    if (status == YK_OK && yk_kernel_reduces(&loop->kernel->source) && !yk_is_simulated())
        runtime->in_flight.items[runtime->in_flight.count - 1].held_until =
            runtime->ranks->submissions + YK_MOST_CHAINED_LOOPS;
    YK_TRY(yk_ranks_end_batch(runtime, &exchange, status, false));
    return yk_ranks_broadcast_changes(runtime, &share);
}

yk_status yk_ranks_settle_row_starts(yk_array *starts)
{
    const yk_box whole = yk_box_of_shape(&starts->info.shape);
    yk_view view;
    if (yk_distributed_is_wrapped_whole(starts->distributed)) {
        YK_TRY(yk_ranks_log_row_starts(starts));
        YK_TRY(yk_ranks_acquire(starts, &whole, YK_IN, &view));
        return yk_ranks_release(starts, &view);
    }
    if (!starts->host_memory)
        starts->host.data = starts->host_memory =
            malloc((size_t)yk_array_info_bytes(&starts->info, &whole) + 1);
    if (!starts->host_memory)
        return yk_comm_abort(YK_OUT_OF_MEMORY());
    return yk_ranks_gather(starts, &whole, YK_ALL_RANKS, starts->host_memory);
}

/* ---- Waiting ---- */

static yk_status plan_returns(yk_runtime *runtime, yk_exchange *exchange, yk_returning returning)
{
    YK_EACH(yk_array *, each, runtime->arrays) {
        yk_array *array = *each;
        const yk_box whole = yk_box_of_shape(&array->info.shape);
        /* A task's copies are seldom needed again, and add up to a large part of the array. */
        if (array->distributed->used_by_tasks)
            YK_TRY(yk_distributed_drop_copies(exchange->batch, array->distributed));
        if (array->wrapped &&
            returning > (array->persistent ? YK_RETURN_UNLESS_PERSISTENT : YK_RETURN_NOTHING))
            YK_TRY(yk_plan_return_to_user(exchange, array->distributed, &whole));
    }
    return YK_OK;
}

static yk_status finish_own_work(yk_runtime *runtime, yk_returning returning)
{
    yk_exchange exchange;
    YK_TRY(yk_runtime_check(runtime));
    yk_ranks_log_call(runtime, YK_CALL_WAIT, returning);
    YK_TRY(yk_ranks_begin_batch(runtime, &exchange));
    YK_TRY(
        yk_ranks_end_batch(runtime, &exchange, plan_returns(runtime, &exchange, returning), false));
    return yk_in_flight_drain(runtime);
}

/* The barrier comes after this rank's own work, so that no rank returns without hearing of a
 * failure in any. Whatever goes wrong, nothing is running afterwards. */
yk_status yk_ranks_wait(yk_runtime *runtime, yk_returning returning)
{
    yk_exchange exchange;
    if (yk_comm_abort(finish_own_work(runtime, returning)) == YK_OK &&
        yk_ranks_begin_batch(runtime, &exchange) == YK_OK)
        yk_ranks_end_batch(runtime, &exchange, yk_plan_allreduce(&exchange, NULL, NULL, 0), false);
    return yk_in_flight_drain(runtime);
}
