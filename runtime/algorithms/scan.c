/* yk_scan. */
#include "algorithms/calls.h"
#include "algorithms/steps.h"

#include <stdlib.h>

enum {
    IN,
    OUT,
    TOTAL,
    ARRAYS
};

static yk_status share_total(const yk_job *job, yk_slice total, yk_array *scalar)
{
    int64_t own = 0, *all = NULL;
    YK_TRY(yk_slice_read(total, &own));
    YK_TRY(yk_all_gather(job, &own, 1, &all));
    own = all[job->rank_count - 1];
    free(all);
    return yk_set_on_all_ranks(scalar, &own);
}

static yk_status scan(const yk_job *job, yk_slice in, yk_array *const *arrays, yk_scan_kind kind)
{
    const bool across_ranks = job->rank_count > 1;
    yk_slice out, total = yk_slice_emptied(in);
    YK_TRY(yk_job_open(job, arrays[OUT], YK_OUT, &out));
    if (arrays[TOTAL])
        YK_TRY(across_ranks ? yk_job_take(job, yk_slice_type(in), 1, &total)
                            : yk_job_open(job, arrays[TOTAL], YK_OUT, &total));
    YK_TRY(yk_prefix_sums(job, in, out, kind, total, across_ranks));
    YK_TRY(yk_job_close(job, out));
    return arrays[TOTAL] && across_ranks ? share_total(job, total, arrays[TOTAL]) : YK_OK;
}

static yk_status check_same_type(const yk_array *array, const char *parameter, const yk_array *in)
{
    return array->info.type == in->info.type
               ? YK_OK
               : YK_FAIL(YK_ERROR_ARGUMENT, "'%s' holds %s, but 'in' holds %s", parameter,
                         yk_type_name(array->info.type), yk_type_name(in->info.type));
}

static yk_status check(yk_array *const *arrays)
{
    YK_TRY(yk_check_array(arrays[IN], "in", -1, YK_IN, YK_NUMBERS, arrays[IN]));
    YK_TRY(yk_check_array(arrays[OUT], "out", -1, YK_OUT, YK_NUMBERS, arrays[IN]));
    YK_TRY(check_same_type(arrays[OUT], "out", arrays[IN]));
    if (!arrays[TOTAL])
        return YK_OK;
    YK_TRY(yk_check_array(arrays[TOTAL], "total", -1, YK_OUT, YK_NUMBERS, NULL));
    YK_TRY(yk_check_not_among(arrays[TOTAL], arrays, TOTAL));
    return check_same_type(arrays[TOTAL], "total", arrays[IN]);
}

static yk_status exclusive_steps(yk_job *job, yk_slice in, yk_array *const *arrays, int count)
{
    (void)count;
    return scan(job, in, arrays, YK_EXCLUSIVE);
}

static yk_status inclusive_steps(yk_job *job, yk_slice in, yk_array *const *arrays, int count)
{
    (void)count;
    return scan(job, in, arrays, YK_INCLUSIVE);
}

static yk_status exclusive_call(yk_array *const *arrays, int count)
{
    YK_TRY(check(arrays));
    return yk_run_or_record("exclusive scan", exclusive_call, exclusive_steps, arrays, count);
}

static yk_status inclusive_call(yk_array *const *arrays, int count)
{
    YK_TRY(check(arrays));
    return yk_run_or_record("inclusive scan", inclusive_call, inclusive_steps, arrays, count);
}

yk_status yk_scan(yk_array *in, yk_array *out, yk_scan_kind kind, yk_array *total)
{
    if (kind != YK_EXCLUSIVE && kind != YK_INCLUSIVE)
        return YK_FAIL(YK_ERROR_ARGUMENT, "yk_scan: %d is not YK_EXCLUSIVE or YK_INCLUSIVE",
                       (int)kind);
    return yk_make_call("yk_scan", kind == YK_EXCLUSIVE ? exclusive_call : inclusive_call,
                        &(yk_call_arrays){.head = {in, out, total}, .head_count = ARRAYS});
}
