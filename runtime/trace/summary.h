/* The summary of a run, which YOKE_REPORT and `yoke report` both print. The summary takes one slice
 * at a time, keeps only totals, and needs only the C library. */
#ifndef YOKE_TRACE_SUMMARY_H
#define YOKE_TRACE_SUMMARY_H

#include "model/optimisations.h"

#include <stdio.h>
#include <yoke/types.h>

YK_BEGIN_DECLS

/* The categories of docs/trace-formats.md, and the counters. */
typedef enum yk_category {
    YK_SLICE_KERNEL,
    YK_SLICE_COPY,
    YK_SLICE_ALLOCATE,
    YK_SLICE_TRANSFER,
    YK_SLICE_COMBINE,
    YK_SLICE_MOVE,
    YK_SLICE_SYNC,
    YK_SLICE_SEND,
    YK_SLICE_RECEIVE,
    YK_SLICE_WAIT,
    YK_SLICE_BUILD,
    YK_SLICE_PHASE,
    YK_SHARE_COUNTER,
    YK_CATEGORIES
} yk_category;

const char *yk_category_name(yk_category category);
/* YK_CATEGORIES for a name that this release does not know. */
yk_category yk_category_find(const char *name);

typedef struct yk_summary_slice {
    yk_category category;
    int rank;
    int worker; /* of a kernel, copy, allocation or transfer; counted in the order of adding */
    const char *kernel;         /* or NULL */
    int64_t start, end, hidden; /* nanoseconds */
    uint64_t iterations, bytes;
} yk_summary_slice;

/* "tiled", "fused" or "specialised". */
const char *yk_optimisation_name(yk_optimisation_kind kind);

/* What was done for a kernel's loops on cores, over all ranks. */
typedef struct yk_summary_loop {
    char kernel[256];
    int ranks[YK_OPTIMISATIONS]; /* on which each was applied */
    char details[YK_OPTIMISATIONS][256];
} yk_summary_loop;

typedef struct yk_verdict {
    char text[320];
} yk_verdict;

/* Such as "not tiled: " and the reason. */
yk_verdict yk_optimisation_verdict(const yk_summary_loop *loop, yk_optimisation_kind kind,
                                   int rank_count);

typedef struct yk_summary yk_summary;

/* Texts are copied. Creating returns NULL if out of memory, and destroying accepts NULL. */
yk_summary *yk_summary_create(const char *scheduler, int ranks, bool simulated);
void yk_summary_destroy(yk_summary *summary);

/* Both return false if out of memory, or for an unknown rank or worker. Add all the workers first,
 * and then the slices in order of their start. `same_as` is the worker's own position or, for the
 * host core of an accelerator's worker, the accelerator's position. */
bool yk_summary_add_worker(yk_summary *summary, const char *name, const char *kind, int same_as);
bool yk_summary_add(yk_summary *summary, const yk_summary_slice *slice);

/* The text is the same in any locale. */
void yk_summary_print(const yk_summary *summary, const yk_summary_loop *loops, size_t loop_count,
                      FILE *file);

YK_END_DECLS

#endif
