/* Iterations that read past a periodic end form a boundary. They run on small staged copies that
 * have the other end's values in place, so that the kernel needs neither padding nor a modulo. */
#include "backend/cpu/cpu.h"

#include "backend/cpu/host_memory.h"
#include "backend/cpu/variants.h"
#include "backend/launch.h"
#include "base/status.h"
#include "region/periodic.h"

#include <stdlib.h>
#include <string.h>

/* Staged copies of about this size stay in a core's private cache. */
enum {
    STAGE_BYTES = 256 * 1024,
    SLAB_ITERATIONS = 512 * 1024,
    CACHE_LINE = 64
};

static int64_t whole_lines(int64_t bytes)
{
    return (bytes / CACHE_LINE + 1) * CACHE_LINE;
}

static yk_status allocate(int64_t bytes, void **data)
{
    *data = aligned_alloc(CACHE_LINE, (size_t)whole_lines(bytes));
    return *data ? YK_OK : YK_OUT_OF_MEMORY();
}

static yk_status call_kernel(const yk_run *run, const yk_range *range, const yk_view *views)
{
    yk_view whole[YK_MAX_PARAMS];
    if (run->loop->on_blocks) {
        views = memcpy(whole, views, (size_t)run->loop->operand_count * sizeof *views);
        yk_launch_restore_indices(run->loop, whole);
    }
    const yk_launch launch = yk_launch_make(run->loop, range, views);
    return yk_cpu_call(run->loop, &launch, run->in_tile);
}

/* ---- Periodic boundaries ---- */

typedef struct boundary {
    const yk_run *run;
    yk_range range;
    yk_box boxes[YK_MAX_PARAMS]; /* of the copy, for an operand that owns one */
    int owners[YK_MAX_PARAMS];   /* the operand whose copy it uses, or -1 */
    int64_t bytes;
} boundary;

/* An access function may be called only during the submission, so it gets its whole chunk's box. */
static yk_box hull_in(const boundary *part, int index)
{
    const yk_operand *operand = &part->run->loop->operands[index];
    return operand->access.function ? part->run->places[index].view.box
                                    : yk_operand_hull(operand, &part->range);
}

/* Operands on one array share a copy if the loop may write it, as they share a device's allocation.
 */
static bool shares_copy(const yk_loop *loop, int owner, int other)
{
    return other == owner ||
           ((loop->variant & YK_ALIASED) && yk_param_is_array(loop->operands[other].param) &&
            loop->operands[other].array == loop->operands[owner].array);
}

static boundary plan_boundary(const yk_run *run, const yk_box *numbers)
{
    const yk_loop *loop = run->loop;
    boundary part = {.run = run, .range = yk_range_part(&run->range, numbers)};
    memset(part.owners, -1, sizeof part.owners);
    for (int owner = 0; owner < loop->operand_count; owner++) {
        const yk_operand *operand = &loop->operands[owner];
        if (!yk_param_is_array(operand->param) || part.owners[owner] >= 0)
            continue;
        const yk_box array = yk_box_of_shape(&operand->access.array.shape);
        part.boxes[owner] = hull_in(&part, owner);
        if (yk_box_contains(&array, &part.boxes[owner]))
            continue;
        for (int other = 0; other < loop->operand_count; other++)
            if (shares_copy(loop, owner, other)) {
                const yk_box hull = hull_in(&part, other);
                part.boxes[owner] = yk_box_hull(&part.boxes[owner], &hull);
                part.owners[other] = owner;
            }
        part.bytes += whole_lines(yk_array_info_bytes(&operand->access.array, &part.boxes[owner]));
    }
    return part;
}

static void stage_in(const boundary *part, int index, yk_view staged)
{
    const yk_operand *operand = &part->run->loop->operands[index];
    /* A task's boundary may write only part of an `out` box. */
    const yk_reads reads = operand->access.function || !operand->reads
                               ? (yk_reads){1, {staged.box}}
                               : yk_operand_reads(operand, &part->range);
    yk_view host = part->run->places[index].view;
    for (int box = 0; box < reads.count; box++)
        for (yk_periodic_part period =
                 yk_periodic_parts_of(&reads.boxes[box], &operand->access.array.shape);
             yk_periodic_part_next(&period);) {
            staged.box = period.box;
            host.box = period.source;
            yk_host_copy(&staged, &host, yk_type_size(operand->param->type));
        }
}

static void stage_out(const boundary *part, int index, yk_view staged)
{
    const yk_operand *operand = &part->run->loop->operands[index];
    yk_view host = part->run->places[index].view;
    if (!operand->access.function)
        staged.box = host.box = yk_access_written(&operand->access, &part->range);
    yk_host_copy(&host, &staged, yk_type_size(operand->param->type));
}

static yk_status run_staged(const boundary *part, const yk_view *chunk_views, char *space)
{
    const yk_loop *loop = part->run->loop;
    yk_view views[YK_MAX_PARAMS];
    for (int index = 0; index < loop->operand_count; index++) {
        views[index] = chunk_views[index];
        if (part->owners[index] == index) {
            views[index] = yk_view_dense(space, &part->boxes[index]);
            space += whole_lines(
                yk_array_info_bytes(&loop->operands[index].access.array, &part->boxes[index]));
        }
    }
    for (int index = 0; index < loop->operand_count; index++)
        if (part->owners[index] >= 0) {
            views[index] = views[part->owners[index]];
            views[index].box = hull_in(part, index);
            stage_in(part, index, views[index]);
        }
    YK_TRY(call_kernel(part->run, &part->range, views));
    for (int index = 0; index < loop->operand_count; index++)
        if (part->owners[index] >= 0 && yk_param_writes(loop->operands[index].param))
            stage_out(part, index, views[index]);
    return YK_OK;
}

/* Halves a boundary along the first axis where that makes its copies markedly smaller. */
static bool halve(const boundary *part, const yk_box *numbers, yk_box halves[2])
{
    for (int axis = 0; axis < numbers->rank; axis++) {
        const yk_span span = numbers->axis[axis];
        halves[0] = halves[1] = *numbers;
        halves[0].axis[axis].end = halves[1].axis[axis].begin =
            span.begin + yk_span_length(span) / 2;
        if (yk_span_length(span) > 1 &&
            plan_boundary(part->run, &halves[1]).bytes <= part->bytes / 3 * 2)
            return true;
    }
    return false;
}

static yk_status run_boundary(const yk_run *run, const yk_box *numbers, const yk_view *views)
{
    const boundary part = plan_boundary(run, numbers);
    yk_box halves[2];
    if (part.bytes > STAGE_BYTES && halve(&part, numbers, halves)) {
        YK_TRY(run_boundary(run, &halves[0], views));
        return run_boundary(run, &halves[1], views);
    }
    void *space = NULL;
    YK_TRY(allocate(part.bytes, &space));
    const yk_status status = run_staged(&part, views, space);
    free(space);
    return status;
}

/* ---- Chunks ---- */

static yk_status run_slab(const yk_run *run, const yk_box *slab, const yk_box *interior,
                          const yk_view *views)
{
    const yk_box inside = yk_box_intersection(slab, interior);
    if (!yk_box_is_empty(&inside)) {
        const yk_range range = yk_range_part(&run->range, &inside);
        YK_TRY(call_kernel(run, &range, views));
    }
    yk_box boundaries[YK_MAX_REMAINDERS];
    const int count = yk_box_subtract(slab, &inside, boundaries);
    for (int index = 0; index < count; index++)
        YK_TRY(run_boundary(run, &boundaries[index], views));
    return YK_OK;
}

/* A boundary at the rows' ends touches a cache line or two of every row. So the boundary runs slab
 * by slab, while those lines are still there from the interior. */
static int64_t slab_thickness(const yk_box *numbers, const yk_box *interior)
{
    const int last = numbers->rank - 1;
    const int64_t slices = numbers->axis[0].end;
    if (last == 0 || yk_box_is_empty(interior) ||
        yk_span_length(interior->axis[last]) == numbers->axis[last].end)
        return slices;
    return yk_clamp(SLAB_ITERATIONS / (yk_box_volume(numbers) / slices), 1, slices);
}

static yk_status run_interior_and_boundaries(const yk_run *run, const yk_view *views)
{
    if (!run->crosses_period)
        return call_kernel(run, &run->range, views);
    const yk_box numbers = yk_range_numbers(&run->range);
    yk_box interior = numbers, slab = numbers;
    for (int index = 0; index < run->loop->operand_count; index++)
        if (yk_param_is_array(run->loop->operands[index].param))
            yk_access_keep_interior(&run->loop->operands[index].access, &run->range, &interior);
    const int64_t thickness = slab_thickness(&numbers, &interior);
    for (yk_span *span = &slab.axis[0]; span->begin < numbers.axis[0].end;
         span->begin = span->end) {
        span->end = yk_min(span->begin + thickness, numbers.axis[0].end);
        YK_TRY(run_slab(run, &slab, &interior, views));
    }
    return YK_OK;
}

yk_status yk_cpu_run_on(const yk_run *run, yk_view *views)
{
    const yk_operand *operands = run->loop->operands;
    yk_status status = YK_OK;
    for (int index = 0; status == YK_OK && index < run->loop->operand_count; index++)
        if (operands[index].param->kind == YK_PARAM_SCRATCH)
            status =
                allocate(operands[index].scratch_count * yk_type_size(operands[index].param->type),
                         &views[index].data);
    if (status == YK_OK)
        status = run_interior_and_boundaries(run, views);
    for (int index = 0; index < run->loop->operand_count; index++)
        if (operands[index].param->kind == YK_PARAM_SCRATCH)
            free(views[index].data);
    return status;
}

yk_status yk_cpu_run(const yk_run *run)
{
    yk_view views[YK_MAX_PARAMS];
    if (run->partial_count == 0) {
        yk_launch_views(run, NULL, 0, views);
        return yk_cpu_run_on(run, views);
    }
    const yk_blocks blocks = yk_blocks_of(run);
    yk_run part = *run;
    for (size_t block = 0; block < blocks.count; block++) {
        part.range = *yk_block_views(run, blocks, block, views);
        YK_TRY(yk_cpu_run_on(&part, views));
    }
    return YK_OK;
}

void yk_cpu_move(const yk_message *move)
{
    for (const yk_segment *segment = move->segments; segment < move->segments + move->count;
         segment++)
        if (segment->reduction)
            yk_host_merge_segment(&segment->to, &segment->from, segment);
        else
            yk_host_copy(&segment->to, &segment->from, segment->element_size);
}
