/* Kernels: a loop body written once for every device, and hand-written versions beside it.
 *
 *   YK_KERNEL(scale, (i), ((inout, double, x), (value, double, factor)), {
 *       YK_AT(x, i) *= factor;
 *   })
 *
 * defines `static const yk_kernel scale`. A parameter is one of
 *
 *   (in | out | inout, T, name)                      an array: YK_AT(name, indices...)
 *   (value, T, name)                                 a constant
 *   (scratch, T, name)                               the iteration's own elements: name[n]
 *   (sum | min | max, T, name)                       a reduction: YK_REDUCE(name, x), or += for sum
 *   (reduce, T, name, function, identity)            the same, by `T function(T, T)`
 *   (array_sum | array_min | array_max, T, name)     YK_REDUCE_AT(name, (indices...), x)
 *   (array_reduce, T, name, function, identity)
 *   (atomic_add | atomic_min | atomic_max, T, name)  YK_ATOMIC_ADD(name, (indices...), x), and so
 * on (fetch_add, T, name)                             old = YK_FETCH_ADD(name, (indices...), x)
 *
 * T is an integer, a real or complex float or double, bool, or a struct of a YK_SHARED block.
 * docs/kernels.md has the language. */
#ifndef YOKE_KERNEL_H
#define YOKE_KERNEL_H

#include <yoke/types.h>

YK_BEGIN_DECLS

/* What a checked body calls for each YK_AT. It gives the number of that use in the body's text, the
 * parameter's position and the indices, and gets the element's distance from the view's `data`.
 * Yoke owns it, and may add members at the end. */
typedef struct yk_checker {
    int64_t (*at1)(int site, int param, int64_t i);
    int64_t (*at2)(int site, int param, int64_t i, int64_t j);
    int64_t (*at3)(int site, int param, int64_t i, int64_t j, int64_t k);
    int64_t (*at4)(int site, int param, int64_t i, int64_t j, int64_t k, int64_t l);
} yk_checker;

typedef enum yk_launch_trait {
    /* Neighbouring iterations may run statement by statement, as the lanes of a vector. */
    YK_LAUNCH_LOCKSTEP = 1,
    YK_LAUNCH_IN_REGISTERS = 2, /* no variable of the body needs an address */
    YK_LAUNCH_INTERLEAVED = 4,  /* the body may store reals side by side, and calls no fma */
    YK_LAUNCH_REPRODUCIBLE = 8, /* its reductions must not depend on the processor */
    /* Each atomic parameter's view is of the array itself, which other cores update too. */
    YK_LAUNCH_ATOMIC = 16
} yk_launch_trait;

/* What one call of a kernel version is to do. Yoke owns it, and may add members at the end. */
typedef struct yk_launch { /* NOLINT(clang-analyzer-optin.performance.Padding): the ABI */
    yk_box range;          /* never empty */
    int64_t step[YK_MAX_LOOP_AXES];
    /* One per parameter. A value's `data` points to the value, in host memory. A reduction's view
     * is private and holds a partial result, to be combined with and not overwritten. */
    const yk_view *views;
    bool aliased;  /* a box that is written also comes in through another parameter */
    void *queue;   /* the cl_command_queue or cudaStream_t to use. Yoke waits for it. */
    void *program; /* OpenCL: the cl_program built from the version's source, if it has one */
    const yk_checker *checker; /* for a checked body; else NULL */
    unsigned traits;           /* yk_launch_trait bits, by which a body's CPU code is chosen */
} yk_launch;

/* A version of a kernel. Several threads call it at once, perhaps one that waits in a call of
 * Yoke's. It must not call Yoke, except yk_fail. A failure comes back from the next wait. */
typedef yk_status (*yk_version_function)(const yk_launch *launch);

/* Corrects `cost`. Of the launch it may read the range, the views' boxes and the values, but no
 * array's elements. */
typedef void (*yk_cost_function)(const yk_launch *launch, yk_cost *cost);

typedef enum yk_param_kind {
    YK_PARAM_IN = YK_IN,
    YK_PARAM_OUT = YK_OUT,
    YK_PARAM_INOUT = YK_INOUT,
    YK_PARAM_VALUE,
    YK_PARAM_SCRATCH,
    YK_PARAM_REDUCTION,
    YK_PARAM_ARRAY_REDUCTION
} yk_param_kind;

/* An atomic parameter is a YK_PARAM_ARRAY_REDUCTION whose reduction's text starts with this. A
 * `fetch_add` parameter is a YK_PARAM_INOUT with such a reduction. */
#define YK_ATOMIC_MARK "atomic: "

typedef struct yk_reduction {
    void (*fill)(void *elements, int64_t count); /* with the identity */
    void (*merge)(void *into, const void *from, int64_t count);
    const char *text; /* for devices: the expression that combines yk_a with yk_b */
} yk_reduction;

typedef struct yk_param {
    const char *name;
    yk_param_kind kind;
    yk_type type;
    const yk_reduction *reduction;
} yk_param;

typedef enum yk_part_kind {
    YK_PART_BODY,        /* `text` is the body, for devices; `function` is the same on the CPU */
    YK_PART_SHARED,      /* `text` goes before the body on devices */
    YK_PART_CPU,         /* `function` runs on the CPU in place of the body */
    YK_PART_OPENCL,      /* `function` enqueues the work; `text` is its OpenCL C source, or NULL */
    YK_PART_OPENCL_FILE, /* `text` is the path of a .cl file, and `entry` a kernel in it */
    YK_PART_CUDA, /* `function` launches the work; if it is NULL, the part counts for nothing */
    /* `function`, unless NULL, is called once per GPU, with only `queue` set */
    YK_PART_CUDA_PREPARE,
    YK_PART_FLOP, /* `flop` is the cost of one iteration */
    YK_PART_COST, /* `cost` works it out */
    /* `function` is the body for a checked run. It runs the range's first iteration. A scalar
     * reduction's `data` points to its partial result. */
    YK_PART_CHECKED,
    /* For messages on the body or shared block just before it: `text` is "file:line", and `entry`
     * its name. A newline and the file's contents may follow the line's number. */
    YK_PART_ORIGIN,
    /* `function` is the body for iterations that read past a periodic end. An index that is less
     * than a period outside its view's box wraps around that box; under YK_LAUNCH_LOCKSTEP an
     * element's last index does not. On x86-64 it needs AVX2 and FMA. */
    YK_PART_PERIODIC,
    /* `text` has each parameter's type as the body would name it, with a NUL after each. A body
     * with a struct parameter needs it. */
    YK_PART_TYPES
} yk_part_kind;

typedef struct yk_part {
    yk_part_kind kind;
    yk_version_function function;
    const char *text;
    const char *entry;
    double flop;
    yk_cost_function cost;
} yk_part;

/* The macros below fill this in; a binding for another language may do so itself. What it points to
 * must stay valid and unchanged until yk_shutdown. */
typedef struct yk_kernel { /* NOLINT(clang-analyzer-optin.performance.Padding): the ABI */
    size_t size;           /* sizeof(yk_kernel) */
    const char *name;
    int rank;
    bool overloaded_math; /* the text is C++, where sqrt and abs follow their arguments' types */
    const char *indices[YK_MAX_LOOP_AXES];
    int param_count;
    const yk_param *params;
    int part_count;
    const yk_part *parts;
} yk_kernel;

YK_END_DECLS

#include <yoke/detail/kernel_description.h>

#define YK_KERNEL_(name, indices, params, ...)           \
    YK_BODY_VERSION_(name, indices, params, __VA_ARGS__) \
    YK_DESCRIPTION_(name, indices, params, YK_BODY_PART_(name, params, __VA_ARGS__))
#define YK_KERNEL_WITH_(name, indices, params, parts, ...) \
    YK_BODY_VERSION_(name, indices, params, __VA_ARGS__)   \
    YK_DESCRIPTION_(name, indices, params,                 \
                    YK_PARTS_(parts) YK_BODY_PART_(name, params, __VA_ARGS__))
#define YK_NATIVE_KERNEL_(name, indices, params, parts) \
    YK_EACH_PARAM_(YK_CHECK_TYPE_, name, params)        \
    YK_EACH_PARAM_(YK_FILE_SCOPE_, name, params)        \
    YK_DESCRIPTION_(name, indices, params, YK_PARTS_(parts))

/* A kernel over one to three int64_t indices, with up to YK_MAX_PARAMS parameters. */
#define YK_KERNEL(name, indices, params, ...) \
    YK_IF_COUNTS_FIT_(YK_KERNEL_, indices, params)(name, indices, params, __VA_ARGS__)

/* A kernel with a list of further parts, each one of
 *   (uses, block)                 a YK_SHARED block that the body needs; list them in order
 *   (cpu, function)               a hand-written CPU version
 *   (opencl, function, source)    a hand-written OpenCL version
 *   (cuda, function)              a hand-written CUDA version; NULL in a build that has none
 *   (cuda_prepare, function)      slow set-up for that version, when the kernel is built for a GPU
 *   (flop, count)                 the operations in one iteration; 1 if it is not given
 *   (cost, function)              a yk_cost_function, where that or the bytes vary
 *   (opencl_file, path, entry)    for tasks: an OpenCL kernel in your own file. It takes a pointer
 * to a dense copy of each array's box, and each value, in the parameters' order. The task's range
 * is its global range, axis 0 as dimension 0. */
#define YK_KERNEL_WITH(name, indices, params, parts, ...) \
    YK_IF_COUNTS_FIT_(YK_KERNEL_WITH_, indices, params)(name, indices, params, parts, __VA_ARGS__)

/* A kernel with hand-written versions only. It runs on the kinds of device that it has one for. */
#define YK_NATIVE_KERNEL(name, indices, params, parts) \
    YK_IF_COUNTS_FIT_(YK_NATIVE_KERNEL_, indices, params)(name, indices, params, parts)

/* Types, `static inline` functions and `static const` constants for kernels and host code alike. */
#define YK_SHARED(name, ...) \
    YK_SHARED_BEGIN_ __VA_ARGS__ YK_SHARED_END_ YK_SHARED_DESCRIPTION_(name, __VA_ARGS__)

/* An element of an array parameter, by global indices. */
#define YK_AT(array, ...) array##_yk_base[YK_INDEX_(array##_yk_layout, __VA_ARGS__)]

/* Combines its second argument into a reduction. Unlike fmin and fmax, min and max keep a NaN. */
#define YK_REDUCE(name, ...) ((name) = name##_yk_combine(name, __VA_ARGS__))

/* Combines its last argument into one element of an array reduction. Iterations may repeat an
 * index. */
#define YK_REDUCE_AT(name, indices, ...)                                                     \
    do {                                                                                     \
        const int64_t yk_at = YK_INDEX_(name##_yk_layout, YK_UNWRAP_ indices);               \
        name##_yk_partial[yk_at] = name##_yk_combine(name##_yk_partial[yk_at], __VA_ARGS__); \
    } while (0)

/* Each updates one element of a parameter of its own kind, which keeps its old values. Iterations
 * may repeat an index. */
#define YK_ATOMIC_ADD(name, indices, ...)                                                     \
    YK_ATOMIC_(name##_yk_atomic, name##_yk_target, name##_yk_layout, name##_yk_is_atomic_add, \
               indices, __VA_ARGS__)
#define YK_ATOMIC_MIN(name, indices, ...)                                                     \
    YK_ATOMIC_(name##_yk_atomic, name##_yk_target, name##_yk_layout, name##_yk_is_atomic_min, \
               indices, __VA_ARGS__)
#define YK_ATOMIC_MAX(name, indices, ...)                                                     \
    YK_ATOMIC_(name##_yk_atomic, name##_yk_target, name##_yk_layout, name##_yk_is_atomic_max, \
               indices, __VA_ARGS__)

/* Adds to an element of a `fetch_add` parameter, and gives the value that it had just before. */
#define YK_FETCH_ADD(name, indices, ...)                                                     \
    YK_ATOMIC_(name##_yk_atomic, name##_yk_target, name##_yk_layout, name##_yk_is_fetch_add, \
               indices, __VA_ARGS__)

/* Marks a pointer into an array or scratch, where OpenCL needs that and Yoke cannot tell:
 * `YK_GLOBAL const float *row`. It is an empty attribute here, which the code generator knows. */
#define YK_GLOBAL __attribute__(())

#endif
