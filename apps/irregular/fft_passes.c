#include "irregular/fft_passes.h"

#include "common.h"
#include "irregular/fft_fftw.h"

#include <math.h>

/* The kernels' parameters, by position. */
enum {
    TO,
    FROM,
    ROOTS
};

/* By convention 5 n log2 n for a line, whatever its factors. */
static void line_cost(const yk_launch *launch, yk_cost *cost)
{
    const double length = (double)launch->views[ROOTS].box.axis[0].end;
    cost->flop *= 5 * length * log2(length);
}

/* clang-format off */
/* An iteration transforms one line, whose k-th point in array f is AT(f, k), by Stockham's method.
 * Before a stage, one half of `work` has transforms of `done` points. The stage joins them, `radix`
 * at a time, into the other half. */
#define TRANSFORM_LINE(AT) { \
    int32_t old = 0; \
    for (int32_t k = 0; k < n; k++) \
        work[k] = AT(from, k); \
    for (int32_t done = 1, radix = 2; done < n; done *= radix, old = n - old) { \
        while (n / done % radix != 0) \
            radix++; \
        const int32_t groups = n / done / radix; \
        for (int32_t group = 0; group < groups; group++) \
            for (int32_t part = 0; part < radix; part++) \
                for (int32_t k = 0; k < done; k++) { \
                    const int32_t first = old + group * done + k, turn = (part * done + k) * groups; \
                    double complex total = work[first]; \
                    for (int32_t term = 1, root = turn; term < radix; term++) { \
                        total += work[first + term * groups * done] * YK_AT(roots, root); \
                        root += root + turn < n ? turn : turn - n; \
                    } \
                    work[n - old + (group * radix + part) * done + k] = total; \
                } \
    } \
    for (int32_t k = 0; k < n; k++) \
        AT(to, k) = work[old + k]; \
}

#define PASS_KERNEL(name, AT) \
    YK_KERNEL_WITH(name, (a, b), \
        ((out, double complex, to), (in, double complex, from), (in, double complex, roots), \
         (value, int32_t, n), (scratch, double complex, work)), \
        ((cost, line_cost)), TRANSFORM_LINE(AT))

#define ALONG_X(f, k) YK_AT(f, k, a, b)
#define ALONG_Y(f, k) YK_AT(f, a, k, b)
#define ALONG_Z(f, k) YK_AT(f, a, b, k)
PASS_KERNEL(fft_along_x, ALONG_X)
PASS_KERNEL(fft_along_y, ALONG_Y)
PASS_KERNEL(fft_along_z, ALONG_Z)
/* clang-format on */

/* The array's axes that the loop's indices follow. */
static int outer_axis(int axis)
{
    return axis == 0 ? 1 : 0;
}

static int inner_axis(int axis)
{
    return axis == 2 ? 1 : 2;
}

/* ---- FFTW's versions ---- */

static fft_lines lines_in(const yk_view *view, int axis, int64_t a, int64_t b)
{
    const int64_t stride[3] = {view->stride[0], view->stride[1], 1};
    const int64_t first = a * stride[outer_axis(axis)] + b * stride[inner_axis(axis)];
    return (fft_lines){(double complex *)view->data + (view->offset + first),
                       stride[inner_axis(axis)], stride[axis]};
}

static yk_status transform_by_fftw(const yk_launch *launch, int axis)
{
    const yk_view *views = launch->views;
    const yk_span outer = launch->range.axis[0], inner = launch->range.axis[1];
    for (int64_t a = outer.begin; a < outer.end; a++)
        YK_TRY(fft_fftw_lines(views[ROOTS].box.axis[0].end, inner.end - inner.begin,
                              lines_in(&views[FROM], axis, a, inner.begin),
                              lines_in(&views[TO], axis, a, inner.begin)));
    return YK_OK;
}

static yk_status fftw_along_x(const yk_launch *launch)
{
    return transform_by_fftw(launch, 0);
}

static yk_status fftw_along_y(const yk_launch *launch)
{
    return transform_by_fftw(launch, 1);
}

static yk_status fftw_along_z(const yk_launch *launch)
{
    return transform_by_fftw(launch, 2);
}

/* ---- Passes ---- */

yk_status fft_pass_configure(fft_pass *pass, int axis, int64_t length, bool uses_fftw)
{
    static const struct {
        const yk_kernel *plain;
        const char *name;
        yk_version_function version;
    } kernels[3] = {{&fft_along_x, "fftw_along_x", fftw_along_x},
                    {&fft_along_y, "fftw_along_y", fftw_along_y},
                    {&fft_along_z, "fftw_along_z", fftw_along_z}};
    *pass = (fft_pass){.axis = axis, .length = length, .kernel = kernels[axis].plain};
    if (!uses_fftw)
        return YK_OK;
    if (!yk_is_simulated())
        YK_TRY(fft_fftw_prepare(length));
    pass->kernel = &pass->with_fftw.kernel;
    return app_variant_of(&pass->with_fftw, kernels[axis].plain, kernels[axis].name,
                          kernels[axis].version);
}

yk_status fft_pass_set_up(fft_pass *pass, yk_runtime *runtime)
{
    pass->runtime = runtime;
    YK_TRY(yk_kernel_prepare(runtime, pass->kernel));
    YK_TRY(app_array_create(runtime, &pass->roots, "roots", YK_C64, YK_SHAPE(pass->length)));
    yk_view view;
    YK_TRY(yk_array_acquire(pass->roots, NULL, YK_OUT, &view));
    for (int64_t k = 0; k < pass->length && !yk_is_simulated(); k++)
        YK_VIEW_AT(double complex, view, k) =
            cexp(-2 * M_PI * I * (double)k / (double)pass->length);
    return yk_array_release(pass->roots, &view);
}

yk_status fft_pass_submit(const fft_pass *pass, yk_array *from, yk_array *to)
{
    const int outer = outer_axis(pass->axis), inner = inner_axis(pass->axis);
    const yk_shape shape = yk_array_shape(to);
    yk_axis line[3];
    line[pass->axis] = yk_whole();
    line[outer] = yk_follow(0);
    line[inner] = yk_follow(1);
    return YK_FOR(pass->runtime, pass->kernel,
                  YK_BOX({0, shape.extent[outer]}, {0, shape.extent[inner]}),
                  yk_overwrite(yk_map(to, 3, line)), yk_map(from, 3, line), yk_all(pass->roots),
                  yk_int(pass->length), yk_scratch(2 * pass->length));
}
