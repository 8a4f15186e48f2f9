#include "exec/mpi/request.h"

#include "backend/cpu/segment.h"
#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Every MPI has this many tags. Far fewer messages are ever in flight between two ranks. */
    NUMBERS = 32768,
    ALIGNMENT = 8,
    /* A tag has room for only a few bits of the calls' hash. A message up to this size, such as a
     * barrier or a reduction, takes all of it along at no cost. */
    MOST_BYTES_WITH_HASH = 1024
};

static const yk_view *own_view(const yk_segment *segment, bool incoming)
{
    return incoming ? &segment->to : &segment->from;
}

static int64_t bytes_of(const yk_segment *segment, bool incoming)
{
    return yk_segment_bytes(segment, own_view(segment, incoming));
}

/* Where the next segment starts, after `bytes`. */
static int64_t aligned(int64_t bytes)
{
    return yk_ceil_div(bytes, ALIGNMENT) * ALIGNMENT;
}

/* The array's own memory, if the message can go straight from or to it; else NULL. */
static char *find_in_place(const yk_message *message, bool incoming)
{
    const yk_segment *segment = message->segments;
    if (message->count != 1 || message->detached)
        return NULL;
    const yk_view *view = own_view(segment, incoming);
    return yk_segment_is_plain(segment, view)
               ? (char *)view->data + yk_view_position(view, &view->box) * segment->element_size
               : NULL;
}

static void exchange_segments(const yk_request *request, const yk_message *message)
{
    int64_t start = 0;
    for (const yk_segment *segment = message->segments;
         segment < message->segments + message->count; segment++) {
        if (request->incoming)
            yk_segment_unpack(segment, request->buffer + start, message->peer_goes_first);
        else
            yk_segment_pack(segment, request->buffer + start);
        start = aligned(start + bytes_of(segment, request->incoming));
    }
}

static char *hash_in(const yk_request *request)
{
    return request->buffer + request->bytes - sizeof(uint64_t);
}

yk_status yk_request_create(const yk_world *world, yk_command *command, yk_request **request)
{
    const yk_message *message = &command->message;
    const bool incoming = command->kind == YK_COMMAND_RECEIVE;
    int64_t bytes = 0;
    for (const yk_segment *segment = message->segments;
         segment < message->segments + message->count; segment++) {
        bytes = aligned(bytes) + bytes_of(segment, incoming);
        command->outcome.bytes_moved += (uint64_t)bytes_of(segment, incoming);
    }
    const bool has_hash = bytes <= MOST_BYTES_WITH_HASH;
    bytes += has_hash ? (int64_t)sizeof message->calls : 0;
    const int64_t fragments = yk_ceil_div(bytes, world->message_limit);
    char *in_place = has_hash ? NULL : find_in_place(message, incoming);
    char *buffer = in_place ? NULL : malloc((size_t)bytes);
    *request = fragments < INT32_MAX
                   ? malloc(sizeof **request + (size_t)fragments * sizeof(MPI_Request))
                   : NULL;
    if (!*request || (!in_place && !buffer)) {
        free(*request);
        free(buffer);
        return YK_OUT_OF_MEMORY();
    }
    **request = (yk_request){.command = command,
                             .incoming = incoming,
                             .data = in_place ? in_place : buffer,
                             .buffer = buffer,
                             .bytes = bytes,
                             .has_hash = has_hash,
                             .fragments = (int)fragments};
    for (int fragment = 0; fragment < fragments; fragment++)
        (*request)->requests[fragment] = MPI_REQUEST_NULL;
    command->message.fragments = (int)fragments;
    command->outcome.start = yk_clock_seconds();
    if (buffer && !incoming)
        exchange_segments(*request, message);
    if (has_hash && !incoming)
        memcpy(hash_in(*request), &message->calls, sizeof message->calls);
    return YK_OK;
}

/* Messages start in whatever order they become ready, so each has its number in its tag. The rest
 * of the tag keeps ranks that have made different calls from taking each other's messages. */
static int tag_of(const yk_world *world, const yk_message *message)
{
    const uint64_t checks = ((uint64_t)world->tag_limit + 1) / NUMBERS;
    return (int)(message->calls % checks * NUMBERS + message->number % NUMBERS);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows no end to a request but a wait */
/* Fragments share a tag, and MPI keeps those in order. */
yk_status yk_request_start(const yk_world *world, yk_request *request)
{
    const yk_message *message = &request->command->message;
    const int tag = tag_of(world, message);
    for (int fragment = 0; fragment < request->fragments; fragment++) {
        const int64_t start = fragment * world->message_limit;
        const int bytes = (int)yk_min(world->message_limit, request->bytes - start);
        MPI_Request *handle = &request->requests[fragment];
        YK_TRY(request->incoming ? YK_MPI(MPI_Irecv, request->data + start, bytes, MPI_BYTE,
                                          message->peer, tag, world->data, handle)
                                 : YK_MPI(MPI_Isend, request->data + start, bytes, MPI_BYTE,
                                          message->peer, tag, world->data, handle));
    }
    return YK_OK;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static bool is_from_other_calls(const yk_request *request)
{
    return request->incoming && request->has_hash && !request->cancelled &&
           memcmp(hash_in(request), &request->command->message.calls, sizeof(uint64_t)) != 0;
}

yk_status yk_request_test(yk_request *request, bool *through)
{
    int done = 0;
    const yk_status status =
        YK_MPI(MPI_Testall, request->fragments, request->requests, &done, MPI_STATUSES_IGNORE);
    *through = status != YK_OK || (done && !is_from_other_calls(request));
    return status;
}

void yk_request_cancel(yk_request *request)
{
    for (int fragment = 0;
         request->incoming && !request->cancelled && fragment < request->fragments; fragment++)
        if (request->requests[fragment] != MPI_REQUEST_NULL)
            YK_MPI_RESULT(MPI_Cancel, &request->requests[fragment]);
    request->cancelled = true;
}

void yk_request_end_command(yk_executor *executor, yk_request *request, bool sound)
{
    yk_command *command = request->command;
    if (!command)
        return;
    if (sound && request->incoming && request->buffer)
        exchange_segments(request, &command->message);
    command->outcome.end = yk_clock_seconds();
    command->outcome.done = sound;
    request->command = NULL;
    yk_command_end_message(executor, command);
}

void yk_request_free(yk_request *request)
{
    free(request->buffer);
    free(request);
}
