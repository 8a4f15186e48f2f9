/* A trace from start to end: each rank records, and at the end rank 0 gathers and writes it all. */
#ifndef YOKE_TRACE_TRACE_H
#define YOKE_TRACE_TRACE_H

#include "trace/formats/output.h"
#include "trace/merge/clocks.h"
#include "trace/record/recorder.h"

/* It starts as all zeros. */
typedef struct yk_trace {
    yk_output output; /* rank 0's */
    yk_recorder recorder;
    yk_sighting first_sighting;
} yk_trace;

/* On all ranks, once rank 0 has opened its output. That decides for all whether to record. */
yk_status yk_trace_start(yk_trace *trace, const yk_transport *transport, const yk_machine *machine,
                         int rank, int rank_count, bool *records);

typedef struct yk_run_facts {
    const char *scheduler;
    const char *simulated_machine; /* or NULL */
    bool failed;
} yk_run_facts;

/* On all ranks that record. They all return the first failure to record or to write. */
yk_status yk_trace_finish(yk_trace *trace, const yk_transport *transport,
                          const yk_run_facts *facts);
void yk_trace_clear(yk_trace *trace);

#endif
