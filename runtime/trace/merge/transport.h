/* How the ranks' recordings reach each other. See yk_comm_send and yk_comm_receive. */
#ifndef YOKE_TRACE_MERGE_TRANSPORT_H
#define YOKE_TRACE_MERGE_TRANSPORT_H

#include <yoke/types.h>

typedef struct yk_transport {
    yk_status (*send)(int rank, const void *data, size_t bytes);
    yk_status (*receive)(int rank, void *data, size_t bytes, bool patient);
} yk_transport;

#endif
