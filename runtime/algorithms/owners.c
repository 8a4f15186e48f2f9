/* Which rank owns an element: for the host, and for a whole array of positions. */
#include "algorithms/calls.h"
#include "algorithms/generic_kernel.h"
#include "plan/distributed/distributed_array.h"

#include <stdlib.h>

int yk_array_owner(const yk_array *array, const int64_t *indices)
{
    if (!array || !indices)
        return -1;
    yk_box element = array->host.box;
    for (int axis = 0; axis < element.rank; axis++) {
        const int64_t extent = element.axis[axis].end;
        int64_t index = indices[axis];
        if (array->info.periodic[axis] && extent > 0)
            index = (index % extent + extent) % extent;
        if (index < 0 || index >= extent)
            return -1;
        element.axis[axis] = (yk_span){index, index + 1};
    }
    if (!array->distributed)
        return 0;
    yk_cell cell = yk_cells_of(&array->distributed->distribution, &element, YK_ANY_RANK);
    return yk_cell_next(&cell) ? cell.owner : -1;
}

/* ---- The kernel ---- */

/* The table has the number of elements, and of the axes that are cut. For each of those follow its
 * stride, extent, tile size or 0, and number of places, and then its cuts. Last is each place's
 * rank. */
/* clang-format off */
YK_SHARED(look_up,
    static inline int64_t owner_in(const int64_t *table, int64_t position)
    {
        int64_t place = 0, at = 2;
        if (position < 0 || position >= table[0])
            return -1;
        for (int64_t axis = 0; axis < table[1]; axis++) {
            const int64_t index = position / table[at] % table[at + 1];
            const int64_t tile = table[at + 2], places = table[at + 3];
            int64_t low = 0, high = places;
            while (tile == 0 && high - low > 1) {
                const int64_t middle = (low + high) / 2;
                if (table[at + 4 + middle] <= index)
                    low = middle;
                else
                    high = middle;
            }
            place = place * places + (tile == 0 ? low : index / tile % places);
            at += 4 + places;
        }
        return table[at + place];
    }
)
/* clang-format on */

static yk_status look_up_on_cores(const yk_launch *launch)
{
    const int64_t rows = yk_launch_value(launch, 3), block = yk_launch_value(launch, 4);
    const yk_type type = (yk_type)yk_launch_value(launch, 5);
    const int64_t cell_size = yk_type_size(type), rank_size = yk_launch_value(launch, 6);
    const uint64_t sign = yk_type_is_signed_integer(type) ? (uint64_t)1 << (8 * cell_size - 1) : 0;
    void *ranks = yk_launch_elements(launch, 0, rank_size);
    const void *cells = yk_launch_elements(launch, 1, cell_size);
    const int64_t *table = yk_launch_elements(launch, 2, 8),
                  end = yk_min(rows, launch->range.axis[0].end * block);
    for (int64_t row = launch->range.axis[0].begin * block; row < end; row++) {
        const int64_t position = (int64_t)((yk_load_bits(cells, row, cell_size) ^ sign) - sign);
        yk_store_bits(ranks, row, rank_size, (uint64_t)owner_in(table, position));
    }
    return YK_OK;
}

/* A GPU's thread has one row. */
static const yk_generic_kernel look_up_owners = {
    .name = "yk_array_owners",
    .params = {YK_GENERIC_PARAM(OUT, ranks), YK_GENERIC_PARAM(IN, cells),
               YK_GENERIC_PARAM(IN, table), YK_GENERIC_PARAM(VALUE, rows),
               YK_GENERIC_PARAM(VALUE, block), YK_GENERIC_PARAM(VALUE, cell_type),
               YK_GENERIC_PARAM(VALUE, rank_size)},
    .cpu = look_up_on_cores,
    .shared = look_up_yk_text,
    .body = YK_GENERIC_BODY(
        { YK_AT(ranks, i) = (number)owner_in(&YK_AT(table, 0), (int64_t)YK_AT(cells, i)); })};

/* ---- The call ---- */

enum {
    CELLS,
    RANKS,
    GRID,
    ARRAYS
};

/* Returns the table's end. */
static int64_t *write_table(const yk_array *grid, int64_t *table)
{
    const yk_distribution *spread = grid->distributed ? &grid->distributed->distribution : NULL;
    int64_t *word = table + 2, stride = table[0] = yk_box_volume(&grid->host.box), all_places = 1;
    for (int axis = 0; spread && table[0] > 0 && axis < spread->shape.rank; axis++) {
        const int64_t places = spread->grid.extent[axis];
        const bool is_cyclic = yk_distribution_is_cyclic(spread);
        stride /= spread->shape.extent[axis];
        if (places == 1)
            continue;
        table[1]++;
        all_places *= places;
        *word++ = stride;
        *word++ = spread->shape.extent[axis];
        *word++ = is_cyclic ? spread->tile.extent[axis] : 0;
        *word++ = places;
        for (int64_t place = 0; place < places; place++)
            *word++ = is_cyclic ? 0 : spread->cuts[axis][place];
    }
    for (int64_t place = 0; place < all_places; place++)
        *word++ = spread && spread->ranks ? spread->ranks[place] : place;
    return word;
}

static yk_status make_table(const yk_job *job, const yk_array *grid, yk_slice *slice)
{
    int64_t *table = calloc(2 + (YK_MAX_AXES + 1) * (4 + (size_t)job->rank_count), sizeof *table);
    if (!table)
        return YK_OUT_OF_MEMORY();
    yk_status status = yk_job_take(job, YK_I64, write_table(grid, table) - table, slice);
    if (status == YK_OK)
        status = yk_slice_write(*slice, table);
    free(table);
    return status;
}

static yk_status owners_steps(yk_job *job, yk_slice cells, yk_array *const *arrays, int count)
{
    const int64_t rows = yk_slice_rows(cells),
                  block = job->kind == YK_CPU ? yk_job_block_rows(job) : 1;
    yk_slice table, ranks;
    (void)count;
    YK_TRY(make_table(job, arrays[GRID], &table));
    YK_TRY(yk_job_open(job, arrays[RANKS], YK_OUT, &ranks));
    YK_TRY(yk_job_launch(
        job, &look_up_owners, yk_ceil_div(rows, block),
        (yk_slice[]){yk_slice_overwritten(ranks), cells, table},
        (int64_t[]){rows, block, yk_slice_type(cells), yk_type_size(yk_slice_type(ranks))}));
    return yk_job_close(job, ranks);
}

static yk_status owners_call(yk_array *const *arrays, int count)
{
    const yk_array *cells = arrays[CELLS];
    YK_TRY(yk_refuse_in_host_task(cells->runtime));
    if (!arrays[GRID])
        return YK_FAIL(YK_ERROR_ARGUMENT, "'grid' is NULL");
    YK_TRY(yk_check_array(cells, "cells", -1, YK_IN, YK_INTEGERS, cells));
    YK_TRY(yk_check_array(arrays[RANKS], "ranks", -1, YK_OUT, YK_INTEGERS, cells));
    if (!yk_type_is_signed_integer(arrays[RANKS]->info.type))
        return YK_FAIL(YK_ERROR_ARGUMENT, "'ranks' holds %s, which cannot be -1",
                       yk_type_name(arrays[RANKS]->info.type));
    YK_TRY(yk_check_holds(arrays[RANKS], "ranks", yk_rank_count(cells->runtime)));
    return yk_run_or_record("owners", owners_call, owners_steps, arrays, count);
}

yk_status yk_array_owners(const yk_array *grid, yk_array *cells, yk_array *ranks)
{
    return yk_make_call(
        "yk_array_owners", owners_call,
        &(yk_call_arrays){.head = {cells, ranks, (yk_array *)grid}, .head_count = ARRAYS});
}
