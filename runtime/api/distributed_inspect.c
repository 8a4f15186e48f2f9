#include "api/distributed_inspect.h"

#include "api/distributed_negotiation.h"
#include "api/distributed_submit.h"
#include "api/inspect.h"
#include "exec/mpi/communicator.h"
#include "plan/index/distinct_rows.h"
#include "plan/index/inspection.h"

#include <string.h>

/* What a rank tells the others in place of the lengths of its lists. */
enum {
    REFUSED = YK_UNCHANGED - 1
};

/* Every rank fails with the message of `teller`. */
static yk_status refuse_alike(const yk_negotiation *talk, int teller, yk_kept_message *message)
{
    YK_TRY(yk_negotiation_spread_message(talk, teller, message));
    return YK_FAIL(YK_ERROR_ACCESS, "%s", message->text);
}

static bool are_equal(const yk_row_set *one, const yk_row_set *other)
{
    return one && other
               ? one->count == other->count &&
                     memcmp(one->rows, other->rows, (size_t)one->count * sizeof *one->rows) == 0
               : one == other;
}

/* Takes over the reference to `named`. */
static yk_status add_lists(yk_negotiation *talk, const yk_distributed_array *distributed,
                           yk_row_lists *lists, yk_row_set *named)
{
    const bool is_unchanged = lists->generation > 0 && are_equal(lists->named, named);
    yk_row_set_release(lists->named);
    lists->named = named;
    for (int peer = 0; peer < talk->count; peer++) {
        talk->told[peer] = YK_UNCHANGED;
        if (!is_unchanged)
            YK_TRY(yk_negotiation_add_list(talk, peer, named, distributed, peer));
    }
    return YK_OK;
}

/* ---- Rows that two ranks would write ---- */

static yk_status refuse_row(const yk_index_run *run, void *row)
{
    for (int64_t at = 0; at < run->count; at++)
        if (run->values[at] == *(int64_t *)row)
            return yk_refuse_repeated_row(run, at);
    return YK_OK;
}

/* Only the owner of a row can see that, and only those that name it can tell where. */
static yk_status check_distinct_rows(const yk_negotiation *talk, const yk_share *share, int index)
{
    int64_t row = -1;
    YK_TRY(yk_comm_abort(yk_row_lists_find_repeat(share->lists[index], &row)));
    YK_TRY(yk_negotiation_tell_all(talk, row));
    for (int peer = 0; peer < talk->count; peer++)
        row = yk_max(row, talk->heard[peer]);
    share->lists[index]->are_distinct = row < 0;
    if (row < 0)
        return YK_OK;
    const yk_loop *local = share->local;
    const bool names_row = local && yk_read_indices(local, &local->operands[index], &local->range,
                                                    refuse_row, &row) != YK_OK;
    yk_kept_message message;
    if (names_row)
        yk_operand_blame(&share->loop->operands[index], YK_ERROR_ACCESS);
    yk_message_keep(&message);
    YK_TRY(yk_negotiation_tell_all(talk, names_row));
    int last = talk->count - 1;
    while (last > 0 && !talk->heard[last])
        last--;
    return refuse_alike(talk, last, &message);
}

/* ---- A submission ---- */

static bool needs_distinct_rows(const yk_loop *loop, const yk_operand *indexed)
{
    return yk_needs_distinct_rows(loop, indexed) && !yk_is_simulated();
}

/* `refusal` is NULL unless this rank's inspection has found fault. */
static yk_status negotiate(yk_negotiation *talk, const yk_share *share, int index,
                           yk_kept_message *refusal)
{
    const yk_operand *indexed = &share->loop->operands[index];
    const yk_loop *local = share->local;
    yk_row_set *named = NULL;
    if (local && !refusal)
        YK_TRY(
            yk_comm_abort(yk_indexed_rows(local, &local->operands[index], &local->range, &named)));
    YK_TRY(add_lists(talk, indexed->array->distributed, share->lists[index], named));
    YK_TRY(refusal ? yk_negotiation_tell_all(talk, REFUSED) : yk_negotiation_swap_words(talk));
    for (int peer = 0; peer < talk->count; peer++)
        if (talk->heard[peer] == REFUSED)
            return refuse_alike(talk, peer, refusal ? refusal : &(yk_kept_message){""});
    YK_TRY(yk_negotiation_swap_lists(talk, share->lists[index]));
    return needs_distinct_rows(share->loop, indexed) && !share->lists[index]->are_distinct
               ? check_distinct_rows(talk, share, index)
               : YK_OK;
}

static yk_status find_lists(yk_runtime *runtime, yk_share *share, yk_kept_message *refusal)
{
    const yk_loop *loop = share->loop;
    YK_EACH_OPERAND_IN(index, share->indexed)
        yk_row_lists_tidy(loop, &loop->operands[index]);
    YK_EACH_OPERAND_IN(index, share->indexed) {
        const yk_operand *indexed = &loop->operands[index];
        bool are_current = false;
        YK_TRY(yk_comm_abort(yk_row_lists_find(&share->division, indexed, runtime->ranks->calls,
                                               &share->lists[index], &are_current)));
        /* New indices may repeat a row within a rank, and yet give the same lists. */
        if (!are_current && !needs_distinct_rows(loop, indexed))
            share->lists[index]->are_distinct = false;
        if (are_current &&
            (share->lists[index]->are_distinct || !needs_distinct_rows(loop, indexed)))
            continue;
        yk_negotiation talk;
        yk_status status = yk_negotiation_begin(runtime, share->division.runner, &talk);
        if (status == YK_OK)
            status = negotiate(&talk, share, index, refusal);
        yk_negotiation_end(&talk);
        YK_TRY(status);
    }
    return refusal ? yk_comm_abort(YK_FAIL(YK_ERROR_ACCESS, "%s", refusal->text)) : YK_OK;
}

/* After a refusal, the program may change a wrapped index without a wait. */
static yk_status forget_indices(const yk_share *share)
{
    const yk_loop *loop = share->loop;
    YK_EACH_OPERAND_IN(number, share->indexed) {
        yk_row_lists_drop(loop, &loop->operands[number]);
        YK_EACH_INDEX(index, loop, &loop->operands[number]) {
            yk_distributed_array *distributed = index->array->distributed;
            const yk_box whole = yk_box_of_shape(&index->array->info.shape);
            if (distributed->storage == YK_USERS_BLOCK)
                YK_TRY(yk_distributed_outdate(distributed, &whole));
            if (share->blocks[index - loop->operands])
                yk_array_note_change(share->blocks[index - loop->operands]->array);
        }
    }
    return YK_OK;
}

static yk_status inspect(yk_runtime *runtime, yk_share *share)
{
    yk_exchange exchange;
    yk_kept_message refusal;
    YK_TRY(yk_ranks_begin_batch(runtime, &exchange));
    YK_TRY(yk_ranks_end_batch(runtime, &exchange, yk_share_plan_indices(share, &exchange), false));
    const yk_status own = share->local ? yk_inspect_operands(share->local) : YK_OK;
    if (own != YK_OK && own != YK_ERROR_ACCESS)
        return yk_comm_abort(own);
    if (own != YK_OK)
        yk_message_keep(&refusal);
    const yk_status status = find_lists(runtime, share, own == YK_OK ? NULL : &refusal);
    if (status != YK_OK)
        YK_TRY(yk_comm_abort(forget_indices(share)));
    return status;
}

yk_status yk_ranks_inspect(yk_runtime *runtime, yk_share *share)
{
    const yk_status status = share->indexed ? inspect(runtime, share) : YK_OK;
    if (status != YK_OK)
        yk_loop_destroy(share->local);
    return status;
}
