/* yk_migrate. Each rank sorts its rows by where they go, and sends each other rank one run. */
#include "algorithms/calls.h"
#include "algorithms/generic_kernel.h"
#include "algorithms/reshape.h"
#include "algorithms/steps.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct migration {
    yk_slice destinations; /* this rank's, sorted */
    yk_row_choice order;
    int64_t *splits; /* see yk_all_to_all */
    int64_t *cuts;   /* the new ones */
} migration;

static yk_status find_splits(const yk_job *job, yk_slice ranks, migration *m)
{
    const int64_t rows = yk_slice_rows(ranks);
    int64_t *own = m->cuts; /* until they are worked out */
    YK_TRY(yk_job_take(job, yk_order_type(rows), rows, &m->order.rows));
    YK_TRY(yk_job_take(job, YK_I64, 0, &m->order.count));
    YK_TRY(yk_job_take_like(job, ranks, &m->destinations));
    YK_TRY(yk_gather_rows(job, yk_row_choice_of_all(m->order), ranks, m->destinations));
    YK_TRY(yk_radix_sort(job, m->destinations, m->order.rows, true));
    for (int rank = 0; rank <= job->rank_count; rank++)
        own[rank] = (int64_t)(yk_ordinal_of_zero(yk_slice_type(ranks)) + (uint64_t)rank);
    YK_TRY(yk_count_keys_before(job, m->destinations, own, job->rank_count + 1));
    return yk_all_gather(job, own, job->rank_count + 1, &m->splits);
}

/* ---- Ranks that do not exist ---- */

static yk_status read_integer(yk_slice slice, int64_t row, int64_t *integer)
{
    const yk_type type = yk_slice_type(slice);
    yk_value value;
    YK_TRY(yk_slice_read(yk_slice_part(slice, row, 1), &value));
    *integer = yk_widen_integer(yk_load_bits(&value, 0, yk_type_size(type)), type);
    return YK_OK;
}

/* `place` is in the culprit's sorted rows. */
static yk_status refuse_row(const yk_job *job, const migration *m, int culprit, int64_t place)
{
    int64_t own[2] = {0}, *all = NULL;
    if (job->rank == culprit) {
        YK_TRY(read_integer(m->order.rows, place, &own[0]));
        YK_TRY(read_integer(m->destinations, place, &own[1]));
    }
    YK_TRY(yk_all_gather(job, own, 2, &all));
    const int64_t *found = &all[2 * (int64_t)culprit];
    yk_fail(YK_ERROR_ARGUMENT,
            "row %" PRId64 " is to go to rank %" PRId64 ", but the ranks are 0 to %d",
            found[0] + (job->cuts ? job->cuts[culprit] : 0), found[1], job->rank_count - 1);
    free(all);
    return YK_ERROR_ARGUMENT;
}

static yk_status check_destinations(const yk_job *job, const migration *m)
{
    for (int rank = 0; rank < job->rank_count; rank++) {
        const int64_t *splits = &m->splits[(int64_t)rank * (job->rank_count + 1)];
        const int64_t rows =
            job->cuts ? job->cuts[rank + 1] - job->cuts[rank] : yk_slice_rows(m->destinations);
        if (splits[0] > 0 || splits[job->rank_count] < rows)
            return refuse_row(job, m, rank, splits[0] > 0 ? 0 : splits[job->rank_count]);
    }
    return YK_OK;
}

/* ---- Moving ---- */

static yk_status move_array(yk_job *job, const migration *m, yk_array *array)
{
    yk_slice from, sorted, to;
    yk_distribution distribution = {0};
    YK_TRY(yk_job_open(job, array, YK_IN, &from));
    YK_TRY(yk_job_take_like(job, from, &sorted));
    YK_TRY(yk_gather_rows(job, m->order, from, sorted));
    yk_status status =
        yk_distribution_of_rows(&distribution, &array->info.shape, m->cuts, job->rank_count);
    if (status == YK_OK)
        status = yk_ranks_reshape(array, &distribution, false);
    yk_distribution_free(&distribution);
    YK_TRY(status);
    yk_job afterwards = *job;
    afterwards.cuts = m->cuts;
    YK_TRY(yk_job_open(&afterwards, array, YK_OUT, &to));
    YK_TRY(yk_all_to_all(job, m->splits, m->order, sorted, to));
    yk_job_give_back(job, sorted);
    return yk_job_close(&afterwards, to);
}

static yk_status migrate(yk_job *job, yk_slice ranks, yk_array *const *arrays, int count,
                         migration *m)
{
    YK_TRY(find_splits(job, ranks, m));
    /* In the simulator, the values mean nothing. */
    if (yk_is_simulated())
        return YK_OK;
    YK_TRY(check_destinations(job, m));
    for (int cut = 0; cut <= job->rank_count; cut++) {
        m->cuts[cut] = 0;
        for (int64_t sender = 0; sender < job->rank_count; sender++)
            m->cuts[cut] += m->splits[sender * (job->rank_count + 1) + cut];
    }
    for (int index = 0; job->rank_count > 1 && index < count; index++)
        YK_TRY(move_array(job, m, arrays[index]));
    return YK_OK;
}

static yk_status migrate_steps(yk_job *job, yk_slice ranks, yk_array *const *arrays, int count)
{
    migration m = {.cuts = calloc((size_t)job->rank_count + 1, sizeof(int64_t))};
    const yk_status status = m.cuts ? migrate(job, ranks, arrays, count, &m) : YK_OUT_OF_MEMORY();
    free(m.cuts);
    free(m.splits);
    return status;
}

static yk_status migrate_call(yk_array *const *arrays, int count)
{
    YK_TRY(yk_refuse_in_host_task(arrays[0]->runtime));
    YK_TRY(yk_check_array(arrays[0], "ranks", -1, YK_INOUT, YK_INTEGERS, arrays[0]));
    for (int index = 1; index < count; index++) {
        YK_TRY(
            yk_check_array(arrays[index], "arrays", index - 1, YK_INOUT, YK_ANY_ROWS, arrays[0]));
        YK_TRY(yk_check_not_among(arrays[index], arrays, index));
    }
    for (int index = 0; index < count; index++)
        YK_TRY(yk_check_created(arrays[index]));
    return yk_run_or_record("migration", migrate_call, migrate_steps, arrays, count);
}

yk_status yk_migrate(yk_array *ranks, int count, yk_array *const *arrays)
{
    return yk_make_call("yk_migrate", migrate_call,
                        &(yk_call_arrays){{ranks}, 1, {arrays}, 1, count});
}
