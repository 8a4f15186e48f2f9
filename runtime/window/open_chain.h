/* Tiling on several ranks. Messages follow from the calls alone, so they are planned at each
 * submission, and so is the loop's boundary, which they serve. The rest of the loop joins a chain,
 * which is planned when the window is flushed. A reduction's combine command is held until then.
 *
 * So nothing may wait for work in flight while a chain is open, and nothing but boundaries may be
 * planned on what it touches. Each rank ends its chains where it likes, so a rank that is only
 * holding its caller back must not wait for a recent reduction; see yk_in_flight.held_until. */
#ifndef YOKE_WINDOW_OPEN_CHAIN_H
#define YOKE_WINDOW_OPEN_CHAIN_H

#include "plan/distributed/exchange.h"
#include "plan/tiling/chain.h"
#include "trace/record/recorder.h"

YK_BEGIN_DECLS

typedef struct yk_deferred_loop {
    yk_loop *share, *whole;
    yk_command *combine; /* or NULL */
    yk_link link;        /* by which that is released */
} yk_deferred_loop;

/* It owns the loops. Once it is planned, the work in flight owns it. */
typedef struct yk_open_chain {
    yk_loop_chain *chain;
    double seconds; /* of its first loop */
    uint64_t first_submission;
    size_t count;
    yk_deferred_loop loops[YK_MOST_CHAINED_LOOPS];
    yk_trace_stamp stamps[YK_MOST_CHAINED_LOOPS];
} yk_open_chain;

/* Before a submission's messages: closes the chain, unless the submission may pass it. */
void yk_open_chain_admit(yk_runtime *runtime, const yk_loop *whole);

/* Plans the boundary of a steady share, if the rest can join a chain. Once `*taken` is set, the
 * runtime owns the share, even after a failure. */
yk_status yk_open_chain_offer(yk_runtime *runtime, const yk_submission *steady,
                              const yk_loop *whole, yk_loop *share, bool *taken);

/* Whether a message or a move would have to follow the chain. */
bool yk_open_chain_conflicts(const yk_open_chain *open, const yk_transfer *transfer);

/* See yk_array_discard. */
void yk_open_chain_discard(yk_open_chain *open, const yk_array *whole);

/* Plans and submits it, if there is one. A failure goes to the next wait. */
void yk_open_chain_close(yk_runtime *runtime);

/* Accepts NULL. */
void yk_open_chain_destroy(yk_open_chain *open);

YK_END_DECLS

#endif
