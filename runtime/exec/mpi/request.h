/* A request is one message on its way: its buffer, and a request for each fragment. */
#ifndef YOKE_EXEC_MPI_REQUEST_H
#define YOKE_EXEC_MPI_REQUEST_H

#include "exec/mpi/world.h"
#include "exec/queues/commands.h"

typedef struct yk_request {
    struct yk_request *next;
    yk_command *command; /* NULL once its command has ended */
    bool incoming, cancelled;
    char *data, *buffer; /* `buffer` is NULL if `data` is the array's own memory */
    int64_t bytes;
    bool has_hash; /* the last bytes are the sender's yk_message.calls */
    int fragments;
    MPI_Request requests[];
} yk_request;

/* Packs what is to be sent. */
yk_status yk_request_create(const yk_world *world, yk_command *command, yk_request **request);
/* After a failure, the fragments that did start are still to be waited for. */
yk_status yk_request_start(const yk_world *world, yk_request *request);
/* Sets `through` once MPI is done with it, or has given up. What comes from a rank that has made
 * other calls is never through until it is cancelled. */
yk_status yk_request_test(yk_request *request, bool *through);
/* Only a receive can be cancelled. */
void yk_request_cancel(yk_request *request);

/* Ends its command, if that is still open; with `sound`, after unpacking what came. */
void yk_request_end_command(yk_executor *executor, yk_request *request, bool sound);
void yk_request_free(yk_request *request);

#endif
