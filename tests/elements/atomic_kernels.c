#include "elements/atomic_kernels.h"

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

const yk_kernel *const tally_kernel = &tally, *const take_slots_kernel = &take_slots;
