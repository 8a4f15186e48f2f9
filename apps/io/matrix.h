/* Sparse matrices from Matrix Market files. What cannot be read beyond doubt is a YK_ERROR_ARGUMENT
 * whose message gives file, line and cause. docs/input-files.md has the rules. */
#ifndef YOKE_APPS_IO_MATRIX_H
#define YOKE_APPS_IO_MATRIX_H

#include "io/text.h"

YK_BEGIN_DECLS

typedef struct io_entry {
    int32_t row, column; /* from 0 */
    int64_t line;
    double value;
} io_entry;

typedef struct io_matrix {
    int64_t rows, columns, count;
    int64_t size_line;
    /* Sorted by row, then by column, with both triangles of a symmetric file. The zeros of a file
     * in array format are left out. The caller frees it. */
    io_entry *entries;
} io_matrix;

/* The memory taken follows the file's length, whatever its header claims. */
yk_status io_read_matrix_market(const io_source *source, io_matrix *matrix);
/* For a matrix whose entries are a graph's edges. They stay in the file's order and may repeat, and
 * a value tells only whether it is zero. So a file of coordinates may also be complex, Hermitian or
 * skew-symmetric. */
yk_status io_read_matrix_market_graph(const io_source *source, io_matrix *matrix);

/* Sorts the entries. Where a place has several, returns the second, which follows the first. */
const io_entry *io_matrix_sort(io_matrix *matrix);

/* 0 where there is no entry. */
double io_matrix_at(const io_matrix *matrix, int64_t row, int64_t column);
/* The line that gives an entry, or else the line of sizes. */
int64_t io_matrix_line(const io_matrix *matrix, int64_t row, int64_t column);

yk_status io_matrix_require_square(const io_source *source, const io_matrix *matrix);
/* Refuses a matrix that is not square, or whose triangles differ by more than rounding. */
yk_status io_matrix_require_symmetric(const io_source *source, const io_matrix *matrix);

YK_END_DECLS

#endif
