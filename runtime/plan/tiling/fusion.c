#include "plan/tiling/fusion.h"

/* ---- Which loops ---- */

static bool touch_same_elements(const yk_operand *one, const yk_operand *other)
{
    if (!yk_param_is_array(one->param) || !yk_param_is_array(other->param) ||
        yk_access_has_halo(&one->access) || yk_access_has_halo(&other->access) ||
        (one->access.flags & YK_CLIPPED) != (other->access.flags & YK_CLIPPED))
        return false;
    for (int axis = 0; axis < one->access.array.shape.rank; axis++) {
        const yk_axis *a = &one->access.axis[axis], *b = &other->access.axis[axis];
        if (a->kind != b->kind || a->loop_axis != b->loop_axis || a->scale != b->scale ||
            a->low != b->low || a->high != b->high || a->divisor != b->divisor)
            return false;
    }
    return true;
}

static bool changes(const yk_operand *operand)
{
    return yk_param_writes(operand->param) || yk_param_reduces(operand->param);
}

static bool has_plain_operands(const yk_loop *loop)
{
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_param_kind kind = loop->operands[index].param->kind;
        if (kind == YK_PARAM_SCRATCH || kind == YK_PARAM_ARRAY_REDUCTION)
            return false;
    }
    return !(loop->variant & YK_ALIASED) && !loop->reads_in_place;
}

static bool is_repeat_of(const yk_loop *one, const yk_loop *other)
{
    for (int index = 0; one->kernel == other->kernel && index < one->operand_count; index++)
        if (one->operands[index].array != other->operands[index].array)
            return false;
    return one->kernel == other->kernel;
}

static bool are_pointwise(const yk_loop *one, const yk_loop *other, bool *share)
{
    for (const yk_operand *a = one->operands; a < one->operands + one->operand_count; a++)
        for (const yk_operand *b = other->operands;
             a->array && b < other->operands + other->operand_count; b++) {
            if (a->array != b->array)
                continue;
            *share |= yk_param_is_array(a->param);
            if ((changes(a) || changes(b)) && !touch_same_elements(a, b))
                return false;
        }
    return true;
}

const char *yk_fusion_obstacle(const yk_loop *const *loops, int count, const yk_loop *next)
{
    bool share = false;
    if (!yk_range_equal(&loops[0]->range, &next->range))
        return "the loop beside it has another range";
    if (!has_plain_operands(loops[0]) || !has_plain_operands(next))
        return "it or the loop beside it has scratch, an array reduction or aliased arrays";
    for (int index = 0; index < count; index++) {
        if (!are_pointwise(loops[index], next, &share))
            return "it and the loop beside it depend on each other across iterations";
        if (is_repeat_of(loops[index], next))
            return "the loop beside it is a repeat";
    }
    if (!share)
        return "it shares no array with the loop beside it";
    return count < YK_MOST_FUSED_LOOPS ? NULL : "the body before it has eight loops already";
}

int yk_fused_loops(const yk_loop_chain *chain, const yk_chained_loop *entry,
                   const yk_loop *loops[YK_MOST_FUSED_LOOPS])
{
    const yk_chained_loop *end = chain->loops.items + chain->loops.count;
    while (entry->joins_previous)
        entry--;
    int count = 0;
    do
        loops[count++] = entry++->loop;
    while (entry < end && entry->joins_previous);
    return count;
}

/* ---- Dead values ---- */

static bool overwrites(const yk_loop *loop, uint64_t operands, const yk_box *box)
{
    const yk_operand *operand = &loop->operands[__builtin_ctzll(operands)];
    if ((operands & (operands - 1)) || operand->param->kind != YK_PARAM_OUT || operand->reads)
        return false;
    const yk_box written = yk_access_written(&operand->access, &loop->range);
    return yk_box_contains(&written, box);
}

/* Whether nothing after the body from `first` to `end` reads what that writes in `box`. */
static bool is_unread_after(const yk_loop_chain *chain, const yk_chained_loop *first,
                            const yk_chained_loop *end, const yk_array *array, const yk_box *box)
{
    for (const yk_chained_loop *each = end; each-- > first;) {
        const uint64_t operands = yk_loop_operands_on(each->loop, array);
        if (each->dead & operands)
            return true;
        if (operands)
            break;
    }
    for (; end < chain->loops.items + chain->loops.count; end++) {
        const uint64_t operands = yk_loop_operands_on(end->loop, array);
        if (operands)
            return overwrites(end->loop, operands, box);
    }
    return false;
}

static bool is_first_use(const yk_chained_loop *first, const yk_chained_loop *entry,
                         const yk_array *array)
{
    for (; first < entry; first++)
        if (yk_loop_operands_on(first->loop, array))
            return false;
    return true;
}

static void mark_body(const yk_loop_chain *chain, yk_chained_loop *first, yk_chained_loop *end)
{
    uint64_t dead[YK_MOST_FUSED_LOOPS] = {0};
    for (const yk_chained_loop *each = first; each < end; each++)
        for (int index = 0; index < each->loop->operand_count; index++) {
            const yk_operand *operand = &each->loop->operands[index];
            if (operand->param->kind != YK_PARAM_OUT || operand->reads ||
                !is_first_use(first, each, operand->array))
                continue;
            const yk_box box = yk_access_written(&operand->access, &each->loop->range);
            if (is_unread_after(chain, first, end, operand->array, &box))
                for (const yk_chained_loop *user = each; user < end; user++)
                    dead[user - first] |= yk_loop_operands_on(user->loop, operand->array);
        }
    for (yk_chained_loop *each = first; each < end; each++)
        each->dead = dead[each - first];
}

void yk_fusion_find_dead(yk_loop_chain *chain)
{
    const yk_loop *loops[YK_MOST_FUSED_LOOPS];
    for (size_t first = 0, count = 0; first < chain->loops.count; first += count) {
        yk_chained_loop *entry = &chain->loops.items[first];
        count = (size_t)yk_fused_loops(chain, entry, loops);
        mark_body(chain, entry, entry + count);
    }
}
