/* The numbers in a kernel's text. */
#ifndef YOKE_MODEL_LITERAL_H
#define YOKE_MODEL_LITERAL_H

#include <yoke/types.h>

typedef enum yk_literal_type {
    YK_LITERAL_INTEGER,
    YK_LITERAL_FLOAT,
    YK_LITERAL_DOUBLE,
    YK_LITERAL_LONG_DOUBLE,
    YK_LITERAL_IMAGINARY
} yk_literal_type;

/* Of the number at `text`, with its exponent and suffix; 0 if there is none. */
size_t yk_literal_length(const char *text);

yk_literal_type yk_literal_type_of(const char *number);
/* Such as 1.0iF, which is what I stands for. */
bool yk_literal_is_imaginary_float(const char *number);

#endif
