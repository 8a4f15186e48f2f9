/* Small exchanges among all ranks, which wait for their results: for what only the values in an
 * array can tell. A failure ends the runtime. */
#ifndef YOKE_API_DISTRIBUTED_NEGOTIATION_H
#define YOKE_API_DISTRIBUTED_NEGOTIATION_H

#include "api/runtime.h"
#include "base/status.h"
#include "plan/distributed/row_lists.h"

/* The word of a rank that has no news. */
enum {
    YK_UNCHANGED = -1
};

/* The tables have an entry for each rank. */
typedef struct yk_negotiation {
    yk_runtime *runtime;
    int rank, count;
    int runner;               /* the only rank that has anything to tell; or -1 */
    int64_t *told, *heard;    /* a word to that rank, and a word from it */
    yk_span *sent, *received; /* the bytes of two buffers that go to that rank, and come from it */
    yk_bytes code;            /* the lists to be sent, in the order of the ranks */
} yk_negotiation;

/* End it even after a failure. */
yk_status yk_negotiation_begin(yk_runtime *runtime, int runner, yk_negotiation *talk);
void yk_negotiation_end(yk_negotiation *talk);

/* Each rank hears what it has been told. The second first tells all ranks the same. */
yk_status yk_negotiation_swap_words(const yk_negotiation *talk);
yk_status yk_negotiation_tell_all(const yk_negotiation *talk, int64_t word);

/* Adds the list for `peer`, of the rows that `owner` has a part of, and tells it the length. */
yk_status yk_negotiation_add_list(yk_negotiation *talk, int peer, const yk_row_set *rows,
                                  const yk_distributed_array *distributed, int owner);
/* Once the lengths have been swapped: replaces the exports of the ranks that have news. */
yk_status yk_negotiation_swap_lists(const yk_negotiation *talk, yk_row_lists *lists);

/* Gives every rank the message of `teller`. */
yk_status yk_negotiation_spread_message(const yk_negotiation *talk, int teller,
                                        yk_kept_message *message);

#endif
