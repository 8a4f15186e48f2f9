#include "nested/grants.h"

#include "base/status.h"
#include "nested/scope.h"
#include "region/periodic.h"

bool yk_grants_of_command(const yk_command *command, yk_grants *grants)
{
    const yk_run *run = &command->run;
    for (int index = 0; index < run->loop->operand_count; index++) {
        const yk_operand *operand = &run->loop->operands[index];
        if (!operand->array || yk_box_is_empty(&run->places[index].view.box))
            continue;
        const int64_t *origin = operand->access.origin;
        const yk_box written = yk_access_written(&operand->access, &run->range),
                     whole = yk_box_of_shape(&operand->access.whole.shape);
        const yk_grant grant = {.handle = operand->handle,
                                .storage = operand->array,
                                .origin = origin,
                                .writes = yk_param_writes(operand->param),
                                .box = yk_box_shifted(&run->places[index].view.box, origin, 1),
                                .written = yk_box_shifted(&written, origin, 1)};
        if (!yk_box_contains(&whole, &grant.box))
            return false;
        grants->items[grants->count++] = grant;
    }
    return true;
}

/* Whether the grants from `first` on that are in `storage` have all of a box between them. */
static bool cover(const yk_grants *grants, size_t first, const yk_array *storage, const yk_box *box,
                  bool writes)
{
    for (size_t index = first; index < grants->count; index++) {
        const yk_grant *grant = &grants->items[index];
        const yk_box *own = writes ? &grant->written : &grant->box;
        if (grant->storage != storage || (writes && !grant->writes) || !yk_box_overlaps(own, box))
            continue;
        if (yk_box_contains(own, box))
            return true;
        yk_box rest[YK_MAX_REMAINDERS];
        int count = yk_box_subtract(box, own, rest);
        while (count > 0 && cover(grants, index + 1, storage, &rest[count - 1], writes))
            count--;
        return count == 0;
    }
    return false;
}

/* A block wraps around only where it spans the array. */
static bool cover_read(const yk_grants *grants, const yk_array *storage, const yk_grant *wanted)
{
    const yk_shape *shape = &wanted->handle->info.shape;
    bool wraps = false;
    for (int axis = 0; axis < shape->rank; axis++) {
        const yk_span span = wanted->box.axis[axis];
        const bool passes_end = span.begin < 0 || span.end > shape->extent[axis];
        if (passes_end && !storage->info.periodic[axis])
            return false;
        wraps |= passes_end;
    }
    if (!wraps)
        return cover(grants, 0, storage, &wanted->box, false);
    for (yk_periodic_part period = yk_periodic_parts_of(&wanted->box, shape);
         yk_periodic_part_next(&period);)
        if (!cover(grants, 0, storage, &period.source, false))
            return false;
    return true;
}

/* Whether that grant has what is wanted, by itself or with others in the same storage. */
static bool allows(const yk_grants *grants, const yk_grant *grant, const yk_grant *wanted)
{
    if (yk_box_contains(wanted->writes ? &grant->written : &grant->box, &wanted->box) &&
        (grant->writes || !wanted->writes))
        return true;
    return cover_read(grants, grant->storage, wanted) &&
           (!wanted->writes || cover(grants, 0, grant->storage, &wanted->written, true));
}

static yk_status refuse(const yk_grants *grants, const yk_grant *wanted)
{
    const yk_grant *first = NULL;
    bool may_read = false;
    YK_EACH(const yk_grant, each, *grants)
        if (each->handle == wanted->handle) {
            first = first ? first : each;
            may_read |= cover_read(grants, each->storage, wanted);
        }
    if (!first)
        return YK_FAIL(YK_ERROR_ACCESS,
                       "the parent host task has no access to the array, and did not make it");
    if (may_read)
        return YK_FAIL(YK_ERROR_ACCESS, "it writes %s, which the parent host task may only read",
                       yk_box_format(&wanted->written).text);
    return YK_FAIL(YK_ERROR_ACCESS, "%s is outside the parent host task's boxes, such as %s",
                   yk_box_format(&wanted->box).text, yk_box_format(&first->box).text);
}

yk_status yk_grants_locate(const yk_host_task *task, yk_grant *wanted)
{
    static const int64_t no_shift[YK_MAX_AXES];
    YK_EACH(const yk_grant, each, task->grants)
        if (each->handle == wanted->handle && allows(&task->grants, each, wanted)) {
            wanted->storage = each->storage;
            wanted->origin = each->origin;
            return YK_OK;
        }
    if (!yk_scope_has_made(task, wanted->handle))
        return refuse(&task->grants, wanted);
    wanted->storage = wanted->handle;
    wanted->origin = no_shift;
    return YK_OK;
}

yk_view yk_grant_view(const yk_grant *grant)
{
    yk_view view = grant->storage->host;
    view.box = yk_grant_local(grant, &grant->box);
    return grant->storage == grant->handle ? view : yk_view_shifted(&view, grant->origin);
}

int yk_grant_requirements(const yk_grant *grant, yk_requirement needs[2])
{
    if (!grant->handle)
        return 0;
    needs[0] = (yk_requirement){
        .array = grant->storage, .box = yk_grant_local(grant, &grant->box), .operand = -1};
    if (!grant->writes)
        return 1;
    needs[1] = needs[0];
    needs[1].box = yk_grant_local(grant, &grant->written);
    needs[1].writes = true;
    return 2;
}
