/* The steps that the algorithms are made of. They work on one rank's slices, but for the last
 * three.
 */
#ifndef YOKE_ALGORITHMS_STEPS_H
#define YOKE_ALGORITHMS_STEPS_H

#include "algorithms/job.h"

/* ---- prefix_sums.c ---- */

/* `total` is a slice of one element, or has no rows. With `across_ranks`, each rank's sums follow
 * on from the rank before, and the last rank's total is that of all. */
yk_status yk_prefix_sums(const yk_job *job, yk_slice in, yk_slice out, yk_scan_kind kind,
                         yk_slice total, bool across_ranks);

/* ---- radix_sort.c ---- */

/* Sorts the keys. `payload` has no rows, or one axis of numbers of 4 or 8 bytes that move with
 * them. With `numbers_rows`, it starts as 0, 1, 2..., and so ends as the order of the rows. */
yk_status yk_radix_sort(const yk_job *job, yk_slice keys, yk_slice payload, bool numbers_rows);

/* A key's ordinal is an unsigned number of the key's size, which sorts as the key does. For each of
 * `count` ordinals in `table`, this counts the sorted keys that come before it, and puts that in
 * its place. It waits. */
yk_status yk_count_keys_before(const yk_job *job, yk_slice keys, int64_t *table, int64_t count);

/* The ordinal of the key 0. */
uint64_t yk_ordinal_of_zero(yk_type type);

/* ---- gather.c ---- */

/* The type of a list of row numbers. */
static inline yk_type yk_order_type(int64_t rows)
{
    return rows <= UINT32_MAX ? YK_U32 : YK_U64;
}

/* Which rows to copy: row i comes from rows[i], or from i if that slice is empty. Unless `count` is
 * empty, it has one int64_t, and only so many rows are copied. */
typedef struct yk_row_choice {
    yk_slice rows, count;
} yk_row_choice;

/* The same with no list of rows; and with no count either. */
yk_row_choice yk_row_choice_in_order(yk_row_choice choice);
yk_row_choice yk_row_choice_of_all(yk_row_choice choice);

yk_status yk_gather_rows(const yk_job *job, yk_row_choice choice, yk_slice from, yk_slice to);
/* The same within one slice. */
yk_status yk_gather_in_place(const yk_job *job, yk_row_choice choice, yk_slice slice);

/* ---- all_to_all.c ---- */

/* Gives every rank a new table with each rank's `count` words, in the order of the ranks. */
yk_status yk_all_gather(const yk_job *job, const int64_t *own, int64_t count, int64_t **table);

/* Rank s sends rank d its rows from splits[s][d] up to splits[s][d + 1]; a row of that table has
 * rank_count + 1 entries. Rank d puts them at the start of `to`, in the order of the senders.
 * `choice` is any, and only lends its types. */
yk_status yk_all_to_all(const yk_job *job, const int64_t *splits, yk_row_choice choice,
                        yk_slice from, yk_slice to);

/* Gives the user's scalar the same value on every rank. */
yk_status yk_set_on_all_ranks(yk_array *scalar, const void *value);

#endif
