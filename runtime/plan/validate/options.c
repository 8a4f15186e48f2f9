#include "plan/validate/options.h"

#include "base/device_list.h"
#include "base/numbers.h"
#include "base/status.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <yoke.h>

yk_options yk_options_default(const char *scheduler, double ratio, int div)
{
    return (yk_options){.fp_mode = yk_fp_mode_get(),
                        .scheduler = scheduler,
                        .ratio = ratio,
                        .div = div,
                        .split_axis = -1,
                        .target = -1};
}

static yk_status read_task_option(yk_options *options, const yk_arg *arg)
{
    switch (arg->kind) {
    case YK_OPTION_TARGET:
        if (arg->as.integer < 0 || arg->as.integer >= YK_DEVICE_KINDS)
            return YK_FAIL(YK_ERROR_ARGUMENT, "the target %" PRId64 " is no kind of device",
                           arg->as.integer);
        options->target = (int)arg->as.integer;
        return YK_OK;
    case YK_OPTION_PRIORITY:
        options->priority = (int)arg->as.integer;
        return YK_OK;
    case YK_OPTION_NAME:
        snprintf(options->name, sizeof options->name, "%s", arg->as.text ? arg->as.text : "");
        return YK_OK;
    case YK_OPTION_GROUP:
        options->work_group = arg->as.shape;
        return YK_OK;
    case YK_OPTION_DEPEND:
        if (!options->is_task || arg->mode < YK_IN || arg->mode > YK_INOUT)
            return YK_FAIL(YK_ERROR_ARGUMENT,
                           "yk_depend is for tasks, with YK_IN, YK_OUT or YK_INOUT");
        return YK_OK;
    default:
        return YK_FAIL(YK_ERROR_ARGUMENT, "unknown option %d", (int)arg->kind);
    }
}

yk_status yk_options_read(yk_options *options, const yk_arg *arg, int rank)
{
    switch (arg->kind) {
    case YK_OPTION_STEP:
        options->steps = arg->as.shape;
        return YK_OK;
    case YK_OPTION_DEVICES:
        options->devices = arg->as.text;
        return YK_OK;
    case YK_OPTION_SCHEDULER:
        options->scheduler = arg->as.text ? arg->as.text : options->scheduler;
        return YK_OK;
    case YK_OPTION_RATIO:
        options->ratio = arg->as.real;
        return yk_options_check(options);
    case YK_OPTION_DIV:
        options->div = (int)yk_clamp(arg->as.integer, INT_MIN, INT_MAX);
        return yk_options_check(options);
    case YK_OPTION_SPLIT_AXIS:
        if (arg->as.integer < 0 || arg->as.integer >= rank)
            return YK_FAIL(YK_ERROR_ARGUMENT,
                           "the split axis is %" PRId64 ", but the loop has axes 0 to %d",
                           arg->as.integer, rank - 1);
        options->split_axis = (int)arg->as.integer;
        return YK_OK;
    default:
        return read_task_option(options, arg);
    }
}

yk_status yk_options_check(const yk_options *options)
{
    if (options->ratio != YK_DEFAULT_RATIO && !(options->ratio >= 0 && options->ratio <= 1))
        return YK_FAIL(YK_ERROR_ARGUMENT, "the ratio is %g, not from 0 to 1", options->ratio);
    if (options->thickness < 0)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the thickness is %d, not 0 or more", options->thickness);
    if (options->div < 1)
        return YK_FAIL(YK_ERROR_ARGUMENT, "div is %d, not 1 or more", options->div);
    return YK_OK;
}
