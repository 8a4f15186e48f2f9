/* The compiled-in versions of bodies against serial loops, bit for bit: on rows of every length, on
 * bodies that would go wrong in lockstep, and at periodic ends. */
#include <yoke.h>

#include <fenv.h>
#include <stdio.h>
#include <string.h>

#define PLANES 9

enum {
    ROWS = 7,
    LONGEST = 600,
    ELEMENTS = PLANES * ROWS * LONGEST
};

static yk_runtime *runtime;
static int failures;
static int64_t length; /* of the rows in use */
static float f[ELEMENTS], g[ELEMENTS], expected[ELEMENTS];
static uint8_t walls[ELEMENTS];

#define CHECK(condition) check(condition, __LINE__)
#define OK(call) check((call) == YK_OK, __LINE__)

static void check(bool holds, int line)
{
    if (!holds && failures++ < 10)
        printf("FAILED at line %d, with rows of %d: %s\n", line, (int)length, yk_error_message());
}

/* Rows wrap, and planes do not. */
static int64_t at(int64_t plane, int64_t j, int64_t i)
{
    return (plane * ROWS + (j + ROWS) % ROWS) * length + (i + 3 * length) % length;
}

#define EACH_POINT(j, i)                                                              \
    for (int64_t j = 0; j < ROWS; j++)       /* NOLINT(bugprone-macro-parentheses) */ \
        for (int64_t i = 0; i < length; i++) /* NOLINT(bugprone-macro-parentheses) */

/* ---- Arrays ---- */

typedef struct arrays {
    yk_array *f, *g, *walls, *total;
    yk_box box;
} arrays;

static arrays open_arrays(int64_t planes)
{
    uint32_t state = (uint32_t)length;
    for (int n = 0; n < ELEMENTS; n++) {
        state = state * 1664525 + 1013904223;
        f[n] = (float)(state >> 8) / (1 << 24) + 0.01F;
        walls[n] = state >> 29 & 3;
        expected[n] = g[n] = (float)(n % 101);
    }
    const yk_shape plane = YK_SHAPE(ROWS, length);
    const yk_shape shape = planes > 0 ? YK_SHAPE(planes, ROWS, length) : plane;
    arrays made = {.box = YK_BOX({0, ROWS}, {0, length})};
    OK(yk_array_wrap(runtime, &made.f, f, YK_F32, shape));
    OK(yk_array_wrap(runtime, &made.g, g, YK_F32, shape));
    OK(yk_array_wrap(runtime, &made.walls, walls, YK_U8, plane));
    OK(yk_scalar_create(runtime, &made.total, YK_F64));
    for (int axis = shape.rank - 2; axis < shape.rank; axis++) {
        OK(yk_array_set_periodic(made.f, axis));
        OK(yk_array_set_periodic(made.g, axis));
    }
    return made;
}

static bool matches(const arrays *open)
{
    yk_array *const all[] = {open->f, open->g, open->walls, open->total};
    for (size_t n = 0; n < sizeof all / sizeof all[0]; n++)
        OK(yk_array_destroy(all[n]));
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): bits are meant */
    return memcmp(g, expected, sizeof g) == 0;
}

static double total_of(const arrays *open)
{
    double total = 0;
    OK(yk_scalar_get(open->total, &total));
    return total;
}

/* ---- A copy of a kernel that notes how the runtime calls it ---- */

static yk_version_function spied_body, spied_periodic;
static unsigned seen_traits, seen_in_place;

static yk_status spy_on_body(const yk_launch *launch)
{
    __atomic_fetch_or(&seen_traits, launch->traits, __ATOMIC_RELAXED);
    return spied_body(launch);
}

static yk_status spy_on_periodic(const yk_launch *launch)
{
    __atomic_store_n(&seen_in_place, 1, __ATOMIC_RELAXED);
    return spied_periodic(launch);
}

static const yk_kernel *spied(const yk_kernel *kernel)
{
    static struct copy {
        yk_kernel kernel;
        yk_part parts[8];
    } copies[16];
    struct copy *copy = copies;
    while (copy->kernel.name && copy->kernel.name != kernel->name)
        copy++;
    const bool is_new = !copy->kernel.name;
    for (int n = 0; n < kernel->part_count; n++) {
        yk_part part = kernel->parts[n];
        if (part.kind == YK_PART_BODY)
            spied_body = part.function, part.function = spy_on_body;
        if (part.kind == YK_PART_PERIODIC)
            spied_periodic = part.function, part.function = spy_on_periodic;
        if (is_new)
            copy->parts[n] = part;
    }
    if (is_new) {
        copy->kernel = *kernel;
        copy->kernel.parts = copy->parts;
    }
    seen_traits = seen_in_place = 0;
    return &copy->kernel;
}

static bool wraps_in_place(void)
{
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
    return true;
#endif
}

/* ---- Kernels ---- */

/* clang-format off */
YK_KERNEL(guarded, (j, i), ((in, float, f), (inout, float, g), (sum, double, total)), {
    const float excess = fmaxf(YK_AT(f, j, i) - 0.5F, 0);
    if (excess != 0)
        YK_AT(g, j, i) += 1 / excess;
    total += (double)(int)(1000 * excess);
})

YK_KERNEL(streamed, (j, i), ((in, float, f), (out, float, g), (in, uint8_t, walls)), {
    float moved[PLANES];
    for (int q = 0; q < PLANES; q++)
        moved[q] = YK_AT(f, q, j + q / 3 - 1, i + q % 3 - 1);
    for (int q = 0; q < PLANES; q++)
        YK_AT(g, q, j, i) = YK_AT(walls, j, i) ? moved[PLANES - 1 - q] : 3 * moved[q];
})

YK_KERNEL(scattered, (j, i), ((in, float, f), (out, float, g), (in, uint8_t, walls)), {
    float slots[4];
    const int slot = YK_AT(walls, j, i);
    slots[slot] = YK_AT(f, j, i);
    slots[slot ^ 1] = 2;
    YK_AT(g, j, i) = slots[slot ^ (YK_AT(f, j, i) > 0.5F)];
})

YK_KERNEL(pointed, (j, i), ((in, float, f), (out, float, g)), {
    const float *here = &YK_AT(f, j, i);
    YK_AT(g, j, i) = here[-1] - 2 * here[1];
})

YK_KERNEL(wide, (j, i), ((in, float, f), (out, float, g), (sum, double, total)), {
    YK_AT(g, j, i) = YK_AT(f, j - 2, i + 3) - 2 * YK_AT(f, j + 1, i - 3);
    total += (double)(j * i);
})

YK_KERNEL(red, (j, i), ((inout, float, g)), {
    if (j % 2 == 0 && j < 6 && i % 2 == 0)
        YK_AT(g, j, i) = YK_AT(g, j - 1, i) + 2 * YK_AT(g, j, i - 1);
})

YK_KERNEL(rotated, (j, i), ((in, float, f), (out, float, g)), {
    const float real = YK_AT(f, j, 2 * i), imaginary = YK_AT(f, j, 2 * i + 1);
    YK_AT(g, j, 2 * i) = real * 0.3F - imaginary * 0.7F;
    YK_AT(g, j, 2 * i + 1) = imaginary * 0.3F + real * 0.7F;
})

YK_KERNEL(rounded, (j, i), ((in, float, f), (out, float, g)), {
    YK_AT(g, j, i) = roundf(YK_AT(f, j, i) < 0.5F ? 0.5F : 2.5F);
})

#define fmax fminf
#define fmin difference
static float difference(float x, float y) { return x - y; }
YK_KERNEL(renamed, (j, i), ((in, float, f), (out, float, g)), {
    YK_AT(g, j, i) = fmin(fmax(YK_AT(f, j, i), 0.5F), 0.25F);
})
#undef fmax
#undef fmin

YK_KERNEL(summed, (j, i), ((in, float, f), (sum, double, total)), {
    total += 1 / (double)YK_AT(f, j, i);
})
/* clang-format on */

/* ---- Cases ---- */

static void masks_and_row_ends(void)
{
    const arrays a = open_arrays(0);
    OK(YK_FOR(runtime, spied(&guarded), a.box, yk_own(a.f), yk_own(a.g), yk_all(a.total)));
    double total = 0;
    EACH_POINT(j, i)
    if (f[at(0, j, i)] > 0.5F) {
        expected[at(0, j, i)] += 1 / (f[at(0, j, i)] - 0.5F);
        total += (int)(1000 * (f[at(0, j, i)] - 0.5F));
    }
    CHECK(total_of(&a) == total);
    CHECK(matches(&a));
    CHECK(seen_traits == (YK_LAUNCH_LOCKSTEP | YK_LAUNCH_IN_REGISTERS));
}

static void periodic_planes(void)
{
    const arrays a = open_arrays(PLANES);
    OK(YK_FOR(runtime, spied(&streamed), a.box,
              YK_MAP(a.f, yk_whole(), yk_widen(yk_follow(0), 1, 1), yk_widen(yk_follow(1), 1, 1)),
              YK_MAP(a.g, yk_whole(), yk_follow(0), yk_follow(1)), yk_own(a.walls)));
    EACH_POINT(j, i)
    for (int q = 0; q < PLANES; q++) {
        const int from = walls[at(0, j, i)] ? PLANES - 1 - q : q;
        expected[at(q, j, i)] =
            (walls[at(0, j, i)] ? 1.0F : 3.0F) * f[at(from, j + from / 3 - 1, i + from % 3 - 1)];
    }
    CHECK(matches(&a));
    CHECK(length < 3 || seen_traits == YK_LAUNCH_LOCKSTEP);
    CHECK(seen_in_place == wraps_in_place());
}

static void local_array_at_varying_subscripts(void)
{
    const arrays a = open_arrays(0);
    OK(YK_FOR(runtime, spied(&scattered), a.box, yk_own(a.f), yk_own(a.g), yk_own(a.walls)));
    EACH_POINT(j, i)
    expected[at(0, j, i)] = f[at(0, j, i)] > 0.5F ? 2 : f[at(0, j, i)];
    CHECK(matches(&a));
    CHECK(seen_traits == 0);
}

static void pointers_past_an_end(void)
{
    const arrays a = open_arrays(0);
    OK(YK_FOR(runtime, spied(&pointed), a.box, yk_halo(a.f, 1), yk_own(a.g)));
    EACH_POINT(j, i)
    expected[at(0, j, i)] = f[at(0, j, i - 1)] - 2 * f[at(0, j, i + 1)];
    CHECK(matches(&a));
    CHECK(!seen_in_place);
}

static void wide_halo(int64_t step)
{
    const arrays a = open_arrays(0);
    OK(YK_FOR(runtime, spied(&wide), a.box, yk_halo(a.f, 3), yk_own(a.g), yk_all(a.total),
              YK_STEP(1, step)));
    double total = 0;
    EACH_POINT(j, i)
    if (i % step == 0) {
        expected[at(0, j, i)] = f[at(0, j - 2, i + 3)] - 2 * f[at(0, j + 1, i - 3)];
        total += (double)(j * i);
    }
    CHECK(total_of(&a) == total);
    CHECK(matches(&a));
    CHECK(seen_in_place == (length >= 3 && wraps_in_place()));
}

static void periodic_update_in_place(void)
{
    const arrays a = open_arrays(0);
    OK(YK_FOR(runtime, spied(&red), a.box, yk_in_place(yk_halo(a.g, 1))));
    for (int64_t j = 0; j < 6; j += 2)
        for (int64_t i = 0; i < length; i += 2)
            expected[at(0, j, i)] = expected[at(0, j - 1, i)] + 2 * expected[at(0, j, i - 1)];
    CHECK(matches(&a));
    CHECK(seen_in_place == (length > 3 && wraps_in_place()));
}

static void complex_products(void)
{
    const arrays a = open_arrays(0);
    const yk_axis pairs[] = {yk_follow(0), yk_affine(1, 2, 0, 1, 1)};
    OK(YK_FOR(runtime, spied(&rotated), YK_BOX({0, ROWS}, {0, length / 2}), yk_map(a.f, 2, pairs),
              yk_map(a.g, 2, pairs)));
    EACH_POINT(j, i)
    {
        const volatile float own = f[at(0, j, i)] * 0.3F, other = f[at(0, j, i ^ 1)] * 0.7F;
        expected[at(0, j, i)] = i % 2 ? own + other : own - other;
    }
    CHECK(matches(&a));
    CHECK(seen_traits == YK_LAUNCH_INTERLEAVED);
}

static void rounding_downward(void)
{
    const arrays a = open_arrays(0);
    fesetround(FE_DOWNWARD);
    OK(YK_FOR(runtime, &rounded, a.box, yk_own(a.f), yk_own(a.g)));
    fesetround(FE_TONEAREST);
    EACH_POINT(j, i)
    expected[at(0, j, i)] = f[at(0, j, i)] < 0.5F ? 1 : 3;
    CHECK(matches(&a));
}

static void macros_with_standard_names(void)
{
    const arrays a = open_arrays(0);
    OK(YK_FOR(runtime, &renamed, a.box, yk_own(a.f), yk_own(a.g)));
    EACH_POINT(j, i)
    expected[at(0, j, i)] = fminf(f[at(0, j, i)], 0.5F) - 0.25F;
    CHECK(matches(&a));
}

static yk_view view_of(void *data)
{
    return (yk_view){.data = data, .stride = {length, 1}, .box = YK_BOX({0, ROWS}, {0, length})};
}

static void call_body(const yk_kernel *kernel, const yk_view *views, unsigned traits)
{
    const yk_launch launch = {
        .range = YK_BOX({0, ROWS}, {0, length}), .step = {1, 1}, .views = views, .traits = traits};
    spied(kernel);
    OK(spied_body(&launch));
}

/* Eight lanes, emptied after every 256 iterations of a row. */
static void order_of_a_reproducible_sum(unsigned traits)
{
    double totals[8] = {0}, lanes[8] = {0}, wanted = 0, total = 0;
    EACH_POINT(j, i)
    {
        lanes[i % 8] += 1 / (double)f[at(0, j, i)];
        for (int lane = 0; (i % 256 == 255 || i == length - 1) && lane < 8; lanes[lane++] = 0)
            totals[lane] += lanes[lane];
    }
    for (int lane = 0; lane < 8; lane++)
        wanted += totals[lane];
    const yk_view views[] = {view_of(f), view_of(&total)};
    call_body(&summed, views, traits | YK_LAUNCH_REPRODUCIBLE);
    CHECK(total == wanted);
}

/* A division that the body guards raises no signal. */
static void floating_point_traps(void)
{
#if defined(__x86_64__) && !defined(__clang__)
    double total = 0;
    const yk_view views[] = {view_of(f), view_of(g), view_of(&total)};
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_DIVBYZERO);
    call_body(&guarded, views, YK_LAUNCH_LOCKSTEP);
    fedisableexcept(FE_DIVBYZERO);
    CHECK(total > 0);
#endif
}

/* ---- What the runtime makes of a body's text ---- */

#define QUOTED(...) #__VA_ARGS__
#define TEXT(...) QUOTED(__VA_ARGS__)
#define F YK_AT(f, j, i)
#define G YK_AT(g, j, i)

enum {
    INTERLEAVED = YK_LAUNCH_INTERLEAVED,
    LOCKSTEP = YK_LAUNCH_LOCKSTEP,
    IN_REGISTERS = YK_LAUNCH_LOCKSTEP | YK_LAUNCH_IN_REGISTERS
};

/* clang-format off */
static const struct {
    unsigned traits;
    const char *body;
} texts[] = {
    {IN_REGISTERS, TEXT({ const int x = (int)i; const float w[2] = {1, 2}; YK_AT(g, j, x) = w[F > 0]; })},
    {LOCKSTEP, TEXT({ float t[2]; int q; for (q = 0; q < 2; q++) t[q] = F; G = t[F > 0]; })},
    {LOCKSTEP, TEXT({ float t[2]; set(t, F); set(&t[1], 1); G = t[0]; })},
    {LOCKSTEP, TEXT({ struct { float a, b; } s = {F, 1}; s.b += s.a; G = s.b; })},
    {0, TEXT({ float t[2]; int n = 0; if (F > 0) n++; t[n] = F; G = t[n]; })},
    {0, TEXT({ float t[2]; for (int q = F > 0; q < 2; q++) t[q] = F; G = t[1]; })},
    {0, TEXT({ float t[2]; for (int q = 0; q < 2; q++) { q += F > 0; t[q & 1] = F; } G = t[1]; })},
    {0, TEXT({ float a, b, *p = F > 0 ? &a : &b; *p = F; G = *p; })},
    {0, TEXT({ float t[2]; set(t + (F > 0), F); G = t[F > 0]; })},
    {0, TEXT({ float t[2]; set(&t[F > 0], F); G = t[F > 0]; })},
    {INTERLEAVED, TEXT({ set(&G, F - 1); })},
    {INTERLEAVED, TEXT({ YK_AT(g, j, 2 * i) = F - 1; YK_AT(g, j, 1 + 2 * i) = F + 1; })},
    {INTERLEAVED, TEXT({ for (int c = 0; c < 2; c++) YK_AT(g, j, 2 * i + c) = c ? F + 1 : F - 1; })},
    {0, TEXT({ set(&G, F); })},
    {0, TEXT({ int64_t x = i; x *= 1; YK_AT(g, j, x) = F; })},
};
/* clang-format on */

static yk_status do_nothing(const yk_launch *launch)
{
    (void)launch;
    return YK_OK;
}

static void traits_of_texts(void)
{
    enum {
        COUNT = sizeof texts / sizeof texts[0]
    };
    static yk_part parts[COUNT][2];
    static yk_kernel kernels[COUNT];
    length = 5;
    spied_body = do_nothing;
    for (int n = 0; n < COUNT; n++) {
        parts[n][0] = (yk_part){.kind = YK_PART_SHARED,
                                .text = "static inline void set(float *to, float x) { *to = x; }"};
        parts[n][1] =
            (yk_part){.kind = YK_PART_BODY, .function = spy_on_body, .text = texts[n].body};
        kernels[n] = pointed;
        kernels[n].parts = parts[n];
        kernels[n].part_count = 2;
        const arrays a = open_arrays(0);
        seen_traits = 0;
        OK(YK_FOR(runtime, &kernels[n], a.box, yk_own(a.f), yk_own(a.g)));
        CHECK(matches(&a));
        if (seen_traits != texts[n].traits)
            printf("Text %d has the traits %u\n", n, seen_traits);
        CHECK(seen_traits == texts[n].traits);
    }
}

int main(void)
{
    OK(yk_init(&runtime, NULL));
    for (length = 1; length <= LONGEST && failures == 0; length += length < 70 ? 1 : 106) {
        masks_and_row_ends();
        periodic_planes();
        local_array_at_varying_subscripts();
        pointers_past_an_end();
        wide_halo(1);
        wide_halo(2);
        if (length % 2 == 0) {
            periodic_update_in_place();
            complex_products();
        }
        order_of_a_reproducible_sum(0);
        order_of_a_reproducible_sum(YK_LAUNCH_LOCKSTEP | YK_LAUNCH_IN_REGISTERS);
        floating_point_traps();
        rounding_downward();
        macros_with_standard_names();
    }
    traits_of_texts();
    OK(yk_shutdown(runtime));
    return failures > 0;
}
