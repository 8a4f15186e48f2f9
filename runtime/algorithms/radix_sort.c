/* A least-significant-digit radix sort. In each pass, every block of rows counts its digits, the
 * counts are scanned digit by digit, and every block moves its rows to their places.
 *
 * A pass is skipped if its digit is the same in all keys. The kernels find that out themselves, so
 * the host need not wait. They therefore get both copies of the keys, and work out which is newer.
 */
#include "algorithms/generic_kernel.h"
#include "algorithms/steps.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    /* A GPU's thread keeps its 16 counts in the bytes of two words, which stay in registers. */
    DIGIT_BITS_ON_ACCELERATORS = 4,
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    /* From so many rows on, a core collects each digit's rows until they fill whole cache lines. */
    LEAST_BUFFERED_ROWS = 1 << 17,
    BUFFER_ROWS = 32
};

/* clang-format off */
YK_SHARED(radix,
    /* `sign` is the sign bit, or 0. `infinity` is a real's bits for that, or 0 for an integer. */
    static inline uint64_t ordinal(uint64_t raw, uint64_t sign, uint64_t infinity)
    {
        const uint64_t magnitude = raw & (sign - 1);
        if (infinity == 0)
            return raw ^ sign;
        if (magnitude > infinity)
            return sign | (sign - 1);
        return raw & sign ? sign - magnitude : sign + magnitude;
    }

    /* `varying` has the bits in which the ordinals differ. The first pass always runs. */
    static inline int pass_runs(uint64_t varying, int64_t shift, int64_t digit_bits)
    {
        return shift == 0 || (varying >> shift & ((1 << digit_bits) - 1)) != 0;
    }

    static inline int spares_are_newer(uint64_t varying, int64_t shift, int64_t digit_bits)
    {
        int newer = 0;
        for (int64_t earlier = 0; earlier < shift; earlier += digit_bits)
            newer ^= pass_runs(varying, earlier, digit_bits);
        return newer;
    }
)
/* clang-format on */

/* The values that every kernel here takes, in this order. */
typedef struct pass {
    int64_t rows, block, key_size, sign, infinity, shift, payload_size, numbers_rows;
} pass;

#define PASS_PARAMS                                                        \
    YK_GENERIC_PARAM(VALUE, rows), YK_GENERIC_PARAM(VALUE, block),         \
        YK_GENERIC_PARAM(VALUE, key_size), YK_GENERIC_PARAM(VALUE, sign),  \
        YK_GENERIC_PARAM(VALUE, infinity), YK_GENERIC_PARAM(VALUE, shift), \
        YK_GENERIC_PARAM(VALUE, payload_size), YK_GENERIC_PARAM(VALUE, numbers_rows)

/* In a body. */
#define FIND_ORDINAL(name, from)                    \
    const number name##_key = from;                 \
    bits name##_raw;                                \
    memcpy(&name##_raw, &name##_key, sizeof(bits)); \
    const uint64_t name = ordinal(name##_raw, (uint64_t)sign, (uint64_t)infinity)

#define COUNT_DIGIT(digit)                             \
    low += (uint64_t)((digit) < 8) << 8 * ((digit)&7); \
    high += (uint64_t)((digit) >= 8) << 8 * ((digit)&7)
#define COUNT_OF(digit) ((int64_t)(((digit) < 8 ? low : high) >> 8 * ((digit)&7) & 255))

static pass pass_of(const yk_launch *launch, int first)
{
    int64_t values[sizeof(pass) / sizeof(int64_t)];
    for (size_t index = 0; index < sizeof values / sizeof *values; index++)
        values[index] = yk_launch_value(launch, first + (int)index);
    pass made;
    memcpy(&made, values, sizeof made);
    return made;
}

static yk_span rows_of_chunk(const yk_launch *launch, const pass *p)
{
    return (yk_span){launch->range.axis[0].begin * p->block,
                     yk_min(p->rows, launch->range.axis[0].end * p->block)};
}

/* The hot loops are compiled for each size and kind of key, which are constants in `p` there. */
#define FOR_KEY_TYPE(p, call)                            \
    do {                                                 \
        if ((p).key_size == 8 && (p).infinity == 0)      \
            call(8, false);                              \
        else if ((p).key_size == 8)                      \
            call(8, true);                               \
        else if ((p).key_size == 4 && (p).infinity == 0) \
            call(4, false);                              \
        else if ((p).key_size == 4)                      \
            call(4, true);                               \
        else                                             \
            call((p).key_size == 1 ? 1 : 2, false);      \
    } while (0)

YK_ALWAYS_INLINE pass with_key_type(pass p, int64_t size, bool is_real)
{
    p.key_size = size;
    p.infinity = !is_real ? 0 : size == 4 ? INT64_C(0xff) << 23 : INT64_C(0x7ff) << 52;
    return p;
}

YK_ALWAYS_INLINE uint64_t ordinal_at(const pass *p, const void *keys, int64_t row)
{
    return ordinal(yk_load_bits(keys, row, p->key_size), (uint64_t)p->sign, (uint64_t)p->infinity);
}

/* ---- Which bits vary ---- */

static bool every_pass_runs(const pass *p, uint64_t varying)
{
    bool all = true;
    for (int64_t shift = 0; shift < 8 * p->key_size; shift += DIGIT_BITS)
        all = all && pass_runs(varying, shift, DIGIT_BITS);
    return all;
}

YK_ALWAYS_INLINE void compare_keys(pass p, const void *keys, yk_span span, uint64_t *result)
{
    const uint64_t first = ordinal_at(&p, keys, 0);
    uint64_t varying = *result;
    for (int64_t row = span.begin; row < span.end && !every_pass_runs(&p, varying);)
        for (const int64_t end = yk_min(span.end, row + 1024); row < end; row++)
            varying |= ordinal_at(&p, keys, row) ^ first;
    *result = varying;
}

static yk_status compare_on_cores(const yk_launch *launch)
{
    const pass p = pass_of(launch, 2);
    const void *keys = yk_launch_elements(launch, 0, p.key_size);
#define COMPARE(size, is_real)                                                     \
    compare_keys(with_key_type(p, size, is_real), keys, rows_of_chunk(launch, &p), \
                 yk_launch_elements(launch, 1, 8))
    FOR_KEY_TYPE(p, COMPARE);
    return YK_OK;
}

static void clear_words(void *words, int64_t count)
{
    memset(words, 0, (size_t)count * sizeof(uint64_t));
}

static void merge_words(void *into, const void *from, int64_t count)
{
    for (int64_t index = 0; index < count; index++)
        ((uint64_t *)into)[index] |= ((const uint64_t *)from)[index];
}

static const yk_reduction either = {clear_words, merge_words, "yk_a | yk_b"};

static const yk_generic_kernel compare_with_first = {
    .name = "yk_sort_compare",
    .params = {YK_GENERIC_PARAM(IN, keys),
               {.name = "varying", .kind = YK_PARAM_REDUCTION, .reduction = &either},
               PASS_PARAMS},
    .cpu = compare_on_cores,
    .shared = radix_yk_text,
    .body = YK_GENERIC_BODY({
        FIND_ORDINAL(first, YK_AT(keys, 0));
        for (int64_t row = i * block; row < (i + 1) * block && row < rows; row++) {
            FIND_ORDINAL(own, YK_AT(keys, row));
            YK_REDUCE(varying, own ^ first);
        }
    })};

/* ---- Counting ---- */

YK_ALWAYS_INLINE void count_block(pass p, const void *keys, yk_span span, uint32_t *counts)
{
    for (int64_t row = span.begin; row < span.end; row++)
        counts[ordinal_at(&p, keys, row) >> p.shift & (DIGITS - 1)]++;
}

static yk_status count_on_cores(const yk_launch *launch)
{
    const pass p = pass_of(launch, 4);
    const uint64_t varying = *(const uint64_t *)yk_launch_elements(launch, 2, 8);
    const void *keys =
        yk_launch_elements(launch, spares_are_newer(varying, p.shift, DIGIT_BITS), p.key_size);
    const int64_t blocks = yk_ceil_div(p.rows, p.block);
    int64_t *all_counts = yk_launch_elements(launch, 3, 8);
    if (!pass_runs(varying, p.shift, DIGIT_BITS))
        return YK_OK;
    for (int64_t i = launch->range.axis[0].begin; i < launch->range.axis[0].end; i++) {
        uint32_t counts[DIGITS] = {0};
#define COUNT(size, is_real) \
    count_block(with_key_type(p, size, is_real), keys, yk_block_span(i, p.block, p.rows), counts)
        FOR_KEY_TYPE(p, COUNT);
        for (int digit = 0; digit < DIGITS; digit++)
            all_counts[digit * blocks + i] = counts[digit];
    }
    return YK_OK;
}

_Static_assert(DIGIT_BITS_ON_ACCELERATORS == 4, "the bodies have 4 bits and 16 digits");

static const yk_generic_kernel count_digits = {
    .name = "yk_sort_count",
    .params = {YK_GENERIC_PARAM(IN, keys), YK_GENERIC_PARAM(IN, spare_keys),
               YK_GENERIC_PARAM(IN, varying), YK_GENERIC_PARAM(OUT, counts), PASS_PARAMS},
    .cpu = count_on_cores,
    .shared = radix_yk_text,
    .body = YK_GENERIC_BODY({
        if (!pass_runs(YK_AT(varying, 0), shift, 4))
            continue;
        const int from_spares = spares_are_newer(YK_AT(varying, 0), shift, 4);
        const int64_t blocks = (rows + block - 1) / block;
        uint64_t low = 0, high = 0;
        for (int64_t row = i * block; row < (i + 1) * block && row < rows; row++) {
            FIND_ORDINAL(own, from_spares ? YK_AT(spare_keys, row) : YK_AT(keys, row));
            COUNT_DIGIT(own >> shift & 15);
        }
        for (int digit = 0; digit < 16; digit++)
            YK_AT(counts, digit * blocks + i) = COUNT_OF(digit);
    })};

/* ---- Moving ---- */

typedef struct columns {
    char *keys, *payload;
} columns;

typedef struct move {
    columns from, to;
    yk_span span;
    int64_t places[DIGITS];
} move;

YK_ALWAYS_INLINE void copy_row(const pass *p, columns from, int64_t row, columns to, int64_t place)
{
    yk_store_bits(to.keys, place, p->key_size, yk_load_bits(from.keys, row, p->key_size));
    if (p->payload_size > 0)
        yk_store_bits(to.payload, place, p->payload_size,
                      from.payload ? yk_load_bits(from.payload, row, p->payload_size)
                                   : (uint64_t)row);
}

/* Streaming stores do not read the lines that they replace. */
YK_ALWAYS_INLINE void store_lines(char *to, const char *from, int64_t bytes)
{
#ifdef __SSE2__
    if ((uintptr_t)to % sizeof(__m128i) == 0) {
        for (int64_t at = 0; at < bytes; at += (int64_t)sizeof(__m128i))
            _mm_stream_si128((void *)(to + at), _mm_load_si128((const void *)(from + at)));
        return;
    }
#endif
    memcpy(to, from, (size_t)bytes);
}

static void flush_part(const pass *p, columns buffers, int64_t digit, yk_span places, columns to)
{
    for (int64_t place = places.begin; place < places.end; place++)
        copy_row(p, buffers, digit * BUFFER_ROWS + place % BUFFER_ROWS, to, place);
}

YK_ALWAYS_INLINE void move_through_buffers(pass p, const pass *general, move *m, columns buffers)
{
    const columns from = m->from, to = m->to;
    const int64_t end = m->span.end;
    int64_t firsts[DIGITS];
    memcpy(firsts, m->places, sizeof firsts);
    for (int64_t row = m->span.begin; row < end; row++) {
        const int64_t digit = (int64_t)(ordinal_at(&p, from.keys, row) >> p.shift & (DIGITS - 1));
        const int64_t place = m->places[digit]++, slot = place & (BUFFER_ROWS - 1),
                      start = place - slot, buffer = digit * BUFFER_ROWS;
        copy_row(&p, from, row, buffers, buffer + slot);
        if (__builtin_expect(slot < BUFFER_ROWS - 1, true))
            continue;
        if (start < firsts[digit]) {
            flush_part(general, buffers, digit, (yk_span){firsts[digit], place + 1}, to);
            continue;
        }
        store_lines(to.keys + start * p.key_size, buffers.keys + buffer * p.key_size,
                    BUFFER_ROWS * p.key_size);
        if (p.payload_size > 0)
            store_lines(to.payload + start * p.payload_size,
                        buffers.payload + buffer * p.payload_size, BUFFER_ROWS * p.payload_size);
    }
    for (int digit = 0; digit < DIGITS; digit++) {
        const int64_t last = m->places[digit];
        flush_part(general, buffers, digit,
                   (yk_span){yk_max(firsts[digit], last - last % BUFFER_ROWS), last}, to);
    }
#ifdef __SSE2__
    _mm_sfence();
#endif
}

YK_ALWAYS_INLINE void move_sized(pass p, int64_t payload_size, const pass *general, move *m,
                                 columns buffers)
{
    const columns from = m->from, to = m->to;
    const yk_span span = m->span;
    p.payload_size = payload_size;
    if (yk_span_length(span) >= LEAST_BUFFERED_ROWS) {
        move_through_buffers(p, general, m, buffers);
        return;
    }
    for (int64_t row = span.begin; row < span.end; row++)
        copy_row(&p, from, row, to,
                 m->places[ordinal_at(&p, from.keys, row) >> p.shift & (DIGITS - 1)]++);
}

YK_ALWAYS_INLINE void move_typed(pass p, const pass *general, move *m, columns buffers)
{
    if (p.payload_size == 0)
        move_sized(p, 0, general, m, buffers);
    else if (p.payload_size == 4)
        move_sized(p, 4, general, m, buffers);
    else
        move_sized(p, 8, general, m, buffers);
}

static void move_chunk(const pass *p, move *m)
{
    _Alignas(64) char keys[DIGITS * BUFFER_ROWS * 8], payload[DIGITS * BUFFER_ROWS * 8];
#define MOVE(size, is_real) \
    move_typed(with_key_type(*p, size, is_real), p, m, (columns){keys, payload})
    FOR_KEY_TYPE(*p, MOVE);
}

static void copy_span(char *to, const char *from, yk_span span, int64_t size)
{
    if (from && size > 0)
        memcpy(to + span.begin * size, from + span.begin * size,
               (size_t)(yk_span_length(span) * size));
}

/* Consecutive blocks fill consecutive places, so a chunk needs only its first block's. */
static yk_status move_on_cores(const yk_launch *launch)
{
    const pass p = pass_of(launch, 6);
    const uint64_t varying = *(const uint64_t *)yk_launch_elements(launch, 4, 8);
    const int source = spares_are_newer(varying, p.shift, DIGIT_BITS);
    move m = {
        .from = {yk_launch_elements(launch, source, p.key_size),
                 p.numbers_rows ? NULL : yk_launch_elements(launch, 2 + source, p.payload_size)},
        .to = {yk_launch_elements(launch, 1 - source, p.key_size),
               yk_launch_elements(launch, 3 - source, p.payload_size)},
        .span = rows_of_chunk(launch, &p)};
    if (p.shift == 8 * p.key_size) {
        copy_span(m.to.keys, m.from.keys, m.span, source * p.key_size);
        copy_span(m.to.payload, m.from.payload, m.span, source * p.payload_size);
    } else if (pass_runs(varying, p.shift, DIGIT_BITS)) {
        const int64_t *starts = yk_launch_elements(launch, 5, 8),
                      blocks = yk_ceil_div(p.rows, p.block);
        for (int digit = 0; digit < DIGITS; digit++)
            m.places[digit] = starts[digit * blocks + launch->range.axis[0].begin];
        move_chunk(&p, &m);
    }
    return YK_OK;
}

/* After the last digit comes one more launch, which copies the spares back if they are newer. */
static const yk_generic_kernel move_rows = {
    .name = "yk_sort_move",
    .params = {YK_GENERIC_PARAM(INOUT, keys), YK_GENERIC_PARAM(INOUT, spare_keys),
               YK_GENERIC_PARAM(INOUT, payload), YK_GENERIC_PARAM(INOUT, spare_payload),
               YK_GENERIC_PARAM(IN, varying), YK_GENERIC_PARAM(IN, starts), PASS_PARAMS},
    .cpu = move_on_cores,
    .shared = radix_yk_text,
    .body = YK_GENERIC_BODY({
        const int from_spares = spares_are_newer(YK_AT(varying, 0), shift, 4);
        const int is_copy = shift == 8 * key_size;
        if (is_copy ? !from_spares : !pass_runs(YK_AT(varying, 0), shift, 4))
            continue;
        const int64_t blocks = (rows + block - 1) / block;
        uint64_t low = 0, high = 0;
        for (int64_t row = i * block; row < (i + 1) * block && row < rows; row++) {
            FIND_ORDINAL(own, from_spares ? YK_AT(spare_keys, row) : YK_AT(keys, row));
            const int digit = is_copy ? 0 : (int)(own >> shift & 15);
            const int64_t place =
                is_copy ? row : YK_AT(starts, digit * blocks + i) + COUNT_OF(digit);
            COUNT_DIGIT(digit);
            if (from_spares)
                YK_AT(keys, place) = own_key;
            else
                YK_AT(spare_keys, place) = own_key;
            if (numbers_rows)
                YK_AT(spare_payload, place) = row;
            else if (payload_size > 0 && from_spares)
                YK_AT(payload, place) = YK_AT(spare_payload, row);
            else if (payload_size > 0)
                YK_AT(spare_payload, place) = YK_AT(payload, row);
        }
    })};

/* ---- Searching ---- */

static yk_status search_on_cores(const yk_launch *launch)
{
    const pass p = pass_of(launch, 2);
    const void *keys = yk_launch_elements(launch, 0, p.key_size);
    uint64_t *table = yk_launch_elements(launch, 1, 8);
    for (int64_t i = launch->range.axis[0].begin; i < launch->range.axis[0].end; i++) {
        yk_span left = {0, p.rows};
        while (left.begin < left.end) {
            const int64_t middle = (left.begin + left.end) / 2;
            if (ordinal_at(&p, keys, middle) < table[i])
                left.begin = middle + 1;
            else
                left.end = middle;
        }
        table[i] = (uint64_t)left.begin;
    }
    return YK_OK;
}

static const yk_generic_kernel search_keys = {
    .name = "yk_sort_search",
    .params = {YK_GENERIC_PARAM(IN, keys), YK_GENERIC_PARAM(INOUT, table), PASS_PARAMS},
    .cpu = search_on_cores,
    .shared = radix_yk_text,
    .body = YK_GENERIC_BODY({
        int64_t low = 0, high = rows;
        while (low < high) {
            const int64_t middle = (low + high) / 2;
            FIND_ORDINAL(own, YK_AT(keys, middle));
            if (own < YK_AT(table, i))
                low = middle + 1;
            else
                high = middle;
        }
        YK_AT(table, i) = (uint64_t)low;
    })};

/* ---- Steps ---- */

uint64_t yk_ordinal_of_zero(yk_type type)
{
    return type >= YK_U8 && type <= YK_U64 ? 0 : (uint64_t)1 << (8 * yk_type_size(type) - 1);
}

static pass first_pass(const yk_job *job, yk_slice keys)
{
    const yk_type type = yk_slice_type(keys);
    const pass made = {.rows = yk_slice_rows(keys),
                       .block = yk_job_block_rows(job),
                       .sign = (int64_t)yk_ordinal_of_zero(type)};
    return with_key_type(made, yk_type_size(type), yk_type_is_real(type));
}

static yk_status launch_pass(const yk_job *job, const yk_generic_kernel *kernel, int64_t iterations,
                             const pass *p, const yk_slice *slices)
{
    int64_t values[sizeof *p / sizeof(int64_t)];
    memcpy(values, p, sizeof *p);
    return yk_job_launch(job, kernel, iterations, slices, values);
}

/* In the order of the parameters of `move_rows`. */
enum {
    KEYS,
    SPARE_KEYS,
    PAYLOAD,
    SPARE_PAYLOAD,
    VARYING,
    STARTS,
    SLICES
};

static yk_status run_pass(const yk_job *job, const pass *p, yk_slice *all)
{
    const int64_t blocks = yk_job_blocks(job, p->rows);
    const bool is_first = p->shift == 0;
    all[SPARE_KEYS].is_overwritten = all[SPARE_PAYLOAD].is_overwritten = is_first;
    all[PAYLOAD].is_overwritten = p->numbers_rows;
    if (p->shift < 8 * p->key_size) {
        const yk_slice counting[] = {all[KEYS],
                                     is_first ? yk_slice_emptied(all[SPARE_KEYS]) : all[SPARE_KEYS],
                                     all[VARYING], yk_slice_overwritten(all[STARTS])};
        YK_TRY(launch_pass(job, &count_digits, blocks, p, counting));
        YK_TRY(yk_prefix_sums(job, all[STARTS], all[STARTS], YK_EXCLUSIVE,
                              yk_slice_emptied(all[STARTS]), false));
    }
    return launch_pass(job, &move_rows, blocks, p, all);
}

yk_status yk_radix_sort(const yk_job *job, yk_slice keys, yk_slice payload, bool numbers_rows)
{
    const int digit_bits = job->kind == YK_CPU ? DIGIT_BITS : DIGIT_BITS_ON_ACCELERATORS;
    pass p = first_pass(job, keys);
    if (p.rows == 0)
        return YK_OK;
    const int64_t blocks = yk_job_blocks(job, p.rows);
    yk_slice all[SLICES] = {[KEYS] = keys, [PAYLOAD] = payload};
    YK_TRY(yk_job_take_like(job, keys, &all[SPARE_KEYS]));
    YK_TRY(yk_job_take_like(job, payload, &all[SPARE_PAYLOAD]));
    YK_TRY(yk_job_take(job, YK_I64, blocks << digit_bits, &all[STARTS]));
    YK_TRY(yk_job_take(job, YK_U64, 1, &all[VARYING]));
    YK_TRY(launch_pass(job, &compare_with_first, blocks, &p, (yk_slice[]){keys, all[VARYING]}));
    p.payload_size = yk_slice_rows(payload) > 0 ? yk_type_size(yk_slice_type(payload)) : 0;
    for (; p.shift <= 8 * p.key_size; p.shift += digit_bits) {
        p.numbers_rows = numbers_rows && p.shift == 0;
        YK_TRY(run_pass(job, &p, all));
    }
    for (int index = 0; index < SLICES; index++)
        if (index != KEYS && index != PAYLOAD)
            yk_job_give_back(job, all[index]);
    return YK_OK;
}

yk_status yk_count_keys_before(const yk_job *job, yk_slice keys, int64_t *table, int64_t count)
{
    const pass p = first_pass(job, keys);
    yk_slice slice;
    YK_TRY(yk_job_take(job, YK_U64, count, &slice));
    YK_TRY(yk_slice_write(slice, table));
    YK_TRY(launch_pass(job, &search_keys, count, &p, (yk_slice[]){keys, slice}));
    yk_job_give_back(job, slice);
    return yk_slice_read(slice, table);
}
