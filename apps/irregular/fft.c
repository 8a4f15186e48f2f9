/* A 3-D complex transform, with OpenFFT's decomposition over ranks and its order of transposes. */
#include "common.h"
#include "irregular/fft_fftw.h"
#include "irregular/fft_passes.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum {
    MAX_SIDE = 1 << 20,
    SUMMED_POINTS = 4
};

typedef struct fft {
    int64_t side[3], steps;
    bool wants_slabs, wants_pencils;
    fft_pass passes[3];
    yk_runtime *runtime;
    /* after[axis] is what the pass along that axis writes, so after[0] is the spectrum. */
    yk_array *signal, *after[3], *checksum;
} fft;

/* clang-format off */
YK_SHARED(fft_signal,
    /* Both parts are from -1 to 1, by the output function of SplitMix64. */
    static inline double complex fft_sample(int64_t index)
    {
        uint64_t bits = ((uint64_t)index + 1) * 0x9E3779B97F4A7C15u;
        bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
        bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
        bits ^= bits >> 31;
        return ((double)(bits >> 32) / 2147483648.0 - 1) + ((double)(uint32_t)bits / 2147483648.0 - 1) * I;
    }
)

YK_KERNEL_WITH(fft_fill, (i, j, k), ((out, double complex, x), (value, int64_t, ny), (value, int64_t, nz)),
    ((uses, fft_signal), (flop, 16)), {
    YK_AT(x, i, j, k) = fft_sample((i * ny + j) * nz + k);
})

/* Element number n counts 1 + n mod 7 times, so that the order of the elements shows. */
YK_KERNEL_WITH(fft_checksum, (i, j, k),
    ((in, double complex, x), (sum, double, total), (value, int64_t, ny), (value, int64_t, nz)), ((flop, 8)), {
    total += (double)(1 + ((i * ny + j) * nz + k) % 7) * (creal(YK_AT(x, i, j, k)) + 2 * cimag(YK_AT(x, i, j, k)));
})
/* clang-format on */

static int64_t point_count(const fft *f)
{
    return f->side[0] * f->side[1] * f->side[2];
}

static yk_box all_points(const fft *f)
{
    return YK_BOX({0, f->side[0]}, {0, f->side[1]}, {0, f->side[2]});
}

static yk_status configure(void *state, const app_settings *settings)
{
    fft *f = state;
    const char *grid = app_settings_text(settings, "grid");
    *f = (fft){.side = {128, 128, 128},
               .steps = 10,
               .wants_slabs = grid != NULL && strcasecmp(grid, "slab") == 0,
               .wants_pencils = grid != NULL && strcasecmp(grid, "pencil") == 0};
    YK_TRY(app_settings_box(settings, "size", 1, MAX_SIDE, f->side));
    YK_TRY(app_settings_integer(settings, "steps", 1, APP_MAX_STEPS, &f->steps));
    /* The signal, the spectrum and the reference. */
    YK_TRY(app_require_memory("fft", 3 * (double)point_count(f) * sizeof(double complex)));
    const bool uses_fftw = app_settings_text(settings, "no-fftw") == NULL;
    for (int axis = 0; axis < 3; axis++)
        YK_TRY(fft_pass_configure(&f->passes[axis], axis, f->side[axis], uses_fftw));
    return YK_OK;
}

/* ---- The run ---- */

/* The ranks stand in rows and columns. One column gives slabs, which need one transpose and not
 * two, and serve until there are more ranks than planes. */
static int64_t rank_columns(const fft *f, int64_t ranks)
{
    if (f->wants_slabs || (!f->wants_pencils && ranks <= f->side[0] && ranks <= f->side[1]))
        return 1;
    int64_t columns = (int64_t)sqrt((double)ranks);
    while (ranks % columns != 0)
        columns--;
    return columns;
}

static yk_status create_array(const fft *f, yk_array **array, const char *name, yk_shape grid)
{
    YK_TRY(app_array_create(f->runtime, array, name, YK_C64,
                            YK_SHAPE(f->side[0], f->side[1], f->side[2])));
    return yk_array_distribute(*array, grid);
}

/* Each pass writes an array in which every rank owns whole lines, so the transposes are what Yoke
 * must send for the reads. The first stays within each row of ranks, and the second within each
 * column. Where that is one rank, the pass is in place. */
static yk_status create_arrays(fft *f)
{
    const int64_t ranks = yk_rank_count(f->runtime), columns = rank_columns(f, ranks);
    const int64_t rows = ranks / columns;
    YK_TRY(create_array(f, &f->signal, "signal", YK_SHAPE(rows, columns, 1)));
    YK_TRY(create_array(f, &f->after[2], "z lines", YK_SHAPE(rows, columns, 1)));
    f->after[1] = f->after[2];
    if (columns > 1)
        YK_TRY(create_array(f, &f->after[1], "y lines", YK_SHAPE(rows, 1, columns)));
    f->after[0] = f->after[1];
    if (rows > 1)
        YK_TRY(create_array(f, &f->after[0], "x lines", YK_SHAPE(1, rows, columns)));
    return yk_scalar_create(f->runtime, &f->checksum, YK_F64);
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    fft *f = state;
    f->runtime = runtime;
    for (int axis = 0; axis < 3; axis++)
        YK_TRY(fft_pass_set_up(&f->passes[axis], runtime));
    YK_TRY(create_arrays(f));
    return YK_FOR(runtime, &fft_fill, all_points(f), yk_own(f->signal), yk_int(f->side[1]),
                  yk_int(f->side[2]));
}

static yk_status run(void *state, yk_runtime *runtime)
{
    (void)runtime;
    const fft *f = state;
    for (int64_t step = 0; step < f->steps; step++) {
        YK_TRY(fft_pass_submit(&f->passes[2], f->signal, f->after[2]));
        YK_TRY(fft_pass_submit(&f->passes[1], f->after[2], f->after[1]));
        YK_TRY(fft_pass_submit(&f->passes[0], f->after[1], f->after[0]));
    }
    return YK_OK;
}

/* Each rank brings only its own part to the host. */
static yk_array *output(const void *state)
{
    return ((const fft *)state)->after[0];
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const fft *f = state;
    const double points = (double)point_count(f);
    double checksum = 0;
    YK_TRY(YK_FOR(f->runtime, &fft_checksum, all_points(f), yk_own(f->after[0]),
                  yk_all(f->checksum), yk_int(f->side[1]), yk_int(f->side[2])));
    YK_TRY(yk_scalar_get(f->checksum, &checksum));
    YK_TRY(app_result_set_real(result, "checksum", checksum));
    return app_result_set_real(result, "gflops",
                               5 * points * log2(points) * (double)f->steps / seconds / 1e9);
}

/* ---- The checks ---- */

/* An element's size is about the root of the number of points. A plain sum over a side, which the
 * body makes if that is prime, rounds by the root of its length. */
static yk_status expect(const fft *f, const yk_view *spectrum, const int64_t at[3],
                        double complex expected, const char *source)
{
    const double longest = (double)(f->side[0] + f->side[1] + f->side[2]);
    const double tolerance = 20 * DBL_EPSILON * sqrt((double)point_count(f) * (longest + 100));
    const double complex value = YK_VIEW_AT(double complex, *spectrum, at[0], at[1], at[2]);
    const double parts[2][2] = {{creal(value), creal(expected)}, {cimag(value), cimag(expected)}};
    for (int part = 0; part < 2; part++)
        if (!app_is_close(parts[part][0], parts[part][1], tolerance))
            return app_mismatch(parts[part][0], parts[part][1],
                                "against %s, the %s part of X(%" PRId64 ", %" PRId64 ", %" PRId64
                                ")",
                                source, part == 0 ? "real" : "imaginary", at[0], at[1], at[2]);
    return YK_OK;
}

static double complex root_of_unity(int64_t power, int64_t order)
{
    return cexp(-2 * M_PI * I * (double)(power % order) / (double)order);
}

/* One element by the definition. `roots` has room for a line along z. */
static double complex plain_sum(const fft *f, const int64_t at[3], double complex *roots)
{
    double complex total = 0;
    for (int64_t k = 0; k < f->side[2]; k++)
        roots[k] = root_of_unity(k * at[2], f->side[2]);
    for (int64_t i = 0, index = 0; i < f->side[0]; i++) {
        double complex plane = 0;
        for (int64_t j = 0; j < f->side[1]; j++) {
            double complex line = 0;
            for (int64_t k = 0; k < f->side[2]; k++)
                line += fft_sample(index++) * roots[k];
            plane += line * root_of_unity(j * at[1], f->side[1]);
        }
        total += plane * root_of_unity(i * at[0], f->side[0]);
    }
    return total;
}

/* Cores may have run FFTW themselves, so a few elements are checked without it first. */
static yk_status compare(const fft *f, const yk_view *spectrum, double complex *reference)
{
    int64_t at[3];
    for (int point = 0; point < SUMMED_POINTS; point++) {
        for (int axis = 0; axis < 3; axis++)
            at[axis] = (int64_t)((1.0 + app_random(axis, point)) / 2 * (double)f->side[axis]);
        YK_TRY(expect(f, spectrum, at, plain_sum(f, at, reference), "the plain sum"));
    }
    for (int64_t index = 0; index < point_count(f); index++)
        reference[index] = fft_sample(index);
    YK_TRY(fft_fftw_whole(f->side, reference));
    for (at[0] = 0; at[0] < f->side[0]; at[0]++)
        for (at[1] = 0; at[1] < f->side[1]; at[1]++)
            for (at[2] = 0; at[2] < f->side[2]; at[2]++)
                YK_TRY(expect(f, spectrum, at, *reference++, "FFTW"));
    return YK_OK;
}

static yk_status verify(void *state)
{
    const fft *f = state;
    yk_view spectrum;
    YK_TRY(yk_array_acquire(f->after[0], NULL, YK_IN, &spectrum));
    double complex *reference = malloc((size_t)point_count(f) * sizeof *reference);
    const yk_status status = reference != NULL
                                 ? compare(f, &spectrum, reference)
                                 : yk_fail(YK_ERROR_MEMORY, "no memory for fft's reference");
    free(reference);
    YK_TRY(yk_array_release(f->after[0], &spectrum));
    return status;
}

static const app_option options[] = {
    {"size", "N|AxBxC", "points along each side (default 128)"},
    {"steps", "N", "forward transforms of the same signal (default 10)"},
    {"no-fftw", NULL, "cores run the kernels' bodies in place of FFTW"},
    {0},
};

const app app_fft = {
    .name = "fft",
    .summary = "a 3-D complex Fourier transform, in slabs or pencils across ranks",
    .options = options,
    .state_size = sizeof(fft),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
};
