#include "property/kernels.h"

/* clang-format off */
YK_SHARED(windows,
    enum { C_LOOP_AXIS, C_SCALE, C_LOW, C_HIGH, C_DIVISOR, C_BEFORE, C_AFTER, C_EXTENT, C_PERIODIC, C_CORNERS, C_COUNT };
    static const uint32_t multipliers[4] = {7, 101, 1009, 10007};

    static inline int64_t edge(YK_GLOBAL const int64_t *axis, const int64_t *iteration, int column)
    {
        const int64_t x = axis[C_SCALE] * iteration[axis[C_LOOP_AXIS]] + axis[column];
        return x / axis[C_DIVISOR] - (x % axis[C_DIVISOR] < 0);
    }

    /* Finds the n-th element of an iteration's window. Returns its colour, 2 to skip it, or -1 after the last. */
    static inline int element(YK_GLOBAL const int64_t *axes, int rank, const int64_t *iteration, bool reading,
                              int64_t n, int64_t *at)
    {
        int colour = 0, in_halo = 0;
        bool outside = false;
        for (int a = rank - 1; a >= 0; a--) {
            YK_GLOBAL const int64_t *axis = axes + a * C_COUNT;
            const int64_t low = edge(axis, iteration, C_LOW), high = edge(axis, iteration, C_HIGH);
            const int64_t first = low - (reading ? axis[C_BEFORE] : 0);
            const int64_t length = high + (reading ? axis[C_AFTER] : 0) - first + 1;
            if (high < low)
                return -1;
            at[a] = first + n % length;
            n /= length;
            in_halo += at[a] < low || at[a] > high;
            outside |= (at[a] < 0 || at[a] >= axis[C_EXTENT]) && !(reading && axis[C_PERIODIC]);
            colour += (int)((at[a] % axis[C_EXTENT] + axis[C_EXTENT]) % axis[C_EXTENT]);
        }
        if (n > 0)
            return -1;
        return outside || (in_halo > 1 && !axes[C_CORNERS]) ? 2 : colour % 2;
    }
)

#define INDICES_1 at[0]
#define INDICES_2 at[0], at[1]
#define INDICES_3 at[0], at[1], at[2]
#define INDICES_4 at[0], at[1], at[2], at[3]

#define EACH_ELEMENT(param, rank, reading) \
    for (int n = 0, found; \
         (found = element(&YK_AT(table, param, 0, 0), rank, iteration, reading, n, at)) >= 0; n++) \
        if (found != 2)

#define READ(array, param, rank) \
    EACH_ELEMENT(param, rank, true) \
        if (found != colour) \
            hash[0] = hash[0] * 31 + YK_AT(array, INDICES_##rank);

#define FAMILY_KERNEL(name, mode, rank, indices, ...) \
    YK_KERNEL_WITH(name, indices, \
        ((in, uint32_t, first), (in, uint32_t, second), (mode, uint32_t, output), (array_sum, uint32_t, bins), \
         (in, int64_t, table), (value, uint32_t, salt), (value, int8_t, colour), (value, uint8_t, updating), \
         (scratch, uint32_t, hash), (sum, uint32_t, total), (max, uint32_t, highest)), \
        ((uses, windows)), { \
        const int64_t iteration[3] = {__VA_ARGS__}; \
        int64_t at[4] = {0, 0, 0, 0}; \
        hash[0] = salt; \
        for (int axis = 0; axis < 3; axis++) \
            hash[0] += multipliers[axis] * (uint32_t)iteration[axis]; \
        READ(first, 0, rank) \
        READ(second, 1, rank) \
        if (updating) { \
            READ(output, 2, rank) \
        } \
        EACH_ELEMENT(2, rank, false) \
            if (found == colour || colour == 2) \
                YK_AT(output, INDICES_##rank) = hash[0] + (uint32_t)n; \
        EACH_ELEMENT(3, rank, false) \
            YK_REDUCE_AT(bins, (INDICES_##rank), hash[0] ^ (uint32_t)n); \
        total += hash[0]; \
        YK_REDUCE(highest, hash[0]); \
    })

#define FAMILY(name, ...) \
    FAMILY_KERNEL(overwrite_##name, out, __VA_ARGS__) \
    FAMILY_KERNEL(update_##name, inout, __VA_ARGS__)

FAMILY(line, 1, (i), i, 0, 0)
FAMILY(rows, 2, (i), i, 0, 0)
FAMILY(plane, 2, (i, j), i, j, 0)
FAMILY(cube, 3, (i, j, k), i, j, k)
FAMILY(fields, 4, (i, j), i, j, 0)
/* clang-format on */

_Static_assert((int)C_COUNT == (int)COLUMNS, "the devices' copy of the columns must match");

const property_family property_families[PROPERTY_FAMILIES] = {
    {1, 1, &overwrite_line, &update_line},     {1, 2, &overwrite_rows, &update_rows},
    {2, 2, &overwrite_plane, &update_plane},   {3, 3, &overwrite_cube, &update_cube},
    {2, 4, &overwrite_fields, &update_fields},
};
