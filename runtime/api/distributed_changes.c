#include "api/distributed_changes.h"

#include "api/distributed_negotiation.h"
#include "api/distributed_submit.h"
#include "exec/mpi/communicator.h"
#include "plan/distributed/broadcast.h"

static yk_status swap_changed_rows(yk_negotiation *talk, const yk_share *share, int index,
                                   yk_row_lists *lists)
{
    const yk_distributed_array *distributed = share->loop->operands[index].array->distributed;
    YK_TRY(yk_comm_abort(yk_broadcast_find_rows(share, index, &lists->named)));
    for (int peer = 0; peer < talk->count; peer++)
        YK_TRY(yk_negotiation_add_list(talk, peer, lists->named, distributed,
                                       yk_broadcast_cells_for(share, peer)));
    YK_TRY(yk_negotiation_swap_words(talk));
    return yk_negotiation_swap_lists(talk, lists);
}

static yk_status broadcast(yk_runtime *runtime, yk_share *share, int index, yk_row_lists *lists)
{
    yk_exchange exchange;
    YK_TRY(yk_ranks_begin_batch(runtime, &exchange));
    YK_TRY(yk_ranks_end_batch(runtime, &exchange,
                              yk_broadcast_plan_comparison(share, &exchange, index), true));
    yk_negotiation talk;
    yk_status status = yk_negotiation_begin(runtime, -1, &talk);
    if (status == YK_OK)
        status = swap_changed_rows(&talk, share, index, lists);
    yk_negotiation_end(&talk);
    YK_TRY(status);
    YK_TRY(yk_ranks_begin_batch(runtime, &exchange));
    return yk_ranks_end_batch(runtime, &exchange,
                              yk_broadcast_plan_rows(share, &exchange, index, lists), false);
}

yk_status yk_ranks_broadcast_changes(yk_runtime *runtime, yk_share *share)
{
    YK_EACH_OPERAND_IN(index, share->routes[YK_BY_BROADCAST]) {
        yk_row_lists *lists = NULL;
        YK_TRY(yk_comm_abort(yk_row_lists_create(runtime->ranks->count, &lists)));
        const yk_status status = broadcast(runtime, share, index, lists);
        yk_row_lists_destroy(lists);
        YK_TRY(status);
    }
    return YK_OK;
}
