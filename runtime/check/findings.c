#include "check/findings.h"

#include "base/status.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- Words ---- */

typedef struct phrase {
    char text[1024];
} phrase;

__attribute__((format(printf, 2, 3))) static void append(phrase *words, const char *format, ...)
{
    const size_t used = strlen(words->text);
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized) */
    vsnprintf(words->text + used, sizeof words->text - used, format, arguments);
    va_end(arguments);
}

static phrase name_group(const yk_checked_run *run, int64_t group)
{
    const yk_box box = yk_iteration_group_range(run, group).box;
    phrase words = {""};
    if (yk_box_volume(&box) > 1) {
        append(&words, "one of the iterations %s", yk_box_format(&box).text);
        return words;
    }
    for (int axis = 0; axis < box.rank; axis++)
        append(&words, "%s%s = %" PRId64, axis ? ", " : "iteration (",
               run->loop->kernel->source.indices[axis], box.axis[axis].begin);
    append(&words, ")");
    return words;
}

static phrase name_binding(const yk_binding *binding)
{
    const yk_array *array = binding->operand->array;
    phrase words = {""};
    append(&words, "parameter '%s'", binding->operand->param->name);
    if (array && array->name[0])
        append(&words, " (array '%s')", array->name);
    else if (array)
        append(&words, " (array %" PRIu64 ")", array->number);
    return words;
}

static phrase name_element(const yk_binding *binding, const yk_point *point)
{
    phrase words = {""};
    append(&words, "%s", binding->operand->param->name);
    for (int axis = 0; axis < binding->hull.rank; axis++)
        append(&words, "%s%" PRId64, axis ? ", " : "[", point->at[axis]);
    append(&words, "]");
    return words;
}

static const char *verb_for(yk_element_use use)
{
    if (use & YK_WRITES)
        return "writes";
    return use == YK_READS ? "reads" : "touches";
}

static phrase describe(const yk_checked_run *run, const yk_observed_use *observed)
{
    const bool reduces =
        yk_param_reduces(observed->binding->operand->param) && (observed->use & YK_WRITES);
    phrase words = name_binding(observed->binding);
    append(&words, ": %s %s %s", name_group(run, observed->group).text,
           reduces ? "reduces into" : verb_for(observed->use),
           name_element(observed->binding, &observed->point).text);
    return words;
}

/* ---- Outside an access ---- */

static bool is_beyond_array(const yk_observed_use *observed)
{
    const yk_array_info *array = &observed->binding->operand->access.array;
    const yk_box box =
        observed->use & YK_WRITES ? yk_box_of_shape(&array->shape) : yk_array_reach(array);
    return !yk_box_has(&box, &observed->point);
}

void yk_halo_need_add(yk_halo_need *need, const yk_checked_run *run, const yk_observed_use *read)
{
    const yk_range range = yk_iteration_group_range(run, read->group);
    const yk_box own = yk_access_written(&read->binding->operand->access, &range);
    if (is_beyond_array(read) || yk_box_is_empty(&own))
        return;
    for (int axis = 0; axis < own.rank; axis++) {
        const int64_t index = read->point.at[axis];
        need->before[axis] = yk_max(need->before[axis], own.axis[axis].begin - index);
        need->after[axis] = yk_max(need->after[axis], index + 1 - own.axis[axis].end);
    }
}

/* Whether yk_own or yk_halo would give this access. */
static bool is_own(const yk_access *access, int loop_rank)
{
    for (int index = 0; index < access->array.shape.rank; index++) {
        const yk_axis *axis = &access->axis[index];
        const bool follows = axis->kind == YK_AXIS_FOLLOW && axis->loop_axis == index &&
                             axis->scale == 1 && axis->divisor == 1 && !axis->low && !axis->high;
        if (index < loop_rank ? !follows : axis->kind != YK_AXIS_WHOLE)
            return false;
    }
    return true;
}

static void advise_halo(phrase *words, const yk_access *access, int loop_rank,
                        const yk_halo_need *need)
{
    int64_t widest = 0;
    for (int axis = 0; axis < access->array.shape.rank; axis++) {
        const int64_t before = yk_max(need->before[axis], access->axis[axis].halo_before),
                      after = yk_max(need->after[axis], access->axis[axis].halo_after);
        if (before == 0 && after == 0)
            continue;
        append(words, "%s%" PRId64 " before and %" PRId64 " after on axis %d",
               widest ? ", " : "; it needs a halo of at least ", before, after, axis);
        widest = yk_max(widest, yk_max(before, after));
    }
    if (widest > 0 && is_own(access, loop_rank))
        append(words, ": use yk_halo(array, %" PRId64 ")", widest);
    else if (widest > 0)
        append(words, ": use yk_widen");
}

static void explain_outside(phrase *words, const yk_checked_run *run,
                            const yk_observed_use *observed, const yk_halo_need *need)
{
    const yk_operand *operand = observed->binding->operand;
    const yk_access *access = &operand->access;
    const yk_range range = yk_iteration_group_range(run, observed->group);
    const yk_box hull = yk_operand_hull(operand, &range), own = yk_access_written(access, &range);
    const yk_box array = yk_box_of_shape(&access->array.shape);
    const bool writes = observed->use & YK_WRITES, in_hull = yk_box_has(&hull, &observed->point);
    if (writes && operand->param->kind == YK_PARAM_IN)
        append(words, ", but the parameter is `in`");
    else if (writes && in_hull)
        append(words, ", outside its own %s; a halo widens only the read",
               yk_box_format(&own).text);
    else if (in_hull)
        append(words, ", a corner, which yk_without_corners leaves out");
    else if (is_beyond_array(observed))
        append(words, ", outside its access %s and the array's %s", yk_box_format(&hull).text,
               yk_box_format(&array).text);
    else
        append(words, ", outside its access %s", yk_box_format(&hull).text);
    if (observed->use == YK_READS && !in_hull && observed->binding->gets_values &&
        operand->param->kind != YK_PARAM_OUT && !access->function)
        advise_halo(words, access, range.box.rank, need);
}

yk_status yk_found_outside(const yk_checked_run *run, const yk_observed_use *observed,
                           const yk_halo_need *need)
{
    const yk_operand *operand = observed->binding->operand;
    phrase words = describe(run, observed);
    if (operand->param->kind == YK_PARAM_SCRATCH) {
        append(&words, ", outside yk_scratch(%" PRId64 ")", operand->scratch_count);
    } else {
        yk_halo_need all = need ? *need : (yk_halo_need){{0}, {0}};
        yk_halo_need_add(&all, run, observed);
        explain_outside(&words, run, observed, &all);
    }
    return YK_FAIL(YK_ERROR_ACCESS, "%s", words.text);
}

yk_status yk_found_unnamed_row(const yk_checked_run *run, const yk_observed_use *observed)
{
    return YK_FAIL(YK_ERROR_ACCESS,
                   "%s, but none of that iteration's indices is %" PRId64
                   "; YK_INDEXED gives only the rows that the indices name",
                   describe(run, observed).text, observed->point.at[0]);
}

yk_status yk_found_signal(yk_checked_run *run, int64_t group, const yk_escape *escape)
{
    yk_observed_use observed = {.group = group, .use = YK_TOUCHES};
    YK_EACH_BINDING(binding, run)
    {
        observed.binding = binding;
        if (binding->is_exposed &&
            yk_shadow_locate_fault(binding->shadow, escape->address, &observed.point))
            return yk_found_outside(run, &observed, NULL);
    }
    return YK_FAIL(YK_ERROR_ACCESS, "%s %s", name_group(run, group).text,
                   escape->signal == SIGFPE ? "divides an integer by zero, or overflows a division"
                                            : "touches memory that is not there");
}

/* ---- Inside an access ---- */

yk_status yk_found_dependence(const yk_checked_run *run, const yk_observed_use *observed,
                              int64_t other_group, yk_element_use other_use)
{
    bool in_place = false;
    for (int index = 0; index < run->loop->operand_count; index++)
        in_place |= run->bindings[index].shadow == observed->binding->shadow &&
                    (run->loop->operands[index].access.flags & YK_IN_PLACE);
    const char *rule = observed->binding->operand->access.flags & YK_DISTINCT
                           ? "yk_distinct promises that no iteration writes what another uses"
                           : "iterations must be independent";
    return YK_FAIL(YK_ERROR_ACCESS, "%s, which %s %s; %s", describe(run, observed).text,
                   name_group(run, other_group).text, verb_for(other_use),
                   in_place ? "yk_in_place promises that no iteration reads what another writes"
                            : rule);
}

yk_status yk_found_early_read(const yk_checked_run *run, const yk_observed_use *read)
{
    return YK_FAIL(YK_ERROR_ACCESS, "%s before writing it; %s", describe(run, read).text,
                   read->binding->must_write
                       ? "an `out` does not get the old values, so use `inout`"
                       : "scratch is not initialised");
}

yk_status yk_found_undefined(const yk_checked_run *run, const yk_observed_use *read)
{
    return YK_FAIL(YK_ERROR_ACCESS,
                   "%s, which was never written: the work that was to write it failed or was "
                   "cancelled",
                   describe(run, read).text);
}

static yk_status found_unwritten(const yk_checked_run *run, const yk_observed_use *observed,
                                 const yk_box *box)
{
    const bool is_whole_task =
        run->loop->options.is_task && yk_box_equal(box, &observed->binding->hull);
    return YK_FAIL(YK_ERROR_ACCESS,
                   "%s: %s leaves %s unwritten; an `out` must write all of %s, so use `inout` to "
                   "keep old values",
                   name_binding(observed->binding).text,
                   is_whole_task ? "the task" : name_group(run, observed->group).text,
                   name_element(observed->binding, &observed->point).text, yk_box_format(box).text);
}

static yk_status find_unwritten_in_row(const yk_checked_run *run, const yk_binding *binding,
                                       int64_t group, int64_t row)
{
    yk_box box = binding->hull;
    if (row < box.axis[0].begin || row >= box.axis[0].end)
        return YK_OK;
    box.axis[0] = (yk_span){row, row + 1};
    YK_EACH_POINT(point, &box)
        if (!yk_shadow_writer(binding->shadow, &point))
            return YK_FAIL(YK_ERROR_ACCESS,
                           "%s: %s leaves %s unwritten, but yk_overwrite promises that every row "
                           "which the index names is written whole",
                           name_binding(binding).text, name_group(run, group).text,
                           name_element(binding, &point).text);
    return YK_OK;
}

static yk_status find_unwritten_rows(const yk_checked_run *run, const yk_binding *binding)
{
    yk_box last[YK_MAX_PARAMS] = {{0}};
    for (int64_t group = 1; group <= yk_iteration_group_count(run); group++) {
        const yk_range range = yk_iteration_group_range(run, group);
        YK_EACH_INDEX(index, run->loop, binding->operand) {
            const ptrdiff_t number = index - run->loop->operands;
            const yk_reads reads = yk_operand_reads(index, &range);
            if (reads.count == 1 && yk_box_equal(reads.boxes, &last[number]))
                continue;
            last[number] = reads.boxes[0];
            for (const yk_box *box = reads.boxes; box < reads.boxes + reads.count; box++)
                YK_EACH_POINT(point, box)
                    YK_TRY(find_unwritten_in_row(
                        run, binding, group, yk_binding_index_at(&run->bindings[number], &point)));
        }
    }
    return YK_OK;
}

yk_status yk_find_unwritten(yk_checked_run *run, const yk_binding *binding)
{
    const yk_shadow *shadow = binding->shadow;
    if (binding->operand->is_indexed && binding->operand->access.flags & YK_OVERWRITE)
        return run->is_sample || shadow->is_exposed ? YK_OK : find_unwritten_rows(run, binding);
    const int64_t groups = binding->must_write ? yk_iteration_group_count(run) : 0;
    yk_box last = {.rank = binding->hull.rank};
    for (int64_t group = 1; group <= groups; group++) {
        const yk_range range = yk_iteration_group_range(run, group);
        const yk_box box = yk_access_written(&binding->operand->access, &range);
        if (yk_box_equal(&box, &last))
            continue;
        last = box;
        /* A write through a pointer can be seen only where it replaces poison. */
        YK_EACH_POINT(point, &box)
            if (!shadow->writers[yk_shadow_position(shadow, &point)] &&
                !(shadow->is_exposed && yk_checked_run_fetches(run, shadow, &point)))
                return found_unwritten(run, &(yk_observed_use){binding, group, point, YK_WRITES},
                                       &box);
    }
    return YK_OK;
}

yk_status yk_keep_first_reads(yk_checked_run *run)
{
    YK_EACH_BINDING(binding, run)
    {
        yk_array *array = binding->operand->array;
        if (!binding->gets_values || !binding->first_read_group || array->wrapped ||
            array->provenance.written || array->provenance.first_read)
            continue;
        const yk_observed_use read = {binding, binding->first_read_group, binding->first_read,
                                      YK_READS};
        phrase words = {""};
        append(&words, "%s: %s", yk_loop_title(run->loop).text, describe(run, &read).text);
        array->provenance.first_read = strdup(words.text);
        if (!array->provenance.first_read)
            return YK_OUT_OF_MEMORY();
    }
    return YK_OK;
}
