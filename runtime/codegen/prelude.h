/* What makes a device's language look like the C that a body is written in. */
#ifndef YOKE_CODEGEN_PRELUDE_H
#define YOKE_CODEGEN_PRELUDE_H

#include <stdbool.h>
#include <stdio.h>

/* How some of <math.h>'s functions are called, with T for their real type. */
typedef struct yk_math_signature {
    const char *parameters, *arguments;
    const char *promoted; /* an expression of the type that C++ would compute in */
} yk_math_signature;

/* `overloaded` says that the body is C++, whose mathematics follows its arguments' types. */
typedef struct yk_language {
    /* Defines the exact-width types, yk_promoted, and the names that source.c writes. */
    const char *basics;
    void (*write_function)(FILE *out, const char *name, const yk_math_signature *signature,
                           bool overloaded);
    const char *abs[2]; /* for C and for C++ */
    /* Names that a body may use, though the language reserves them. Each list ends in NULL. */
    const char *const *reserved, *const *reserved_against_c;
    size_t most_argument_bytes; /* that every device allows a kernel */
} yk_language;

extern const yk_language yk_opencl_language, yk_cuda_language;

void yk_prelude_write(FILE *out, const yk_language *language, bool overloaded);

#endif
