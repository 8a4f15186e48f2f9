#include "api/distributed_negotiation.h"

#include "api/distributed_submit.h"
#include "exec/mpi/communicator.h"

#include <stdlib.h>

yk_status yk_negotiation_begin(yk_runtime *runtime, int runner, yk_negotiation *talk)
{
    const size_t count = (size_t)runtime->ranks->count;
    *talk = (yk_negotiation){.runtime = runtime,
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

void yk_negotiation_end(yk_negotiation *talk)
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

static yk_status swap(const yk_negotiation *talk, void *out, void *in)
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

static bool speaks(const yk_negotiation *talk, int rank)
{
    return talk->runner < 0 || talk->runner == rank;
}

/* Each rank hears what the others have told it. */
yk_status yk_negotiation_swap_words(const yk_negotiation *talk)
{
    const int64_t size = sizeof(int64_t);
    for (int peer = 0; peer < talk->count; peer++) {
        talk->sent[peer] = (yk_span){peer * size, (peer + speaks(talk, talk->rank)) * size};
        talk->received[peer] = (yk_span){peer * size, (peer + speaks(talk, peer)) * size};
        talk->heard[peer] = YK_UNCHANGED;
    }
    if (speaks(talk, talk->rank))
        talk->heard[talk->rank] = talk->told[talk->rank];
    return swap(talk, talk->told, talk->heard);
}

yk_status yk_negotiation_tell_all(const yk_negotiation *talk, int64_t word)
{
    for (int peer = 0; peer < talk->count; peer++)
        talk->told[peer] = word;
    return yk_negotiation_swap_words(talk);
}

yk_status yk_negotiation_spread_message(const yk_negotiation *talk, int teller,
                                        yk_kept_message *message)
{
    const yk_span all = {0, sizeof message->text}, none = {0, 0};
    for (int peer = 0; peer < talk->count; peer++) {
        talk->sent[peer] = talk->rank == teller ? all : none;
        talk->received[peer] = peer == teller ? all : none;
    }
    return swap(talk, message->text, message->text);
}

/* ---- Lists ---- */

yk_status yk_negotiation_add_list(yk_negotiation *talk, int peer, const yk_row_set *rows,
                                  const yk_distributed_array *distributed, int owner)
{
    const size_t before = talk->code.count;
    if (peer != talk->rank)
        YK_TRY(yk_comm_abort(yk_rows_encode(rows, distributed, owner, &talk->code)));
    talk->told[peer] = (int64_t)(talk->code.count - before);
    return YK_OK;
}

static yk_status decode(const yk_negotiation *talk, const uint8_t *code, yk_row_lists *lists)
{
    for (int peer = 0; peer < talk->count; peer++)
        if (talk->heard[peer] != YK_UNCHANGED) {
            yk_row_set_release(lists->exports[peer]);
            YK_TRY(yk_rows_decode(code + talk->received[peer].begin, talk->heard[peer],
                                  &lists->exports[peer]));
        }
    return YK_OK;
}

yk_status yk_negotiation_swap_lists(const yk_negotiation *talk, yk_row_lists *lists)
{
    int64_t out = 0, in = 0;
    bool has_changed = false;
    for (int peer = 0; peer < talk->count; peer++) {
        talk->sent[peer] = (yk_span){out, out + yk_max(talk->told[peer], 0)};
        talk->received[peer] = (yk_span){in, in + yk_max(talk->heard[peer], 0)};
        out = talk->sent[peer].end;
        in = talk->received[peer].end;
        has_changed |= talk->heard[peer] != YK_UNCHANGED;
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
