#include "check/check.h"

#include "backend/cpu/host_memory.h"
#include "base/status.h"
#include "check/access_checker.h"
#include "check/findings.h"
#include "check/probe.h"
#include "check/trap.h"
#include "region/periodic.h"

#include <stdlib.h>

static yk_status fetch_period(const yk_binding *binding, const yk_periodic_part *period,
                              yk_fetch_function fetch)
{
    const yk_shadow *shadow = binding->shadow;
    const yk_view block =
        yk_view_dense(malloc((size_t)(yk_box_volume(&period->box) * shadow->size)), &period->box);
    if (!block.data)
        return YK_OUT_OF_MEMORY();
    const yk_status status = fetch(binding->operand->array, &period->source, block.data);
    yk_view copy = shadow->layout;
    copy.data = shadow->original;
    copy.box = period->box;
    if (status == YK_OK && binding->gets_values)
        yk_host_copy(&copy, &block, shadow->size);
    free(block.data);
    return status;
}

/* Except for a sample, write-only operands are fetched too, since the fetch is what reveals failed
 * work on their arrays. */
static yk_status fill_in(const yk_binding *binding, bool is_sample, yk_fetch_function fetch)
{
    const yk_operand *operand = binding->operand;
    const yk_shadow *shadow = binding->shadow;
    if (operand->param->kind == YK_PARAM_VALUE && !operand->array)
        memcpy(shadow->original + shadow->corner * shadow->size, operand->value,
               (size_t)shadow->size);
    if (yk_param_reduces(operand->param))
        operand->param->reduction->fill(shadow->original, shadow->count);
    if (!operand->array || yk_box_is_empty(&binding->hull) || (is_sample && !binding->gets_values))
        return YK_OK;
    for (yk_periodic_part period =
             yk_periodic_parts_of(&binding->hull, &operand->array->info.shape);
         yk_periodic_part_next(&period);)
        YK_TRY(fetch_period(binding, &period, fetch));
    return YK_OK;
}

static yk_status fill_shadows(yk_checked_run *run, yk_fetch_function fetch)
{
    YK_EACH_SHADOW(shadow, run)
    YK_TRY(yk_shadow_allocate(shadow));
    YK_EACH_BINDING(binding, run)
    {
        YK_TRY(fill_in(binding, run->is_sample, fetch));
        run->views[binding - run->bindings].data =
            binding->shadow->live + binding->shadow->corner * binding->shadow->size;
    }
    YK_EACH_SHADOW(shadow, run)
    yk_shadow_begin(shadow);
    return YK_OK;
}

static yk_status run_checks(yk_checked_run *run, bool may_probe)
{
    yk_trap_open();
    yk_status status = yk_check_accesses_of_loop(run);
    if (status == YK_OK && run->needs_probing && may_probe && !run->is_cut_short)
        status = yk_probe_loop(run);
    yk_trap_close();
    return status;
}

yk_status yk_check_part(const yk_loop *loop, const yk_range *part, bool may_probe,
                        yk_fetch_function fetch)
{
    yk_checked_run *run = NULL;
    YK_TRY(yk_checked_run_create(loop, part, &run));
    yk_status status = fill_shadows(run, fetch);
    if (status == YK_OK)
        status = run_checks(run, may_probe);
    else
        yk_fail(status, "it could not be checked: %s", yk_error_message());
    if (status == YK_OK && !part)
        status = yk_keep_first_reads(run);
    yk_checked_run_destroy(run);
    return status;
}

yk_status yk_check_loop(const yk_loop *loop, yk_fetch_function fetch)
{
    if (!loop->kernel->checked || !loop->kernel->body || yk_box_is_empty(&loop->range.box))
        return YK_OK;
    return yk_check_part(loop, NULL, true, fetch);
}
