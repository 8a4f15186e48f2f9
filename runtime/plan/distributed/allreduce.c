#include "plan/distributed/allreduce.h"

typedef struct reducing {
    yk_exchange *exchange;
    yk_block *const *blocks;
    const yk_param *const *params;
    int count;
    yk_command *received; /* the latest */
} reducing;

/* A send is detached, since the receive that follows overwrites its box, and the peer's does too.
 */
static yk_status pass_on(reducing *job, yk_command_kind kind, int peer, bool combines)
{
    yk_transfer items[YK_MAX_PARAMS];
    for (int index = 0; index < job->count; index++) {
        items[index] =
            (yk_transfer){.peer = peer, .reduction = combines ? job->params[index] : NULL};
        *(kind == YK_COMMAND_SEND ? &items[index].from : &items[index].to) =
            (yk_endpoint){job->blocks[index], job->blocks[index]->box};
    }
    yk_batch *batch = job->exchange->batch;
    YK_TRY(yk_exchange_message(job->exchange, kind, peer, items, (size_t)job->count,
                               kind == YK_COMMAND_SEND));
    /* A barrier has no boxes to order its commands by. */
    yk_command *command = batch->commands.items[batch->commands.count - 1],
               *earlier = job->received;
    job->received = kind == YK_COMMAND_RECEIVE ? command : earlier;
    return earlier ? yk_command_follow(batch->planner, command, earlier, earlier->number) : YK_OK;
}

/* Ranks pair off, at twice the distance each round. Those beyond a power of two first hand their
 * values to a partner within it, and get the result from there. */
yk_status yk_plan_allreduce(yk_exchange *exchange, yk_block *const *blocks,
                            const yk_param *const *params, int count)
{
    reducing job = {exchange, blocks, params, count, NULL};
    const int rank = exchange->ranks->rank;
    int inner = 1;
    while (inner <= exchange->ranks->count / 2)
        inner *= 2;
    if (rank >= inner) {
        YK_TRY(pass_on(&job, YK_COMMAND_SEND, rank - inner, false));
        return pass_on(&job, YK_COMMAND_RECEIVE, rank - inner, false);
    }
    const bool has_partner = rank + inner < exchange->ranks->count;
    if (has_partner)
        YK_TRY(pass_on(&job, YK_COMMAND_RECEIVE, rank + inner, true));
    for (int distance = 1; distance < inner; distance *= 2) {
        YK_TRY(pass_on(&job, YK_COMMAND_SEND, rank ^ distance, false));
        YK_TRY(pass_on(&job, YK_COMMAND_RECEIVE, rank ^ distance, true));
    }
    return has_partner ? pass_on(&job, YK_COMMAND_SEND, rank + inner, false) : YK_OK;
}
