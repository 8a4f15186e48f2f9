/* The plain types that every other Yoke header builds on. */
#ifndef YOKE_TYPES_H
#define YOKE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <yoke/detail/exceptions.h>

#ifdef __cplusplus
extern "C++" {
#include <initializer_list>
}
#define YK_BEGIN_DECLS extern "C" {
#define YK_END_DECLS }
#else
#define YK_BEGIN_DECLS
#define YK_END_DECLS
#endif

/* Of these headers; yk_version gives the library's. */
#define YK_VERSION_MAJOR 0
#define YK_VERSION_MINOR 1
#define YK_VERSION_PATCH 0

#define YK_API __attribute__((visibility("default")))

YK_BEGIN_DECLS

#define YK_STATUS_LIST(X)                    \
    X(YK_OK, "success")                      \
    X(YK_ERROR_ARGUMENT, "invalid argument") \
    X(YK_ERROR_ACCESS, "invalid access")     \
    X(YK_ERROR_STATE, "not allowed now")     \
    X(YK_ERROR_MEMORY, "out of memory")      \
    X(YK_ERROR_DEVICE, "device error")       \
    X(YK_ERROR_BUILD, "kernel build failed") \
    X(YK_ERROR_KERNEL, "kernel failed")      \
    X(YK_ERROR_SCHEDULER, "scheduler error") \
    X(YK_ERROR_RANKS, "error between ranks") \
    X(YK_ERROR_FILE, "file error")

#define YK_STATUS_ENUMERATOR_(name, text) name,
typedef enum yk_status {
    YK_STATUS_LIST(YK_STATUS_ENUMERATOR_)
} yk_status;

/* A few words for a status. The text is static. */
YK_API const char *yk_status_text(yk_status status);

/* What this thread's latest failed call had to say: the kernel, array and value at fault. The text
 * lasts until this thread's next call into Yoke, but yk_shutdown and yk_array_destroy leave it
 * alone when they succeed. */
YK_API const char *yk_error_message(void);

/* Sets this thread's message and returns `status`. For hand-written kernel versions, schedulers
 * and libraries on top of Yoke. The arguments may include yk_error_message(). */
YK_API yk_status yk_fail(yk_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Returns from the calling function if `call` fails. */
#define YK_TRY(call)                        \
    do {                                    \
        const yk_status yk_tried_ = (call); \
        if (yk_tried_ != YK_OK)             \
            return yk_tried_;               \
    } while (0)

typedef enum yk_type {
    YK_I8,
    YK_I16,
    YK_I32,
    YK_I64,
    YK_U8,
    YK_U16,
    YK_U32,
    YK_U64,
    YK_F32,
    YK_F64,
    YK_BOOL,
    YK_C32, /* float _Complex, or std::complex<float> */
    YK_C64, /* the same, of doubles */
    /* No type. It makes room for those that YK_STRUCT gives. */
    YK_LAST_TYPE_ = 0x7fffffff
} yk_type;

/* The element type of a struct or a union. Yoke knows it by its size, of up to 65,536 bytes, and
 * its alignment, of up to 64. */
#define YK_STRUCT(T) \
    ((yk_type)(sizeof(T) < 1 << 22 ? sizeof(T) << 8 | (__alignof__(T) & 0xff) : 0x7fffffff))

typedef enum yk_device_kind {
    YK_CPU,
    YK_OPENCL,
    YK_CUDA
} yk_device_kind;

/* "cpu", "opencl" or "cuda". */
YK_API const char *yk_device_kind_name(yk_device_kind kind);

/* What a launch costs. Schedulers guess by it, and the simulator goes by it alone. */
typedef struct yk_cost {
    double flop;    /* arithmetic operations of any type; it starts as the number of iterations */
    double bytes;   /* of memory traffic; it starts as what the arrays' boxes hold */
    double threads; /* the most that can work on it at once; it starts as infinity */
} yk_cost;

/* One CPU core or one accelerator. Yoke owns these, and may add members at the end. */
typedef struct yk_device_info {
    yk_device_kind kind;
    const char *name;        /* "cpu0", "opencl1" */
    const char *model;       /* as the vendor gives it */
    int lanes;               /* floats that it works on at once */
    uint64_t memory_bytes;   /* what Yoke may use of its memory; for a core, the host's memory */
    bool shares_the_cpu;     /* an OpenCL device that is really the CPU: used only when asked for */
    double seconds_per_byte; /* between it and the host, once a runtime has measured that; else 0 */
} yk_device_info;

/* How a kernel, or the host after an acquire, uses a box. */
typedef enum yk_mode {
    YK_IN = 1,   /* reads it */
    YK_OUT = 2,  /* writes it, and reads none of the old values */
    YK_INOUT = 3 /* reads it and may write any of it */
} yk_mode;

enum {
    YK_MAX_AXES = 4,
    YK_MAX_LOOP_AXES = 3,
    YK_MAX_PARAMS = 64
};

/* The indices from `begin` up to, and without, `end`. */
typedef struct yk_span {
    int64_t begin, end;
} yk_span;

typedef struct yk_box {
    int rank;
    yk_span axis[YK_MAX_AXES];
} yk_box;

/* One number per axis. The last axis is the fastest in memory. */
typedef struct yk_shape {
    int rank;
    int64_t extent[YK_MAX_AXES];
} yk_shape;

/* A box of an array in some memory. With global indices, element (i, j) of a 2-D array is
 * `((T *)data)[offset + i * stride[0] + j]`. The last axis has stride 1. */
typedef struct yk_view {
    void *data; /* on an OpenCL device, a cl_mem */
    int64_t offset;
    int64_t stride[YK_MAX_AXES];
    yk_box box; /* the elements that may be touched */
} yk_view;

static inline int64_t yk_view_index_(const yk_view *view, int64_t i, int64_t j, int64_t k,
                                     int64_t l)
{
    const int64_t at[] = {i, j, k, l};
    int64_t index = view->offset;
    for (int axis = 0; axis < view->box.rank && axis < YK_MAX_AXES; axis++)
        index += at[axis] * view->stride[axis];
    return index;
}

/* An element of a view in host memory, by global indices: YK_VIEW_AT(double, view, i, j). */
#define YK_VIEW_AT(type, view, ...) YK_VIEW_AT_(type, view, __VA_ARGS__, 0, 0, 0, 0)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a type */
#define YK_VIEW_AT_(type, view, i, j, k, l, ...) \
    (((type *)(view).data)[yk_view_index_(&(view), i, j, k, l)])

/* The address of that element, given an index for each axis; NULL if it is outside the box. */
YK_API void *yk_view_at(const yk_view *view, yk_type type, const int64_t *indices);

typedef struct yk_runtime yk_runtime;
typedef struct yk_array yk_array;

/* A rank above YK_MAX_AXES is kept, so that the call which gets the result can refuse it. */
YK_API yk_box yk_box_make(int rank, const yk_span *spans);
YK_API yk_shape yk_shape_make(int rank, const int64_t *extents);

/* The number of indices in a box; 0 if any axis is empty. */
YK_API int64_t yk_box_volume(const yk_box *box);

YK_END_DECLS

/* YK_BOX({0, rows}, {1, columns - 1}) and YK_SHAPE(rows, columns). */
#ifdef __cplusplus
extern "C++" {
struct yk_span_literal_ : yk_span {
    template <class Begin, class End>
    yk_span_literal_(Begin first, End last)
        : yk_span{static_cast<int64_t>(first), static_cast<int64_t>(last)}
    {
    }
};

inline yk_box yk_box_literal_(std::initializer_list<yk_span_literal_> spans)
{
    yk_box box = {};
    for (const yk_span &span : spans)
        if (box.rank++ < YK_MAX_AXES)
            box.axis[box.rank - 1] = span;
    return box;
}

template <class... Extents> yk_shape yk_shape_literal_(Extents... extents)
{
    const int64_t list[] = {static_cast<int64_t>(extents)...};
    return yk_shape_make(sizeof...(extents), list);
}
}

#define YK_BOX(...) (yk_box_literal_({__VA_ARGS__}))
#define YK_SHAPE(...) (yk_shape_literal_(__VA_ARGS__))
#else
#define YK_LENGTH_(type, ...) ((int)(sizeof((type[]){__VA_ARGS__}) / sizeof(type)))
#define YK_BOX(...) yk_box_make(YK_LENGTH_(yk_span, __VA_ARGS__), (yk_span[]){__VA_ARGS__})
#define YK_SHAPE(...) yk_shape_make(YK_LENGTH_(int64_t, __VA_ARGS__), (int64_t[]){__VA_ARGS__})
#endif

#endif
