#include "check/checked_run.h"

#include "base/status.h"
#include "plan/index/index_reader.h"
#include "region/periodic.h"

#include <stdlib.h>

/* ---- Bindings and their shadow copies ---- */

yk_binding yk_binding_of(const yk_loop *loop, int index, bool is_strict)
{
    const yk_operand *operand = &loop->operands[index];
    const yk_param_kind kind = operand->param->kind;
    const bool is_scratch = kind == YK_PARAM_SCRATCH;
    yk_binding binding = {.operand = operand,
                          .hull = operand->array
                                      ? yk_operand_hull(operand, &loop->range)
                                      : YK_BOX({0, is_scratch ? operand->scratch_count : 1}),
                          /* An access function's box may have gaps, so the old values in the box
                           * are kept. */
                          .must_write = is_strict && kind == YK_PARAM_OUT &&
                                        !operand->access.function && !operand->is_shared,
                          .is_exposed = is_scratch};
    binding.gets_values =
        operand->array && !binding.must_write && !yk_param_reduces(operand->param);
    if (operand->access.flags & YK_RELATIVE)
        binding.origin = yk_box_corner(&binding.hull);
    return binding;
}

static bool writes_into(const yk_binding *writer, const yk_binding *other, const yk_range *range)
{
    if (!yk_param_writes(writer->operand->param) || !yk_param_is_array(other->operand->param) ||
        writer->operand->array != other->operand->array)
        return false;
    const yk_box written = yk_access_written(&writer->operand->access, range);
    return !yk_box_is_empty(&written) && !yk_box_is_empty(&other->hull) &&
           yk_periodic_overlap(&other->hull, &written, &other->operand->array->info.shape) > 0;
}

/* Attaches a shadow copy to a binding, and to every binding that could see its writes or whose
 * writes it could see. */
static void attach_shadow(yk_checked_run *run, yk_binding *binding, yk_shadow *shadow)
{
    const yk_param *param = binding->operand->param;
    const yk_range *range = &run->range;
    binding->shadow = shadow;
    shadow->box = yk_box_hull(&shadow->box, &binding->hull);
    shadow->is_mutable |= param->kind != YK_PARAM_IN && param->kind != YK_PARAM_VALUE;
    shadow->is_shared |= yk_param_writes(param) && !yk_param_is_counter(param);
    shadow->is_exposed |= binding->is_exposed;
    YK_EACH_BINDING(next, run)
    if (!next->shadow && (writes_into(binding, next, range) || writes_into(next, binding, range)))
        attach_shadow(run, next, shadow);
}

static void assign_shadows(yk_checked_run *run)
{
    YK_EACH_BINDING(binding, run)
    {
        if (binding->shadow)
            continue;
        const yk_operand *operand = binding->operand;
        yk_shadow *shadow = &run->shadows[run->shadow_count++];
        *shadow = (yk_shadow){.type = operand->param->type,
                              .array = yk_param_reduces(operand->param) ? NULL : operand->array,
                              .box = binding->hull};
        attach_shadow(run, binding, shadow);
        run->needs_probing |= shadow->is_exposed;
    }
}

yk_status yk_checked_run_create(const yk_loop *loop, const yk_range *part, yk_checked_run **run)
{
    yk_checked_run *made = calloc(1, sizeof *made);
    if (!made || yk_element_uses_read(loop->kernel, &made->uses) != YK_OK) {
        free(made);
        return YK_OUT_OF_MEMORY();
    }
    made->loop = loop;
    made->range = part ? *part : loop->range;
    made->is_sample = part != NULL;
    made->numbers = yk_range_numbers(&made->range);
    yk_use_single_iterations(made);
    for (int index = 0; index < loop->operand_count; index++) {
        yk_binding *binding = &made->bindings[index];
        *binding = yk_binding_of(loop, index, !part);
        binding->is_exposed |= made->uses.escaping >> index & 1;
        if (part && binding->operand->array) {
            const yk_box hull = yk_operand_hull(binding->operand, part);
            binding->hull = yk_box_intersection(&binding->hull, &hull);
        }
    }
    assign_shadows(made);
    *run = made;
    return YK_OK;
}

void yk_checked_run_destroy(yk_checked_run *run)
{
    YK_EACH_SHADOW(shadow, run)
    yk_shadow_free(shadow);
    free(run->uses.by_site);
    free(run);
}

/* ---- Iteration groups ---- */

void yk_use_single_iterations(yk_checked_run *run)
{
    for (int axis = 0; axis < YK_MAX_LOOP_AXES; axis++)
        run->group_size[axis] = 1;
}

static int64_t groups_along(const yk_checked_run *run, int axis)
{
    return yk_ceil_div(run->numbers.axis[axis].end, run->group_size[axis]);
}

int64_t yk_iteration_group_count(const yk_checked_run *run)
{
    int64_t count = 1;
    for (int axis = 0; axis < run->numbers.rank; axis++)
        count *= groups_along(run, axis);
    return count;
}

yk_box yk_iteration_group_numbers(const yk_checked_run *run, int64_t group)
{
    yk_box numbers = run->numbers;
    int64_t rest = group - 1;
    for (int axis = numbers.rank - 1; axis >= 0; axis--) {
        const int64_t count = groups_along(run, axis), size = run->group_size[axis];
        const int64_t first = rest % count * size;
        numbers.axis[axis] = (yk_span){first, yk_min(first + size, numbers.axis[axis].end)};
        rest /= count;
    }
    return numbers;
}

yk_range yk_iteration_group_range(const yk_checked_run *run, int64_t group)
{
    const yk_box numbers = yk_iteration_group_numbers(run, group);
    return yk_range_part(&run->range, &numbers);
}

/* ---- Allowed boxes ---- */

void yk_binding_find_allowed(const yk_binding *binding, const yk_range *range,
                             yk_allowed_boxes *allowed)
{
    const yk_access *access = &binding->operand->access;
    const yk_param_kind kind = binding->operand->param->kind;
    yk_box box = binding->hull;
    if (yk_access_has_halo(access) && kind != YK_PARAM_VALUE) {
        allowed->readable = yk_access_reads(access, range);
        box = yk_access_written(access, range);
    } else {
        if (kind != YK_PARAM_VALUE && kind != YK_PARAM_SCRATCH) {
            const yk_box hull = yk_operand_hull(binding->operand, range);
            box = yk_box_intersection(&binding->hull, &hull);
        }
        allowed->readable.boxes[0] = box;
        allowed->readable.count = !binding->must_write && kind != YK_PARAM_SCRATCH;
        /* Clipping stops a write at a periodic end, but not a read. */
        if (kind == YK_PARAM_INOUT && !access->function)
            box = yk_access_written(access, range);
    }
    allowed->written =
        kind == YK_PARAM_IN || kind == YK_PARAM_VALUE ? (yk_box){.rank = box.rank} : box;
}

bool yk_allowed_to_read(const yk_allowed_boxes *allowed, const yk_point *point)
{
    for (int index = 0; index < allowed->readable.count; index++)
        if (yk_box_has(&allowed->readable.boxes[index], point))
            return true;
    return false;
}

int64_t yk_binding_index_at(const yk_binding *index, const yk_point *point)
{
    const yk_shadow *shadow = index->shadow;
    int64_t value = 0;
    yk_load_indices(shadow->type,
                    shadow->original + yk_shadow_position(shadow, point) * shadow->size, 1, &value);
    return value;
}

static bool has_index(const yk_binding *index, int64_t row)
{
    const yk_reads *reads = &index->allowed.readable;
    for (const yk_box *box = reads->boxes; box < reads->boxes + reads->count; box++)
        YK_EACH_POINT(point, box)
            if (yk_binding_index_at(index, &point) == row)
                return true;
    return false;
}

/* A body usually goes by the index that it has just read, which spares a search of a long list. */
bool yk_iteration_names_row(const yk_checked_run *run, const yk_binding *indexed, int64_t row)
{
    YK_EACH_INDEX(operand, run->loop, indexed->operand) {
        const yk_binding *index = &run->bindings[operand - run->loop->operands];
        if (yk_allowed_to_read(&index->allowed, &index->latest_read) &&
            yk_binding_index_at(index, &index->latest_read) == row)
            return true;
    }
    YK_EACH_INDEX(operand, run->loop, indexed->operand)
        if (has_index(&run->bindings[operand - run->loop->operands], row))
            return true;
    return false;
}

bool yk_checked_run_fetches(yk_checked_run *run, const yk_shadow *shadow, const yk_point *point)
{
    YK_EACH_BINDING(binding, run)
    if (binding->shadow == shadow && binding->gets_values && yk_box_has(&binding->hull, point))
        return true;
    return false;
}
