#include "api/distributed_inspect.h"

#include "api/distributed_submit.h"
#include "api/inspect.h"
#include "base/status.h"
#include "exec/mpi/communicator.h"
#include "plan/distributed/row_lists.h"
#include "plan/index/distinct_rows.h"
#include "plan/index/inspection.h"

#include <stdlib.h>
#include <string.h>

/* What a rank tells another in place of the length of a list. */
enum {
    UNCHANGED = -1,
    REFUSED = -2
};

/* The tables have an entry for each rank. */
typedef struct negotiation {
    yk_runtime *runtime;
    int rank, count;
    int runner; /* the only rank that has anything to tell; or -1 */
    int64_t *told, *heard;
    yk_span *sent, *received; /* the bytes of two buffers that go to that rank, and come from it */
    yk_bytes code;
} negotiation;

static yk_status begin(yk_runtime *runtime, int runner, negotiation *talk)
{
    const size_t count = (size_t)runtime->ranks->count;
    *talk = (negotiation){.runtime = runtime,
                          .rank = runtime->ranks->rank,
                          .count = (int)count,
                          .runner = runner,
                          .told = calloc(2 * count, sizeof(int64_t)),
                          .sent = calloc(2 * count, sizeof(yk_span))};
    if (!talk->told || !talk->sent)
        return yk_comm_abort(YK_OUT_OF_MEMORY());
    talk->heard = talk->told + count;
    talk->received = talk->sent + count;
    return YK_OK;
}

static void end(negotiation *talk)
{
    free(talk->told);
    free(talk->sent);
    free(talk->code.items);
}

/* ---- Messages ---- */

static yk_status plan_messages(yk_exchange *exchange, yk_command_kind kind, void *buffer,
                               const yk_span *spans)
{
    const yk_array bytes = {.info = {YK_U8, YK_SHAPE(0), {false}}};
    yk_box all = YK_BOX({0, 0});
    for (int peer = 0; peer < exchange->ranks->count; peer++)
        all.axis[0].end = yk_max(all.axis[0].end, spans[peer].end);
    const yk_view view = yk_view_dense(buffer, &all);
    yk_block *block = NULL;
    YK_TRY(yk_block_wrap(&bytes, &view, &block));
    yk_status status = YK_OK;
    for (int peer = 0; status == YK_OK && peer < exchange->ranks->count; peer++) {
        yk_transfer transfer = {.peer = peer, .is_for_planner = true};
        *(kind == YK_COMMAND_SEND ? &transfer.from : &transfer.to) =
            (yk_endpoint){block, YK_BOX({spans[peer].begin, spans[peer].end})};
        if (peer != exchange->ranks->rank && spans[peer].begin < spans[peer].end)
            status = yk_exchange_message(exchange, kind, peer, &transfer, 1, false);
    }
    if (status == YK_OK)
        status = yk_block_discard(exchange->batch, block);
    if (status != YK_OK) {
        yk_array_free(block->array);
        yk_block_free(block);
    }
    return status;
}

static yk_status swap(const negotiation *talk, void *out, void *in)
{
    yk_exchange exchange;
    YK_TRY(yk_ranks_begin_batch(talk->runtime, &exchange));
    yk_status status = plan_messages(&exchange, YK_COMMAND_SEND, out, talk->sent);
    if (status == YK_OK)
        status = plan_messages(&exchange, YK_COMMAND_RECEIVE, in, talk->received);
    status = yk_ranks_end_batch(talk->runtime, &exchange, status, true);
    /* Commands may still point to the buffers. */
    if (status != YK_OK)
        yk_in_flight_finish(talk->runtime);
    return status;
}

static bool speaks(const negotiation *talk, int rank)
{
    return talk->runner < 0 || talk->runner == rank;
}

/* Each rank hears what the others have told it. */
static yk_status swap_words(const negotiation *talk)
{
    const int64_t size = sizeof(int64_t);
    for (int peer = 0; peer < talk->count; peer++) {
        talk->sent[peer] = (yk_span){peer * size, (peer + speaks(talk, talk->rank)) * size};
        talk->received[peer] = (yk_span){peer * size, (peer + speaks(talk, peer)) * size};
        talk->heard[peer] = UNCHANGED;
    }
    if (speaks(talk, talk->rank))
        talk->heard[talk->rank] = talk->told[talk->rank];
    return swap(talk, talk->told, talk->heard);
}

static yk_status tell_all(const negotiation *talk, int64_t word)
{
    for (int peer = 0; peer < talk->count; peer++)
        talk->told[peer] = word;
    return swap_words(talk);
}

/* Every rank fails with the message of `teller`. */
static yk_status refuse_alike(const negotiation *talk, int teller, yk_kept_message *message)
{
    for (int peer = 0; peer < talk->count; peer++) {
        talk->sent[peer] = (yk_span){0, talk->rank == teller ? sizeof message->text : 0};
        talk->received[peer] = (yk_span){0, peer == teller ? sizeof message->text : 0};
    }
    YK_TRY(swap(talk, message->text, message->text));
    return YK_FAIL(YK_ERROR_ACCESS, "%s", message->text);
}

/* ---- Lists ---- */

static bool are_equal(const yk_row_set *one, const yk_row_set *other)
{
    return one && other
               ? one->count == other->count &&
                     memcmp(one->rows, other->rows, (size_t)one->count * sizeof *one->rows) == 0
               : one == other;
}

/* Takes over the reference to `named`. */
static yk_status encode(negotiation *talk, const yk_distributed_array *distributed,
                        yk_row_lists *lists, yk_row_set *named)
{
    const bool is_unchanged = lists->generation > 0 && are_equal(lists->named, named);
    yk_row_set_release(lists->named);
    lists->named = named;
    talk->code.count = 0;
    for (int peer = 0; peer < talk->count; peer++) {
        const size_t before = talk->code.count;
        if (!is_unchanged && peer != talk->rank)
            YK_TRY(yk_rows_encode(named, distributed, peer, &talk->code));
        talk->told[peer] = is_unchanged ? UNCHANGED : (int64_t)(talk->code.count - before);
    }
    return YK_OK;
}

static yk_status decode(const negotiation *talk, const uint8_t *code, yk_row_lists *lists)
{
    for (int peer = 0; peer < talk->count; peer++)
        if (talk->heard[peer] != UNCHANGED) {
            yk_row_set_release(lists->exports[peer]);
            YK_TRY(yk_rows_decode(code + talk->received[peer].begin, talk->heard[peer],
                                  &lists->exports[peer]));
        }
    return YK_OK;
}

/* The ranks have told each other the lengths. */
static yk_status swap_lists(const negotiation *talk, yk_row_lists *lists)
{
    int64_t out = 0, in = 0;
    bool has_changed = false;
    for (int peer = 0; peer < talk->count; peer++) {
        talk->sent[peer] = (yk_span){out, out + yk_max(talk->told[peer], 0)};
        talk->received[peer] = (yk_span){in, in + yk_max(talk->heard[peer], 0)};
        out = talk->sent[peer].end;
        in = talk->received[peer].end;
        has_changed |= talk->heard[peer] != UNCHANGED;
    }
    if (!has_changed)
        return YK_OK;
    lists->generation = ++talk->runtime->ranks->list_generations;
    lists->are_distinct = false;
    uint8_t *code = malloc((size_t)in + 1);
    yk_status status = code ? swap(talk, talk->code.items, code) : YK_OUT_OF_MEMORY();
    if (status == YK_OK)
        status = decode(talk, code, lists);
    free(code);
    return yk_comm_abort(status);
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
static yk_status check_distinct_rows(const negotiation *talk, const yk_share *share, int index)
{
    int64_t row = -1;
    YK_TRY(yk_comm_abort(yk_row_lists_find_repeat(share->lists[index], &row)));
    YK_TRY(tell_all(talk, row));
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
    YK_TRY(tell_all(talk, names_row));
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
static yk_status negotiate(negotiation *talk, const yk_share *share, int index,
                           yk_kept_message *refusal)
{
    const yk_operand *indexed = &share->loop->operands[index];
    const yk_loop *local = share->local;
    yk_row_set *named = NULL;
    if (local && !refusal)
        YK_TRY(
            yk_comm_abort(yk_indexed_rows(local, &local->operands[index], &local->range, &named)));
    YK_TRY(yk_comm_abort(encode(talk, indexed->array->distributed, share->lists[index], named)));
    YK_TRY(refusal ? tell_all(talk, REFUSED) : swap_words(talk));
    for (int peer = 0; peer < talk->count; peer++)
        if (talk->heard[peer] == REFUSED)
            return refuse_alike(talk, peer, refusal ? refusal : &(yk_kept_message){""});
    YK_TRY(swap_lists(talk, share->lists[index]));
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
        if (are_current &&
            (share->lists[index]->are_distinct || !needs_distinct_rows(loop, indexed)))
            continue;
        negotiation talk;
        yk_status status = begin(runtime, share->division.runner, &talk);
        if (status == YK_OK)
            status = negotiate(&talk, share, index, refusal);
        end(&talk);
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
