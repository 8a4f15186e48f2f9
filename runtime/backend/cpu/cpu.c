/* Iterations that read past a periodic end form a boundary. They run in place, by the version of
 * the body that wraps its indices. Where that cannot serve, they run on small staged copies that
 * have the other end's values beside them. */
#include "backend/cpu/cpu.h"

#include "analysis/analysis.h"
#include "backend/cpu/host_memory.h"
#include "backend/cpu/segment.h"
#include "backend/cpu/variants.h"
#include "backend/launch.h"
#include "base/status.h"
#include "region/periodic.h"

#include <stdlib.h>
#include <string.h>

/* Staged copies of about this size stay in a core's private cache. */
enum {
    STAGE_BYTES = 256 * 1024,
    THICK_SLAB_ITERATIONS = 512 * 1024,
    SLAB_ITERATIONS = 32 * 1024,
    STACK_SCRATCH_BYTES = 16 * 1024,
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

static yk_launch launch_of(const yk_run *run, const yk_range *range, const yk_view *views)
{
    yk_launch launch = yk_launch_make(run->loop, range, views);
    if (run->update == YK_UPDATES_ATOMICALLY)
        launch.traits |= YK_LAUNCH_ATOMIC;
    return launch;
}

static yk_status call_kernel(const yk_run *run, const yk_range *range, const yk_view *views)
{
    yk_view whole[YK_MAX_PARAMS];
    if (run->loop->on_blocks) {
        views = memcpy(whole, views, (size_t)run->loop->operand_count * sizeof *views);
        yk_launch_restore_indices(run->loop, whole);
    }
    const yk_launch launch = launch_of(run, range, views);
    return yk_cpu_call(run->loop, &launch, run->in_tile);
}

/* ---- Staged boundaries ---- */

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

/* ---- Boundaries in place ---- */

/* NULL if a hand-written version replaces the body, or the kernel has no such part. */
static yk_version_function periodic_version(const yk_kernel_info *kernel)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return NULL;
#endif
    yk_version_function found = NULL;
    for (int index = 0; kernel->analysis && index < kernel->source.part_count; index++) {
        const yk_part *part = &kernel->source.parts[index];
        if (part->kind == YK_PART_CPU)
            return NULL;
        found = part->kind == YK_PART_PERIODIC ? part->function : found;
    }
    return found;
}

static bool passes_end(yk_span span, int64_t extent)
{
    return span.begin < 0 || span.end > extent;
}

static bool axis_can_wrap(const yk_run *run, int index, int axis)
{
    const yk_operand *operand = &run->loop->operands[index];
    const yk_span span = run->places[index].view.box.axis[axis];
    const int64_t extent = operand->access.array.shape.extent[axis];
    if (run->loop->kernel->analysis->traits.pointed_at >> index & 1 ||
        operand->access.flags & YK_RELATIVE || span.begin < -extent || span.end > 2 * extent)
        return false;
    if (operand->param->kind != YK_PARAM_INOUT)
        return operand->param->kind == YK_PARAM_IN;
    /* What an iteration reads past an end must not show what the iteration has written. */
    yk_range first = run->range;
    for (int each = 0; each < first.box.rank; each++)
        first.box.axis[each].end = first.box.axis[each].begin + 1;
    return yk_span_length(yk_operand_hull(operand, &first).axis[axis]) < extent;
}

/* Makes the views that YK_PART_PERIODIC expects, or returns false. A reproducible
 * reduction's rounding follows the boxes that are staged. */
static bool make_wrapping_views(const yk_run *run, const yk_view *views, yk_view *wrapping)
{
    const yk_loop *loop = run->loop;
    if (loop->variant & YK_ALIASED || loop->has_function ||
        (loop->options.reproducible && yk_kernel_reduces(&loop->kernel->source)))
        return false;
    memcpy(wrapping, views, (size_t)loop->operand_count * sizeof *views);
    yk_launch_restore_indices(loop, wrapping);
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        for (int axis = 0; yk_param_is_array(operand->param) && axis < views[index].box.rank;
             axis++) {
            const int64_t extent = operand->access.array.shape.extent[axis];
            const bool wraps = passes_end(run->places[index].view.box.axis[axis], extent);
            if (wraps && !axis_can_wrap(run, index, axis))
                return false;
            wrapping[index].box.axis[axis] = (yk_span){0, wraps ? extent : 0};
        }
    }
    return true;
}

/* A run that reads past periodic ends. Its boxes are of iteration numbers. */
typedef struct periodic_run {
    const yk_run *run;
    const yk_view *views, *wrapping_views;
    yk_version_function wrapping; /* NULL if the boundaries are staged */
    yk_box interior;
    yk_box within_rows; /* the iterations that pass no end of an array's last axis */
} periodic_run;

/* Runs the part of `outer` that is not in `inner`. */
static yk_status run_around(const periodic_run *self, const yk_box *outer, const yk_box *inner,
                            bool within_rows)
{
    yk_box boxes[YK_MAX_REMAINDERS];
    const int count = yk_box_is_empty(outer) ? 0 : yk_box_subtract(outer, inner, boxes);
    for (int index = 0; index < count; index++) {
        if (!self->wrapping) {
            YK_TRY(run_boundary(self->run, &boxes[index], self->views));
            continue;
        }
        const yk_range range = yk_range_part(&self->run->range, &boxes[index]);
        yk_launch launch = launch_of(self->run, &range, self->wrapping_views);
        if (!within_rows)
            launch.traits &= ~(unsigned)YK_LAUNCH_LOCKSTEP;
        YK_TRY(yk_launch_call(self->wrapping, &launch));
    }
    return YK_OK;
}

/* ---- Chunks ---- */

static yk_status run_slab(const periodic_run *self, const yk_box *slab)
{
    const yk_box inside = yk_box_intersection(slab, &self->interior);
    if (!yk_box_is_empty(&inside)) {
        const yk_range range = yk_range_part(&self->run->range, &inside);
        YK_TRY(call_kernel(self->run, &range, self->views));
    }
    if (!self->wrapping)
        return run_around(self, slab, &inside, false);
    const yk_box rows = yk_box_intersection(slab, &self->within_rows);
    YK_TRY(run_around(self, &rows, &inside, true));
    return run_around(self, slab, &rows, false);
}

/* Each call rounds a float reduction's partial result once more. */
static bool needs_few_calls(const yk_kernel *kernel)
{
    for (int index = 0; index < kernel->param_count; index++)
        if (yk_param_reduces(&kernel->params[index]) && kernel->params[index].type == YK_F32)
            return true;
    return false;
}

/* A boundary at the rows' ends touches a cache line or two of every row. So the boundary runs slab
 * by slab, while those lines are still there from the interior. */
static int64_t slab_thickness(const periodic_run *self, const yk_box *numbers)
{
    const int last = numbers->rank - 1;
    const int64_t slices = numbers->axis[0].end;
    if (last == 0 || yk_box_is_empty(&self->interior) ||
        yk_span_length(self->interior.axis[last]) == numbers->axis[last].end)
        return slices;
    const int64_t iterations = self->wrapping && !needs_few_calls(&self->run->loop->kernel->source)
                                   ? SLAB_ITERATIONS
                                   : THICK_SLAB_ITERATIONS;
    return yk_clamp(iterations / (yk_box_volume(numbers) / slices), 1, slices);
}

static void find_interior(periodic_run *self)
{
    const yk_run *run = self->run;
    for (int index = 0; index < run->loop->operand_count; index++) {
        const yk_operand *operand = &run->loop->operands[index];
        if (!yk_param_is_array(operand->param))
            continue;
        yk_access_keep_interior(&operand->access, &run->range, &self->interior);
        yk_access rows = operand->access;
        for (int axis = 0; axis < rows.array.shape.rank - 1; axis++)
            rows.array.periodic[axis] = false;
        yk_access_keep_interior(&rows, &run->range, &self->within_rows);
    }
}

static yk_status run_periodic(const yk_run *run, const yk_view *views)
{
    const yk_box numbers = yk_range_numbers(&run->range);
    yk_view wrapping_views[YK_MAX_PARAMS];
    periodic_run self = {run, views, wrapping_views, NULL, numbers, numbers};
    find_interior(&self);
    if (yk_box_contains(&self.interior, &numbers))
        return call_kernel(run, &run->range, views);
    self.wrapping = periodic_version(run->loop->kernel);
    if (self.wrapping && !make_wrapping_views(run, views, wrapping_views))
        self.wrapping = NULL;
    const int64_t thickness = slab_thickness(&self, &numbers);
    yk_box slab = numbers;
    for (yk_span *span = &slab.axis[0]; span->begin < numbers.axis[0].end;
         span->begin = span->end) {
        span->end = yk_min(span->begin + thickness, numbers.axis[0].end);
        YK_TRY(run_slab(&self, &slab));
    }
    return YK_OK;
}

static yk_status run_range(const yk_run *run, const yk_view *views)
{
    return run->crosses_period ? run_periodic(run, views) : call_kernel(run, &run->range, views);
}

static int64_t scratch_bytes(const yk_operand *operand)
{
    return operand->param->kind == YK_PARAM_SCRATCH
               ? whole_lines(operand->scratch_count * yk_type_size(operand->param->type))
               : 0;
}

static yk_status run_with_scratch(const yk_run *run, yk_view *views, int64_t bytes)
{
    _Alignas(CACHE_LINE) char on_stack[STACK_SCRATCH_BYTES];
    void *on_heap = NULL;
    if (bytes > STACK_SCRATCH_BYTES)
        YK_TRY(allocate(bytes, &on_heap));
    char *space = on_heap ? on_heap : on_stack;
    const yk_operand *operands = run->loop->operands;
    for (int index = 0; index < run->loop->operand_count; index++)
        if (operands[index].param->kind == YK_PARAM_SCRATCH) {
            views[index].data = space;
            space += scratch_bytes(&operands[index]);
        }
    const yk_status status = run_range(run, views);
    for (int index = 0; index < run->loop->operand_count; index++)
        if (operands[index].param->kind == YK_PARAM_SCRATCH)
            views[index].data = NULL;
    free(on_heap);
    return status;
}

yk_status yk_cpu_run_on(const yk_run *run, yk_view *views)
{
    int64_t bytes = 0;
    for (int index = 0; index < run->loop->operand_count; index++)
        bytes = yk_saturating_sum(bytes, scratch_bytes(&run->loop->operands[index]));
    return bytes > 0 ? run_with_scratch(run, views, bytes) : run_range(run, views);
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
        yk_segment_move(segment);
}
