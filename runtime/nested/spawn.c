#include "nested/spawn.h"

#include "base/status.h"
#include "nested/scope.h"
#include "platform/stacks.h"

#include <stdlib.h>
#include <string.h>

/* What lies behind a child in its memory. */
typedef struct draft {
    yk_host_task *task;
    yk_view *next_view;
    yk_value *next_value;
} draft;

static bool is_value(const yk_arg *arg)
{
    return arg->kind == YK_ARG_VALUE || (arg->kind >= YK_ARG_INT && arg->kind <= YK_ARG_REAL);
}

static size_t words_of(const yk_arg *value)
{
    return value->kind == YK_ARG_VALUE && yk_type_is_valid(value->as.value.type)
               ? (size_t)yk_type_words(value->as.value.type)
               : 1;
}

static yk_status allocate(int arg_count, const yk_arg *args, draft *child)
{
    size_t views = 0, values = 0, words = 0, labels = 0;
    for (const yk_arg *arg = args; arg < args + arg_count; arg++) {
        views += !yk_arg_is_option(arg);
        values += is_value(arg);
        words += is_value(arg) ? words_of(arg) : 0;
        labels += arg->kind == YK_OPTION_DEPEND;
    }
    const size_t grants = views - values + labels;
    yk_host_task *task = child->task = malloc(sizeof *task + views * sizeof(yk_view) +
                                              grants * sizeof(yk_grant) + words * sizeof(yk_value));
    if (!task)
        return YK_OUT_OF_MEMORY();
    *task = (yk_host_task){.pending = 1, .links.blockers = 1};
    task->views = child->next_view = (yk_view *)(task + 1);
    task->grants.items = (yk_grant *)(child->next_view + views);
    child->next_value = (yk_value *)(task->grants.items + grants);
    return YK_OK;
}

static yk_status take_option(const yk_arg *arg, draft *child)
{
    yk_options options = {.is_task = true, .div = 1};
    YK_TRY(yk_options_read(&options, arg, 1));
    if (arg->kind == YK_OPTION_NAME)
        memcpy(child->task->name, options.name, sizeof options.name);
    if (arg->kind != YK_OPTION_DEPEND)
        return YK_OK;
    const int64_t address = (int64_t)((uintptr_t)arg->as.address % INT64_MAX);
    const yk_box box = YK_BOX({address, address + 1});
    yk_grants *grants = &child->task->grants;
    grants->items[grants->count++] =
        (yk_grant){.writes = arg->mode & YK_OUT, .box = box, .written = box};
    return YK_OK;
}

static yk_status take_value(const yk_arg *arg, draft *child)
{
    yk_value *value = child->next_value;
    child->next_value += words_of(arg);
    *child->next_view++ = (yk_view){.data = value, .stride = {1}, .box = {1, {{0, 1}}}};
    if (arg->kind != YK_ARG_VALUE) {
        value->u64 = arg->as.natural;
        return YK_OK;
    }
    YK_TRY(yk_type_check(arg->as.value.type));
    return yk_value_convert(arg, arg->as.value.type, value);
}

/* Sets the grant's box, and returns true, for a plain yk_all or yk_tile within the array. */
static bool take_plain_box(const yk_arg *arg, yk_grant *grant)
{
    const yk_shape *shape = &arg->array->info.shape;
    bool is_plain = arg->kind == YK_ARG_ALL || arg->as.map.rank == shape->rank;
    grant->box.rank = grant->written.rank = shape->rank;
    for (int index = 0; index < YK_MAX_AXES; index++) {
        const yk_axis *axis = &arg->as.map.axis[index];
        yk_span span = {0, index < shape->rank ? shape->extent[index] : 0};
        if (arg->kind == YK_ARG_MAP && index < shape->rank) {
            is_plain &= axis->kind == YK_AXIS_FIXED && !axis->halo_before && !axis->halo_after &&
                        axis->low >= 0 && axis->low <= axis->high && axis->high <= span.end;
            span = (yk_span){axis->low, axis->high};
        }
        grant->box.axis[index] = grant->written.axis[index] = span;
    }
    return is_plain;
}

static yk_status take_any_box(const yk_arg *arg, yk_grant *grant)
{
    static const yk_range once = {.box = {1, {{0, 1}}}, .step = {1}};
    yk_access access;
    YK_TRY(yk_access_make(arg, &arg->array->info, 1, &access));
    if (arg->mode == YK_OUT && yk_access_has_halo(&access))
        return YK_FAIL(YK_ERROR_ACCESS, "a halo widens the read, and this is a yk_out");
    grant->box = yk_access_hull(&access, &once);
    grant->written = yk_access_written(&access, &once);
    const yk_box whole = yk_box_of_shape(&access.array.shape);
    return yk_box_contains(&whole, &grant->box)
               ? YK_OK
               : YK_FAIL(YK_ERROR_ACCESS, "%s is outside the array's %s",
                         yk_box_format(&grant->box).text, yk_box_format(&whole).text);
}

static yk_status take_access(const yk_host_task *parent, const yk_arg *arg, draft *child)
{
    yk_grant *grant = &child->task->grants.items[child->task->grants.count];
    grant->handle = arg->array;
    grant->writes = arg->mode & YK_OUT;
    grant->is_overwritten = arg->flags & YK_OVERWRITE;
    if (grant->is_overwritten && arg->mode != YK_OUT)
        return YK_FAIL(YK_ERROR_ARGUMENT, "yk_overwrite is for a yk_out");
    if (!take_plain_box(arg, grant))
        YK_TRY(take_any_box(arg, grant));
    yk_view *view = child->next_view++;
    if (yk_box_is_empty(&grant->box)) {
        *view = (yk_view){.box = grant->box};
    } else {
        YK_TRY(yk_grants_locate(parent, grant));
        *view = yk_grant_view(grant);
        child->task->grants.count++;
    }
    if (arg->flags & YK_RELATIVE)
        yk_view_move_corner_to_origin(view);
    return YK_OK;
}

static yk_status take_arguments(const yk_host_task *parent, int arg_count, const yk_arg *args,
                                draft *child)
{
    for (const yk_arg *arg = args; arg < args + arg_count; arg++) {
        const int number = (int)(child->next_view - child->task->views);
        if (yk_arg_is_option(arg)) {
            YK_TRY(take_option(arg, child));
        } else if (is_value(arg)) {
            YK_TRY(take_value(arg, child));
        } else {
            const yk_status status = take_access(parent, arg, child);
            const char *name = arg->array->name;
            if (status != YK_OK)
                return YK_FAIL(status, "argument %d%s%s%s: %s", number, *name ? " (array '" : "",
                               name, *name ? "')" : "", yk_error_message());
        }
    }
    return YK_OK;
}

static yk_status order(yk_host_task *parent, yk_host_task *child)
{
    if (child->grants.count == 0) {
        atomic_store_explicit(&child->links.references, 1, memory_order_relaxed);
        return YK_OK;
    }
    YK_TRY(yk_siblings_reserve(&parent->children, child));
    YK_TRY(yk_scope_order_child(parent, child));
    yk_siblings_add(&parent->children, child);
    return YK_OK;
}

static yk_status fill_in(yk_host_task *parent, int arg_count, const yk_arg *args, draft *child)
{
    yk_host_task *task = child->task;
    task->node.parent = &parent->node;
    task->node.root = parent->node.root;
    task->runtime = parent->runtime;
    task->fp_mode = yk_fp_mode_get();
    if (yk_stack_is_nearly_full())
        return YK_FAIL(YK_ERROR_MEMORY,
                       "the tasks nest too deeply for the stack; raise `ulimit -s`");
    YK_TRY(take_arguments(parent, arg_count, args, child));
    return order(parent, task);
}

yk_status yk_spawn(yk_host_task *parent, yk_host_function function, void *context, int arg_count,
                   const yk_arg *args)
{
    draft child;
    YK_TRY(allocate(arg_count, args, &child));
    child.task->function = function;
    child.task->context = context;
    const yk_status status = fill_in(parent, arg_count, args, &child);
    if (status != YK_OK) {
        yk_sibling_destroy(child.task);
        return YK_FAIL(status, "host task: %s", yk_error_message());
    }
    yk_host_task_start(child.task);
    return YK_OK;
}
