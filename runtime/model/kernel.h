/* A kernel's description, checked and with its versions picked out. */
#ifndef YOKE_MODEL_KERNEL_H
#define YOKE_MODEL_KERNEL_H

#include "model/machine.h"

#include <yoke/kernel.h>

YK_BEGIN_DECLS

/* What a loop has that rules out the fastest code for a body. A variant is a set of these. */
enum {
    YK_STRIDED = 1,
    YK_ALIASED = 2,
    YK_VARIANTS = 4
};

typedef struct yk_program yk_program;

typedef struct yk_kernel_info {
    yk_kernel source;
    yk_version_function cpu; /* or NULL */
    const char *body;        /* or NULL */
    const yk_part *opencl;   /* the hand-written version, or NULL */
    /* Bit r is set if the body gives that parameter r indices. */
    unsigned index_counts[YK_MAX_PARAMS];
    /* device/ fills these in as they are needed, and frees them. */
    yk_program *programs[YK_MAX_MEMORIES][YK_VARIANTS];
} yk_kernel_info;

yk_status yk_kernel_describe(const yk_kernel *kernel, yk_kernel_info *info);
/* Compares contents, since a description on the stack may share its address with an earlier one. */
bool yk_kernel_is(const yk_kernel_info *info, const yk_kernel *kernel);
bool yk_kernel_runs_on(const yk_kernel_info *info, yk_device_kind kind);

static inline bool yk_kernel_is_from_file(const yk_kernel_info *info)
{
    return info->opencl && info->opencl->kind == YK_PART_OPENCL_FILE;
}

/* A hand-written version has one program, whatever the loop is like. */
static inline yk_program **yk_kernel_program(yk_kernel_info *info, int memory, unsigned variant)
{
    return &info->programs[memory][info->opencl ? 0 : variant];
}

static inline bool yk_param_is_array(const yk_param *param)
{
    return param->kind <= YK_PARAM_INOUT;
}

static inline bool yk_param_writes(const yk_param *param)
{
    return param->kind == YK_PARAM_OUT || param->kind == YK_PARAM_INOUT;
}

static inline bool yk_param_reduces(const yk_param *param)
{
    return param->kind == YK_PARAM_REDUCTION || param->kind == YK_PARAM_ARRAY_REDUCTION;
}

static inline bool yk_kernel_reduces(const yk_kernel *kernel)
{
    for (int index = 0; index < kernel->param_count; index++)
        if (yk_param_reduces(&kernel->params[index]))
            return true;
    return false;
}

YK_END_DECLS

#endif
