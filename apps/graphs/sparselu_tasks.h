/* The task graph of an LU factorisation without pivoting, over the blocks that are not zero. */
#ifndef YOKE_APPS_GRAPHS_SPARSELU_TASKS_H
#define YOKE_APPS_GRAPHS_SPARSELU_TASKS_H

#include <yoke.h>

typedef struct sparselu_matrix {
    int64_t count, size;
    yk_array *blocks; /* of shape (count, count, size, size), with zeros in absent blocks */
    bool *present;    /* count by count */
} sparselu_matrix;

/* The tasks of each kind. */
typedef struct sparselu_tally {
    int64_t factors, row_solves, column_solves, updates;
} sparselu_tally;

yk_status sparselu_prepare(yk_runtime *runtime);

/* Overwrites the matrix with U, and with L below its diagonal of ones. Marks the blocks that fill
 * in, and adds to `tally`. */
yk_status sparselu_submit(yk_runtime *runtime, const sparselu_matrix *matrix,
                          sparselu_tally *tally);

#endif
