/* Host tasks. Each function gets a kernel made up from its arguments, whose first two parameters
 * are values: the function and its context. */
#include "api/host_tasks.h"

#include "api/runtime.h"
#include "base/status.h"
#include "model/callbacks.h"
#include "nested/spawn.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    HIDDEN = 2,
    MOST_OPTIONS = 64
};

struct yk_host_kernel {
    yk_host_function function;
    yk_kernel kernel;
    yk_param params[YK_MAX_PARAMS];
    char names[YK_MAX_PARAMS][12];
};

static yk_status call_function(const yk_launch *launch)
{
    /* NOLINTBEGIN(performance-no-int-to-ptr) */
    const yk_host_function function =
        (yk_host_function)(uintptr_t) * (const uint64_t *)launch->views[0].data;
    return yk_callback_host(function, launch->views + HIDDEN,
                            (void *)(uintptr_t) * (const uint64_t *)launch->views[1].data);
    /* NOLINTEND(performance-no-int-to-ptr) */
}

uintptr_t yk_call_context(const yk_loop *call)
{
    return (uintptr_t)call->operands[1].value->u64;
}

static bool is_fixed_box(const yk_arg *arg)
{
    for (int axis = 0; arg->kind == YK_ARG_MAP && axis < arg->as.map.rank && axis < YK_MAX_AXES;
         axis++)
        if (arg->as.map.axis[axis].kind == YK_AXIS_FOLLOW)
            return false;
    return arg->kind == YK_ARG_ALL || arg->kind == YK_ARG_MAP;
}

static yk_status describe_argument(const yk_arg *arg, int number, yk_param *param)
{
    static const yk_type value_types[] = {YK_I64, YK_U64, YK_F64};
    if (arg->kind >= YK_ARG_INT && arg->kind <= YK_ARG_REAL)
        *param = (yk_param){.kind = YK_PARAM_VALUE, .type = value_types[arg->kind - YK_ARG_INT]};
    else if (arg->kind == YK_ARG_VALUE)
        *param = (yk_param){.kind = YK_PARAM_VALUE, .type = arg->as.value.type};
    else if (is_fixed_box(arg) && arg->array && arg->mode >= YK_IN && arg->mode <= YK_INOUT)
        *param = (yk_param){.kind = (yk_param_kind)arg->mode, .type = arg->array->info.type};
    else
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "host task: argument %d is neither a number, nor yk_in, yk_out or "
                       "yk_inout of an array's yk_all or yk_tile",
                       number);
    return YK_OK;
}

static bool fits(const yk_host_kernel *known, yk_host_function function, const yk_param *params,
                 int count)
{
    bool same = known->function == function && known->kernel.param_count == count;
    for (int index = 0; same && index < count; index++)
        same = known->params[index].kind == params[index].kind &&
               known->params[index].type == params[index].type;
    return same;
}

static yk_status find_host_kernel(yk_runtime *runtime, yk_host_function function,
                                  const yk_param *params, int count, const yk_kernel **kernel)
{
    static const yk_part part = {.kind = YK_PART_CPU, .function = call_function};
    YK_EACH(yk_host_kernel *, known, runtime->host_kernels)
        if (fits(*known, function, params, count)) {
            *kernel = &(*known)->kernel;
            return YK_OK;
        }
    YK_TRY(YK_RESERVE(runtime->host_kernels, runtime->host_kernels.count + 1));
    yk_host_kernel *made = malloc(sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->function = function;
    made->kernel = (yk_kernel){.size = sizeof(yk_kernel),
                               .name = "yk_call",
                               .rank = 1,
                               .indices = {"i"},
                               .param_count = count,
                               .params = made->params,
                               .part_count = 1,
                               .parts = &part};
    for (int index = 0; index < count; index++) {
        snprintf(made->names[index], sizeof made->names[index], "%d", index - HIDDEN);
        made->params[index] = params[index];
        made->params[index].name = made->names[index];
    }
    *kernel = &made->kernel;
    return YK_PUSH(runtime->host_kernels, made);
}

/* `params` gets one for each argument that is no option, after the hidden ones. */
static yk_status describe_call(yk_host_function function, int arg_count, const yk_arg *args,
                               yk_param *params, int *count)
{
    if (!function || arg_count < 0 || arg_count > YK_MAX_PARAMS - HIDDEN + MOST_OPTIONS ||
        (arg_count > 0 && !args))
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "host task: the function or its arguments are NULL, or too many");
    for (*count = 0; *count < HIDDEN; ++*count)
        params[*count] = (yk_param){.kind = YK_PARAM_VALUE, .type = YK_U64};
    for (int index = 0; index < arg_count; index++) {
        if (yk_arg_is_option(&args[index]))
            continue;
        if (*count == YK_MAX_PARAMS)
            return YK_FAIL(YK_ERROR_ARGUMENT, "host task: it has over %d arguments",
                           YK_MAX_PARAMS - HIDDEN);
        YK_TRY(describe_argument(&args[index], *count - HIDDEN, &params[*count]));
        ++*count;
    }
    return YK_OK;
}

/* The two frames that follow are large, and must not stay on the stack below a task's children. */
__attribute__((noinline)) static yk_status check_call(yk_host_function function, int arg_count,
                                                      const yk_arg *args)
{
    yk_param params[YK_MAX_PARAMS];
    int count = 0;
    return describe_call(function, arg_count, args, params, &count);
}

__attribute__((noinline)) static yk_status submit_call(yk_runtime *runtime,
                                                       yk_host_function function, void *context,
                                                       int arg_count, const yk_arg *args)
{
    YK_ENTER(runtime);
    yk_param params[YK_MAX_PARAMS];
    int count = 0;
    const yk_kernel *kernel = NULL;
    YK_TRY(yk_note_refusal(describe_call(function, arg_count, args, params, &count)));
    YK_TRY(yk_note_refusal(find_host_kernel(runtime, function, params, count, &kernel)));
    yk_arg all[YK_MAX_PARAMS + MOST_OPTIONS];
    all[0] = yk_uint((uintptr_t)function);
    all[1] = yk_uint((uintptr_t)context);
    for (int index = 0; index < arg_count; index++)
        all[HIDDEN + index] = args[index];
    const yk_box once = YK_BOX({0, 1});
    return yk_submit_among_others(
        runtime, &(yk_submission_args){YK_SUBMIT_CALL, kernel, &once, HIDDEN + arg_count, all});
}

yk_status yk_call(yk_runtime *runtime, yk_host_function function, void *context, int arg_count,
                  const yk_arg *args)
{
    yk_host_task *parent = yk_host_task_current();
    if (!parent)
        return submit_call(runtime, function, context, arg_count, args);
    YK_TRY(yk_host_task_admit(parent, runtime));
    yk_status status = check_call(function, arg_count, args);
    if (status == YK_OK)
        status = yk_spawn(parent, function, context, arg_count, args);
    if (status == YK_OK)
        return YK_OK;
    yk_lock_take(runtime->lock);
    yk_note_refusal(status);
    yk_lock_give(runtime->lock);
    return status;
}
