/* A recorded run, as read from a JSON trace; docs/trace-formats.md says what the values mean.
 * Times are nanoseconds. Things refer to one another by their place in the trace's arrays. */
#ifndef YOKE_REPORT_TRACE_H
#define YOKE_REPORT_TRACE_H

#include "trace/summary.h"

YK_BEGIN_DECLS

enum {
    TRACE_NONE = -1
};

/* Distinct texts: valid UTF-8 of at most 250 bytes, without control characters. */
typedef struct trace_texts {
    char **items;
    int count;
} trace_texts;

typedef struct trace_lane {
    const char *name;
    int rank;
    int worker; /* or TRACE_NONE */
} trace_lane;

typedef struct trace_worker {
    const char *name, *kind, *model;
    int rank, lane;
    /* An accelerator's worker is listed again for the CPU chunks that it ran. That entry names the
     * accelerator here, and every other names itself. */
    int same_as;
} trace_worker;

/* Part of `trace.links`. */
typedef struct trace_links {
    size_t first, count;
} trace_links;

/* An `int` that a slice lacks is TRACE_NONE. */
typedef struct trace_slice {
    int64_t start, end;
    int64_t id;                          /* above 0 for a step, else 0 */
    int64_t called, submitted, returned; /* of a step, in this order */
    int64_t submission;                  /* or 0 */
    int64_t pass;                        /* TRACE_NONE unless it is a chunk of a loop */
    int64_t iterations, bytes, hidden;
    trace_links after;   /* the steps that it waited for in this run */
    trace_links depends; /* the kernels that must precede it in any run */
    yk_category category;
    int rank, lane;
    int worker; /* of a kernel, copy, allocation, transfer or build */
    int kernel; /* among `trace.kernels` */
    int label;  /* among `trace.texts`: a task's or phase's name, or what a wait is for */
    int detail; /* among `trace.texts`: a kernel's range, or the two ends of what moved */
    int match;  /* the other end of a message */
} trace_slice;

typedef struct trace {
    const char *version, *machine, *scheduler;
    bool simulated, complete;
    bool has_unknown_slices; /* of categories from a later release, which are left out */
    int rank_count, worker_count, lane_count, slice_count;
    trace_worker *workers;
    yk_summary_loop *loops; /* none in a trace of an earlier release */
    int loop_count;
    trace_lane *lanes;
    trace_slice *slices; /* in order of their start */
    int *links;          /* slices */
    int *order;          /* all slices, each after those that it is linked to */
    trace_texts kernels, texts;
    int64_t begin, end; /* the span: from the first step's submission to the last one's end */
} trace;

/* Gives YK_ERROR_ARGUMENT for a file that is not a whole and consistent trace, with a message that
 * names it and the fault. `name` is for those messages. */
yk_status trace_read(FILE *file, const char *name, trace **result);
yk_status trace_load(const char *path, trace **result);
/* Accepts NULL. */
void trace_destroy(trace *trace);

static inline int64_t slice_duration(const trace_slice *slice)
{
    return slice->end - slice->start;
}

/* Whether it kept its worker from doing anything else. */
static inline bool slice_holds_worker(const trace_slice *slice)
{
    return slice->category == YK_SLICE_KERNEL || slice->category == YK_SLICE_COPY ||
           slice->category == YK_SLICE_ALLOCATE;
}

YK_END_DECLS

#endif
