#include "property/mesh_kernels.h"

#define WIDTH (value, int, width)
#define SALT (value, uint32_t, salt)

YK_KERNEL(smooth, (n), ((in, uint32_t, from), (out, uint32_t, to), WIDTH, SALT), {
    for (int c = 0; c < width; c++)
        YK_AT(to, n, c) = 3 * YK_AT(from, n, c) + (n > 0 ? YK_AT(from, n - 1, c) : 0) + salt;
})

YK_KERNEL(renumber, (e),
          ((in, uint32_t, edges), (out, int32_t, ends), (out, int64_t, place),
           (value, int64_t, nodes), (value, int64_t, reach), SALT),
          {
              const uint32_t bits = (YK_AT(edges, e, 0) + salt) * 2654435761U;
              YK_AT(ends, e, 0) = (int32_t)((e + (bits >> 8) % reach) % nodes);
              YK_AT(ends, e, 1) =
                  bits % 7 == 0 ? -1 : (int32_t)((e + (bits >> 17) % reach) % nodes);
              YK_AT(place, e) = (e * (1 + salt % reach % (nodes - 1)) + salt / 16) % nodes;
          })

YK_KERNEL(gather, (e),
          ((in, int32_t, ends), (in, int64_t, place), (in, uint32_t, nodes),
           (inout, uint32_t, edges), WIDTH, SALT),
          {
              for (int c = 0; c < width; c++) {
                  uint32_t all = salt + YK_AT(nodes, YK_AT(place, e), c);
                  for (int end = 0; end < 2; end++)
                      if (YK_AT(ends, e, end) >= 0)
                          all = 5 * all + YK_AT(nodes, YK_AT(ends, e, end), c);
                  YK_AT(edges, e, c) = 7 * YK_AT(edges, e, c) + all;
              }
          })

YK_KERNEL(gather_rows, (e),
          ((in, int32_t, starts), (in, uint16_t, columns), (in, uint32_t, nodes),
           (inout, uint32_t, edges), WIDTH, SALT),
          {
              for (int c = 0; c < width; c++)
                  for (int k = YK_AT(starts, e); k < YK_AT(starts, e + 1); k++)
                      YK_AT(edges, e, c) =
                          9 * YK_AT(edges, e, c) + YK_AT(nodes, YK_AT(columns, k), c) + salt;
          })

YK_KERNEL(accumulate, (e),
          ((in, int32_t, ends), (in, uint32_t, edges), (atomic_add, uint32_t, total),
           (atomic_min, uint32_t, least), (array_max, uint32_t, greatest), (sum, uint32_t, all),
           WIDTH, SALT),
          {
              for (int end = 0; end < 2; end++)
                  for (int c = 0; c < width && YK_AT(ends, e, end) >= 0; c++) {
                      const uint32_t term = YK_AT(edges, e, c) * (2U * end + 11) + salt;
                      YK_ATOMIC_ADD(total, (YK_AT(ends, e, end), c), term);
                      YK_ATOMIC_MIN(least, (YK_AT(ends, e, end), c), term);
                      YK_REDUCE_AT(greatest, (YK_AT(ends, e, end), c), term);
                      all += term;
                  }
          })

YK_KERNEL(scatter, (e),
          ((in, int64_t, place), (in, uint32_t, edges), (out, uint32_t, nodes), WIDTH, SALT), {
              for (int c = 0; c < width; c++)
                  if ((YK_AT(edges, e, c) + salt) % 5 > 0)
                      YK_AT(nodes, YK_AT(place, e), c) = YK_AT(edges, e, c) ^ salt;
          })

YK_KERNEL(update, (e),
          ((in, int64_t, place), (in, uint32_t, edges), (inout, uint32_t, nodes), WIDTH, SALT), {
              for (int c = 0; c < width; c++)
                  if ((YK_AT(edges, e, c) + salt) % 5 > 0)
                      YK_AT(nodes, YK_AT(place, e), c) += YK_AT(edges, e, c) ^ salt;
          })

YK_KERNEL(collect, (e),
          ((in, uint32_t, edges), (fetch_add, int32_t, count), (out, uint32_t, list), SALT), {
              if ((YK_AT(edges, e, 0) + salt) % 3 > 0) {
                  const int32_t slot = YK_FETCH_ADD(count, (0), 1);
                  YK_AT(list, slot) = YK_AT(edges, e, 0);
              }
          })

YK_KERNEL(tally, (k),
          ((in, uint32_t, list), (value, int32_t, count), (atomic_add, uint32_t, total),
           (value, int64_t, nodes)),
          {
              if (k < count)
                  YK_ATOMIC_ADD(total, (YK_AT(list, k) % nodes, 0), YK_AT(list, k));
          })

YK_KERNEL(make_keys, (e), ((in, uint32_t, edges), (out, uint32_t, list), SALT),
          { YK_AT(list, e) = (YK_AT(edges, e, 0) * 2654435761U + salt) >> salt % 32; })

YK_KERNEL_WITH(find_least, (e),
               ((in, uint32_t, edges), (out, extreme, own),
                (reduce, extreme, least, lesser, (extreme){0, 0, false}), SALT),
               ((uses, extremes)), {
                   const extreme here = {e, (YK_AT(edges, e, 0) ^ salt) % 50, true};
                   YK_AT(own, e) = here;
                   YK_REDUCE(least, here);
               })

YK_KERNEL_WITH(use_least, (e),
               ((in, extreme, own), (value, extreme, least), (value, extreme, given),
                (inout, uint32_t, edges)),
               ((uses, extremes)), {
                   YK_AT(edges, e, 0) += (uint32_t)(least.edge + 3 * given.edge) +
                                         least.value * YK_AT(own, e).value + given.value;
               })

const mesh_kernels on_mesh = {&smooth, &renumber, &gather, &gather_rows, &accumulate, &scatter,
                              &update, &collect,  &tally,  &make_keys,   &find_least, &use_least};
