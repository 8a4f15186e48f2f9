#include "algorithms/job.h"

#include <stdlib.h>

enum {
    PAGE = 4096,
    STAGGER_STEP = 7 * 64
};

static bool has_rows_like(const yk_array *array, yk_type type, const yk_box *box)
{
    bool same = array->info.type == type && array->info.shape.rank == box->rank;
    for (int axis = 1; same && axis < box->rank; axis++)
        same = array->info.shape.extent[axis] == box->axis[axis].end;
    return same;
}

static int64_t rows_of(const yk_temporary *temporary)
{
    return temporary->array->info.shape.extent[0];
}

/* Of the unused ones with such rows: the shortest that is long enough, or else the longest. */
static yk_temporary *find_unused(const yk_algorithm_state *state, yk_type type, const yk_box *box)
{
    const int64_t rows = box->axis[0].end;
    yk_temporary *best = NULL;
    YK_EACH(yk_temporary, each, state->temporaries)
        if (!each->user && has_rows_like(each->array, type, box) &&
            (!best ||
             (rows_of(best) < rows ? rows_of(each) > rows_of(best)
                                   : rows_of(each) >= rows && rows_of(each) < rows_of(best))))
            best = each;
    return best;
}

/* It leaves the list first, since another thread may enter during the wait. */
static void discard(yk_runtime *runtime, const yk_temporary *temporary)
{
    yk_array *array = temporary->array;
    YK_REMOVE(runtime->algorithms.temporaries, temporary - runtime->algorithms.temporaries.items);
    if (yk_array_await(array, &array->host.box, YK_OUT) != YK_OK)
        yk_in_flight_finish(runtime);
    yk_array_remove(runtime, array);
}

/* It has room for an array that grows a little at each step. */
static yk_status add(const yk_job *job, yk_type type, const yk_box *box, yk_temporary **added)
{
    yk_algorithm_state *state = &job->runtime->algorithms;
    yk_shape shape = {.rank = box->rank};
    for (int axis = 0; axis < box->rank; axis++)
        shape.extent[axis] = box->axis[axis].end;
    shape.extent[0] += shape.extent[0] / 8 + 1;
    yk_array *array = NULL;
    const uint64_t number = ++state->temporaries_made;
    YK_TRY(yk_array_memory_check(job->runtime, yk_box_volume(box) * yk_type_size(type)));
    YK_TRY(YK_RESERVE(state->temporaries, state->temporaries.count + 1));
    YK_TRY(yk_array_allocate(type, &shape, (int64_t)(number * STAGGER_STEP % PAGE), &array));
    array->runtime = job->runtime;
    /* Apart from the program's arrays, and from other ranks' temporaries, in a trace. */
    array->number = (uint64_t)(job->rank + 1) << 40 | number;
    *added = &state->temporaries.items[state->temporaries.count++];
    (*added)->array = array;
    return YK_OK;
}

static yk_status take(const yk_job *job, yk_type type, const yk_box *box, yk_slice *slice)
{
    yk_temporary *found = find_unused(&job->runtime->algorithms, type, box);
    if (!found || rows_of(found) < box->axis[0].end) {
        if (found)
            discard(job->runtime, found);
        YK_TRY(add(job, type, box, &found));
    }
    found->user = job;
    found->lead = job->lead;
    *slice = (yk_slice){.array = found->array, .box = *box};
    return YK_OK;
}

yk_status yk_job_take(const yk_job *job, yk_type type, int64_t rows, yk_slice *slice)
{
    const yk_box box = YK_BOX({0, rows});
    return take(job, type, &box, slice);
}

yk_status yk_job_take_like(const yk_job *job, yk_slice model, yk_slice *slice)
{
    return take(job, yk_slice_type(model), &model.box, slice);
}

yk_status yk_job_reserve_copy(const yk_job *job, const yk_array *array)
{
    yk_slice copy;
    YK_TRY(take(job, array->info.type, &array->host.box, &copy));
    yk_job_give_back(job, copy);
    return YK_OK;
}

void yk_job_give_back(const yk_job *job, yk_slice slice)
{
    YK_EACH(yk_temporary, each, job->runtime->algorithms.temporaries)
        if (each->array == slice.array)
            each->user = NULL;
}

void yk_job_give_all_back(const yk_job *job)
{
    YK_EACH(yk_temporary, each, job->runtime->algorithms.temporaries)
        if (each->user == job)
            each->user = NULL;
}

static const yk_temporary *find_left_by(const yk_algorithm_state *state, const yk_array *lead)
{
    YK_EACH(const yk_temporary, each, state->temporaries)
        if (!each->user && each->lead == lead)
            return each;
    return NULL;
}

void yk_temporaries_free(yk_runtime *runtime, const yk_array *lead)
{
    yk_algorithm_state *state = &runtime->algorithms;
    if (lead) {
        for (const yk_temporary *left = NULL; (left = find_left_by(state, lead));)
            discard(runtime, left);
        return;
    }
    YK_EACH(const yk_temporary, each, state->temporaries)
        yk_array_remove(runtime, each->array);
    free(state->temporaries.items);
}
