#include "api/safeguards.h"

#include "analysis/analysis.h"
#include "api/distributed_submit.h"
#include "api/sequences.h"
#include "backend/cpu/host_memory.h"
#include "base/hash.h"
#include "base/status.h"
#include "check/sampling.h"
#include "exec/mpi/communicator.h"

#include <stdlib.h>

/* ---- Variables outside the body ---- */

bool yk_kernel_runs_in_call(const yk_kernel_info *kernel)
{
    return kernel->analysis && kernel->analysis->outside.used;
}

/* One thread may change a variable, and other ranks would not hear of it. */
static yk_status refuse_changes(const yk_runtime *runtime, const yk_loop *loop)
{
    const yk_symbol *changed =
        loop->kernel->analysis ? loop->kernel->analysis->outside.changed : NULL;
    if (!changed ||
        (!runtime->ranks && (loop->options.is_task || yk_box_volume(&loop->range.box) <= 1)))
        return YK_OK;
    return YK_FAIL(YK_ERROR_ARGUMENT,
                   "its body changes the state of '%.*s', which its iterations would share on one "
                   "rank and not on several; use a variable of the body's own, a reduction, or an "
                   "array parameter",
                   changed->length, changed->name);
}

/* ---- Accesses ---- */

static bool is_on_all_ranks(const yk_array *array)
{
    return array->distributed->storage == YK_REPLICATED;
}

/* Every rank gets all of the box, so all check the same and refuse alike. */
static yk_status copy_for_check(yk_array *array, const yk_box *box, void *block)
{
    const bool on_ranks = array->runtime->ranks != NULL;
    if (on_ranks && !is_on_all_ranks(array))
        return yk_ranks_gather(array, box, YK_ALL_RANKS, block);
    yk_view from;
    YK_TRY(on_ranks ? yk_ranks_acquire(array, box, YK_IN, &from)
                    : yk_array_await(array, box, YK_IN));
    if (!on_ranks)
        from = yk_array_host_place(array, box).view;
    const yk_view to = yk_view_dense(block, box);
    yk_host_copy(&to, &from, yk_type_size(array->info.type));
    return on_ranks ? yk_ranks_release(array, &from) : YK_OK;
}

/* A loop that is probably right must not get data that its rank has no other use for. Nor must it
 * wait for a host function, which may be waiting for the caller; but ranks could not agree on that.
 */
static bool may_fetch_for_doubts(yk_runtime *runtime, const yk_loop *loop)
{
    for (const yk_operand *each = loop->operands;
         runtime->ranks && each < loop->operands + loop->operand_count; each++)
        if (each->array && !yk_param_reduces(each->param) && !is_on_all_ranks(each->array))
            return false;
    if (!runtime->ranks && runtime->planner.retired < runtime->window.calls_end)
        yk_in_flight_collect(runtime);
    return runtime->ranks || runtime->planner.retired >= runtime->window.calls_end;
}

static yk_status check_accesses(yk_runtime *runtime, const yk_loop *loop)
{
    if (yk_is_simulated())
        return YK_OK;
    return runtime->checking
               ? yk_check_loop(loop, copy_for_check)
               : yk_check_samples(loop, may_fetch_for_doubts(runtime, loop), copy_for_check);
}

/* Cores work on the host's arrays in place, so there only a fused loop's stores depend on it. */
static yk_status keep_unwritten_values(const yk_runtime *runtime, yk_loop *loop)
{
    const bool travels =
        runtime->ranks || runtime->machine.device_count > runtime->machine.core_count;
    return travels || !loop->options.is_task ? yk_keep_unwritten_values(loop, travels) : YK_OK;
}

/* ---- Children on several ranks ---- */

/* The checks remember a kernel's earlier loops, and all ranks must remember the same. So a child,
 * which only one rank sees, is checked with a second analysis of its kernel. */
typedef struct yk_kernel_twin {
    const yk_kernel_info *original;
    yk_kernel_info kernel;
} yk_kernel_twin;

static yk_status find_twin(yk_runtime *runtime, yk_kernel_info **kernel)
{
    YK_EACH(yk_kernel_twin *, known, runtime->kernel_twins)
        if ((*known)->original == *kernel) {
            *kernel = &(*known)->kernel;
            return YK_OK;
        }
    YK_TRY(YK_RESERVE(runtime->kernel_twins, runtime->kernel_twins.count + 1));
    yk_kernel_twin *made = malloc(sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    yk_status status = yk_kernel_describe(&(*kernel)->source, &made->kernel);
    if (status == YK_OK)
        status = yk_analysis_create(&made->kernel);
    if (status != YK_OK) {
        free(made);
        return status;
    }
    made->original = *kernel;
    runtime->kernel_twins.items[runtime->kernel_twins.count++] = made;
    *kernel = &made->kernel;
    return YK_OK;
}

void yk_safeguards_clear(yk_runtime *runtime)
{
    YK_EACH(yk_kernel_twin *, twin, runtime->kernel_twins) {
        yk_analysis_destroy((*twin)->kernel.analysis);
        free(*twin);
    }
    free(runtime->kernel_twins.items);
}

/* ---- Submissions ---- */

/* A recorded loop comes here again when it is replayed. */
yk_status yk_safeguard(yk_runtime *runtime, yk_loop *loop)
{
    YK_TRY(refuse_changes(runtime, loop));
    if (yk_is_recording(runtime))
        return YK_OK;
    yk_kernel_info *kernel = loop->kernel;
    if (runtime->scope && runtime->rank_count > 1)
        YK_TRY(find_twin(runtime, &loop->kernel));
    yk_status status = check_accesses(runtime, loop);
    if (status == YK_OK)
        status = keep_unwritten_values(runtime, loop);
    loop->kernel = kernel;
    /* Of these failures, only running out of memory can be one rank's alone. */
    return runtime->ranks && status == YK_ERROR_MEMORY ? yk_comm_abort(status) : status;
}

static yk_status recheck(const yk_runtime *runtime, const yk_signature *signature, yk_loop *loop,
                         bool *holds)
{
    const yk_loop *known = signature->submission.loop;
    if (yk_sampling_is_due(signature->integer_changes + 1) && !yk_is_simulated())
        YK_TRY(yk_check_samples(loop, false, copy_for_check));
    YK_TRY(keep_unwritten_values(runtime, loop));
    for (int index = 0; index < loop->operand_count; index++)
        *holds &= loop->operands[index].reads == known->operands[index].reads;
    return YK_OK;
}

yk_status yk_safeguard_repeat(yk_runtime *runtime, yk_signature *signature, const yk_value *values,
                              bool *holds)
{
    uint64_t integers = 0;
    for (uint64_t left = signature->integer_values; left; left &= left - 1)
        integers = yk_hash_word(integers, values[__builtin_ctzll(left)].u64);
    const yk_analysis *analysis = signature->kernel->analysis;
    *holds = true;
    if (integers == signature->integers || !analysis)
        return YK_OK;
    if (yk_sampling_is_due(signature->integer_changes + 1) || analysis->proof.assumptions) {
        yk_loop *loop = NULL;
        YK_TRY(yk_signature_make_loop(signature, values, &loop));
        yk_status status = recheck(runtime, signature, loop, holds);
        if (status != YK_OK)
            status = YK_FAIL(status, "%s: %s", yk_loop_title(loop).text, yk_error_message());
        yk_loop_destroy(loop);
        YK_TRY(status);
    }
    signature->integer_changes++;
    signature->integers = *holds ? integers : signature->integers;
    return YK_OK;
}

/* ---- The summary ---- */

void yk_safeguards_print(const yk_runtime *runtime, FILE *file)
{
    YK_EACH(yk_kernel_info *const, each, runtime->kernels) {
        const yk_kernel_info *kernel = *each;
        const yk_symbol *used = kernel->analysis ? kernel->analysis->outside.used : NULL;
        if (used)
            fprintf(file,
                    "\nkernel '%s' uses '%.*s' from outside its body, which may be a variable or "
                    "read one, so each of its loops finished before the call returned. For speed, "
                    "pass a variable as a `value` parameter, and put a constant or a function in a "
                    "YK_SHARED block that the kernel uses.\n",
                    kernel->source.name, used->length, used->name);
        if (kernel->fetched_outputs)
            fprintf(file,
                    "\nkernel '%s' may write only part of its `out` '%s', so the old values were "
                    "fetched. If it writes all, say so with yk_overwrite.\n",
                    kernel->source.name,
                    kernel->source.params[__builtin_ctzll(kernel->fetched_outputs)].name);
        if (kernel->was_kept_on_cores)
            fprintf(file,
                    "\nkernel '%s' ran on cores alone, since accelerators cannot follow the "
                    "program's rounding or flush mode. To use them, submit it in the mode that "
                    "yk_init was called in, rounding to nearest.\n",
                    kernel->source.name);
    }
}
