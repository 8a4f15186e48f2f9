/* What the ranks tell and send each other during an algorithm. */
#include "algorithms/steps.h"
#include "api/distributed_submit.h"

#include <stdlib.h>
#include <string.h>

yk_status yk_all_gather(const yk_job *job, const int64_t *own, int64_t count, int64_t **table)
{
    int64_t *made = calloc((size_t)(job->rank_count * count), sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    memcpy(made + job->rank * count, own, (size_t)count * sizeof *own);
    const yk_status status =
        job->runtime->ranks ? yk_ranks_sum(job->runtime, made, job->rank_count * count) : YK_OK;
    if (status == YK_OK)
        *table = made;
    else
        free(made);
    return status;
}

static yk_span segment(const yk_job *job, const int64_t *splits, int sender, int receiver)
{
    const int64_t *split = &splits[(int64_t)sender * (job->rank_count + 1) + receiver];
    return (yk_span){split[0], split[1]};
}

/* Transfers look at a block only while they are planned. */
static yk_block block_of(const yk_slice *slice)
{
    yk_block block = {.array = slice->array, .box = slice->box};
    memcpy(block.origin, slice->origin, sizeof block.origin);
    return block;
}

static yk_status plan_messages(const yk_job *job, yk_exchange *exchange, const int64_t *splits,
                               const yk_slice *from, const yk_slice *to)
{
    yk_block source = block_of(from), target = block_of(to);
    yk_box sent = from->box, received = to->box;
    received.axis[0] = (yk_span){0, 0};
    for (int peer = 0; peer < job->rank_count; peer++) {
        sent.axis[0] = segment(job, splits, job->rank, peer);
        received.axis[0].begin = received.axis[0].end;
        received.axis[0].end += yk_span_length(segment(job, splits, peer, job->rank));
        if (peer != job->rank && !yk_box_is_empty(&sent))
            YK_TRY(yk_exchange_add(exchange, (yk_transfer){.peer = peer, .from = {&source, sent}}));
        if (peer != job->rank && !yk_box_is_empty(&received))
            YK_TRY(
                yk_exchange_add(exchange, (yk_transfer){.peer = peer, .to = {&target, received}}));
    }
    return yk_exchange_dispatch(exchange);
}

/* The rows that stay are copied by a kernel, so that they need not leave an accelerator. */
yk_status yk_all_to_all(const yk_job *job, const int64_t *splits, yk_row_choice choice,
                        yk_slice from, yk_slice to)
{
    yk_exchange exchange;
    YK_TRY(yk_ranks_begin_batch(job->runtime, &exchange));
    YK_TRY(yk_ranks_end_batch(job->runtime, &exchange,
                              plan_messages(job, &exchange, splits, &from, &to), false));
    const yk_span staying = segment(job, splits, job->rank, job->rank);
    int64_t place = 0;
    for (int sender = 0; sender < job->rank; sender++)
        place += yk_span_length(segment(job, splits, sender, job->rank));
    return yk_gather_rows(job, yk_row_choice_of_all(choice),
                          yk_slice_part(from, staying.begin, yk_span_length(staying)),
                          yk_slice_part(to, place, yk_span_length(staying)));
}

yk_status yk_set_on_all_ranks(yk_array *scalar, const void *value)
{
    yk_view view;
    yk_array_borrow(scalar);
    YK_TRY(yk_ranks_acquire(scalar, &scalar->host.box, YK_OUT, &view));
    memcpy(yk_view_at(&view, scalar->info.type, (int64_t[]){0}), value,
           (size_t)yk_type_size(scalar->info.type));
    return yk_ranks_release(scalar, &view);
}
