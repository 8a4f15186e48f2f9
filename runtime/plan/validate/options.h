/* The options of one submission. */
#ifndef YOKE_PLAN_VALIDATE_OPTIONS_H
#define YOKE_PLAN_VALIDATE_OPTIONS_H

#include "base/fp_mode.h"

#include <yoke/args.h>

YK_BEGIN_DECLS

typedef struct yk_options {
    /* These two are the caller's, and last only for the submission. */
    const char *devices; /* NULL for all of the runtime's */
    const char *scheduler;
    double ratio;
    int div, thickness;
    int split_axis; /* or -1 */
    int target;     /* a yk_device_kind, or -1 */
    int priority;
    yk_fp_mode fp_mode; /* the submitting thread's */
    bool needs_cores;   /* for that mode */
    bool is_task;
    bool is_call;      /* a task that is a host function */
    bool is_step;      /* of another call, which waits for room itself */
    bool is_child;     /* a host task has submitted it */
    bool reproducible; /* its reductions must not depend on the split, or on anything learned */
    yk_shape steps, work_group; /* of rank 0 if not given */
    char name[32];
} yk_options;

yk_options yk_options_default(const char *scheduler, double ratio, int div);
yk_status yk_options_check(const yk_options *options);

static inline bool yk_arg_is_option(const yk_arg *arg)
{
    return arg->kind >= YK_OPTION_STEP;
}

/* Checks a yk_depend, but leaves it to the caller to keep. */
yk_status yk_options_read(yk_options *options, const yk_arg *arg, int rank);

YK_END_DECLS

#endif
