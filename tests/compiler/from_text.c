/* Kernels from text, and the other calls that a binding uses in place of macros.
 * Usage: from_text DEVICES [once]. With `once`, it only runs one loop and prints the outcome. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yoke.h>

enum {
    ROWS = 37,
    COLUMNS = 19,
    BINS = 5
};

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define EXPECT_ERROR(call, status, words) \
    EXPECT((call) == (status) && strstr(yk_error_message(), words) != NULL)

static const char all_kinds_text[] =
    "#include <yoke.h>\n"
    "#define WEIGHT(n) (taps[n] * M_PI) // \"quoted\" \\ ?\?) \xc3\xa9\n"
    "YK_SHARED(tools,\n"
    "    static const double taps[2] = {0.25, 0.625};\n"
    "    static inline int32_t either(int32_t a, int32_t b) { return a | b; })\n"
    "YK_KERNEL_WITH(all_kinds, (i, j),\n"
    "    ((in, double, u), (out, double, v), (inout, int32_t, n), (value, double, a),\n"
    "     (scratch, double, s), (sum, int64_t, total), (max, double, top),\n"
    "     (reduce, int32_t, bits, either, 0), (array_sum, float, counts)), ((uses, tools)), {\n"
    "    s[0] = WEIGHT(0) * YK_AT(u, i - 1, j);\n"
    "    s[1] = WEIGHT(1) * YK_AT(u, i, j + 1);\n"
    "    YK_AT(v, i, j) = a * s[0] + sqrt(s[1]);\n"
    "    YK_AT(n, i, j) += (int32_t)(3 * i + j);\n"
    "    total += YK_AT(n, i, j);\n"
    "    YK_REDUCE(top, YK_AT(v, i, j));\n"
    "    YK_REDUCE(bits, 1 << (i * j % 23));\n"
    "    YK_REDUCE_AT(counts, ((i * i + j) % 5), 1.0f);\n"
    "})";

static const char multiply_add_text[] =
    "YK_KERNEL(multiply_add, (i), ((inout, double, x), (value, double, c)), {\n"
    "    YK_AT(x, i) = YK_AT(x, i) * YK_AT(x, i) + c;\n"
    "})\n";

typedef struct fields {
    double u[ROWS][COLUMNS], v[ROWS][COLUMNS], top;
    int64_t total;
    int32_t n[ROWS][COLUMNS], bits;
    float counts[BINS];
} fields;

static const char *devices;
static int failures;

static void expect(bool holds, const char *condition, int line)
{
    if (!holds)
        printf("line %d: %s\nthe latest message: %s\n", line, condition, yk_error_message());
    failures += !holds;
}

static yk_runtime *start(bool allows_fma, size_t config_size)
{
    yk_config config = {.allow_fma = allows_fma};
    yk_runtime *runtime = NULL;
    EXPECT(yk_config_init(&config, config_size) == YK_OK);
    config.devices = devices;
    config.scheduler = "static";
    config.allow_fma = allows_fma;
    EXPECT(yk_init(&runtime, &config) == YK_OK);
    return runtime;
}

static yk_array *wrap(yk_runtime *runtime, void *data, yk_type type, yk_shape shape)
{
    yk_array *array = NULL;
    EXPECT(yk_array_wrap(runtime, &array, data, type, shape) == YK_OK);
    return array;
}

/* ---- Every kind of parameter ---- */

static void fill(fields *all)
{
    memset(all, 0, sizeof *all);
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++) {
            all->u[i][j] = (i * i * 7 + j * 13) % 101 / 7.0;
            all->n[i][j] = i - 5 * j;
        }
}

static void compute_serially(fields *all)
{
    for (int i = 1; i < ROWS; i++)
        for (int j = 0; j < COLUMNS - 1; j++) {
            const volatile double product = 1.7 * (0.25 * M_PI * all->u[i - 1][j]);
            all->v[i][j] = product + sqrt(0.625 * M_PI * all->u[i][j + 1]);
            all->n[i][j] += 3 * i + j;
            all->total += all->n[i][j];
            all->top = fmax(all->top, all->v[i][j]);
            all->bits |= 1 << (i * j % 23);
            all->counts[(i * i + j) % BINS]++;
        }
}

static yk_status submit_all_kinds(yk_runtime *runtime, const yk_kernel *kernel, fields *all,
                                  int64_t halo)
{
    const yk_shape grid = YK_SHAPE(ROWS, COLUMNS), one = YK_SHAPE(1);
    return YK_FOR(runtime, kernel, YK_BOX({1, ROWS}, {0, COLUMNS - 1}),
                  yk_clipped(yk_halo(wrap(runtime, all->u, YK_F64, grid), halo)),
                  yk_own(wrap(runtime, all->v, YK_F64, grid)),
                  yk_own(wrap(runtime, all->n, YK_I32, grid)), yk_real(1.7), yk_scratch(2),
                  yk_all(wrap(runtime, &all->total, YK_I64, one)),
                  yk_all(wrap(runtime, &all->top, YK_F64, one)),
                  yk_all(wrap(runtime, &all->bits, YK_I32, one)),
                  yk_all(wrap(runtime, all->counts, YK_F32, YK_SHAPE(BINS))));
}

static void check_all_kinds(void)
{
    static fields found, expected, refused;
    const yk_kernel *kernel = NULL, *again = NULL;
    fill(&found), fill(&expected), fill(&refused);
    compute_serially(&expected);
    EXPECT(yk_kernel_create(&kernel, "all_kinds", all_kinds_text) == YK_OK);
    yk_runtime *runtime = start(false, sizeof(yk_config));
    EXPECT_ERROR(submit_all_kinds(runtime, kernel, &refused, 0), YK_ERROR_ACCESS, "'u'");
    EXPECT(submit_all_kinds(runtime, kernel, &found, 1) == YK_OK);
    EXPECT(yk_kernel_destroy(kernel) == YK_OK);
    EXPECT_ERROR(yk_kernel_destroy(kernel), YK_ERROR_ARGUMENT, "destroyed already");
    EXPECT(yk_kernel_create(&again, "all_kinds", all_kinds_text) == YK_OK && again == kernel);
    EXPECT(yk_kernel_destroy(again) == YK_OK);
    EXPECT(yk_shutdown(runtime) == YK_OK);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits must be the same */
    EXPECT(memcmp(&found, &expected, sizeof found) == 0);
}

/* ---- Fused multiply-adds ---- */

/* The square of 1 + 2^-30 n has bits that only a fused multiply-add keeps. */
static int count_fused(const yk_kernel *kernel, bool allows_fma, size_t config_size)
{
    double x[ROWS];
    for (int n = 0; n < ROWS; n++)
        x[n] = 1 + ldexp(2 * n + 1, -30);
    yk_runtime *runtime = start(allows_fma, config_size);
    EXPECT(YK_FOR(runtime, kernel, YK_BOX({0, ROWS}),
                  yk_own(wrap(runtime, x, YK_F64, YK_SHAPE(ROWS))), yk_real(-1)) == YK_OK);
    EXPECT(yk_shutdown(runtime) == YK_OK);
    int fused = 0;
    for (int n = 0; n < ROWS; n++) {
        const volatile double before = 1 + ldexp(2 * n + 1, -30), square = before * before;
        fused += x[n] == fma(before, before, -1);
        EXPECT(x[n] == fma(before, before, -1) || x[n] == square - 1);
    }
    return fused;
}

static bool is_sure_to_fuse(void)
{
#ifdef __x86_64__
    const char *mode = getenv("YOKE_COMPILE");
    const bool has_variants = mode && strcmp(mode, "always") == 0;
    return (has_variants || strcmp(devices, "opencl:1") == 0) && __builtin_cpu_supports("fma");
#else
    return false;
#endif
}

static void check_fma(const yk_kernel *kernel)
{
    EXPECT(count_fused(kernel, true, sizeof(yk_config)) > 0 || !is_sure_to_fuse());
    EXPECT(count_fused(kernel, false, sizeof(yk_config)) == 0);
    /* An earlier release's struct ends before that member. */
    EXPECT(count_fused(kernel, true, offsetof(yk_config, allow_fma)) == 0);
}

/* ---- Errors ---- */

static void check_errors(void)
{
    static const char *const cases[][2] = {
        {"YK_KERNEL(k, (i), ((out, int, x)), {\n\n  YK_AT(x, i) = absent;\n})",
         "\n    YK_AT(x, i) = absent;"},
        {"YK_KERNEL(k, (i), ((out, int, x)), {\n  x[i] = 1;\n})", "element is YK_AT"},
        {"\n\nYK_KERNEL(k, (i), ((out, long double, x)), { YK_AT(x, i) = 1; })", "text:3: "},
        {"YK_KERNEL(k, (i), ((out, int, x)), {\n  YK_AT(x, i) = f(i);\n})", "text:2: "},
        {"YK_KERNEL(k, (i), ((out, int, x)), {", "unterminated"},
        {"", "defines no kernel of that name"},
        {"int k;", "defines no kernel of that name"},
    };
    const yk_kernel *kernel = NULL;
    for (size_t index = 0; index < sizeof cases / sizeof cases[0]; index++)
        EXPECT_ERROR(yk_kernel_create(&kernel, "k", cases[index][0]), YK_ERROR_BUILD,
                     cases[index][1]);
    EXPECT_ERROR(yk_kernel_create(&kernel, "k;", ""), YK_ERROR_ARGUMENT, "not an identifier");
    EXPECT_ERROR(yk_kernel_create(&kernel, "", ""), YK_ERROR_ARGUMENT, "not an identifier");
    EXPECT_ERROR(yk_kernel_create(&kernel, "k", NULL), YK_ERROR_ARGUMENT, "text is NULL");
    EXPECT(kernel == NULL && yk_kernel_destroy(NULL) == YK_OK);
    yk_config config;
    EXPECT_ERROR(yk_config_init(&config, 3), YK_ERROR_ARGUMENT, "size is 3");
}

static void check_error_on_device(void)
{
    const yk_kernel *kernel = NULL;
    EXPECT(yk_kernel_create(&kernel, "k",
                            "YK_KERNEL(k, (i), ((out, double, x)), {\n"
                            "    long double wide = i;\n"
                            "    YK_AT(x, i) = wide;\n"
                            "})") == YK_OK);
    yk_runtime *runtime = start(false, sizeof(yk_config));
    EXPECT_ERROR(yk_kernel_prepare(runtime, kernel), YK_ERROR_BUILD,
                 "text:2: in the body: devices have no long double\n    long double wide = i;");
    EXPECT(yk_shutdown(runtime) == YK_OK && yk_kernel_destroy(kernel) == YK_OK);
}

static void check_view(void)
{
    int16_t data[4][7];
    const yk_view view = {data, -9, {7, 1}, YK_BOX({1, 5}, {2, 8})};
    EXPECT(yk_view_at(&view, YK_I16, (int64_t[]){3, 5}) == &data[2][3]);
    EXPECT(yk_view_at(&view, YK_I16, (int64_t[]){3, 8}) == NULL);
}

int main(int argc, char **argv)
{
    const yk_kernel *kernel = NULL;
    devices = argv[1];
    if (yk_kernel_create(&kernel, "multiply_add", multiply_add_text) != YK_OK) {
        puts(yk_error_message());
        return argc > 2 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (argc > 2) {
        EXPECT(count_fused(kernel, false, sizeof(yk_config)) == 0);
    } else {
        check_all_kinds();
        check_fma(kernel);
        check_view();
        if (strncmp(devices, "cpu", 3) != 0)
            check_error_on_device();
        else if (!strchr(devices, ','))
            check_errors();
    }
    EXPECT(yk_kernel_destroy(kernel) == YK_OK);
    puts(failures == 0 ? "right" : "wrong");
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
