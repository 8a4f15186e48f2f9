#include "api/distributed_log.h"

#include "base/hash.h"
#include "exec/mpi/communicator.h"
#include "plan/distributed/digest.h"

#include <string.h>

static void append(yk_ranks *ranks, yk_log_entry *entry)
{
    entry->calls = ranks->calls =
        yk_hash_word(yk_hash_word(ranks->calls, entry->kind), entry->detail);
    yk_comm_log(entry);
}

static yk_log_entry entry_for(const yk_array *array, yk_call_kind kind, uint64_t detail)
{
    yk_log_entry entry = {
        .detail = detail, .array = (uint32_t)array->distributed->number + 1, .kind = (uint8_t)kind};
    memcpy(entry.array_name, array->name, sizeof entry.array_name - 1);
    return entry;
}

void yk_ranks_log_call(yk_runtime *runtime, yk_call_kind kind, uint64_t detail)
{
    append(runtime->ranks, &(yk_log_entry){.detail = detail, .kind = (uint8_t)kind});
}

void yk_ranks_log_array_call(const yk_array *array, yk_call_kind kind, uint64_t detail)
{
    yk_log_entry entry = entry_for(array, kind, yk_hash_word(array->distributed->number, detail));
    append(array->runtime->ranks, &entry);
}

/* ---- Values ---- */

/* Hand-written code may be given an address as a number, and each process has its own addresses.
 * The test must give the same answer on every rank, so it knows only where they can lie. */
static bool may_be_address(const yk_loop *loop, const yk_operand *operand)
{
    const uint64_t lowest = (uint64_t)1 << 22, highest = (uint64_t)1 << 57;
    const yk_type type = operand->param->type;
    return !loop->kernel->body && (type == YK_I64 || type == YK_U64) &&
           operand->value->u64 >= lowest && operand->value->u64 < highest;
}

/* Rank 0 stands for the serial program, so a host function there may be given what only that rank
 * knows, such as a time to print. A host task's first two values are its function and its context.
 */
static bool must_be_equal(const yk_share *share, int index)
{
    return !share->loop->options.is_call || (share->division.runner != 0 && index >= 2);
}

static void log_value(yk_ranks *ranks, const yk_loop *loop, const yk_operand *operand)
{
    const yk_type type = operand->param->type;
    yk_log_entry entry = {.kernel = loop->kernel->source.name,
                          .parameter = operand->param->name,
                          .kind = YK_CALL_VALUE,
                          .type = (uint8_t)yk_min(type, YK_C64)};
    if (yk_type_is_struct(type))
        return;
    if (yk_type_is_compound(type))
        entry.detail = yk_hash_bytes(YK_HASH_START, operand->value, (size_t)yk_type_size(type));
    else if (!may_be_address(loop, operand))
        memcpy(&entry.detail, operand->value, (size_t)yk_type_size(type));
    append(ranks, &entry);
}

/* ---- Elements. In the simulator they mean nothing. ---- */

static yk_status log_reads(const yk_share *share, int index)
{
    const yk_loop *loop = share->loop;
    const yk_operand *operand = &loop->operands[index];
    yk_digest digest = {0};
    if (!operand->array->wrapped || yk_is_simulated())
        return YK_OK;
    YK_TRY(yk_digest_add_reads(&digest, operand, &loop->range,
                               yk_hash_word(share->signature, (uint64_t)index)));
    if (!digest.has_elements)
        return YK_OK;
    yk_log_entry entry = entry_for(operand->array, YK_CALL_WRAPPED_MEMORY, digest.hash);
    entry.kernel = loop->kernel->source.name;
    entry.parameter = operand->param->name;
    append(share->ranks, &entry);
    return YK_OK;
}

yk_status yk_ranks_log_row_starts(yk_array *starts)
{
    const yk_box whole = yk_box_of_shape(&starts->info.shape);
    yk_digest digest = {0};
    /* The submission will be refused if they are acquired. */
    if (starts->acquired.count > 0 || yk_is_simulated())
        return YK_OK;
    YK_TRY(yk_comm_abort(yk_digest_add_uncompared(&digest, starts->distributed, &whole)));
    yk_log_entry entry = entry_for(starts, YK_CALL_WRAPPED_MEMORY, digest.hash);
    append(starts->runtime->ranks, &entry);
    return YK_OK;
}

void yk_ranks_log_written(const yk_array *array, const yk_view *view)
{
    yk_digest digest = {0};
    if (yk_is_simulated())
        return;
    yk_digest_add_view(&digest, view, array->info.type);
    yk_log_entry entry = entry_for(array, YK_CALL_WRITTEN_ELEMENTS, digest.hash);
    append(array->runtime->ranks, &entry);
}

/* ---- Submissions ---- */

yk_status yk_ranks_log_submission(yk_runtime *runtime, const yk_share *share)
{
    const yk_loop *loop = share->loop;
    append(runtime->ranks, &(yk_log_entry){.detail = share->signature,
                                           .kernel = loop->kernel->source.name,
                                           .kind = YK_CALL_SUBMIT});
    for (int index = 0; index < loop->operand_count; index++) {
        const yk_operand *operand = &loop->operands[index];
        if (operand->array)
            YK_TRY(yk_comm_abort(log_reads(share, index)));
        else if (yk_operand_is_number(operand) && must_be_equal(share, index))
            log_value(runtime->ranks, loop, operand);
    }
    return YK_OK;
}
