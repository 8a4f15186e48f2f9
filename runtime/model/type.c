#include "model/type.h"

#include "base/status.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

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
};

bool yk_type_is_valid(yk_type type)
{
    return (size_t)type < sizeof types / sizeof types[0];
}

int64_t yk_type_size(yk_type type)
{
    return types[type].size;
}

const char *yk_type_name(yk_type type)
{
    return types[type].name;
}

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

yk_status yk_value_convert(const yk_arg *number, yk_type type, yk_value *value)
{
    value->u64 = 0;
    return type == YK_F32 || type == YK_F64 ? convert_to_real(number, type, value)
                                            : convert_to_integer(number, type, value);
}
