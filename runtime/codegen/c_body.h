/* What the generator of C needs to know of a kernel's body. */
#ifndef YOKE_CODEGEN_C_BODY_H
#define YOKE_CODEGEN_C_BODY_H

#include "codegen/jam.h"
#include "model/kernel.h"

typedef struct yk_c_body {
    /* Why no variant is sure to give the compiled-in body's bits; empty if there is no reason. */
    char obstacle[sizeof((yk_optimisation *)0)->detail];
    /* Each has a bit for a parameter. */
    uint64_t read, written;
    uint64_t off_centre;  /* it has an element that is not at the loop's indices, or an address */
    uint64_t off_planes;  /* likewise, but the element has one more index before those */
    uint64_t across_rows; /* it has one that does not move by one with the last index alone */
    uint64_t repeated;    /* it has more than one YK_AT */
    /* For each parameter, as hints: how far its elements lie ahead on the loop's first axis, and a
     * bit for each number that is the first of their indices. */
    int lead[YK_MAX_PARAMS];
    uint32_t planes[YK_MAX_PARAMS];
    bool has_loop;
    bool computes_with_index; /* other than by adding to it in a YK_AT */
    bool compares;            /* or takes a remainder */
    bool has_memory;          /* other than elements and constant tables, such as a local array */
    bool interleaves;         /* it may store to neighbouring places of that memory */
    bool subtracts;           /* outside an element's indices */
    bool has_narrow_types;    /* of under eight bytes */
    /* Only the program's own compiler is sure to give its bits. They may follow the order in which
     * arguments are evaluated, or which of two zeros the compiler's fmin gives. */
    bool keeps_compiler;
    bool has_own_extremes;   /* its fmin and fmax are those of yoke/detail/compiler.h */
    bool has_real_reduction; /* or one of structs, which may hold reals */
    bool has_struct;         /* among its parameters */
    bool may_jam;
    /* Of the program. Each is false if unknown. */
    bool is_by_gcc, is_by_clang, has_signed_char, has_unsigned_char;
    int jam_count;
    yk_jam jams[YK_MOST_JAMS];
} yk_c_body;

/* Errors: MEMORY. */
yk_status yk_c_body_examine(const yk_kernel_info *kernel, yk_c_body *body);

#endif
