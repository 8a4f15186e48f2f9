/* Element types, and values of those types. */
#ifndef YOKE_MODEL_TYPE_H
#define YOKE_MODEL_TYPE_H

#include <yoke/args.h>

YK_BEGIN_DECLS

/* A number or a bool, at the start of the union. A larger element takes several in a row. */
typedef union yk_value {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} yk_value;

enum {
    YK_LARGEST_ELEMENT = 1 << 16, /* in bytes */
    YK_LARGEST_ALIGNMENT = 64
};

/* Errors: ARGUMENT. */
yk_status yk_type_check(yk_type type);
bool yk_type_is_valid(yk_type type);
int64_t yk_type_size(yk_type type);
int64_t yk_type_alignment(yk_type type);
/* The type's name in C, such as "int32_t". A struct's is a description, which lasts until this
 * thread has asked for two more. */
const char *yk_type_name(yk_type type);

/* An integer, a float or a double. */
static inline bool yk_type_is_number(yk_type type)
{
    return type <= YK_F64;
}

static inline bool yk_type_is_real(yk_type type)
{
    return type == YK_F32 || type == YK_F64;
}

static inline bool yk_type_is_complex(yk_type type)
{
    return type == YK_C32 || type == YK_C64;
}

/* It may have padding, whose bits have no particular values. */
static inline bool yk_type_is_struct(yk_type type)
{
    return type > YK_C64;
}

/* A complex number or a struct. */
static inline bool yk_type_is_compound(yk_type type)
{
    return type >= YK_C32;
}

/* How many yk_values an element takes. */
static inline int yk_type_words(yk_type type)
{
    return type < YK_C64 ? 1 : (int)((yk_type_size(type) + 7) / 8);
}

static inline bool yk_arg_is_value(const yk_arg *arg)
{
    return (arg->kind >= YK_ARG_INT && arg->kind <= YK_ARG_REAL) || arg->kind == YK_ARG_VALUE;
}

/* Converts such an argument, and fills all the words of its type. Fails rather than change the
 * value, except by rounding to a real or complex type. */
yk_status yk_value_convert(const yk_arg *arg, yk_type type, yk_value *value);

YK_END_DECLS

#endif
