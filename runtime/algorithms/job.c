#include "algorithms/job.h"

#include "api/distributed_submit.h"
#include "backend/cpu/host_memory.h"
#include "base/invariant.h"
#include "exec/mpi/communicator.h"
#include "nested/scope.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* More than a job makes for its own steps, and for each of its arrays. */
    MOST_SUBMISSIONS = 1024,
    MOST_SUBMISSIONS_PER_ARRAY = 8,
    /* What a sort takes for each row, besides one copy of an array. */
    TEMPORARY_BYTES_PER_ROW = 32
};

/* ---- A rank's rows ---- */

/* The lead's own blocks, if they lie in the order of the ranks; and else equal parts. */
static void choose_cuts(yk_job *job)
{
    const int64_t rows = job->lead->info.shape.extent[0];
    int64_t *cuts = job->cuts;
    bool is_in_order = true;
    YK_INVARIANT(job->rank_count > 0);
    for (int rank = 0; rank < job->rank_count; rank++) {
        const yk_box block = yk_distribution_block(&job->lead->distributed->distribution, rank);
        is_in_order &= yk_box_is_empty(&block) || block.axis[0].begin == cuts[rank];
        cuts[rank + 1] = cuts[rank] + yk_span_length(block.axis[0]);
    }
    if (is_in_order && cuts[job->rank_count] == rows)
        return;
    for (int rank = 0; rank <= job->rank_count; rank++)
        cuts[rank] = rank * (rows / job->rank_count) + yk_min(rank, rows % job->rank_count);
}

static yk_box rows_of_rank(const yk_job *job, const yk_array *array, int rank)
{
    yk_box box = yk_box_of_shape(&array->info.shape);
    YK_INVARIANT(job->cuts);
    box.axis[0] = (yk_span){job->cuts[rank], job->cuts[rank + 1]};
    return box;
}

static yk_status plan_opening(const yk_job *job, yk_exchange *exchange, yk_array *array,
                              yk_mode mode, yk_block **block)
{
    yk_distributed_array *distributed = array->distributed;
    const yk_box own = rows_of_rank(job, array, job->rank);
    YK_TRY(yk_ghosts_choose(exchange, distributed, &own, block));
    if (!(mode & YK_IN) || yk_distributed_is_everywhere(distributed, &array->host.box))
        return YK_OK;
    for (int peer = 0; peer < job->rank_count; peer++) {
        const yk_box theirs = rows_of_rank(job, array, peer);
        if (peer != job->rank && !yk_box_is_empty(&theirs))
            YK_TRY(yk_ghosts_send(exchange, distributed, peer, &theirs, true));
    }
    if (!yk_box_is_empty(&own)) {
        YK_TRY(yk_ghosts_receive(exchange, distributed, *block, &own, true));
        YK_TRY(yk_ghosts_fill(exchange, distributed, *block, &own));
    }
    return yk_exchange_dispatch(exchange);
}

/* A host task has all of the array on its own rank. */
static yk_status open_in_host_task(const yk_job *job, yk_mode mode, yk_slice *slice)
{
    yk_box local = slice->box;
    YK_TRY(yk_scope_locate(job->runtime, &slice->array, &local, mode));
    for (int axis = 0; axis < local.rank; axis++)
        slice->origin[axis] = -local.axis[axis].begin;
    return YK_OK;
}

yk_status yk_job_open(const yk_job *job, yk_array *array, yk_mode mode, yk_slice *slice)
{
    *slice = (yk_slice){.array = array, .box = yk_box_of_shape(&array->info.shape)};
    if (job->runtime->scope && !yk_runtime_has_array(job->runtime, array))
        return open_in_host_task(job, mode, slice);
    yk_array_borrow(array);
    if (!array->distributed)
        return YK_OK;
    yk_exchange exchange;
    yk_block *block = NULL;
    YK_TRY(yk_ranks_begin_batch(job->runtime, &exchange));
    YK_TRY(yk_ranks_end_batch(job->runtime, &exchange,
                              plan_opening(job, &exchange, array, mode, &block), false));
    slice->array = block->array;
    slice->whole = array;
    memcpy(slice->origin, block->origin, sizeof block->origin);
    *slice = yk_slice_part(*slice, job->cuts[job->rank],
                           job->cuts[job->rank + 1] - job->cuts[job->rank]);
    return YK_OK;
}

typedef struct block_search {
    const yk_array *array;
    yk_block *found;
} block_search;

static yk_status match_block(yk_block *block, void *context)
{
    block_search *search = context;
    search->found = block->array == search->array ? block : search->found;
    return YK_OK;
}

static yk_status plan_closing(const yk_job *job, yk_exchange *exchange, const yk_slice *slice)
{
    yk_distributed_array *distributed = slice->whole->distributed;
    block_search search = {slice->array, NULL};
    YK_TRY(yk_distributed_each_block(distributed, match_block, &search));
    YK_TRY(yk_distributed_outdate(distributed, &slice->whole->host.box));
    for (int rank = 0; rank < job->rank_count; rank++) {
        const yk_box box = rows_of_rank(job, slice->whole, rank);
        YK_TRY(rank == job->rank ? yk_ghosts_return(exchange, distributed, search.found, &box, true)
                                 : yk_ghosts_accept(exchange, distributed, rank, &box, true));
    }
    return yk_exchange_dispatch(exchange);
}

yk_status yk_job_close(const yk_job *job, yk_slice slice)
{
    yk_exchange exchange;
    if (!slice.whole)
        return YK_OK;
    YK_TRY(yk_ranks_begin_batch(job->runtime, &exchange));
    return yk_ranks_end_batch(job->runtime, &exchange, plan_closing(job, &exchange, &slice), false);
}

/* ---- The host's use of a temporary ---- */

static yk_status copy_on_host(yk_slice slice, void *elements, yk_mode mode)
{
    const yk_box box = yk_box_shifted(&slice.box, slice.origin, -1);
    YK_TRY(yk_array_settle(slice.array, &box, mode));
    const yk_view view = yk_array_host_place(slice.array, &box).view,
                  dense = yk_view_dense(elements, &box);
    yk_host_copy(mode == YK_IN ? &dense : &view, mode == YK_IN ? &view : &dense,
                 yk_type_size(yk_slice_type(slice)));
    return YK_OK;
}

yk_status yk_slice_read(yk_slice slice, void *elements)
{
    return copy_on_host(slice, elements, YK_IN);
}

yk_status yk_slice_write(yk_slice slice, const void *elements)
{
    return copy_on_host(slice, (void *)elements, YK_OUT);
}

/* ---- Where it runs ---- */

static bool suits(const yk_device *device, int64_t rows, yk_array *const *arrays, int count)
{
    double row_bytes = 8;
    for (int index = 0; index < count; index++) {
        if (!arrays[index])
            continue;
        if (device->lacks_doubles &&
            (arrays[index]->info.type == YK_F64 || arrays[index]->info.type == YK_C64))
            return false;
        yk_box row = arrays[index]->host.box;
        row.axis[0].end = 1;
        row_bytes = fmax(row_bytes, (double)yk_array_info_bytes(&arrays[index]->info, &row));
    }
    return (double)rows * row_bytes <= (double)device->largest_buffer &&
           (double)rows * (2 * row_bytes + TEMPORARY_BYTES_PER_ROW) <=
               (double)device->info.memory_bytes;
}

/* Where the lead is, is known only once its writers have run. But a host function may be waiting
 * for the caller, so with one of those under way, the latest knowledge has to do. */
static yk_status await_writers(yk_runtime *runtime, yk_slice lead)
{
    yk_requirement use = {lead.array, yk_box_shifted(&lead.box, lead.origin, -1), false, -1};
    yk_command host = {.kind = YK_COMMAND_JOIN, .requirements = {.items = &use, .count = 1}};
    yk_window_flush(runtime);
    yk_in_flight_collect(runtime);
    return runtime->planner.retired < runtime->window.calls_end
               ? YK_OK
               : yk_in_flight_wait_for_users(runtime, &host);
}

static yk_status choose_devices(yk_job *job, yk_slice lead, yk_array *const *arrays, int count)
{
    const yk_machine *machine = &job->runtime->machine;
    const yk_device *accelerator = &machine->devices[machine->core_count];
    const int64_t rows = yk_slice_rows(lead);
    job->kind = machine->core_count > 0 ? YK_CPU : accelerator->info.kind;
    if (machine->core_count == 0 || machine->device_count == machine->core_count || rows == 0 ||
        yk_fp_mode_get() != (job->runtime->defaults.fp_mode & YK_FP_FLUSHING) ||
        !suits(accelerator, rows, arrays, count))
        return YK_OK;
    YK_TRY(await_writers(job->runtime, lead));
    const int64_t begin = __atomic_load_n(&lead.array->device_rows.begin, __ATOMIC_ACQUIRE),
                  end = __atomic_load_n(&lead.array->device_rows.end, __ATOMIC_ACQUIRE);
    if (begin < end &&
        yk_min(end, -lead.origin[0] + rows) - yk_max(begin, -lead.origin[0]) > rows / 2)
        job->kind = accelerator->info.kind;
    return YK_OK;
}

/* ---- Running ---- */

static yk_status join_ranks(yk_job *job, const char *name, yk_array *const *arrays, int count)
{
    uint64_t hash = yk_hash_text(YK_HASH_START, name);
    for (int index = 0; index < count; index++)
        hash = yk_hash_word(hash, arrays[index] ? arrays[index]->distributed->number + 1 : 0);
    yk_ranks_log_array_call(job->lead, YK_CALL_SUBMIT, hash);
    job->cuts = calloc((size_t)job->rank_count + 1, sizeof *job->cuts);
    if (!job->cuts)
        return YK_OUT_OF_MEMORY();
    choose_cuts(job);
    return YK_OK;
}

static yk_status run_steps(yk_job *job, const char *name, yk_job_steps steps,
                           yk_array *const *arrays, int count)
{
    yk_slice lead;
    if (job->runtime->ranks)
        YK_TRY(join_ranks(job, name, arrays, count));
    YK_TRY(yk_job_open(job, job->lead, YK_IN, &lead));
    YK_TRY(choose_devices(job, lead, arrays, count));
    return steps(job, lead, arrays, count);
}

yk_status yk_job_run(const char *name, yk_job_steps steps, yk_array *const *arrays, int count)
{
    yk_runtime *runtime = arrays[0]->runtime;
    yk_job job = {.runtime = runtime,
                  .lead = arrays[0],
                  .rank = runtime->scope ? 0 : yk_rank(runtime),
                  .rank_count = runtime->scope ? 1 : yk_rank_count(runtime)};
    /* A replay has not waited for room yet. */
    yk_in_flight_limit(runtime);
    yk_recorder *recorder = runtime->ranks ? runtime->recorder : NULL;
    const uint64_t submissions = recorder ? recorder->submissions : 0;
    const yk_status status = run_steps(&job, name, steps, arrays, count);
    /* The ranks have made different numbers of submissions, and must number the next alike. */
    if (recorder)
        recorder->submissions =
            submissions + MOST_SUBMISSIONS + (uint64_t)count * MOST_SUBMISSIONS_PER_ARRAY;
    yk_job_give_all_back(&job);
    free(job.cuts);
    return status == YK_ERROR_ARGUMENT ? status : yk_comm_abort(status);
}
