#include "check/check.h"

#include "backend/cpu/host_memory.h"
#include "base/status.h"
#include "check/access_checker.h"
#include "check/findings.h"
#include "check/probe.h"
#include "check/trap.h"
#include "region/periodic.h"

#include <stdlib.h>

static yk_status fetch_image(const yk_role *role, const yk_image *image, yk_fetch_function fetch)
{
    const yk_shadow *stage = role->stage;
    const yk_view block =
        yk_view_dense(malloc((size_t)(yk_box_volume(&image->box) * stage->size)), &image->box);
    if (!block.data)
        return YK_OUT_OF_MEMORY();
    const yk_status status = fetch(role->operand->array, &image->source, block.data);
    yk_view copy = stage->layout;
    copy.data = stage->original;
    copy.box = image->box;
    if (status == YK_OK && role->gets_values)
        yk_host_copy(&copy, &block, stage->size);
    free(block.data);
    return status;
}

/* What is only written is fetched too, since that is how failed work on it comes to be known. */
static yk_status fill_in(const yk_role *role, yk_fetch_function fetch)
{
    const yk_operand *operand = role->operand;
    const yk_shadow *stage = role->stage;
    if (operand->param->kind == YK_PARAM_VALUE && !operand->array)
        memcpy(stage->original + stage->corner * stage->size, &operand->value, (size_t)stage->size);
    if (yk_param_reduces(operand->param))
        operand->param->reduction->fill(stage->original, stage->count);
    if (!operand->array || yk_box_is_empty(&role->hull))
        return YK_OK;
    for (yk_image image = yk_images_of(&role->hull, &operand->array->info.shape);
         yk_image_next(&image);)
        YK_TRY(fetch_image(role, &image, fetch));
    return YK_OK;
}

static yk_status set_stages(yk_checked_run *rehearsal, yk_fetch_function fetch)
{
    YK_EACH_SHADOW(stage, rehearsal)
    YK_TRY(yk_shadow_allocate(stage));
    YK_EACH_ROLE(role, rehearsal) {
        YK_TRY(fill_in(role, fetch));
        rehearsal->views[role - rehearsal->roles].data =
            role->stage->live + role->stage->corner * role->stage->size;
    }
    YK_EACH_SHADOW(stage, rehearsal)
    yk_shadow_begin(stage);
    return YK_OK;
}

static yk_status perform(yk_checked_run *rehearsal)
{
    yk_trap_open();
    yk_status status = yk_check_accesses_of_loop(rehearsal);
    if (status == YK_OK && rehearsal->needs_probing)
        status = yk_probe_loop(rehearsal);
    yk_trap_close();
    return status;
}

yk_status yk_check_loop(const yk_loop *loop, yk_fetch_function fetch)
{
    if (!loop->kernel->checked || !loop->kernel->body || yk_box_is_empty(&loop->range.box))
        return YK_OK;
    yk_checked_run *rehearsal = NULL;
    YK_TRY(yk_checked_run_create(loop, &rehearsal));
    yk_status status = set_stages(rehearsal, fetch);
    if (status == YK_OK)
        status = perform(rehearsal);
    else
        yk_fail(status, "it could not be checked: %s", yk_error_message());
    if (status == YK_OK)
        status = yk_keep_first_reads(rehearsal);
    yk_checked_run_destroy(rehearsal);
    return status;
}
