#include "model/type.h"

#include "base/status.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    int size;
    int64_t lowest;
    uint64_t highest;
} types[] = {
    [YK_I8] = {"int8_t", 1, INT8_MIN, INT8_MAX},
    [YK_I16] = {"int16_t", 2, INT16_MIN, INT16_MAX},
    [YK_I32] = {"int32_t", 4, INT32_MIN, INT32_MAX},
    [YK_I64] = {"int64_t", 8, INT64_MIN, INT64_MAX},
    [YK_U8] = {"uint8_t", 1, 0, UINT8_MAX},
    [YK_U16] = {"uint16_t", 2, 0, UINT16_MAX},
    [YK_U32] = {"uint32_t", 4, 0, UINT32_MAX},
    [YK_U64] = {"uint64_t", 8, 0, UINT64_MAX},
    [YK_F32] = {"float", 4, 0, 0},
    [YK_F64] = {"double", 8, 0, 0},
    [YK_BOOL] = {"bool", 1, 0, 1},
    [YK_C32] = {"float _Complex", 8, 0, 0},
    [YK_C64] = {"double _Complex", 16, 0, 0},
};

/* ---- Types. A struct's is as YK_STRUCT makes it ---- */

int64_t yk_type_size(yk_type type)
{
    return yk_type_is_struct(type) ? (int64_t)type >> 8 : types[type].size;
}

int64_t yk_type_alignment(yk_type type)
{
    if (yk_type_is_struct(type))
        return type & 0xff;
    return yk_type_is_complex(type) ? types[type].size / 2 : types[type].size;
}

bool yk_type_is_valid(yk_type type)
{
    if ((unsigned)type <= YK_C64)
        return true;
    const int64_t size = (int64_t)type >> 8, alignment = type & 0xff;
    return size > 0 && size <= YK_LARGEST_ELEMENT && alignment <= YK_LARGEST_ALIGNMENT &&
           __builtin_popcountll((uint64_t)alignment) == 1 && size % alignment == 0;
}

yk_status yk_type_check(yk_type type)
{
    if (yk_type_is_valid(type))
        return YK_OK;
    return YK_FAIL(YK_ERROR_ARGUMENT, "%d is not an element type%s", (int)type,
                   (int)type > 0xff ? "; a struct may have 65536 bytes, and an alignment of 64"
                                    : "");
}

const char *yk_type_name(yk_type type)
{
    static _Thread_local char descriptions[2][64];
    static _Thread_local int latest;
    if (!yk_type_is_struct(type))
        return types[type].name;
    latest = !latest;
    snprintf(descriptions[latest], sizeof descriptions[latest],
             "a struct of %" PRId64 " bytes with alignment %" PRId64, yk_type_size(type),
             yk_type_alignment(type));
    return descriptions[latest];
}

/* ---- Values ---- */

static yk_status convert_to_real(const yk_arg *number, yk_type type, yk_value *value)
{
    double real = number->as.real;
    if (number->kind != YK_ARG_REAL)
        real = number->kind == YK_ARG_INT ? (double)number->as.integer : (double)number->as.natural;
    if (type == YK_F64)
        value->f64 = real;
    else if (isfinite(real) && fabs(real) > FLT_MAX)
        return YK_FAIL(YK_ERROR_ARGUMENT, "%g does not fit in a float", real);
    else
        value->f32 = (float)real;
    return YK_OK;
}

static yk_status convert_to_integer(const yk_arg *number, yk_type type, yk_value *value)
{
    const char *name = types[type].name;
    if (number->kind == YK_ARG_REAL)
        return YK_FAIL(YK_ERROR_ARGUMENT, "its type is %s, but it got yk_real(%g); use yk_int",
                       name, number->as.real);
    const uint64_t bits = number->as.natural;
    const bool negative = number->kind == YK_ARG_INT && number->as.integer < 0;
    if (negative ? number->as.integer < types[type].lowest : bits > types[type].highest)
        return YK_FAIL(YK_ERROR_ARGUMENT, "%s%" PRIu64 " does not fit in %s", negative ? "-" : "",
                       negative ? -bits : bits, name);
    switch (types[type].size) {
    case 1:
        value->u8 = (uint8_t)bits;
        break;
    case 2:
        value->u16 = (uint16_t)bits;
        break;
    case 4:
        value->u32 = (uint32_t)bits;
        break;
    default:
        value->u64 = bits;
    }
    return YK_OK;
}

/* `type` is that of a number, a bool, or a complex number's part. */
static yk_arg number_at(const void *address, yk_type type)
{
    yk_value value = {.u64 = 0};
    const int size = types[type].size;
    memcpy(&value, address, (size_t)size);
    if (yk_type_is_real(type))
        return (yk_arg){.kind = YK_ARG_REAL, .as.real = type == YK_F32 ? value.f32 : value.f64};
    const uint64_t by_size[] = {[1] = value.u8, [2] = value.u16, [4] = value.u32, [8] = value.u64};
    const uint64_t sign = (uint64_t)(type <= YK_I64) << (8 * size - 1);
    return (yk_arg){.kind = sign ? YK_ARG_INT : YK_ARG_UINT,
                    .as.natural = (by_size[size] ^ sign) - sign};
}

static yk_type part_of(yk_type complex_type)
{
    return complex_type == YK_C32 ? YK_F32 : YK_F64;
}

/* Sets the real part, if `part` is 0, or the imaginary one. */
static yk_status convert_to_part(const yk_arg *number, yk_type type, int part, yk_value *value)
{
    const size_t size = (size_t)types[part_of(type)].size;
    yk_value real;
    YK_TRY(convert_to_real(number, part_of(type), &real));
    memcpy((char *)value + (size_t)part * size, &real, size);
    return YK_OK;
}

static yk_status convert_variable(const yk_arg *arg, yk_type type, yk_value *value)
{
    const yk_type given = arg->as.value.type;
    const char *address = arg->as.value.address;
    YK_TRY(yk_type_check(given));
    if (!address)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the address of its value is NULL");
    if (given == type) {
        memcpy(value, address, (size_t)yk_type_size(type));
        return YK_OK;
    }
    if (!yk_type_is_compound(given) && !yk_type_is_struct(type)) {
        const yk_arg number = number_at(address, given);
        return yk_value_convert(&number, type, value);
    }
    if (!yk_type_is_complex(given) || !yk_type_is_complex(type))
        return YK_FAIL(YK_ERROR_ARGUMENT, "its type is %s, but it got %s", yk_type_name(type),
                       yk_type_name(given));
    for (int part = 0; part < 2; part++, address += types[part_of(given)].size) {
        const yk_arg number = number_at(address, part_of(given));
        YK_TRY(convert_to_part(&number, type, part, value));
    }
    return YK_OK;
}

yk_status yk_value_convert(const yk_arg *arg, yk_type type, yk_value *value)
{
    value[yk_type_words(type) - 1].u64 = 0;
    if (arg->kind == YK_ARG_VALUE)
        return convert_variable(arg, type, value);
    if (yk_type_is_real(type))
        return convert_to_real(arg, type, value);
    if (!yk_type_is_compound(type))
        return convert_to_integer(arg, type, value);
    if (yk_type_is_complex(type))
        return convert_to_part(arg, type, 0, value);
    return YK_FAIL(YK_ERROR_ARGUMENT, "its type is %s, but it got a number; use YK_VALUE",
                   yk_type_name(type));
}
