#include "plan/partition/flatten.h"

#include "base/status.h"

#include <math.h>
#include <stdlib.h>

enum {
    FINE_SLICES = 10, /* for each worker: rounding then costs less than a tenth */
    LONG_ROW = 256,   /* a part of a row that is this long runs as fast as a whole row */
    LEAST_PLANES = 4  /* of an accelerator's chunk that is worth rounding to whole planes */
};

/* Cores alone get about equal shares. Beside accelerators, their shares are not known yet. */
static bool is_coarse(int64_t slices, int workers, int cores)
{
    return cores > 0 && slices < FINE_SLICES * workers &&
           (cores < workers || 10 * slices < 9 * yk_ceil_div(slices, workers) * workers);
}

bool yk_flattening_pays(const yk_box *numbers, int axis, int workers, int cores)
{
    if (numbers->rank != 3 || numbers->axis[0].end < 2 || numbers->axis[1].end < 2)
        return false;
    const int64_t slices = numbers->axis[axis].end,
                  rows = yk_saturating_product(numbers->axis[0].end, numbers->axis[1].end);
    if (axis < 2)
        return is_coarse(slices, workers, cores);
    return rows >= workers && (slices < LONG_ROW * workers || !is_coarse(rows, workers, workers));
}

yk_box yk_flatten(const yk_loop *loop, const yk_box *box)
{
    const int64_t rows = yk_range_numbers(&loop->range).axis[1].end;
    return YK_BOX({box->axis[0].begin * rows + box->axis[1].begin,
                   (box->axis[0].end - 1) * rows + box->axis[1].end},
                  {0, 1}, box->axis[2]);
}

static bool wants_planes(const yk_loop_info *info, const yk_chunk *chunk, int64_t rows)
{
    return chunk->worker >= 0 && !chunk->on_host && info->workers[chunk->worker]->kind != YK_CPU &&
           yk_span_length(chunk->box.axis[0]) >= LEAST_PLANES * rows;
}

/* Among consecutive slabs, an accelerator's edges move down to whole planes, which gives it one
 * launch and contiguous halos. The slabs between two such edges stretch in proportion. */
static void round_to_planes(const yk_loop_info *info, yk_round *round, int64_t rows)
{
    yk_chunk *next = round->chunks, *const final = next + round->chunk_count - 1;
    for (const yk_chunk *chunk = next; chunk < final; chunk++)
        if (chunk->box.axis[0].end != chunk[1].box.axis[0].begin)
            return;
    int64_t edge = next->box.axis[0].begin;
    for (const yk_chunk *last = next; last <= final; last++) {
        if (last < final && !wants_planes(info, last, rows) && !wants_planes(info, last + 1, rows))
            continue;
        const yk_span from = {next->box.axis[0].begin, last->box.axis[0].end},
                      to = {edge, last < final ? yk_max(edge, from.end / rows * rows) : from.end};
        const double scale = (double)yk_span_length(to) / (double)yk_span_length(from);
        for (; next <= last; edge = next++->box.axis[0].end)
            next->box.axis[0] = (yk_span){
                edge, to.begin + llround(scale * (double)(next->box.axis[0].end - from.begin))};
    }
}

/* The end of one plane, whole planes, and the start of another. */
static yk_status add_boxes(yk_round *round, yk_chunk chunk, int64_t rows)
{
    chunk.outlook = (yk_span){chunk.outlook.begin / rows, yk_ceil_div(chunk.outlook.end, rows)};
    for (yk_span left = chunk.box.axis[0]; left.begin < left.end;) {
        const int64_t plane = left.begin / rows, row = left.begin % rows,
                      planes = row == 0 ? yk_max(1, yk_span_length(left) / rows) : 1;
        chunk.box.axis[0] = (yk_span){plane, plane + planes};
        chunk.box.axis[1] = (yk_span){row, yk_min(rows, row + yk_span_length(left))};
        YK_TRY(yk_round_add(round, chunk));
        left.begin += planes * yk_span_length(chunk.box.axis[1]);
    }
    return YK_OK;
}

yk_status yk_unflatten(const yk_loop *loop, const yk_loop_info *info, yk_round *round)
{
    const int64_t rows = yk_range_numbers(&loop->range).axis[1].end;
    round_to_planes(info, round, rows);
    const yk_round flat = *round;
    round->chunks = NULL;
    round->chunk_count = round->chunk_capacity = 0;
    yk_status status = YK_OK;
    for (int index = 0; status == YK_OK && index < flat.chunk_count; index++)
        status = add_boxes(round, flat.chunks[index], rows);
    free(flat.chunks);
    return status;
}
