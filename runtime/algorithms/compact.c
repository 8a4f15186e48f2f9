/* yk_compact: count each block's flags, scan the counts, list the kept rows, and gather those. */
#include "algorithms/calls.h"
#include "algorithms/generic_kernel.h"
#include "algorithms/steps.h"

#include <stdlib.h>

/* The sources follow, and then as many targets. */
enum {
    FLAGS,
    KEPT,
    SOURCES
};

/* ---- Kernels ---- */

YK_ALWAYS_INLINE int64_t count_set(const void *flags, int64_t size, yk_span span)
{
    int64_t count = 0;
    for (int64_t row = span.begin; row < span.end; row++)
        count += yk_load_bits(flags, row, size) != 0;
    return count;
}

static yk_status count_on_cores(const yk_launch *launch)
{
    const int64_t rows = yk_launch_value(launch, 2), block = yk_launch_value(launch, 3),
                  size = yk_launch_value(launch, 4);
    int64_t *counts = yk_launch_elements(launch, 0, 8);
    const void *flags = yk_launch_elements(launch, 1, size);
    for (int64_t i = launch->range.axis[0].begin; i < launch->range.axis[0].end; i++) {
        const yk_span span = yk_block_span(i, block, rows);
        counts[i] = size == 1   ? count_set(flags, 1, span)
                    : size == 4 ? count_set(flags, 4, span)
                                : count_set(flags, size, span);
    }
    return YK_OK;
}

static const yk_generic_kernel count_flags = {
    .name = "yk_compact_count",
    .params = {YK_GENERIC_PARAM(OUT, counts), YK_GENERIC_PARAM(IN, flags),
               YK_GENERIC_PARAM(VALUE, rows), YK_GENERIC_PARAM(VALUE, block),
               YK_GENERIC_PARAM(VALUE, flag_size)},
    .cpu = count_on_cores,
    .body = YK_GENERIC_BODY({
        int64_t count = 0;
        for (int64_t row = i * block; row < (i + 1) * block && row < rows; row++)
            count += YK_AT(flags, row) != 0;
        YK_AT(counts, i) = count;
    })};

/* Every row is stored, and the next replaces it unless it is kept. That takes no branch. */
YK_ALWAYS_INLINE void list_set(const void *flags, int64_t flag_size, int64_t row, void *order,
                               int64_t order_size, yk_span places)
{
    for (int64_t place = places.begin; place < places.end; row++) {
        yk_store_bits(order, place, order_size, (uint64_t)row);
        place += yk_load_bits(flags, row, flag_size) != 0;
    }
}

static yk_status list_on_cores(const yk_launch *launch)
{
    const int64_t rows = yk_launch_value(launch, 5), block = yk_launch_value(launch, 6),
                  flag_size = yk_launch_value(launch, 7), order_size = yk_launch_value(launch, 8),
                  kept_size = yk_launch_value(launch, 9);
    void *order = yk_launch_elements(launch, 0, order_size);
    const void *flags = yk_launch_elements(launch, 1, flag_size);
    const int64_t *starts = yk_launch_elements(launch, 2, 8),
                  count = *(const int64_t *)yk_launch_elements(launch, 3, 8);
    for (int64_t i = launch->range.axis[0].begin; i < launch->range.axis[0].end; i++) {
        const yk_span places = {starts[i], (i + 1) * block < rows ? starts[i + 1] : count};
        if (order_size == 4 && flag_size == 1)
            list_set(flags, 1, i * block, order, 4, places);
        else if (order_size == 4 && flag_size == 4)
            list_set(flags, 4, i * block, order, 4, places);
        else
            list_set(flags, flag_size, i * block, order, order_size, places);
        if (i == 0 && kept_size > 0)
            yk_store_bits(yk_launch_elements(launch, 4, kept_size), 0, kept_size, (uint64_t)count);
    }
    return YK_OK;
}

static const yk_generic_kernel list_rows = {
    .name = "yk_compact_list",
    .params = {YK_GENERIC_PARAM(OUT, order), YK_GENERIC_PARAM(IN, flags),
               YK_GENERIC_PARAM(IN, starts), YK_GENERIC_PARAM(IN, count),
               YK_GENERIC_PARAM(OUT, kept), YK_GENERIC_PARAM(VALUE, rows),
               YK_GENERIC_PARAM(VALUE, block), YK_GENERIC_PARAM(VALUE, flag_size),
               YK_GENERIC_PARAM(VALUE, order_size), YK_GENERIC_PARAM(VALUE, kept_size)},
    .cpu = list_on_cores,
    .body = YK_GENERIC_BODY({
        int64_t place = YK_AT(starts, i);
        for (int64_t row = i * block; row < (i + 1) * block && row < rows; row++)
            if (YK_AT(flags, row) != 0) {
                YK_AT(order, place) = (number)row;
                place++;
            }
        if (i == 0 && kept_size > 0)
            YK_AT(kept, 0) = YK_AT(count, 0);
    })};

/* ---- Steps ---- */

/* `scalar` is the user's count, or NULL. */
static yk_status select_rows(const yk_job *job, yk_slice flags, yk_array *scalar,
                             yk_row_choice *choice)
{
    const int64_t rows = yk_slice_rows(flags), blocks = yk_job_blocks(job, rows);
    const int64_t values[] = {rows, yk_job_block_rows(job), yk_type_size(yk_slice_type(flags)),
                              yk_type_size(yk_order_type(rows)),
                              scalar ? yk_type_size(scalar->info.type) : 0};
    yk_slice starts;
    YK_TRY(yk_job_take(job, yk_order_type(rows), rows, &choice->rows));
    YK_TRY(yk_job_take(job, YK_I64, 1, &choice->count));
    YK_TRY(yk_job_take(job, YK_I64, blocks, &starts));
    yk_slice kept = yk_slice_emptied(starts);
    if (scalar)
        YK_TRY(yk_job_open(job, scalar, YK_OUT, &kept));
    YK_TRY(yk_job_launch(job, &count_flags, blocks,
                         (yk_slice[]){yk_slice_overwritten(starts), flags}, values));
    YK_TRY(yk_prefix_sums(job, starts, starts, YK_EXCLUSIVE, choice->count, false));
    return yk_job_launch(job, &list_rows, blocks,
                         (yk_slice[]){yk_slice_overwritten(choice->rows), flags, starts,
                                      choice->count, yk_slice_overwritten(kept)},
                         values);
}

static yk_status compact_in_one_process(yk_job *job, yk_slice flags, yk_array *const *arrays,
                                        int count)
{
    const int pairs = (count - SOURCES) / 2;
    yk_array *const *sources = arrays + SOURCES, *const *targets = sources + pairs;
    yk_row_choice choice;
    yk_slice from, to;
    for (int index = 0; index < pairs; index++)
        if (sources[index] == targets[index])
            YK_TRY(yk_job_reserve_copy(job, sources[index]));
    YK_TRY(select_rows(job, flags, arrays[KEPT], &choice));
    for (int index = 0; index < pairs; index++) {
        YK_TRY(yk_job_open(job, sources[index], YK_IN, &from));
        YK_TRY(yk_job_open(job, targets[index], YK_INOUT, &to));
        YK_TRY(from.array == to.array ? yk_gather_in_place(job, choice, to)
                                      : yk_gather_rows(job, choice, from, to));
    }
    return YK_OK;
}

/* Each rank's kept rows follow those of the rank before, and go to whoever has those places. */
static yk_status find_splits(const yk_job *job, yk_row_choice choice, int64_t *splits,
                             int64_t *total)
{
    int64_t own = 0, *counts = NULL;
    YK_TRY(yk_slice_read(choice.count, &own));
    YK_TRY(yk_all_gather(job, &own, 1, &counts));
    for (int sender = 0; sender < job->rank_count; *total += counts[sender++]) {
        counts[sender] = yk_is_simulated() ? 0 : counts[sender];
        for (int cut = 0; cut <= job->rank_count; cut++)
            *splits++ = yk_clamp(job->cuts[cut] - *total, 0, counts[sender]);
    }
    free(counts);
    return YK_OK;
}

static yk_status send_kept_rows(const yk_job *job, const int64_t *splits, yk_row_choice choice,
                                yk_array *source, yk_array *target)
{
    yk_slice from, kept, to;
    YK_TRY(yk_job_open(job, source, YK_IN, &from));
    YK_TRY(yk_job_open(job, target, YK_INOUT, &to));
    YK_TRY(yk_job_take_like(job, from, &kept));
    YK_TRY(yk_gather_rows(job, choice, from, yk_slice_overwritten(kept)));
    YK_TRY(yk_all_to_all(job, splits, choice, kept, to));
    yk_job_give_back(job, kept);
    return yk_job_close(job, to);
}

static yk_status compact_across_ranks(yk_job *job, yk_slice flags, yk_array *const *arrays,
                                      int count)
{
    const int pairs = (count - SOURCES) / 2;
    yk_row_choice choice;
    int64_t total = 0;
    YK_TRY(select_rows(job, flags, NULL, &choice));
    int64_t *splits =
        calloc((size_t)job->rank_count * ((size_t)job->rank_count + 1), sizeof *splits);
    yk_status status = splits ? find_splits(job, choice, splits, &total) : YK_OUT_OF_MEMORY();
    for (int index = SOURCES; status == YK_OK && index < SOURCES + pairs; index++)
        status = send_kept_rows(job, splits, choice, arrays[index], arrays[index + pairs]);
    free(splits);
    if (status != YK_OK || !arrays[KEPT])
        return status;
    yk_value value;
    yk_store_bits(&value, 0, yk_type_size(arrays[KEPT]->info.type), (uint64_t)total);
    return yk_set_on_all_ranks(arrays[KEPT], &value);
}

/* ---- The call ---- */

static yk_status check_pair(yk_array *const *arrays, int pairs, int index)
{
    yk_array *const *sources = arrays + SOURCES, *const *targets = sources + pairs;
    const yk_array *from = sources[index], *to = targets[index];
    YK_TRY(yk_check_array(from, "from", index, YK_IN, YK_ANY_ROWS, arrays[FLAGS]));
    YK_TRY(yk_check_array(to, "to", index, YK_OUT, YK_ANY_ROWS, arrays[FLAGS]));
    if (to->info.type != from->info.type || !yk_box_equal(&to->host.box, &from->host.box))
        return YK_FAIL(YK_ERROR_ARGUMENT, "'to[%d]' is %s of %s, but 'from[%d]' is %s of %s", index,
                       yk_box_format(&to->host.box).text, yk_type_name(to->info.type), index,
                       yk_box_format(&from->host.box).text, yk_type_name(from->info.type));
    YK_TRY(yk_check_not_among(from, sources, index));
    YK_TRY(yk_check_not_among(from, targets, index));
    YK_TRY(yk_check_not_among(to, sources, index));
    return yk_check_not_among(to, targets, index);
}

static yk_status compact_call(yk_array *const *arrays, int count)
{
    const yk_array *flags = arrays[FLAGS], *kept = arrays[KEPT];
    const int pairs = (count - SOURCES) / 2;
    YK_TRY(yk_check_array(flags, "flags", -1, YK_IN, YK_FLAGS, flags));
    for (int index = 0; index < pairs; index++)
        YK_TRY(check_pair(arrays, pairs, index));
    if (kept) {
        YK_TRY(yk_check_array(kept, "kept", -1, YK_OUT, YK_INTEGERS, NULL));
        YK_TRY(yk_check_holds(kept, "kept", flags->info.shape.extent[0]));
        YK_TRY(yk_check_not_among(kept, arrays, KEPT));
        YK_TRY(yk_check_not_among(kept, arrays + SOURCES, count - SOURCES));
    }
    return yk_run_or_record("compaction", compact_call,
                            flags->runtime->ranks ? compact_across_ranks : compact_in_one_process,
                            arrays, count);
}

yk_status yk_compact(yk_array *flags, int count, yk_array *const *from, yk_array *const *to,
                     yk_array *kept)
{
    return yk_make_call(
        "yk_compact", compact_call,
        &(yk_call_arrays){{flags, kept}, SOURCES, {from, to ? to : from}, 2, count});
}
