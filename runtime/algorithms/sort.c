/* yk_sort. Several ranks each sort their rows, find the keys at which the sorted array passes from
 * one rank to the next, send each other the runs between those, and sort again. */
#include "algorithms/calls.h"
#include "algorithms/steps.h"
#include "api/distributed_submit.h"

#include <stdlib.h>

enum {
    PROBE_BITS = 8,
    PROBES = 1 << PROBE_BITS
};

/* ---- On one rank. The first slice has the keys. ---- */

static bool can_be_payload(const yk_array *values)
{
    return values->info.shape.rank == 1 && yk_type_is_number(values->info.type) &&
           yk_type_size(values->info.type) >= 4;
}

/* One plain column of values moves with the keys. Any others move once, at the end. */
static bool needs_order(yk_array *const *arrays, int count)
{
    return count > 2 || (count == 2 && !can_be_payload(arrays[1]));
}

/* `choice` has room for the order, if that is needed. */
static yk_status sort_slices(const yk_job *job, const yk_slice *slices, int count,
                             yk_row_choice choice)
{
    if (yk_slice_rows(choice.rows) == 0)
        return yk_radix_sort(
            job, slices[0], count == 2 && can_be_payload(slices[1].array) ? slices[1] : choice.rows,
            false);
    YK_TRY(yk_radix_sort(job, slices[0], choice.rows, true));
    for (int index = 1; index < count; index++)
        YK_TRY(yk_gather_in_place(job, choice, slices[index]));
    return YK_OK;
}

/* ---- Across ranks ---- */

/* For each cut, finds the largest ordinal that has at most that many keys before it, digit by
 * digit. `table` has room for PROBES words for each cut. */
static yk_status find_splitters(const yk_job *job, yk_slice keys, uint64_t *splitters,
                                int64_t *table)
{
    const int64_t words = (int64_t)(job->rank_count + 1) * PROBES;
    for (int64_t shift = 8 * yk_type_size(yk_slice_type(keys)); (shift -= PROBE_BITS) >= 0;) {
        for (int64_t word = 0; word < words; word++)
            table[word] = (int64_t)(splitters[word / PROBES] | (uint64_t)(word % PROBES) << shift);
        YK_TRY(yk_count_keys_before(job, keys, table, words));
        YK_TRY(yk_ranks_sum(job->runtime, table, words));
        for (int64_t cut = 0; cut <= job->rank_count; cut++) {
            int64_t digit = PROBES - 1;
            while (digit > 0 && table[cut * PROBES + digit] > job->cuts[cut])
                digit--;
            splitters[cut] |= (uint64_t)digit << shift;
        }
    }
    return YK_OK;
}

/* A row of `bounds` has, for each cut, where a rank's keys that equal the splitter begin and end.
 * Those that come before the cut are taken from the first ranks, which keeps the sort stable. */
static void share_out_equal_keys(const yk_job *job, const int64_t *bounds, int64_t *splits)
{
    const int64_t cuts = job->rank_count + 1;
    for (int64_t cut = 0; cut < cuts; cut++) {
        int64_t lacking = job->cuts[cut];
        for (int64_t rank = 0; rank < job->rank_count; rank++)
            lacking -= bounds[2 * (rank * cuts + cut)];
        for (int64_t rank = 0; rank < job->rank_count; rank++) {
            const int64_t *equal = &bounds[2 * (rank * cuts + cut)];
            const int64_t taken = yk_min(lacking, equal[1] - equal[0]);
            splits[rank * cuts + cut] = equal[0] + taken;
            lacking -= taken;
        }
    }
}

static yk_status find_splits(const yk_job *job, yk_slice keys, uint64_t *splitters, int64_t *table,
                             int64_t *splits)
{
    const int64_t cuts = job->rank_count + 1;
    int64_t *bounds = NULL;
    YK_TRY(find_splitters(job, keys, splitters, table));
    for (int64_t word = 0; word < 2 * cuts; word++)
        table[word] = (int64_t)(splitters[word / 2] + (uint64_t)(word % 2));
    YK_TRY(yk_count_keys_before(job, keys, table, 2 * cuts));
    for (int64_t cut = 0; cut < cuts; cut++)
        if (splitters[cut] == UINT64_MAX)
            table[2 * cut + 1] = yk_slice_rows(keys);
    YK_TRY(yk_all_gather(job, table, 2 * cuts, &bounds));
    share_out_equal_keys(job, bounds, splits);
    free(bounds);
    return YK_OK;
}

static yk_status send_runs(const yk_job *job, const int64_t *splits, yk_row_choice choice,
                           yk_slice slice)
{
    yk_slice copy;
    YK_TRY(yk_job_take_like(job, slice, &copy));
    YK_TRY(yk_gather_rows(job, yk_row_choice_of_all(choice), slice, copy));
    YK_TRY(yk_all_to_all(job, splits, choice, copy, slice));
    yk_job_give_back(job, copy);
    return YK_OK;
}

static yk_status merge_ranks(const yk_job *job, const yk_slice *slices, int count,
                             yk_row_choice choice)
{
    const size_t cuts = (size_t)job->rank_count + 1;
    uint64_t *splitters = calloc(cuts, sizeof *splitters);
    int64_t *table = calloc(cuts * PROBES, sizeof *table),
            *splits = calloc(cuts * cuts, sizeof *splits);
    yk_status status = splitters && table && splits
                           ? find_splits(job, slices[0], splitters, table, splits)
                           : YK_OUT_OF_MEMORY();
    for (int index = 0; status == YK_OK && index < count; index++)
        status = send_runs(job, splits, choice, slices[index]);
    free(splitters);
    free(table);
    free(splits);
    return status == YK_OK ? sort_slices(job, slices, count, choice) : status;
}

/* ---- The call ---- */

static yk_status sort_arrays(const yk_job *job, yk_array *const *arrays, int count,
                             yk_slice *slices)
{
    const int64_t rows = needs_order(arrays, count) ? yk_slice_rows(slices[0]) : 0;
    yk_row_choice choice;
    YK_TRY(yk_job_take(job, yk_order_type(rows), rows, &choice.rows));
    YK_TRY(yk_job_take(job, YK_I64, 0, &choice.count));
    for (int index = 1; index < count; index++) {
        if (rows > 0 && job->rank_count == 1)
            YK_TRY(yk_job_reserve_copy(job, arrays[index]));
        YK_TRY(yk_job_open(job, arrays[index], YK_INOUT, &slices[index]));
    }
    YK_TRY(sort_slices(job, slices, count, choice));
    /* In the simulator, the keys mean nothing. */
    if (job->rank_count > 1 && !yk_is_simulated())
        YK_TRY(merge_ranks(job, slices, count, choice));
    for (int index = 0; index < count; index++)
        YK_TRY(yk_job_close(job, slices[index]));
    return YK_OK;
}

static yk_status sort_steps(yk_job *job, yk_slice keys, yk_array *const *arrays, int count)
{
    yk_slice *slices = calloc((size_t)count, sizeof *slices);
    if (!slices)
        return YK_OUT_OF_MEMORY();
    slices[0] = keys;
    const yk_status status = sort_arrays(job, arrays, count, slices);
    free(slices);
    return status;
}

static yk_status sort_call(yk_array *const *arrays, int count)
{
    YK_TRY(yk_check_array(arrays[0], "keys", -1, YK_INOUT, YK_NUMBERS, arrays[0]));
    for (int index = 1; index < count; index++) {
        YK_TRY(
            yk_check_array(arrays[index], "values", index - 1, YK_INOUT, YK_ANY_ROWS, arrays[0]));
        YK_TRY(yk_check_not_among(arrays[index], arrays, index));
    }
    return yk_run_or_record("sort", sort_call, sort_steps, arrays, count);
}

yk_status yk_sort(yk_array *keys, int count, yk_array *const *values)
{
    return yk_make_call("yk_sort", sort_call, &(yk_call_arrays){{keys}, 1, {values}, 1, count});
}
