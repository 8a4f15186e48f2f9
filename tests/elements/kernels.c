#include "elements/kernels.h"

#include <complex.h>

YK_KERNEL(tally, (i),
          ((in, int32_t, key), (in, double, weight), (atomic_add, int16_t, count),
           (atomic_add, float, mass), (atomic_min, double, least), (atomic_max, uint8_t, most)),
          {
              const int32_t k = YK_AT(key, i);
              YK_ATOMIC_ADD(count, (k / 8, k % 8), -1);
              YK_ATOMIC_ADD(mass, (k), (float)YK_AT(weight, i));
              if (i % 3 != 0)
                  YK_ATOMIC_MIN(least, (k), YK_AT(weight, i));
              else
                  YK_ATOMIC_MAX(most, (k), (uint8_t)(i % 251));
          })

YK_KERNEL(take_slots, (i),
          ((in, int32_t, key), (fetch_add, int32_t, fill), (fetch_add, uint64_t, total),
           (out, int32_t, slot), (out, uint64_t, start)),
          {
              YK_AT(slot, i) = YK_FETCH_ADD(fill, (YK_AT(key, i)), 1);
              YK_AT(start, i) = YK_FETCH_ADD(total, (0), (uint64_t)YK_AT(key, i) + 1);
          })

YK_KERNEL_WITH(push, (i),
               ((value, forces, by), (value, bool, moves), (value, int32_t, shift),
                (inout, particle, p), (out, struct record, records), (out, bool, is_heavy),
                (reduce, place, lowest, lower, (place){INFINITY, INT32_MAX, 0, 0}),
                (array_reduce, place, lightest, lower, (place){INFINITY, INT32_MAX, 0, 0}),
                (max, bool, any_dead)),
               ((uses, particles)), {
                   if (moves && YK_AT(p, i).kind != by.kind)
                       advance(YK_AT(p, i).x, by);
                   YK_AT(p, i).mass += 1;
                   const particle own = YK_AT(p, i);
                   YK_AT(records, i).kind = own.kind + shift;
                   YK_AT(is_heavy, i) = own.mass > 9;
                   YK_REDUCE(lowest, (place){own.x[2], (int32_t)i, 1, 0});
                   YK_REDUCE_AT(lightest, (own.kind), (place){own.mass, (int32_t)i, 1, 0});
                   YK_REDUCE(any_dead, !own.is_alive);
               })

YK_KERNEL_WITH(blend, (i, j), ((value, colour, tint), (in, colour, from), (out, colour, to)),
               ((uses, colours)), {
                   const colour made = {(uint8_t)(YK_AT(from, i - 1, j).blue + tint.red),
                                        (uint8_t)(YK_AT(from, i, j + 1).red - tint.green),
                                        (uint8_t)(YK_AT(from, i + 1, j - 1).green ^ tint.blue)};
                   YK_AT(to, i, j) = made;
               })

YK_KERNEL(rotate, (i),
          ((value, double complex, w), (inout, double complex, z), (inout, float complex, f),
           (out, double complex, others), (sum, float complex, total),
           (array_sum, double complex, bins)),
          {
              const double complex old = YK_AT(z, i);
              YK_AT(z, i) = w * old - conj(old) * 0.3 + cimag(w) * I;
              YK_AT(f, i) *= conjf(YK_AT(f, i)) + (float complex)old - 2;
              YK_AT(others, i, 0) = cexp(old) + csin(old) * ccos(w) + cpow(old, w);
              YK_AT(others, i, 1) = cabs(old) + carg(old) * I;
              YK_AT(others, i, 2) = old != 0 ? w / old : 1;
              YK_AT(others, i, 3) = csqrt(old) + clog(old);
              total += crealf(YK_AT(f, i)) + 2 * I;
              YK_REDUCE_AT(bins, (i % 5), old);
          })

YK_KERNEL_WITH(recolour, (i), ((out, colour, to)), ((uses, colours)), {
    uint8_t *green = &YK_AT(to, i).green;
    const colour made = {*green, (uint8_t)i, 5};
    YK_AT(to, i) = made;
})

#define SIX(f, a) f(a##0) f(a##1) f(a##2) f(a##3) f(a##4) f(a##5)
#define THIRTY(f) SIX(f, a) SIX(f, b) SIX(f, c) SIX(f, d) SIX(f, e)
#define PAIR(name) (in, int64_t, name##x), (value, int64_t, name##n),
#define TERM(name) +YK_AT(name##x, i) * name##n /* NOLINT(bugprone-macro-parentheses) */

YK_KERNEL(many, (i),
          (THIRTY(PAIR)(value, int64_t, n), (atomic_add, int64_t, odd), (sum, int64_t, total),
           (out, int64_t, y)),
          {
              const int64_t sum = n THIRTY(TERM);
              YK_ATOMIC_ADD(odd, (0), sum & 1);
              total += sum;
              YK_AT(y, i) = sum;
          })

#pragma pack(push, 1)
YK_SHARED(
    tight, typedef struct {
        int8_t tag;
        double x;
    } tagged;)
#pragma pack(pop)

YK_KERNEL_WITH(packed, (i), ((inout, tagged, t)), ((uses, tight)), { YK_AT(t, i + 1).x += 1; })

const yk_kernel *const tally_kernel = &tally, *const take_slots_kernel = &take_slots,
                       *const push_kernel = &push, *const blend_kernel = &blend,
                       *const rotate_kernel = &rotate, *const many_kernel = &many,
                       *const packed_kernel = &packed, *const recolour_kernel = &recolour;

yk_status rotate_from_c(yk_runtime *runtime, int64_t count, float real, const yk_arg *args)
{
    return YK_FOR(runtime, &rotate, YK_BOX({0, count}), YK_VALUE(real - 0.75F * I), args[0],
                  args[1], args[2], args[3], args[4]);
}
