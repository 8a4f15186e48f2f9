/* A device's language, and what makes it look like the C that a body is written in. */
#ifndef YOKE_CODEGEN_PRELUDE_H
#define YOKE_CODEGEN_PRELUDE_H

#include <stdbool.h>
#include <stdio.h>

/* Every name in the user's text gets this prefix, so none can meet one of the device's. */
#define YK_PREFIX "yku_"

/* Something from C's library. */
typedef struct yk_definition {
    const char *names; /* with blanks between them */
    const char *text;  /* in which $P is the name with its prefix, and $N without */
} yk_definition;

typedef struct yk_language {
    const char *name;
    bool is_cpp, has_address_spaces;
    /* Defines the exact-width types, and the names that source.c and library.c write. */
    const char *basics;
    const yk_definition *library; /* what library.c lacks; it ends with NULL names */
    const char *overloaded_abs;   /* a definition's text, for C++ */
    const char *allow_fma;        /* text that does so; NULL if a flag of the compiler does */
    size_t most_argument_bytes;   /* that every device allows a kernel */
    bool stores_tables;           /* a table that is larger is passed in a buffer */
} yk_language;

extern const yk_language yk_opencl_language, yk_cuda_language;

#endif
