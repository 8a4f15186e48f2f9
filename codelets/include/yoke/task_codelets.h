/* The kernels of Elangovan, Badia and Ayguadé's OmpSs-OpenCL benchmarks, ready to submit as tasks.
 *
 * Each call checks its arrays' shapes, submits one task on the block that its spans give, and
 * returns as YK_TASK does. One that would overwrite its own inputs before it has read them is
 * refused. `target` goes to yk_target. The getters are for yk_kernel_prepare. */
#ifndef YOKE_TASK_CODELETS_H
#define YOKE_TASK_CODELETS_H

#include <yoke/codelets.h>

YK_BEGIN_DECLS

/* c(rows, columns) += a(rows, inner) * b(inner, columns), in float, by yk_gemm_kernel. */
YK_API yk_status yk_matmul_task(yk_runtime *runtime, yk_device_kind target, yk_span rows,
                                yk_span columns, yk_span inner, yk_array *a, yk_array *b,
                                yk_array *c);

/* out(rows, columns) = in(columns, rows), in float. */
YK_API yk_status yk_transpose_task(yk_runtime *runtime, yk_device_kind target, yk_span rows,
                                   yk_span columns, yk_array *in, yk_array *out);
YK_API const yk_kernel *yk_transpose_kernel(void);

/* out(rows, columns) of the convolution of `image` with `mask`, in float. `out` covers the places
 * where the whole mask lies on the image, so each extent is the image's less the mask's, plus 1. */
YK_API yk_status yk_convolution_task(yk_runtime *runtime, yk_device_kind target, yk_span rows,
                                     yk_span columns, yk_array *image, yk_array *mask,
                                     yk_array *out);
YK_API const yk_kernel *yk_convolution_kernel(void);

/* The columns of yk_blackscholes_task's arrays. Rate and volatility are per year. */
enum {
    YK_TERM_SPOT,
    YK_TERM_STRIKE,
    YK_TERM_RATE,
    YK_TERM_VOLATILITY,
    YK_TERM_YEARS,
    YK_TERM_COUNT
};
enum {
    YK_PRICE_OF_CALL,
    YK_PRICE_OF_PUT,
    YK_PRICE_COUNT
};

/* Prices the European options in `block`. Both arrays are double, with a row per option. */
YK_API yk_status yk_blackscholes_task(yk_runtime *runtime, yk_device_kind target, yk_span block,
                                      yk_array *terms, yk_array *prices);
YK_API const yk_kernel *yk_blackscholes_kernel(void);

/* One step of `dt` for the bodies in `block`, under the gravity of all, with G = 1: first the
 * velocity, then the position. The arrays are double, with a row per body: x, y, z and mass in
 * `bodies` and `next`, and three components in `velocities`. */
YK_API yk_status yk_nbody_task(yk_runtime *runtime, yk_device_kind target, yk_span block, double dt,
                               double softening, yk_array *bodies, yk_array *velocities,
                               yk_array *next);
YK_API const yk_kernel *yk_nbody_kernel(void);

/* The four operations of McCalpin's STREAM, in the order of a round. */
typedef enum yk_stream_operation {
    YK_STREAM_COPY,  /* c = a */
    YK_STREAM_SCALE, /* b = scalar * c */
    YK_STREAM_ADD,   /* c = a + b */
    YK_STREAM_TRIAD, /* a = b + scalar * c */
    YK_STREAM_OPERATION_COUNT
} yk_stream_operation;

/* One operation on three 1-D double arrays of one length. */
YK_API yk_status yk_stream_task(yk_runtime *runtime, yk_device_kind target, yk_span block,
                                yk_stream_operation operation, double scalar, yk_array *a,
                                yk_array *b, yk_array *c);
/* NULL for an unknown operation. */
YK_API const yk_kernel *yk_stream_kernel(yk_stream_operation operation);

/* One pass of Batcher's bitonic network over 1-D int32 keys. It orders keys i and i + distance, for
 * each i in `block` whose `distance` bit is clear: ascending where i's `run` bit is clear too. If
 * there is no such i, it submits nothing. `run`, `distance` and the block's length are powers of
 * two, `distance` is below `run`, and the block starts at a multiple of its length. */
YK_API yk_status yk_bitonic_task(yk_runtime *runtime, yk_device_kind target, yk_span block,
                                 int64_t run, int64_t distance, yk_array *keys);
/* For pairs inside one block, and for pairs with a key in each of two. */
YK_API const yk_kernel *yk_bitonic_within_kernel(void);
YK_API const yk_kernel *yk_bitonic_across_kernel(void);

/* sums(slot) = the sum of values(block), for 1-D int64 arrays. */
YK_API yk_status yk_sum_task(yk_runtime *runtime, yk_device_kind target, yk_span block,
                             yk_array *values, yk_array *sums, int64_t slot);
YK_API const yk_kernel *yk_sum_kernel(void);

YK_END_DECLS

#endif
