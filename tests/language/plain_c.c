/* Names, pointers and types that are C, and that OpenCL C or C++ would read otherwise. */
#include "bodies.h"

#include <string.h>

/* clang-format off */
/* NOLINTBEGIN: every oddity here is meant */

YK_SHARED(namesakes,
    typedef struct { double x, w, xyz, pow; } float4;
    struct half { int kernel, this; };
    typedef short half;
    enum { CLK_LOCAL_MEM_FENCE = 40, warpSize };
    static const double M_PI_F = 3;
    static inline double native_sqrt(double a) { return a + 1; }
    static inline double fast_length(double a) { return a * a; }
    static inline int mul24(double a, double b) { return (int)(a - b); }
    static inline double normcdf(double a) { return -a; }
    static inline double atomic_add(double a) { return a / 2; }
    static inline long get_group_id(int barrier) { return barrier + 7; }
    static inline long double for_the_host(long double a) { return sqrtl(a); }
)

YK_KERNEL_WITH(names, (not), ((in, double, global), (inout, double, threadIdx)), ((uses, namesakes), (uses, namesakes)), {
    const float xor = (float)not, exp = 2, floor = 3, π = 3.14f, $price = 4;
    const int template = 1, nullptr = 2, uchar = 3, read_only = 4, size_t = 5, image2d_t = 6, dim3 = 7;
    const float4 operator = {.w = 2, .pow = 3};
    const struct half bitand = {8, (half)9};
    YK_AT(threadIdx, not, 0) = native_sqrt(xor) + fast_length(xor) + mul24(9, (int)not) + normcdf(xor);
    YK_AT(threadIdx, not, 1) = atomic_add(YK_AT(global, not)) + (double)get_group_id(0) + M_PI_F;
    YK_AT(threadIdx, not, 2) = exp * floor + π + $price + operator.w + pow(operator.pow, 2);
    YK_AT(threadIdx, not, 3) = template + nullptr + uchar + read_only + size_t + image2d_t + dim3;
    YK_AT(threadIdx, not, 4) = bitand.kernel * bitand.this + CLK_LOCAL_MEM_FENCE + warpSize;
})

YK_SHARED(tables,
    typedef double triple[3];
    typedef const double *cursor;
    typedef struct { int length; const double *first; } span;
    typedef struct { double weights[2]; } stencil;
    static const double odd[3] = {1, 3, 5}, even[3] = {2, 4, 6};
    const static double matrix[2][3] = {{1, 2, 3}, {4, 5, 6}};
    static stencil const stencils[2] = {{{7, 8}}, {{9, 10}}};
    static const double *const both[2] = {odd, even};
    static inline double last(const double *, int);
    static inline double dot(const double *a, const triple b) { return a[0] * b[0] + last(b, 1); }
    static inline double last(const double *a, int count) { const double *end = a + count; return end[-1]; }
    static inline const double *larger(const double *a, const double *b) { return *a > *b ? a : b; }
    static inline double corner(const double m[][3]) { return last(m[1], 3); }
    static inline double weigh(const stencil *s) { return last(s->weights, 2); }
    static inline double end_of(span s) { return last(s.first, s.length); }
    static inline double untyped(const void *any) { const double *typed = any; return *typed; }
    static inline double first_of(const cursor *all) { return *all[0]; }
    static inline void twice(double *to, YK_GLOBAL const double *from) { *to = 2 * *from; }
)

YK_KERNEL_WITH(pointers, (i), TEST_PARAMS, ((uses, tables)), {
    int n = 0;
    double own[3] = {(double)i, 1, 2};
    const double *element = &YK_AT(x, i), one = 1, *table = i & 1 ? odd : even, *later = NULL;
    static const double inner[2] = {11, 12};
    if (i > 2)
        later = element;
    PUT(dot(odd, own)) PUT(dot(own, even)) PUT(dot(element, table)) PUT(dot(&one, &YK_AT(x, i)))
    PUT(later != NULL ? *later : one) PUT(*larger(odd + 1, &even[i % 3])) PUT(last(larger(own, inner), 2))
    PUT(last(&(YK_AT(x, i)), 1)) PUT(untyped(element) + untyped(odd))
    PUT(corner(matrix)) PUT(weigh(&stencils[i & 1])) PUT(last(both[i & 1], 2)) PUT("yoke"[i & 3])
    const span whole = {1, element};
    cursor at = &YK_AT(x, i);
    const double *rows[2] = {element, at};
    PUT(first_of(&at)) PUT(end_of(whole)) PUT(last(rows[i & 1], 1)) PUT(((const unsigned char *)element)[7])
    for (const double *each = odd; each < odd + 3; each++)
        PUT(*each)
    {
        double *element = own;
        twice(element, &YK_AT(x, i));
        twice(&YK_AT(y, i, n++), &YK_AT(x, i));
        PUT(*element)
        PUT(modf(YK_AT(x, i), &YK_AT(y, i, 70)))
    }
})

YK_KERNEL_WITH(bytes, (i), TEST_PARAMS, ((uses, tables)), {
    int n = 0;
    uint64_t bits;
    double own[3];
    memcpy(&bits, &YK_AT(x, i), sizeof bits);
    memset(own, 0, sizeof own);
    memcpy(own, odd, (size_t)(i % 4) * sizeof *own);
    memmove(own + 1, own, (size_t)(i % 3) * sizeof *own);
    PUT(bits >> 48) PUT(own[0]) PUT(own[1]) PUT(own[2])
    memcpy(&YK_AT(y, i, 10), own, sizeof own);
    memmove(&YK_AT(y, i, 9), &YK_AT(y, i, 10), (size_t)(i % 4) * sizeof *own);
    memset(&YK_AT(y, i, 20), 0x40, (size_t)i * sizeof *own);
})

YK_SHARED(kinds,
    typedef enum { RED, GREEN, BLUE } colour;
    enum side { LEFT = -1, RIGHT = 1 };
    typedef struct { enum { SOLID, FLUID } phase; bool flags[2]; } cell;
    typedef struct { double low, high; } range;
    static inline colour after(colour c) { return (c + 1) % 3; }
    static inline double width(range r) { return r.high - r.low; }
)

YK_KERNEL_WITH(conversions, (i), TEST_PARAMS, ((uses, kinds)), {
    register int n = 0;
    colour c = (int)i % 3;
    enum side s = i & 1 ? -1 : 1;
    cell here = {(int)i & 1, {false, true}};
    bool seen = false;
    const double widened[2] __attribute__((aligned(16))) = {i, n};
    c++;
    PUT(after(c)) PUT(s * RIGHT) PUT(here.phase == FLUID) PUT(seen++) PUT(++seen) PUT(here.flags[i & 1]--)
    PUT(here.flags[0]) PUT(width((range){1, (double)i})) PUT(widened[0]) PUT(c - 4) PUT(sizeof 'c')
    for (int k = 0; k < 2; k++) {
        const int k = 7;
        PUT(k)
    }
})

YK_SHARED(namesake_members,
    struct __attribute__((aligned(16))) pair { double a, b; };
    typedef struct { double x[3]; } three_reals;
    typedef struct { YK_GLOBAL const double *x; } row;
    static inline double head_of(const double *q) { return q[0]; }
)

YK_KERNEL_WITH(extensions, (i), TEST_PARAMS, ((uses, namesake_members)), {
    int n = 0;
    const struct pair both = {1, (double)i};
    const three_reals three = {{7, 8, 9}};
    const row own = {&YK_AT(x, i)};
    PUT(both.b) PUT(head_of(three.x)) PUT(own.x[0])
    PUT(__builtin_clzll((uint64_t)i + 1)) PUT(__builtin_popcountll((uint64_t)-i))
    PUT(__builtin_clz((unsigned)i + 1) + 40 * __builtin_popcount((unsigned)-i) + 1600 * __builtin_ctz(4 * (unsigned)i + 4))
})

const test_body test_c_bodies[] = {{&extensions, 0}, {&names, 1e-15}, {&pointers, 0}, {&bytes, 0}, {&conversions, 0}, {NULL, 0}};

#define FLOATS(name, ...) YK_KERNEL(name, (i), ((inout, float, x)), { float a = YK_AT(x, i); __VA_ARGS__; YK_AT(x, i) = a; })
FLOATS(constant, a = (a + 1e9) - 1e9)
FLOATS(function, a = sqrt(a) * a)
FLOATS(macro, a = a < HUGE_VAL ? a * M_PI : 0)
FLOATS(floats_alone, const float tenth = 0.1; a = floorf(a * tenth + (float)M_PI) + lroundf(a) + isnormal(a) + 0x1e + 1e1f)

const test_precision test_precisions[] = {
    {&constant, true}, {&function, true}, {&macro, true}, {&floats_alone, false}, {NULL, false}};

/* NOLINTEND */
/* clang-format on */
