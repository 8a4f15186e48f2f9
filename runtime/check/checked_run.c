#include "check/checked_run.h"

#include "base/status.h"
#include "region/periodic.h"

#include <stdlib.h>

/* ---- Roles and their stages ---- */

static yk_role role_of(const yk_checked_run *rehearsal, int index)
{
    const yk_operand *operand = &rehearsal->loop->operands[index];
    const yk_param_kind kind = operand->param->kind;
    const bool is_scratch = kind == YK_PARAM_SCRATCH;
    yk_role role = {.operand = operand,
                    .hull = operand->array ? yk_operand_hull(operand, &rehearsal->loop->range)
                                           : YK_BOX({0, is_scratch ? operand->scratch_count : 1}),
                    /* An access function's box may have gaps, so its old values are kept. */
                    .must_write = kind == YK_PARAM_OUT && !operand->access.function,
                    .is_exposed = is_scratch || (rehearsal->uses.escaping >> index & 1)};
    role.gets_values = operand->array && !role.must_write && !yk_param_reduces(operand->param);
    if (operand->access.flags & YK_RELATIVE)
        role.origin = yk_box_corner(&role.hull);
    return role;
}

static bool writes_into(const yk_role *writer, const yk_role *other, const yk_range *range)
{
    if (!yk_param_writes(writer->operand->param) || !yk_param_is_array(other->operand->param) ||
        writer->operand->array != other->operand->array)
        return false;
    const yk_box written = yk_access_written(&writer->operand->access, range);
    return !yk_box_is_empty(&written) && !yk_box_is_empty(&other->hull) &&
           yk_images_overlap(&other->hull, &written, &other->operand->array->info.shape) > 0;
}

/* Gives a role its stage, and with it all that can see its writes or show it theirs. */
static void put_on_stage(yk_checked_run *rehearsal, yk_role *role, yk_shadow *stage)
{
    const yk_param *param = role->operand->param;
    const yk_range *range = &rehearsal->loop->range;
    role->stage = stage;
    stage->box = yk_box_hull(&stage->box, &role->hull);
    stage->is_mutable |= param->kind != YK_PARAM_IN && param->kind != YK_PARAM_VALUE;
    stage->is_shared |= yk_param_writes(param);
    stage->is_exposed |= role->is_exposed;
    YK_EACH_ROLE(next, rehearsal)
        if (!next->stage && (writes_into(role, next, range) || writes_into(next, role, range)))
            put_on_stage(rehearsal, next, stage);
}

static void assign_stages(yk_checked_run *rehearsal)
{
    YK_EACH_ROLE(role, rehearsal) {
        if (role->stage)
            continue;
        const yk_operand *operand = role->operand;
        yk_shadow *stage = &rehearsal->stages[rehearsal->stage_count++];
        *stage = (yk_shadow){.type = operand->param->type,
                             .array = yk_param_reduces(operand->param) ? NULL : operand->array,
                             .box = role->hull};
        put_on_stage(rehearsal, role, stage);
        rehearsal->needs_probing |= stage->is_exposed;
    }
}

yk_status yk_checked_run_create(const yk_loop *loop, yk_checked_run **rehearsal)
{
    yk_checked_run *made = calloc(1, sizeof *made);
    if (!made || yk_element_uses_read(loop->kernel, &made->uses) != YK_OK) {
        free(made);
        return YK_OUT_OF_MEMORY();
    }
    made->loop = loop;
    made->numbers = yk_range_numbers(&loop->range);
    yk_take_single_turns(made);
    for (int index = 0; index < loop->operand_count; index++)
        made->roles[index] = role_of(made, index);
    assign_stages(made);
    *rehearsal = made;
    return YK_OK;
}

void yk_checked_run_destroy(yk_checked_run *rehearsal)
{
    YK_EACH_SHADOW(stage, rehearsal)
    yk_shadow_free(stage);
    free(rehearsal->uses.by_site);
    free(rehearsal);
}

/* ---- Turns ---- */

void yk_take_single_turns(yk_checked_run *rehearsal)
{
    for (int axis = 0; axis < YK_MAX_LOOP_AXES; axis++)
        rehearsal->turn_size[axis] = 1;
}

static int64_t turns_along(const yk_checked_run *rehearsal, int axis)
{
    return yk_ceil_div(rehearsal->numbers.axis[axis].end, rehearsal->turn_size[axis]);
}

int64_t yk_turn_count(const yk_checked_run *rehearsal)
{
    int64_t count = 1;
    for (int axis = 0; axis < rehearsal->numbers.rank; axis++)
        count *= turns_along(rehearsal, axis);
    return count;
}

yk_box yk_turn_numbers(const yk_checked_run *rehearsal, int64_t turn)
{
    yk_box numbers = rehearsal->numbers;
    int64_t rest = turn - 1;
    for (int axis = numbers.rank - 1; axis >= 0; axis--) {
        const int64_t count = turns_along(rehearsal, axis), size = rehearsal->turn_size[axis];
        const int64_t first = rest % count * size;
        numbers.axis[axis] = (yk_span){first, yk_min(first + size, numbers.axis[axis].end)};
        rest /= count;
    }
    return numbers;
}

yk_range yk_turn_range(const yk_checked_run *rehearsal, int64_t turn)
{
    const yk_box numbers = yk_turn_numbers(rehearsal, turn);
    return yk_range_part(&rehearsal->loop->range, &numbers);
}

/* ---- Windows ---- */

void yk_role_find_window(const yk_role *role, const yk_range *range, yk_window_boxes *window)
{
    const yk_access *access = &role->operand->access;
    const yk_param_kind kind = role->operand->param->kind;
    yk_box box = role->hull;
    if (yk_access_has_halo(access) && kind != YK_PARAM_VALUE) {
        window->given = yk_access_reads(access, range);
        box = yk_access_written(access, range);
    } else {
        if (kind != YK_PARAM_VALUE && kind != YK_PARAM_SCRATCH) {
            const yk_box hull = yk_operand_hull(role->operand, range);
            box = yk_box_intersection(&role->hull, &hull);
        }
        window->given.boxes[0] = box;
        window->given.count = !role->must_write && kind != YK_PARAM_SCRATCH;
        /* Clipping stops a write at a periodic end, but not a read. */
        if (kind == YK_PARAM_INOUT && !access->function)
            box = yk_access_written(access, range);
    }
    window->written =
        kind == YK_PARAM_IN || kind == YK_PARAM_VALUE ? (yk_box){.rank = box.rank} : box;
}

bool yk_window_gives(const yk_window_boxes *window, const yk_point *point)
{
    for (int index = 0; index < window->given.count; index++)
        if (yk_box_has(&window->given.boxes[index], point))
            return true;
    return false;
}

bool yk_checked_run_fetches(yk_checked_run *rehearsal, const yk_shadow *stage,
                            const yk_point *point)
{
    YK_EACH_ROLE(role, rehearsal)
        if (role->stage == stage && role->gets_values && yk_box_has(&role->hull, point))
            return true;
    return false;
}
