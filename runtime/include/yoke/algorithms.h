/* Scan, compaction and sorting; arrays that change length; and rows that change rank. A row is one
 * index of an array's first axis, with all of its other axes. docs/algorithms.md has examples.
 *
 * These calls are ordered with loops and tasks as those are with each other, and run where the data
 * is. Errors, besides those named: ARGUMENT for a NULL, an array of the wrong type or shape, or an
 * array that is listed twice; STATE for an acquired box; MEMORY; a kernel's failure. A host task
 * gets STATE from yk_array_resize, yk_migrate and yk_array_owners. */
#ifndef YOKE_ALGORITHMS_H
#define YOKE_ALGORITHMS_H

#include <yoke/types.h>

YK_BEGIN_DECLS

typedef enum yk_scan_kind {
    YK_EXCLUSIVE, /* out[i] = in[0] + ... + in[i - 1] */
    YK_INCLUSIVE  /* out[i] = in[0] + ... + in[i] */
} yk_scan_kind;

/* Prefix sums. `in` and `out` have one axis, the same length and the same type, and may be one
 * array. `total` is NULL, or a scalar of that type for the sum of all of `in`. Integers wrap. */
YK_API yk_status yk_scan(yk_array *in, yk_array *out, yk_scan_kind kind, yk_array *total);

/* Copies the rows of from[k] whose flag is not zero to the front of to[k], in their order. The
 * other rows of to[k] keep their values. `flags` has one axis of integers or bool, and may be among
 * the arrays. to[k] has the type and shape of from[k], and may be from[k]; `to` may be NULL if all
 * are. `kept` is NULL, or an integer scalar for the number of rows kept. */
YK_API yk_status yk_compact(yk_array *flags, int count, yk_array *const *from, yk_array *const *to,
                            yk_array *kept);

/* Sorts `keys` into ascending order, and moves the rows of each of `values` with them. Rows with
 * equal keys keep their order. `keys` has one axis of integers or reals. The two zeros are equal,
 * and NaNs come last. `count` may be 0. */
YK_API yk_status yk_sort(yk_array *keys, int count, yk_array *const *values);

/* Gives a created array `length` rows. The rows that it had keep their values, and new rows are
 * zero. It waits for the work on the array. Sequences that use the array can no longer be replayed.
 * Errors: STATE for a wrapped array, or while this thread records a sequence. */
YK_API yk_status yk_array_resize(yk_array *array, int64_t length);

/* Moves row i of each array to the rank ranks[i]. Afterwards the rows are in the order of their
 * ranks, and otherwise in their old order, and each rank owns exactly the rows that were sent to
 * it. `ranks` has one axis of integers, and moves too. All must be created arrays. It waits for the
 * work on them. Errors: ARGUMENT, with nothing moved, for a rank that does not exist; STATE for a
 * wrapped array. */
YK_API yk_status yk_migrate(yk_array *ranks, int count, yk_array *const *arrays);

/* The rank that owns an element, given an index for each axis; -1 if there is no such element.
 * Indices wrap on periodic axes. A rank may call this alone. */
YK_API int yk_array_owner(const yk_array *array, const int64_t *indices);

/* Sets ranks[i] to the rank that owns the element of `grid` at the row-major position cells[i], or
 * to -1 if there is none. Both have one axis of integers and the same length, and may be one array.
 * Those of `ranks` are signed. */
YK_API yk_status yk_array_owners(const yk_array *grid, yk_array *cells, yk_array *ranks);

YK_END_DECLS

/* A count and a list: yk_sort(keys, YK_ARRAYS(position, velocity)). */
#ifdef __cplusplus
extern "C++" template <class... Arrays> char (&yk_count_arrays_(Arrays...))[sizeof...(Arrays)];
#define YK_ARRAYS(...)                                       \
    static_cast<int>(sizeof(yk_count_arrays_(__VA_ARGS__))), \
        std::initializer_list<yk_array *>{__VA_ARGS__}.begin()
#else
#define YK_ARRAYS(...) YK_LENGTH_(yk_array *, __VA_ARGS__), ((yk_array *[]){__VA_ARGS__})
#endif

#endif
