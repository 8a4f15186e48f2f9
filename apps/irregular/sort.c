/* Yoon and Petrini's least-significant-digit radix sort, of 64-bit keys with 32-bit values. It is
 * the library's own yk_sort. */
#include "common.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    CHECKED_AT_ONCE = 1 << 20
};

/* clang-format off */
YK_SHARED(random_keys,
    /* SplitMix64, cut to its top bits. */
    static inline uint64_t key_of_row(uint64_t row, int64_t bits)
    {
        uint64_t x = (row + 1) * UINT64_C(0x9e3779b97f4a7c15);
        x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
        x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
        return (x ^ x >> 31) >> (64 - bits);
    }
)

YK_KERNEL_WITH(sort_fill, (i), ((value, int64_t, bits), (out, uint64_t, keys), (out, uint32_t, values)),
               ((uses, random_keys)), {
    YK_AT(keys, i) = key_of_row((uint64_t)i, bits);
    YK_AT(values, i) = (uint32_t)i;
})

YK_KERNEL(sort_checksum, (i), ((in, uint32_t, values), (sum, uint64_t, checksum)), {
    checksum += (uint64_t)(1 + i % 7) * YK_AT(values, i);
})
/* clang-format on */

typedef struct sort {
    int64_t count, bits;
    yk_runtime *runtime;
    yk_array *keys, *values, *checksum;
} sort;

static yk_status configure(void *state, const app_settings *settings)
{
    sort *s = state;
    *s = (sort){.count = 1 << 22, .bits = 64};
    YK_TRY(app_settings_integer(settings, "size", 1, UINT32_MAX, &s->count));
    YK_TRY(app_settings_integer(settings, "bits", 1, 64, &s->bits));
    return app_require_memory("sort", 2 * (double)s->count * (sizeof(uint64_t) + sizeof(uint32_t)));
}

static yk_status fill(const sort *s)
{
    return YK_FOR(s->runtime, &sort_fill, YK_BOX({0, s->count}), yk_int(s->bits), yk_own(s->keys),
                  yk_own(s->values));
}

static yk_status run(void *state, yk_runtime *runtime)
{
    const sort *s = state;
    (void)runtime;
    return yk_sort(s->keys, YK_ARRAYS(s->values));
}

static yk_status set_up(void *state, yk_runtime *runtime)
{
    sort *s = state;
    s->runtime = runtime;
    YK_TRY(app_array_create(runtime, &s->keys, "keys", YK_U64, YK_SHAPE(s->count)));
    YK_TRY(app_array_create(runtime, &s->values, "values", YK_U32, YK_SHAPE(s->count)));
    YK_TRY(yk_scalar_create(runtime, &s->checksum, YK_U64));
    /* A first sort keeps kernel builds and page faults out of the timed phase. */
    YK_TRY(fill(s));
    YK_TRY(run(s, runtime));
    return fill(s);
}

static yk_array *output(const void *state)
{
    return ((const sort *)state)->checksum;
}

static yk_status report(void *state, double seconds, json_t *result)
{
    const sort *s = state;
    uint64_t checksum = 0;
    YK_TRY(YK_FOR(s->runtime, &sort_checksum, YK_BOX({0, s->count}), yk_own(s->values),
                  yk_all(s->checksum)));
    YK_TRY(yk_scalar_get(s->checksum, &checksum));
    YK_TRY(app_result_set_real(result, "checksum", (double)checksum));
    return app_result_set_real(result, "keys_per_s", (double)s->count / seconds);
}

/* Each value names the row that its key came from, and the pairs must rise strictly. Then no row is
 * there twice, so all are there, sorted, with equal keys in their first order. */
static yk_status check_pairs(const sort *s, uint64_t *keys, uint32_t *values)
{
    for (int64_t first = 0; first < s->count; first += CHECKED_AT_ONCE - 1) {
        const int64_t count =
            s->count - first < CHECKED_AT_ONCE ? s->count - first : CHECKED_AT_ONCE;
        YK_TRY(yk_array_gather(s->keys, YK_BOX({first, first + count}), YK_ALL_RANKS, keys));
        YK_TRY(yk_array_gather(s->values, YK_BOX({first, first + count}), YK_ALL_RANKS, values));
        for (int64_t i = 0; i < count; i++) {
            if (values[i] >= s->count || keys[i] != key_of_row(values[i], s->bits))
                return app_mismatch((double)keys[i], (double)key_of_row(values[i], s->bits),
                                    "key %" PRId64 ", whose value is %" PRIu32 ",", first + i,
                                    values[i]);
            if (i > 0 &&
                (keys[i] == keys[i - 1] ? values[i] <= values[i - 1] : keys[i] < keys[i - 1]))
                return app_mismatch(1, 0, "the number of inversions at row %" PRId64, first + i);
        }
    }
    return YK_OK;
}

static yk_status verify(void *state)
{
    uint64_t *keys = malloc(CHECKED_AT_ONCE * sizeof *keys);
    uint32_t *values = malloc(CHECKED_AT_ONCE * sizeof *values);
    const yk_status status = keys && values
                                 ? check_pairs(state, keys, values)
                                 : yk_fail(YK_ERROR_MEMORY, "no memory to verify the sort");
    free(keys);
    free(values);
    return status;
}

static const app_option options[] = {
    {"size", "N", "keys (default 4194304)"},
    {"bits", "N", "random bits in a key, up to 64; few make many keys equal (default 64)"},
    {0},
};

const app app_sort = {
    .name = "sort",
    .summary = "a stable radix sort of keys with values",
    .options = options,
    .state_size = sizeof(sort),
    .configure = configure,
    .set_up = set_up,
    .run = run,
    .output = output,
    .report = report,
    .verify = verify,
};
