/* A kernel's description, checked and with its versions picked out. */
#ifndef YOKE_MODEL_KERNEL_H
#define YOKE_MODEL_KERNEL_H

#include "model/machine.h"
#include "model/optimisations.h"
#include "model/type.h"

#include <string.h>
#include <yoke.h>

YK_BEGIN_DECLS

/* What a loop has that rules out the fastest code for a body. A variant is a set of these. */
enum {
    YK_STRIDED = 1,
    YK_ALIASED = 2,
    YK_VARIANTS = 4
};

enum {
    YK_MOST_VALUE_WORDS = 512 /* of all a kernel's values and reductions' identities */
};

typedef struct yk_program yk_program;
typedef struct yk_analysis yk_analysis;
typedef struct yk_cpu_variants yk_cpu_variants;

typedef struct yk_kernel_info {
    yk_kernel source;
    yk_version_function cpu;          /* or NULL */
    const char *body;                 /* or NULL */
    yk_version_function checked;      /* or NULL */
    const yk_part *opencl, *cuda;     /* the hand-written versions, or NULL */
    yk_version_function cuda_prepare; /* or NULL */
    double flop;                      /* of an iteration */
    yk_cost_function cost;            /* or NULL */
    bool has_cpu_version;             /* so that `cpu` is not the body */
    bool declares_cost;
    bool uses_complex;        /* its parameters or its text have complex numbers */
    bool has_long_counter;    /* a fetch_add of 64 bits */
    bool uses_doubles;        /* its body does */
    bool was_kept_on_cores;   /* by the floating-point mode, beside an accelerator */
    bool allows_fma;          /* the runtime's setting */
    int value_words;          /* the yk_values that its `value` parameters take */
    yk_analysis *analysis;    /* of its body, or NULL; the runtime makes and frees it */
    uint64_t fetched_outputs; /* a bit for each `out` that it may have written in part */
    yk_kernel_usage usage;
    yk_optimisation optimisations[YK_OPTIMISATIONS];
    /* From its latest launches on the host, or 0. */
    double seconds_per_iteration, seconds_per_element;
    /* Bit r is set if the body gives that parameter r indices. */
    unsigned index_counts[YK_MAX_PARAMS];
    /* The executor fills these in as they are needed, and frees them. */
    yk_cpu_variants *cpu_variants;
    bool runs_a_version[YK_MAX_MEMORIES]; /* in place of the body */
    yk_program *programs[YK_MAX_MEMORIES][YK_VARIANTS];
} yk_kernel_info;

yk_status yk_kernel_describe(const yk_kernel *kernel, yk_kernel_info *info);
/* Compares contents, since a description on the stack may share its address with an earlier one. */
bool yk_kernel_is(const yk_kernel_info *info, const yk_kernel *kernel);
bool yk_kernel_runs_on(const yk_kernel_info *info, const yk_device *device);
/* The same in every run, until its name, parameters or text change. */
uint64_t yk_kernel_fingerprint(const yk_kernel_info *info);

/* A parameter's type as the body names it; NULL if the description does not say. */
const char *yk_kernel_type_text(const yk_kernel *kernel, int param);
/* Whether the body or a shared block has one of these words, which blanks separate. */
bool yk_kernel_mentions(const yk_kernel *kernel, const char *words);

static inline bool yk_kernel_is_from_file(const yk_kernel_info *info)
{
    return info->opencl && info->opencl->kind == YK_PART_OPENCL_FILE;
}

/* The hand-written version for a kind of accelerator, or NULL. */
static inline const yk_part *yk_kernel_version(const yk_kernel_info *info, yk_device_kind kind)
{
    if (kind == YK_CUDA)
        return info->cuda;
    return kind == YK_OPENCL ? info->opencl : NULL;
}

/* A hand-written version has one program, whatever the loop is like. */
static inline yk_program **yk_kernel_program(yk_kernel_info *info, int memory, unsigned variant)
{
    return &info->programs[memory][info->runs_a_version[memory] ? 0 : variant];
}

/* Whether a device's code for it can read a Yoke scalar in the device's memory. Hand-written
 * versions and cost functions get every value in host memory. */
static inline bool yk_kernel_reads_scalars_in_place(const yk_kernel_info *info, int memory)
{
    return !info->runs_a_version[memory] && !info->cost;
}

/* Whether its text is the body, or goes with the body. */
static inline bool yk_part_is_source(const yk_part *part)
{
    return part->kind == YK_PART_BODY || part->kind == YK_PART_SHARED;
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

static inline bool yk_param_has_atomic_mark(const yk_param *param)
{
    return param->reduction && param->reduction->text &&
           strncmp(param->reduction->text, YK_ATOMIC_MARK, strlen(YK_ATOMIC_MARK)) == 0;
}

/* An atomic_add, atomic_min or atomic_max. */
static inline bool yk_param_is_atomic(const yk_param *param)
{
    return param->kind == YK_PARAM_ARRAY_REDUCTION && yk_param_has_atomic_mark(param);
}

/* A fetch_add. */
static inline bool yk_param_is_counter(const yk_param *param)
{
    return param->kind == YK_PARAM_INOUT && yk_param_has_atomic_mark(param);
}

/* A reduction's expression in yk_a and yk_b. */
static inline const char *yk_reduction_text(const yk_param *param)
{
    return param->reduction->text + (yk_param_has_atomic_mark(param) ? strlen(YK_ATOMIC_MARK) : 0);
}

/* Whether a device's threads can share copies of its array reductions, and update them atomically.
 */
static inline bool yk_kernel_suits_atomics(const yk_kernel *kernel)
{
    for (int index = 0; index < kernel->param_count; index++)
        if (kernel->params[index].kind == YK_PARAM_ARRAY_REDUCTION &&
            yk_type_is_compound(kernel->params[index].type))
            return false;
    return true;
}

/* Whether a device can update an element of an array itself, without touching its neighbours. */
static inline bool yk_type_suits_device_atomics(yk_type type)
{
    return !yk_type_is_compound(type) && yk_type_size(type) >= 4;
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
