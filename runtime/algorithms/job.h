/* One call of an algorithm, on one rank. Its kernels all run in one memory: on the cores, or on one
 * accelerator. They work on slices, so the same steps serve one process and a rank's part. */
#ifndef YOKE_ALGORITHMS_JOB_H
#define YOKE_ALGORITHMS_JOB_H

#include "api/runtime.h"
#include "base/status.h"

/* Consecutive rows of an array, numbered from 0. A slice with no rows stands for "none". */
typedef struct yk_slice {
    yk_array *array; /* holds the elements: the user's array, a rank's block, or a temporary */
    yk_box box;
    int64_t origin[YK_MAX_AXES]; /* the slice's indices of that array's first element */
    yk_array *whole;             /* for a rank's block: the user's array, and else NULL */
    int64_t first;               /* of its rows in `whole` */
    bool is_overwritten;         /* so a kernel does not need its old values */
} yk_slice;

typedef struct yk_job {
    yk_runtime *runtime;
    yk_array *lead; /* the array whose place decides where the job runs */
    yk_device_kind kind;
    int rank, rank_count;
    int64_t *cuts; /* where each rank's rows begin, and then the end; NULL in one process */
} yk_job;

static inline int64_t yk_slice_rows(yk_slice slice)
{
    return slice.box.axis[0].end;
}

static inline yk_type yk_slice_type(yk_slice slice)
{
    return slice.array->info.type;
}

static inline yk_slice yk_slice_part(yk_slice slice, int64_t first, int64_t rows)
{
    slice.box.axis[0].end = rows;
    slice.origin[0] -= first;
    slice.first += first;
    return slice;
}

static inline yk_slice yk_slice_emptied(yk_slice slice)
{
    return yk_slice_part(slice, 0, 0);
}

static inline yk_slice yk_slice_overwritten(yk_slice slice)
{
    slice.is_overwritten = true;
    return slice;
}

/* The rows that an iteration takes in turn: few for a GPU's thread, and many for a core. */
static inline int64_t yk_job_block_rows(const yk_job *job)
{
    return job->kind == YK_CPU ? 16384 : 32;
}

/* At least one. */
static inline int64_t yk_job_blocks(const yk_job *job, int64_t rows)
{
    return yk_max(1, yk_ceil_div(rows, yk_job_block_rows(job)));
}

/* ---- job.c ---- */

/* The steps of an algorithm. The first array is the lead, and its slice has been opened. */
typedef yk_status (*yk_job_steps)(yk_job *job, yk_slice lead, yk_array *const *arrays, int count);

/* Runs the steps. Some arrays may be NULL. A failure ends the runtime on all ranks, unless it is
 * YK_ERROR_ARGUMENT, which the steps may return only on all ranks alike. */
yk_status yk_job_run(const char *name, yk_job_steps steps, yk_array *const *arrays, int count);

/* Gives this rank's rows of an array as long as the lead. Those that have been written must be
 * closed, which returns them to their owners. */
yk_status yk_job_open(const yk_job *job, yk_array *array, yk_mode mode, yk_slice *slice);
yk_status yk_job_close(const yk_job *job, yk_slice slice);

/* These wait, and copy between a slice of one axis and host memory. */
yk_status yk_slice_read(yk_slice slice, void *elements);
yk_status yk_slice_write(yk_slice slice, const void *elements);

/* ---- temporaries.c. The runtime keeps them for later jobs, since new memory is slow. ---- */

/* A slice whose values are undefined. It is the job's until it is given back or the job ends. */
yk_status yk_job_take(const yk_job *job, yk_type type, int64_t rows, yk_slice *slice);
/* The same, with the type and shape of `model`. */
yk_status yk_job_take_like(const yk_job *job, yk_slice model, yk_slice *slice);
/* In one process: makes sure that a temporary like the array can be taken later, so that a lack of
 * memory shows before any array has changed. */
yk_status yk_job_reserve_copy(const yk_job *job, const yk_array *array);
void yk_job_give_back(const yk_job *job, yk_slice slice);
void yk_job_give_all_back(const yk_job *job);

#endif
