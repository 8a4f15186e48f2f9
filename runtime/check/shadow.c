#include "check/shadow.h"

#include "base/status.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A pointer slightly out of bounds reads poison, and one further out faults on a guard region. */
enum {
    MARGIN = 4,
    GUARD_ELEMENTS = 64,
    GUARD_BYTES = 1 << 30
};

/* ---- Poison ---- */

/* The first value is mild: it does little harm as an index or a divisor, and an addition to it is
 * visible. The extremes win any minimum or maximum, and a NaN survives a product with zero. */
static yk_value poison_of(yk_type type, int number)
{
    static const double reals[YK_POISONS] = {0.7001953125, -3e17, 5e16, NAN};
    if (type == YK_F64 || type == YK_C64)
        return (yk_value){.f64 = reals[number]};
    if (type == YK_F32 || type == YK_C32)
        return (yk_value){.f32 = (float)reals[number]};
    if (type == YK_BOOL)
        return (yk_value){.u8 = number % 2};
    /* A struct's members may have any type. With all bits set, a real is a NaN. */
    static const uint64_t members[YK_POISONS] = {3, 1, 0, UINT64_MAX};
    if (yk_type_is_struct(type))
        return (yk_value){.u64 = members[number]};
    const int64_t size = yk_type_size(type);
    const uint64_t all_ones = UINT64_MAX >> (64 - 8 * size);
    const bool is_signed = type <= YK_I64;
    /* Small enough that a loop up to this value ends. */
    const uint64_t high = (size < 4 ? all_ones : UINT32_MAX >> 1) >> is_signed;
    const uint64_t integers[YK_POISONS] = {3, is_signed ? -high & all_ones : 1, high, 6};
    return (yk_value){.u64 = integers[number]};
}

static void make_poisons(const yk_shadow *shadow)
{
    const int64_t part = yk_min(yk_type_alignment(shadow->type), sizeof(yk_value));
    for (int64_t at = 0; at < YK_POISONS * shadow->size; at += part) {
        const yk_value poison = poison_of(shadow->type, (int)(at / shadow->size));
        memcpy(shadow->poisons + at, &poison, (size_t)part);
    }
}

/* ---- Memory ---- */

/* Whole rows stay as dense as they are in the array, since a body may rely on that. */
static yk_span padded_span(const yk_shadow *shadow, int axis)
{
    yk_span span = shadow->box.axis[axis];
    const bool is_thin = yk_span_length(span) <= 1 && axis < shadow->box.rank - 1;
    if (shadow->is_exposed && shadow->array && axis > 0 && !is_thin) {
        const yk_span reach = yk_array_reach(&shadow->array->info).axis[axis];
        span = (yk_span){yk_max(span.begin - MARGIN, reach.begin),
                         yk_min(span.end + MARGIN, reach.end)};
    }
    return (yk_span){span.begin, yk_max(span.end, span.begin + 1)};
}

static void lay_out(yk_shadow *shadow)
{
    if (yk_box_is_empty(&shadow->box))
        shadow->box = (yk_box){.rank = shadow->box.rank};
    shadow->padded.rank = shadow->box.rank;
    for (int axis = 0; axis < shadow->box.rank; axis++)
        shadow->padded.axis[axis] = padded_span(shadow, axis);
    shadow->layout = yk_view_dense(NULL, &shadow->padded);
    const int64_t volume = yk_box_volume(&shadow->padded);
    const int64_t guard =
        shadow->is_exposed ? GUARD_ELEMENTS + yk_min(volume, MARGIN * shadow->layout.stride[0]) : 1;
    const int64_t unit = shadow->is_exposed ? yk_ceil_div(sysconf(_SC_PAGESIZE), shadow->size) : 1;
    shadow->layout.offset += guard;
    shadow->count = yk_ceil_div(volume + 2 * guard, unit) * unit;
    shadow->corner = yk_view_position(&shadow->layout, &shadow->box);
}

static size_t buffer_bytes(const yk_shadow *shadow)
{
    return (size_t)(shadow->count * shadow->size);
}

static char *allocate(int64_t bytes)
{
    return aligned_alloc(YK_LARGEST_ALIGNMENT,
                         (size_t)(yk_ceil_div(bytes, YK_LARGEST_ALIGNMENT) * YK_LARGEST_ALIGNMENT));
}

static bool map_with_guards(yk_shadow *shadow, size_t guard_bytes)
{
    char *start = mmap(NULL, buffer_bytes(shadow) + 2 * guard_bytes, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return false;
    shadow->live = start + guard_bytes;
    shadow->guard_bytes = guard_bytes;
    return mprotect(shadow->live, buffer_bytes(shadow), PROT_READ | PROT_WRITE) == 0;
}

static bool allocate_live(yk_shadow *shadow)
{
    /* The address space may be limited. */
    if (shadow->is_exposed)
        return map_with_guards(shadow, GUARD_BYTES) ||
               (!shadow->live && map_with_guards(shadow, (size_t)sysconf(_SC_PAGESIZE)));
    shadow->live = shadow->is_mutable ? allocate(shadow->count * shadow->size) : shadow->original;
    return shadow->live;
}

yk_status yk_shadow_allocate(yk_shadow *shadow)
{
    shadow->size = yk_type_size(shadow->type);
    lay_out(shadow);
    shadow->original = allocate((shadow->count + YK_POISONS) * shadow->size);
    if (shadow->is_shared) {
        shadow->writers = calloc((size_t)shadow->count, sizeof *shadow->writers);
        shadow->readers = calloc((size_t)shadow->count, sizeof *shadow->readers);
    }
    if (!shadow->original || (shadow->is_shared && (!shadow->writers || !shadow->readers)) ||
        !allocate_live(shadow))
        return YK_OUT_OF_MEMORY();
    shadow->poisons = shadow->original + buffer_bytes(shadow);
    make_poisons(shadow);
    for (int64_t position = 0; position < shadow->count; position++)
        yk_shadow_store(shadow, shadow->original, position, shadow->poisons);
    return YK_OK;
}

void yk_shadow_begin(yk_shadow *shadow)
{
    if (shadow->array && shadow->array->provenance.undefined.count > 0)
        YK_EACH_POINT(point, &shadow->box)
            if (yk_shadow_is_undefined(shadow, &point))
                yk_shadow_store(shadow, shadow->original, yk_shadow_position(shadow, &point),
                                shadow->poisons);
    if (shadow->live != shadow->original)
        memcpy(shadow->live, shadow->original, buffer_bytes(shadow));
}

void yk_shadow_free(yk_shadow *shadow)
{
    if (shadow->guard_bytes > 0)
        munmap(shadow->live - shadow->guard_bytes, buffer_bytes(shadow) + 2 * shadow->guard_bytes);
    else if (shadow->live != shadow->original)
        free(shadow->live);
    free(shadow->original);
    free(shadow->expected);
    free(shadow->writers);
    free(shadow->readers);
}

/* ---- Elements ---- */

yk_point yk_shadow_point(const yk_shadow *shadow, int64_t position)
{
    yk_point point = yk_box_corner(&shadow->padded);
    int64_t rest = position - yk_shadow_position(shadow, &point);
    for (int axis = 0; axis < shadow->box.rank; axis++) {
        const int64_t steps = yk_floor_div(rest, shadow->layout.stride[axis]);
        point.at[axis] += steps;
        rest -= steps * shadow->layout.stride[axis];
    }
    return point;
}

bool yk_shadow_locate_fault(const yk_shadow *shadow, const void *address, yk_point *point)
{
    const uintptr_t distance = (uintptr_t)address - (uintptr_t)shadow->live;
    if (shadow->guard_bytes == 0 ||
        distance + shadow->guard_bytes >= buffer_bytes(shadow) + 2 * shadow->guard_bytes)
        return false;
    *point = yk_shadow_point(shadow, yk_floor_div((intptr_t)distance, shadow->size));
    return true;
}

yk_point yk_shadow_source(const yk_shadow *shadow, const yk_point *point)
{
    yk_point source = *point;
    for (int axis = 0; shadow->array && axis < shadow->box.rank; axis++) {
        const int64_t extent = shadow->array->info.shape.extent[axis];
        if (shadow->array->info.periodic[axis] && extent > 0)
            source.at[axis] = (source.at[axis] % extent + extent) % extent;
    }
    return source;
}

int64_t yk_shadow_writer(const yk_shadow *shadow, const yk_point *point)
{
    if (!shadow->is_shared)
        return 0;
    const yk_point source = yk_shadow_source(shadow, point);
    return yk_box_has(&shadow->box, &source) ? shadow->writers[yk_shadow_position(shadow, &source)]
                                             : 0;
}

bool yk_shadow_is_undefined(const yk_shadow *shadow, const yk_point *point)
{
    if (!shadow->array || shadow->array->provenance.undefined.count == 0)
        return false;
    const yk_point source = yk_shadow_source(shadow, point);
    YK_EACH(const yk_box, box, shadow->array->provenance.undefined)
        if (yk_box_has(box, &source))
            return true;
    return false;
}
