#include "check/shadow.h"

#include "base/status.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* A pointer that strays a little finds poison, and one that strays further finds a fence. */
enum {
    MARGIN = 4,
    GUARD_ELEMENTS = 64,
    FENCE_BYTES = 1 << 30
};

/* ---- Memory ---- */

/* Whole rows stay as dense as they are in the array, since a body may count on that. */
static yk_span padded_span(const yk_shadow *stage, int axis)
{
    yk_span span = stage->box.axis[axis];
    const bool is_thin = yk_span_length(span) <= 1 && axis < stage->box.rank - 1;
    if (stage->is_exposed && stage->array && axis > 0 && !is_thin) {
        const yk_span reach = yk_array_reach(&stage->array->info).axis[axis];
        span = (yk_span){yk_max(span.begin - MARGIN, reach.begin),
                         yk_min(span.end + MARGIN, reach.end)};
    }
    return (yk_span){span.begin, yk_max(span.end, span.begin + 1)};
}

static void lay_out(yk_shadow *stage)
{
    if (yk_box_is_empty(&stage->box))
        stage->box = (yk_box){.rank = stage->box.rank};
    stage->padded.rank = stage->box.rank;
    for (int axis = 0; axis < stage->box.rank; axis++)
        stage->padded.axis[axis] = padded_span(stage, axis);
    stage->layout = yk_view_dense(NULL, &stage->padded);
    const int64_t volume = yk_box_volume(&stage->padded);
    const int64_t guard =
        stage->is_exposed ? GUARD_ELEMENTS + yk_min(volume, MARGIN * stage->layout.stride[0]) : 1;
    const int64_t unit = stage->is_exposed ? sysconf(_SC_PAGESIZE) / stage->size : 1;
    stage->layout.offset += guard;
    stage->count = yk_ceil_div(volume + 2 * guard, unit) * unit;
    stage->corner = yk_view_position(&stage->layout, &stage->box);
}

static size_t buffer_bytes(const yk_shadow *stage)
{
    return (size_t)(stage->count * stage->size);
}

static bool map_between_fences(yk_shadow *stage, size_t fence)
{
    char *start =
        mmap(NULL, buffer_bytes(stage) + 2 * fence, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return false;
    stage->live = start + fence;
    stage->fence = fence;
    return mprotect(stage->live, buffer_bytes(stage), PROT_READ | PROT_WRITE) == 0;
}

static bool allocate_live(yk_shadow *stage)
{
    /* The address space may be limited. */
    if (stage->is_exposed)
        return map_between_fences(stage, FENCE_BYTES) ||
               (!stage->live && map_between_fences(stage, (size_t)sysconf(_SC_PAGESIZE)));
    stage->live = stage->is_mutable ? malloc(buffer_bytes(stage)) : stage->original;
    return stage->live;
}

yk_status yk_shadow_allocate(yk_shadow *stage)
{
    stage->size = yk_type_size(stage->type);
    lay_out(stage);
    stage->original = malloc(buffer_bytes(stage));
    if (stage->is_shared) {
        stage->writers = calloc((size_t)stage->count, sizeof *stage->writers);
        stage->readers = calloc((size_t)stage->count, sizeof *stage->readers);
    }
    if (!stage->original || (stage->is_shared && (!stage->writers || !stage->readers)) ||
        !allocate_live(stage))
        return YK_OUT_OF_MEMORY();
    const uint64_t poison = yk_shadow_poison(stage, 0);
    for (int64_t position = 0; position < stage->count; position++)
        yk_shadow_store(stage, stage->original, position, poison);
    return YK_OK;
}

void yk_shadow_begin(yk_shadow *stage)
{
    if (stage->array && stage->array->provenance.undefined.count > 0)
        YK_EACH_POINT(point, &stage->box)
            if (yk_shadow_is_undefined(stage, &point))
                yk_shadow_store(stage, stage->original, yk_shadow_position(stage, &point),
                                yk_shadow_poison(stage, 0));
    if (stage->live != stage->original)
        memcpy(stage->live, stage->original, buffer_bytes(stage));
}

void yk_shadow_free(yk_shadow *stage)
{
    if (stage->fence > 0)
        munmap(stage->live - stage->fence, buffer_bytes(stage) + 2 * stage->fence);
    else if (stage->live != stage->original)
        free(stage->live);
    free(stage->original);
    free(stage->expected);
    free(stage->writers);
    free(stage->readers);
}

/* ---- Poison ---- */

/* The first is mild: it does little harm as an index or a divisor, and what is added to it shows.
 * The extremes win any minimum or maximum, and a NaN survives a product with zero. */
uint64_t yk_shadow_poison(const yk_shadow *stage, int number)
{
    static const double reals[YK_POISONS] = {0.7001953125, -3e17, 5e16, NAN};
    if (stage->type == YK_F64)
        return (yk_value){.f64 = reals[number]}.u64;
    if (stage->type == YK_F32)
        return (yk_value){.f32 = (float)reals[number]}.u32;
    const uint64_t all_ones = UINT64_MAX >> (64 - 8 * stage->size);
    const bool is_signed = stage->type <= YK_I64;
    /* Not so large that a loop up to it would never end. */
    const uint64_t high = (stage->size < 4 ? all_ones : UINT32_MAX >> 1) >> is_signed;
    const uint64_t integers[YK_POISONS] = {3, is_signed ? -high & all_ones : 1, high, 6};
    return integers[number];
}

/* ---- Elements ---- */

yk_point yk_shadow_point(const yk_shadow *stage, int64_t position)
{
    yk_point point = yk_box_corner(&stage->padded);
    int64_t rest = position - yk_shadow_position(stage, &point);
    for (int axis = 0; axis < stage->box.rank; axis++) {
        const int64_t steps = yk_floor_div(rest, stage->layout.stride[axis]);
        point.at[axis] += steps;
        rest -= steps * stage->layout.stride[axis];
    }
    return point;
}

bool yk_shadow_fences(const yk_shadow *stage, const void *address, yk_point *point)
{
    const uintptr_t distance = (uintptr_t)address - (uintptr_t)stage->live;
    if (stage->fence == 0 || distance + stage->fence >= buffer_bytes(stage) + 2 * stage->fence)
        return false;
    *point = yk_shadow_point(stage, yk_floor_div((intptr_t)distance, stage->size));
    return true;
}

yk_point yk_shadow_source(const yk_shadow *stage, const yk_point *point)
{
    yk_point source = *point;
    for (int axis = 0; stage->array && axis < stage->box.rank; axis++) {
        const int64_t extent = stage->array->info.shape.extent[axis];
        if (stage->array->info.periodic[axis] && extent > 0)
            source.at[axis] = (source.at[axis] % extent + extent) % extent;
    }
    return source;
}

int64_t yk_shadow_writer(const yk_shadow *stage, const yk_point *point)
{
    if (!stage->is_shared)
        return 0;
    const yk_point source = yk_shadow_source(stage, point);
    return yk_box_has(&stage->box, &source) ? stage->writers[yk_shadow_position(stage, &source)]
                                            : 0;
}

bool yk_shadow_is_undefined(const yk_shadow *stage, const yk_point *point)
{
    if (!stage->array || stage->array->provenance.undefined.count == 0)
        return false;
    const yk_point source = yk_shadow_source(stage, point);
    YK_EACH(const yk_box, box, stage->array->provenance.undefined)
        if (yk_box_has(box, &source))
            return true;
    return false;
}
