#include "plan/distributed/allreduce.h"

typedef struct allreduce {
    yk_exchange *exchange;
    yk_block *const *blocks;
    const yk_param *const *params;
    int count;
    yk_command *received; /* the latest receive */
} allreduce;

/* Sends are detached, since both this rank and its peer next receive into the box that they
 * sent. */
static yk_status plan_message(allreduce *job, yk_command_kind kind, int peer, bool combines)
{
    yk_transfer transfers[YK_MAX_PARAMS];
    for (int index = 0; index < job->count; index++) {
        transfers[index] =
            (yk_transfer){.peer = peer, .update.reduction = combines ? job->params[index] : NULL};
        *(kind == YK_COMMAND_SEND ? &transfers[index].from : &transfers[index].to) =
            (yk_endpoint){job->blocks[index], job->blocks[index]->box};
    }
    YK_TRY(yk_exchange_message(job->exchange, kind, peer, transfers, (size_t)job->count,
                               kind == YK_COMMAND_SEND));
    const yk_batch *batch = job->exchange->batch;
    /* A barrier has no boxes to order its commands by. */
    yk_command *command = batch->commands.items[batch->commands.count - 1],
               *earlier = job->received;
    job->received = kind == YK_COMMAND_RECEIVE ? command : earlier;
    return earlier ? yk_command_follow(batch->planner, command, earlier, earlier->number) : YK_OK;
}

/* Recursive doubling: ranks pair off, at twice the distance each round. Ranks beyond a power of two
 * first send their values to a partner below it, and receive the result from that partner. */
yk_status yk_plan_allreduce(yk_exchange *exchange, yk_block *const *blocks,
                            const yk_param *const *params, int count)
{
    allreduce job = {exchange, blocks, params, count, NULL};
    const int rank = exchange->ranks->rank;
    int inner = 1;
    while (inner <= exchange->ranks->count / 2)
        inner *= 2;
    if (rank >= inner) {
        YK_TRY(plan_message(&job, YK_COMMAND_SEND, rank - inner, false));
        return plan_message(&job, YK_COMMAND_RECEIVE, rank - inner, false);
    }
    const bool has_partner = rank + inner < exchange->ranks->count;
    if (has_partner)
        YK_TRY(plan_message(&job, YK_COMMAND_RECEIVE, rank + inner, true));
    for (int distance = 1; distance < inner; distance *= 2) {
        YK_TRY(plan_message(&job, YK_COMMAND_SEND, rank ^ distance, false));
        YK_TRY(plan_message(&job, YK_COMMAND_RECEIVE, rank ^ distance, true));
    }
    return has_partner ? plan_message(&job, YK_COMMAND_SEND, rank + inner, false) : YK_OK;
}
