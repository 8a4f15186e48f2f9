/* The communicator between simulated ranks. A transport, which is a SimGrid actor, takes each
 * message across the network as soon as it is sent, and hands it to the other rank's copy of this
 * file.
 *
 * Actors give way to each other only inside SimGrid's calls, so the lists need no lock. */
#include "exec/mpi/communicator.h"

#include "backend/cpu/segment.h"
#include "backend/simulated/accelerator.h"
#include "backend/simulated/node.h"
#include "base/clock.h"
#include "exec/queues/commands.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TRANSPORT_STACK_KIB = 512
};

typedef struct yk_simulated_request {
    struct yk_simulated_request *next;
    int from, to;
    uint32_t number;
    yk_command *
        command; /* the sender's, if it waits; or the receiver's, while this stands for a receive */
    int64_t bytes, carried;
    char data[];
} request;

static request *arrived, *expected;

static const yk_view *own_view(const yk_command *command, const yk_segment *segment)
{
    return command->kind == YK_COMMAND_SEND ? &segment->from : &segment->to;
}

static int64_t bytes_of(const yk_command *command)
{
    const yk_message *message = &command->message;
    int64_t bytes = 0;
    for (const yk_segment *each = message->segments; each < message->segments + message->count;
         each++)
        bytes += yk_segment_bytes(each, own_view(command, each));
    return bytes;
}

/* Whether MPI could use the array's own memory. */
static bool is_one_block(const yk_command *command)
{
    const yk_message *message = &command->message;
    return message->count == 1 &&
           yk_segment_is_plain(message->segments, own_view(command, message->segments));
}

static yk_executor *running;

static void end_command(yk_command *command)
{
    command->outcome.end = yk_clock_seconds();
    command->outcome.done = true;
    yk_command_end_message(running, command);
}

/* ---- Receiving ---- */

static request *take_match(request **list, const request *wanted)
{
    while (*list && ((*list)->from != wanted->from || (*list)->number != wanted->number))
        list = &(*list)->next;
    request *found = *list;
    if (found)
        *list = found->next;
    return found;
}

static void open_request(request *sent, request *receive)
{
    const yk_command *command = receive->command;
    if (sent->bytes != receive->bytes)
        yk_comm_abort(YK_FAIL(YK_ERROR_RANKS, "ranks %d and %d have made different calls",
                              sent->from, sent->to));
    if (sent->carried > 0)
        yk_segment_unpack(command->message.segments, sent->data, command->message.peer_goes_first);
    if (!is_one_block(command))
        yk_node_copy(sent->bytes);
    end_command(receive->command);
    free(sent);
    free(receive);
}

static void deliver(request *sent)
{
    request *receive = take_match(&expected, sent);
    if (receive) {
        open_request(sent, receive);
    } else {
        sent->next = arrived;
        arrived = sent;
    }
}

static void expect(request *receive)
{
    request *sent = take_match(&arrived, receive);
    if (sent) {
        open_request(sent, receive);
    } else {
        receive->next = expected;
        expected = receive;
    }
}

/* ---- Sending ---- */

static void *carry(void *argument)
{
    request *sent = argument;
    yk_simulated_send(yk_node_host(sent->from, -1), yk_node_host(sent->to, -1), sent->bytes);
    if (sent->command)
        end_command(sent->command);
    yk_this_node.simulation->deliver[sent->to](sent);
    return NULL;
}

static void dispatch(request *sent)
{
    yk_command *command = sent->command;
    const yk_message *message = &command->message;
    const bool detached = message->detached;
    if (sent->carried > 0)
        yk_segment_pack(message->segments, sent->data);
    if (detached || !is_one_block(command))
        yk_node_copy(sent->bytes);
    sent->command = detached ? NULL : command;
    starpu_pthread_attr_t small;
    starpu_pthread_t transport;
    starpu_pthread_attr_init(&small);
    starpu_pthread_attr_setstacksize(&small, TRANSPORT_STACK_KIB);
    starpu_pthread_create(&transport, &small, carry, sent);
    starpu_pthread_detach(transport);
    if (detached)
        end_command(command);
}

void yk_comm_start_message(yk_command *command)
{
    const bool sending = command->kind == YK_COMMAND_SEND;
    const int64_t bytes = bytes_of(command);
    const yk_segment *first = command->message.segments;
    const int64_t carried =
        sending && command->message.count == 1 && yk_node_carries(first, &first->from) ? bytes : 0;
    request *made = malloc(sizeof *made + (size_t)carried);
    if (!made) {
        yk_comm_abort(YK_OUT_OF_MEMORY());
        return;
    }
    *made = (request){.from = sending ? yk_this_node.rank : command->message.peer,
                      .to = sending ? command->message.peer : yk_this_node.rank,
                      .number = command->message.number,
                      .command = command,
                      .bytes = bytes,
                      .carried = carried};
    command->message.fragments = 1;
    command->outcome.start = yk_clock_seconds();
    command->outcome.bytes_moved = (uint64_t)bytes;
    if (sending)
        dispatch(made);
    else
        expect(made);
}

/* ---- Opening, and failing ---- */

yk_status yk_comm_open(const int64_t *communicator, bool launched, yk_membership *membership)
{
    (void)communicator, (void)launched;
    *membership = (yk_membership){yk_this_node.rank, yk_this_node.simulation->ranks, YK_NO_SHARERS};
    return YK_OK;
}

/* A rank has a whole node. */
yk_status yk_comm_gather_devices(const yk_selection *own, yk_device_table *table)
{
    (void)own, (void)table;
    return YK_OK;
}

yk_status yk_comm_start(yk_status so_far, yk_executor *executor, const yk_survey *survey)
{
    (void)survey;
    running = executor;
    return so_far;
}

void yk_simulation_join(yk_simulation *simulation, int rank)
{
    /* Nothing slows down until the timed phase begins. */
    yk_this_node = (yk_node){simulation, simulation->machine, rank, .epoch = INFINITY};
    simulation->deliver[rank] = deliver;
}

/* All ranks are in this process, so leaving it ends them all. */
yk_status yk_comm_abort(yk_status status)
{
    if (status != YK_OK && yk_this_node.simulation->ranks > 1)
        yk_this_node.simulation->fail(status, yk_error_message());
    return status;
}

yk_status yk_comm_failure(void)
{
    return YK_OK;
}

void yk_comm_close(void)
{
}

void yk_comm_log(const yk_log_entry *entry)
{
    (void)entry;
}

void yk_comm_note_core(int change)
{
    (void)change;
}
