/* A trace from start to end: each rank records, and at the end rank 0 gathers and writes it all. */
#ifndef YOKE_TRACE_TRACE_H
#define YOKE_TRACE_TRACE_H

#include "trace/formats/output.h"
#include "trace/merge/clocks.h"
#include "trace/record/recorder.h"

/* Start from all zeros. */
typedef struct yk_trace {
    yk_output output; /* used on rank 0 only */
    yk_recorder recorder;
    yk_clock_sample first_sample;
    YK_VECTOR(yk_traced_loop) loops; /* this rank's */
} yk_trace;

/* Call on all ranks, once rank 0 has opened its output. Rank 0's output decides whether all ranks
 * record. */
yk_status yk_trace_start(yk_trace *trace, const yk_transport *transport, const yk_machine *machine,
                         int rank, int rank_count, bool *records);

/* Before finishing: what this rank did for a kernel. Without memory the kernel is left out. */
void yk_trace_add_loop(yk_trace *trace, const char *kernel,
                       const yk_optimisation optimisations[YK_OPTIMISATIONS]);

typedef struct yk_run_facts {
    const char *scheduler;
    const char *simulated_machine; /* or NULL */
    bool failed;
} yk_run_facts;

/* Call on all ranks that record. Every rank returns the first failure to record or to write. */
yk_status yk_trace_finish(yk_trace *trace, const yk_transport *transport,
                          const yk_run_facts *facts);
void yk_trace_clear(yk_trace *trace);

#endif
