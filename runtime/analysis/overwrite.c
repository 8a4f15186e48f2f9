/* Proves that a loop writes all of an `out`, so that a device need not get its old values. */
#include "analysis/analysis.h"

#include "base/hash.h"
#include "base/status.h"

#include <stdlib.h>

enum {
    MOST_STEPS = 1 << 16,
    MOST_ATTEMPTS = 4,
    PROOF_WRITES = 256, /* and as many again to sweep them over a range */
};

static void note_access(yk_interpreter *self, const yk_abstract *element, yk_element_use use,
                        bool through_pointer)
{
    (void)through_pointer;
    const yk_param *param = &self->kernel->params[element->param];
    if (param->kind != YK_PARAM_OUT)
        return;
    /* A C++ struct's assignment may keep some members. */
    const bool is_in_part =
        element->is_in_part || (self->kernel->overloaded_math && yk_type_is_struct(param->type));
    yk_write_proof *proof = self->context;
    const yk_write write = yk_write_of_element(element->param, element->rank, element->at);
    if (use != YK_WRITES &&
        (element->unknown_axes || !yk_write_set_has(self->paths.written, &write)))
        proof->read_first |= (uint64_t)1 << element->param;
    if (use == YK_WRITES && !element->unknown_axes && !is_in_part)
        self->paths.written = yk_write_set_add(self->pool, self->paths.written, write);
}

/* Returns a hash of the result. */
static uint64_t prove(const yk_loop *loop, uint64_t assumptions, yk_write_proof *proof)
{
    yk_interpreter interpreter = yk_interpreter_for(loop, assumptions);
    for (int axis = 0; axis < loop->range.box.rank; axis++) {
        interpreter.values[axis] = yk_abstract_integer(0);
        interpreter.values[axis].at[0].factors[axis] = 1;
    }
    *proof = (yk_write_proof){.pool = {proof->pool.items, 0, PROOF_WRITES},
                              .assumptions = assumptions,
                              .numbers = yk_hash_numbers(loop, assumptions)};
    interpreter.on_access = note_access;
    interpreter.context = proof;
    interpreter.pool = &proof->pool;
    interpreter.steps_left = MOST_STEPS;
    yk_interpret(&interpreter);
    proof->written = interpreter.gave_up ? NULL : interpreter.paths.written;
    uint64_t hash = proof->read_first;
    for (const yk_write_set *each = proof->written; each; each = each->rest)
        hash = yk_hash_box(yk_hash_word(hash, (uint64_t)each->last.param), &each->last.box);
    return hash;
}

/* It rests on as few numbers as it can, since it must be made anew when one of those changes. */
static void prove_with_fewest(const yk_loop *loop, yk_write_proof *proof)
{
    uint64_t needed = loop->kernel->analysis->integers;
    const uint64_t best = prove(loop, needed, proof);
    for (int index = 0; index < loop->operand_count; index++)
        if (needed >> index & 1 && prove(loop, needed & ~((uint64_t)1 << index), proof) == best)
            needed &= ~((uint64_t)1 << index);
    prove(loop, needed, proof);
}

static yk_status update_proof(const yk_loop *loop, yk_analysis *analysis, bool uses_numbers)
{
    yk_write_proof *proof = &analysis->proof;
    if (!proof->pool.items)
        proof->pool.items = malloc(2 * sizeof(yk_write_set) * PROOF_WRITES);
    if (!proof->pool.items)
        return YK_OUT_OF_MEMORY();
    if (!uses_numbers) {
        if (analysis->proof_attempts == 0)
            prove(loop, 0, proof);
        analysis->proof_attempts = 1;
        return YK_OK;
    }
    /* The first numbers may be unusual ones, such as a length of 0. */
    if (!proof->written && analysis->proof_attempts < MOST_ATTEMPTS) {
        analysis->proof_attempts++;
        prove_with_fewest(loop, proof);
    } else if (proof->numbers != yk_hash_numbers(loop, proof->assumptions)) {
        prove(loop, proof->assumptions, proof);
    }
    return YK_OK;
}

static const yk_write_set *written_by_range(const yk_write_proof *proof, const yk_range *range)
{
    yk_write_pool pool = {proof->pool.items + PROOF_WRITES, 0, PROOF_WRITES};
    const yk_box numbers = yk_range_numbers(range);
    const yk_write_set *written = proof->written;
    for (int axis = numbers.rank; axis-- > 0;)
        written = yk_write_set_sweep(&pool, written, axis, range->box.axis[axis].begin,
                                     range->step[axis], numbers.axis[axis].end);
    return written;
}

static bool is_overwritten(const yk_loop *loop, int index, const yk_write_set *written)
{
    const yk_access *access = &loop->operands[index].access;
    yk_write needed = {.param = index, .box = yk_access_written(access, &loop->range)};
    for (int axis = 0; access->flags & YK_RELATIVE && axis < needed.box.rank; axis++)
        needed.box.axis[axis] = (yk_span){0, yk_span_length(needed.box.axis[axis])};
    return !(loop->kernel->analysis->proof.read_first >> index & 1) &&
           yk_write_set_has(written, &needed);
}

static bool is_in_doubt(const yk_operand *operand)
{
    return operand->param->kind == YK_PARAM_OUT && !operand->reads &&
           !(operand->access.flags & YK_OVERWRITE);
}

yk_status yk_keep_unwritten_values(yk_loop *loop, bool would_travel)
{
    yk_analysis *analysis = loop->kernel->analysis;
    const yk_write_set *written = NULL;
    bool has_doubt = false;
    if (yk_box_is_empty(&loop->range.box))
        return YK_OK;
    for (int index = 0; index < loop->operand_count; index++)
        has_doubt |= is_in_doubt(&loop->operands[index]);
    if (has_doubt && analysis) {
        YK_TRY(update_proof(loop, analysis, would_travel));
        written = written_by_range(&analysis->proof, &loop->range);
    }
    for (int index = 0; index < loop->operand_count; index++)
        if (is_in_doubt(&loop->operands[index]) &&
            !(written && is_overwritten(loop, index, written))) {
            loop->operands[index].reads = true;
            loop->kernel->fetched_outputs |= (uint64_t)would_travel << index;
        }
    return YK_OK;
}
