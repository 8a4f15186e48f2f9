#include "bodies.h"

#define USUAL (value, int, n), (in, double, a), (in, int32_t, m), (inout, double, c)

/* NOLINTBEGIN: these bodies are odd on purpose */
/* clang-format off */
#pragma GCC diagnostic ignored "-Wshadow"

YK_SHARED(helpers,
    typedef struct pair { double x, y[2]; } pair;
    typedef double triple[3];
    static const double taps[3] = {0.3, 0.5, 0.7};
    static inline double blend(double x, double y) { return x / 3 + y * 0.7; }
    static inline void push(double *to, double x) { *to = *to * 0.9 + x; }
)

/* Each kind of panel, and an element that is updated in place. */
YK_KERNEL(products, (i, j), (USUAL, (in, float, f)), {
    double sum = 0;
    YK_AT(c, i, j) *= 0.3;
    for (int k = 0; k < n; k++) {
        sum += YK_AT(a, k, i) * YK_AT(a, k + 1, j) + YK_AT(f, j, k) * YK_AT(f, j, 2);
        YK_AT(c, i, j) += YK_AT(m, i, k) * sum;
    }
})

/* Lanes that are left out would divide by zero, or read far outside the array. */
YK_KERNEL_WITH(guarded, (i, j), (USUAL), ((uses, helpers)), {
    const int divisor = YK_AT(m, i, j);
    if (j > 140 && divisor == 3)
        continue;
    double sum = 1;
    int quotients = 0;
    if (j > i && j != 70) {
        for (int k = 0; k < n; k++)
            sum = blend(sum, YK_AT(a, k, j) * YK_AT(a, i, k));
    } else if (divisor != 0) {
        const int64_t column = divisor ? j : j + INT64_C(1000000000000);
        for (int k = 0; k < n; k++)
            quotients += (k + YK_AT(m, k, column)) / divisor;
    }
    YK_AT(c, i, j) = sum + quotients;
})

YK_KERNEL(jumps, (j), (USUAL), {
    double total = 0;
    int k, seen = 0;
    for (k = 0; k < n; k++) {
        if (k == j)
            continue;
        seen++;
        if (k > 15)
            break;
        for (int l = 0; l <= YK_AT(m, k, j); l++) {
            if (YK_AT(m, l, j) == 5) {
                total += 0.1;
                break;
            } else if (l == 2) {
                continue;
            }
            total = total * 0.9 + YK_AT(a, l, k);
        }
    }
    for (int row = 0; row < 2; row++)
        YK_AT(c, row, j) = total + 100 * k + 10000 * seen;
})

YK_KERNEL(other_loops, (j), (USUAL), {
    double x = YK_AT(a, 0, j), total = 0;
    int trips = 0, rounds = 0;
    while (trips < 40 && x < 9) {
        x = x * x + 0.26;
        trips++;
    }
    do {
        if (++rounds == 2)
            continue;
        total += rounds;
    } while (rounds < YK_AT(m, 1, j));
    for (int l = 0;; l++) {
        if (l == 1)
            continue;
        if (l == 4)
            break;
        switch (YK_AT(m, l, j)) {
        case 0:
            total *= 1.1;
            break;
        default:
            total += l;
        }
    }
    YK_AT(c, 0, j) = x + total;
    YK_AT(c, 1, j) = trips;
})

/* Names are hidden, and a value outlives the variable that it came from. */
YK_KERNEL(names, (p, i, j), (USUAL, (out, double, d)), {
    int offset = 1;
    const int64_t column = j + offset, row = i;
    const double *line = &YK_AT(a, row, 0), x = YK_AT(a, p, j);
    double sum = x;
    offset += 2;
    for (int i = 0, j = 3; i < n; i++, j += 2) {
        sum += x * line[j] + YK_AT(a, i + offset, column);
        const double x = sum / 7;
        int n = 2, next = offset++;
        for (int sum = 0; sum < n; sum++)
            YK_AT(c, p * 50 + row, column) += x + sum + next;
    }
    YK_AT(d, p * 50 + i, j) = sum + offset;
})

YK_KERNEL_WITH(locals, (j), (USUAL), ((uses, helpers)), {
    enum { BINS = 4 };
    double bins[BINS][2] = {{1, YK_AT(a, 1, j)}}, history[BINS - 1] = {0}, level = 0.5;
    const double first = YK_AT(a, 0, j), *const start = &first, weights[2] = {0.1, n * 0.5};
    pair state = {first, {1, 2}};
    for (int k = 0; k < n; k++) {
        bins[YK_AT(m, k, j) % BINS][k % 2] += *start * weights[k % 2];
        push(history + k % 3, YK_AT(a, k, j) * taps[k % 3]);
        push(&level, history[0]);
        state.y[k % 2] += state.x * level;
    }
    for (int k = 0; k < BINS; k++)
        YK_AT(c, k, j) = bins[k][0] + 3 * bins[k][1] + state.y[k % 2] * history[k % 3];
})

YK_KERNEL(line_solve, (j), (USUAL, (scratch, double, upper), (scratch, float, spare)), {
    float *const second = spare + 1;
    upper[0] = second[0] = 0.25f;
    for (int64_t k = 1; k < n; k++) {
        const double pivot = 1 / (4 + YK_AT(a, k, j) - upper[k - 1]);
        upper[k] = pivot;
        second[k] = spare[k] + (float)pivot;
        YK_AT(c, k, j) = (YK_AT(c, k, j) - YK_AT(c, k - 1, j)) * pivot;
    }
    for (int64_t k = n - 2; k >= 0; k--)
        YK_AT(c, k, j) -= upper[k] * YK_AT(c, k + 1, j) + second[k];
})

YK_KERNEL(reductions, (i, j),
          (USUAL, (sum, float, total), (min, double, least), (max, int16_t, most),
           (array_sum, int64_t, counts)), {
    int nearest = 0;
    double best = 9;
    for (int k = 0; k < n; k++) {
        if (YK_AT(a, k, j) * YK_AT(a, i, k) < best) {
            best = YK_AT(a, k, j) * YK_AT(a, i, k);
            nearest = k;
        }
        total += (float)YK_AT(m, k, j);
    }
    YK_REDUCE(least, best + 2);
    if (nearest == 3)
        continue;
    YK_REDUCE(most, (int16_t)(-nearest - i - j));
    for (int k = 0; k < 3; k++)
        YK_REDUCE_AT(counts, (nearest, k), YK_AT(m, k, j));
})

/* Inner loops whose conditions and steps move the outer loop's variables. */
YK_KERNEL(skips, (j), (USUAL), {
    double sum = 0;
    for (int k = 0; k < n; k++) {
        for (; k < n - 1 && YK_AT(m, k, j) < 3; k++)
            ;
        sum += YK_AT(a, k, j);
    }
    for (int row = 0, at = 0; row < 8; row++)
        for (int left = 0; left < YK_AT(m, row, j); left++, at++)
            sum = 0.9 * sum + YK_AT(a, at, j);
    YK_AT(c, 0, j) = sum;
})

YK_KERNEL(runs, (j), (USUAL), {
    for (int k = 0; k < n;) {
        const int first = YK_AT(m, k, j) / 3;
        while (++k < n)
            if (YK_AT(m, k, j) / 3 != first)
                break;
        YK_AT(c, 0, j) += 1;
    }
    for (int k = 1; k < n; k++)
        YK_AT(c, k, j) = YK_AT(c, k - 1, j) / 3;
})

/* Pointers that run across the rows or the structs of a local array. */
YK_KERNEL_WITH(flattened, (j), (USUAL), ((uses, helpers)), {
    triple rows[3];
    pair pairs[2];
    for (int k = 0; k < 9; k++)
        rows[k / 3][k % 3] = YK_AT(a, k, j);
    __builtin_memcpy(&pairs[0].x, rows[0], sizeof(double[6]));
    for (int k = 0; k < n; k++)
        YK_AT(c, k, j) = pairs[k % 2].y[1] - rows[k % 3][2];
})

YK_KERNEL(mirror, (i, j), (USUAL), { YK_AT(c, i, j) = YK_AT(a, j, i); })

/* ---- These are declined ---- */

#define DECLINED(name, before, inside)  \
    YK_KERNEL_WITH(name, (j), (USUAL), ((uses, helpers)), { \
        double sum = YK_AT(a, 0, j);    \
        before;                         \
        for (int k = 0; k < n; k++) {   \
            inside;                     \
        }                               \
        YK_AT(c, 0, j) = sum;           \
    })

DECLINED(measures, double t[3] = {sum}, sum += t[k % 3] + sizeof(t))
DECLINED(too_large, double t[100000], t[k] = sum; sum += t[k / 2])
DECLINED(temporary, const double *t = ((double[]){sum, 1}), sum += t[k % 2])
DECLINED(member, const double *t = (pair){.y[0] = sum}.y, sum += t[k % 2])
YK_KERNEL(sparse_row, (j), (USUAL), {
    for (int entry = YK_AT(m, 0, j); entry < YK_AT(m, 1, j); entry++)
        YK_AT(c, 0, j) += YK_AT(a, 0, entry);
})
DECLINED(leaves_switch, , switch (YK_AT(m, k, j)) { case 0: continue; default: sum++; })
/* clang-format on */
/* NOLINTEND */

const body bodies[] = {{&products, 3},      {&guarded, 3},   {&jumps, 1},      {&other_loops, 1},
                       {&names, 2},         {&locals, 1},    {&line_solve, 1}, {&reductions, 3},
                       {&mirror, 1},        {&measures, 0},  {&too_large, 0},  {&temporary, 0},
                       {&leaves_switch, 0}, {&member, 0},    {&sparse_row, 0}, {&skips, 1},
                       {&runs, 1},          {&flattened, 1}, {NULL, 0}};
