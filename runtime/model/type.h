/* Element types, and values of those types. */
#ifndef YOKE_MODEL_TYPE_H
#define YOKE_MODEL_TYPE_H

#include <yoke/args.h>

YK_BEGIN_DECLS

/* One element of any type, at the start of the union. */
typedef union yk_value {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} yk_value;

bool yk_type_is_valid(yk_type type);
int64_t yk_type_size(yk_type type);
/* The type's name in C, such as "int32_t". */
const char *yk_type_name(yk_type type);

/* Converts the number in a yk_int, yk_uint or yk_real. Fails rather than change the value, except
 * by rounding to a real type. */
yk_status yk_value_convert(const yk_arg *number, yk_type type, yk_value *value);

YK_END_DECLS

#endif
