#include "codegen/c_loops.h"

#include "analysis/analysis.h"

static uint64_t bit_if(uint64_t mask, int position, uint64_t bit)
{
    return mask >> position & 1 ? bit : 0;
}

static void note_uses(yk_c_loops *loops, const yk_c_operand *operand, uint64_t dead)
{
    const yk_c_body *body = loops->bodies[operand->loop];
    const uint64_t bit = (uint64_t)1 << operand->owner;
    const int position = operand->position;
    if (operand->rank > 0)
        loops->repeated |= (loops->read | loops->written) & bit;
    loops->repeated |= bit_if(body->repeated, position, bit);
    loops->read |= bit_if(body->read, position, bit);
    loops->written |= bit_if(body->written, position, bit);
    loops->stored |= bit_if(body->written & ~dead, position, bit);
    loops->off_centre |= bit_if(body->off_centre, position, bit);
    loops->across_rows |= bit_if(body->across_rows, position, bit);
}

void yk_c_loops_add(yk_c_loops *loops, const yk_kernel_info *kernel, const yk_c_body *body,
                    const int *owners, uint64_t dead)
{
    const int loop = loops->count++;
    loops->kernels[loop] = kernel;
    loops->bodies[loop] = body;
    loops->dead[loop] = dead;
    loops->rank = kernel->source.rank;
    loops->row_length = YK_C_VARIES;
    for (int axis = 0; axis < YK_MAX_LOOP_AXES; axis++)
        loops->step[axis] = YK_C_VARIES;
    for (int position = 0; position < kernel->source.param_count; position++) {
        const unsigned counts = kernel->index_counts[position];
        yk_c_operand *operand = &loops->operands[loops->operand_count++];
        *operand = (yk_c_operand){.param = &kernel->source.params[position],
                                  .loop = loop,
                                  .position = position,
                                  .rank = counts ? __builtin_ctz(counts) : 0,
                                  .owner = owners[position],
                                  .stride = {YK_C_VARIES, YK_C_VARIES, YK_C_VARIES},
                                  .value = YK_C_VARIES,
                                  .planes = YK_C_VARIES};
        if (yk_type_is_struct(operand->param->type))
            operand->struct_name = yk_kernel_type_text(&kernel->source, position);
        if (operand->rank > 0)
            loops->operands[operand->owner].rank = operand->rank;
        note_uses(loops, operand, yk_param_writes(operand->param) ? dead : 0);
    }
}

bool yk_c_has_planes(const yk_c_loops *loops, const yk_c_operand *operand)
{
    const int number = yk_c_number(loops, operand);
    YK_EACH_C_OPERAND(other, loops)
    if ((other->owner == number) != (other == operand))
        return false;
    return operand->param->kind == YK_PARAM_OUT && operand->rank == loops->rank + 1 &&
           !(loops->bodies[operand->loop]->off_planes >> operand->position & 1);
}

uint64_t yk_c_streamable(const yk_c_loops *loops)
{
    uint64_t outputs = 0;
    YK_EACH_C_OPERAND(operand, loops)
    {
        const uint64_t bit = (uint64_t)1 << yk_c_number(loops, operand);
        if (operand->param->kind == YK_PARAM_OUT && !yk_type_is_struct(operand->param->type) &&
            (!(loops->off_centre & bit) || operand->planes != YK_C_VARIES))
            outputs |= bit;
    }
    return loops->step[loops->rank - 1] == 1 ? outputs & loops->stored : 0;
}

int yk_c_jam_count(const yk_c_loops *loops)
{
    YK_EACH_C_OPERAND(operand, loops)
    if (operand->owner != yk_c_number(loops, operand))
        return 0;
    return loops->count == 1 ? loops->bodies[0]->jam_count : 0;
}

bool yk_c_tests_indices(const yk_c_loops *loops)
{
    for (int loop = 0; loop < loops->count; loop++)
        if (loops->bodies[loop]->computes_with_index && loops->bodies[loop]->compares)
            return true;
    return false;
}

bool yk_c_has(const yk_c_loops *loops, yk_param_kind kind)
{
    YK_EACH_C_OPERAND(operand, loops)
    if (operand->param->kind == kind)
        return true;
    return false;
}

bool yk_c_is_idempotent(const yk_c_loops *loops)
{
    return !(loops->written & loops->read & ~yk_c_temporaries(loops)) &&
           !yk_c_has(loops, YK_PARAM_REDUCTION) && !yk_c_has(loops, YK_PARAM_ARRAY_REDUCTION);
}

bool yk_c_may_assert_independence(const yk_c_loops *loops, unsigned traits)
{
    for (int loop = 0; loop < loops->count; loop++)
        if (traits & ~loops->kernels[loop]->analysis->traits.of_launches)
            return false;
    /* The analysis has not looked at reads of what is written under another name. */
    return loops->step[loops->rank - 1] == 1 && !(loops->written & loops->across_rows) &&
           !yk_c_has(loops, YK_PARAM_SCRATCH) && !yk_c_has(loops, YK_PARAM_ARRAY_REDUCTION);
}

enum {
    UNROLLED_ROW = 16 /* gcc may turn such a row into stores side by side */
};

static bool has_strided_stores(const yk_c_loops *loops)
{
    const uint64_t strided = loops->step[loops->rank - 1] == 1 ? loops->across_rows : UINT64_MAX;
    const uint64_t stored = loops->written & ~yk_c_temporaries(loops);
    const bool unrolls_rows = loops->row_length != YK_C_VARIES && loops->row_length <= UNROLLED_ROW;
    return unrolls_rows ? stored : stored & loops->repeated & strided;
}

bool yk_c_tempts_contraction(const yk_c_loops *loops)
{
    bool subtracts = false, interleaves = has_strided_stores(loops);
    uint64_t reduced = 0;
    YK_EACH_C_OPERAND(operand, loops)
    reduced |= (uint64_t)yk_param_reduces(operand->param) << operand->owner;
    for (int loop = 0; loop < loops->count; loop++) {
        const yk_c_body *body = loops->bodies[loop];
        subtracts |= body->subtracts;
        interleaves |= body->interleaves ||
                       (body->has_memory && body->written & body->across_rows) ||
                       (body->has_loop && loops->written & loops->across_rows & ~reduced);
    }
    return subtracts && interleaves && !loops->kernels[0]->allows_fma;
}
