#include "plan/distributed/exchange.h"

#include "base/invariant.h"
#include "base/status.h"
#include "plan/dependencies/order.h"

#include <stdlib.h>

/* From this size on, a box travels alone: it then need not wait for others, nor be packed if it is
 * contiguous. */
enum {
    LARGE_BYTES = 32 << 10,
    /* To one rank at once; the rest share one more. MPI has few tags to tell them apart by. */
    MOST_MESSAGES = 4096
};

static int64_t element_size_of(const yk_transfer *item)
{
    YK_INVARIANT(item->from.block || item->to.block);
    return yk_type_size((item->from.block ? item->from : item->to).block->array->info.type);
}

static int64_t bytes_of(const yk_transfer *item)
{
    yk_box box = item->from.block ? item->from.box : item->to.box;
    if (item->rows)
        box.axis[0] = item->listed;
    return yk_box_volume(&box) * element_size_of(item);
}

/* ---- One command ---- */

static yk_status require(yk_command *command, const yk_endpoint *end, yk_mode mode, yk_view *view)
{
    if (!end->block)
        return YK_OK;
    yk_requirement need = {end->block->array, yk_block_local(end->block, &end->box), false, -1};
    *view = yk_array_host_place(need.array, &need.box).view;
    if (mode & YK_IN)
        YK_TRY(yk_command_require(command, need));
    need.writes = true;
    return mode & YK_OUT ? yk_command_require(command, need) : YK_OK;
}

static yk_status add_segment(yk_command *command, const yk_transfer *item)
{
    const yk_update *update = &item->update;
    yk_segment *segment = &command->message.segments[command->message.count++];
    *segment = (yk_segment){.element_size = element_size_of(item),
                            .reduction = update->reduction,
                            .fp_mode = yk_fp_mode_get(),
                            .is_reset = update->is_reset,
                            .is_xor = update->is_xor,
                            .is_for_planner = item->is_for_planner,
                            .rows = item->rows ? yk_row_set_retain(item->rows) : NULL,
                            .listed = item->listed};
    if (!update->is_reset)
        YK_TRY(require(command, &item->from, YK_IN, &segment->from));
    const bool keeps_some =
        item->rows || update->is_xor || (update->reduction && !update->is_reset);
    return require(command, &item->to, keeps_some ? YK_INOUT : YK_OUT, &segment->to);
}

yk_status yk_exchange_message(yk_exchange *exchange, yk_command_kind kind, int peer,
                              const yk_transfer *items, size_t count, bool detached)
{
    yk_command *command = NULL;
    for (size_t index = 0; exchange->catch_up && index < count; index++)
        YK_TRY(exchange->catch_up(exchange, &items[index]));
    YK_TRY(yk_batch_add(exchange->batch, kind, YK_ANY_WORKER, &command));
    yk_message *message = &command->message;
    *message = (yk_message){.peer = peer,
                            .calls = exchange->ranks->calls,
                            .detached = detached,
                            .peer_goes_first = peer < exchange->ranks->rank,
                            .segments = calloc(count + 1, sizeof(yk_segment))};
    if (!message->segments)
        return YK_OUT_OF_MEMORY();
    if (kind != YK_COMMAND_MOVE)
        message->number =
            (kind == YK_COMMAND_SEND ? exchange->ranks->sent : exchange->ranks->received)[peer]++;
    for (const yk_transfer *item = items; item < items + count; item++)
        YK_TRY(add_segment(command, item));
    return yk_order_commands(exchange->batch->planner, &command, 1);
}

/* ---- Sorting ---- */

yk_status yk_exchange_add(yk_exchange *exchange, yk_transfer transfer)
{
    transfer.order = exchange->items.count;
    return YK_PUSH(exchange->items, transfer);
}

static yk_command_kind kind_of(const yk_transfer *item)
{
    if (item->from.block && item->to.block)
        return YK_COMMAND_MOVE;
    return item->from.block ? YK_COMMAND_SEND : YK_COMMAND_RECEIVE;
}

/* A move may read what an earlier one wrote, so each is a command of its own. */
static bool goes_alone(const yk_transfer *item)
{
    return kind_of(item) == YK_COMMAND_MOVE || bytes_of(item) >= LARGE_BYTES;
}

static int compare_items(const void *one, const void *other)
{
    const yk_transfer *a = one, *b = other;
    if (kind_of(a) != kind_of(b))
        return kind_of(a) < kind_of(b) ? -1 : 1;
    if (a->peer != b->peer)
        return a->peer < b->peer ? -1 : 1;
    if (goes_alone(a) != goes_alone(b))
        return goes_alone(a) ? 1 : -1;
    return (a->order > b->order) - (a->order < b->order);
}

static bool go_together(const yk_transfer *one, const yk_transfer *other)
{
    return kind_of(one) == kind_of(other) && one->peer == other->peer;
}

yk_status yk_exchange_dispatch(yk_exchange *exchange)
{
    if (exchange->items.count == 0)
        return YK_OK;
    const yk_transfer *first = exchange->items.items, *end = first + exchange->items.count;
    qsort(exchange->items.items, exchange->items.count, sizeof *first, compare_items);
    exchange->items.count = 0;
    for (int in_a_row = 0; first < end;) {
        const bool joins_all = ++in_a_row > MOST_MESSAGES && kind_of(first) != YK_COMMAND_MOVE;
        const yk_transfer *next = first + 1;
        while (next < end && go_together(first, next) && (joins_all || !goes_alone(next)))
            next++;
        YK_TRY(yk_exchange_message(exchange, kind_of(first), first->peer, first,
                                   (size_t)(next - first), false));
        in_a_row = next < end && go_together(first, next) ? in_a_row : 0;
        first = next;
    }
    return YK_OK;
}
