/* The choices that tell the variants of one loop apart, and the order in which they are tried. */
#ifndef YOKE_CODEGEN_C_RECIPE_H
#define YOKE_CODEGEN_C_RECIPE_H

#include "backend/cpu/c_compiler.h"
#include "codegen/c_loops.h"

/* What runs the iterations of a row that do not fill a vector. */
typedef enum yk_c_tail {
    YK_TAIL_LOOP,
    YK_TAIL_OVERLAPS, /* a whole vector, which repeats some iterations */
    YK_TAIL_MASKED
} yk_c_tail;

typedef struct yk_c_recipe {
    yk_compiler_family family;
    int vector_bytes; /* 16, 32 or 64 */
    yk_c_tail tail;
    int rows; /* neighbouring rows that run together: 1, 2 or 4 */
    bool
        aligns; /* a row's first iterations run apart, so that the stores of the rest are aligned */
    bool streams;    /* non-temporal stores */
    bool prefetches; /* asks for each array's next new cache lines ahead of time */
    bool splits;     /* the interior has code of its own, in which tests for the edges fall away */
    int jam; /* 0, or the number of a loop nest for a body with a loop inside, from 1 to 15 */
} yk_c_recipe;

/* What the recipes may use. */
typedef struct yk_c_options {
    bool families[YK_COMPILER_FAMILIES];
    bool may_stream;
} yk_c_options;

/* A search tries so many changes in turn, each to the best recipe so far. */
enum {
    YK_C_CHANGES = 18
};

/* `best` is NULL before any recipe has run. Returns false if that change does not apply. */
bool yk_c_recipe_change(const yk_c_loops *loops, const yk_c_options *options,
                        const yk_c_recipe *best, int change, yk_c_recipe *changed);

/* Whether it gives right results for the loops, on this processor. */
bool yk_c_recipe_is_valid(const yk_c_loops *loops, const yk_c_options *options,
                          const yk_c_recipe *recipe);

/* What a variant is likely to gain, before it has run. */
typedef enum yk_c_promise {
    YK_GAINS_LITTLE, /* over another variant */
    YK_GAINS_SOME,
    YK_GAINS_MUCH,
    YK_GAINS_MANY_TIMES
} yk_c_promise;

/* Over the compiled-in body. */
yk_c_promise yk_c_recipe_promise(const yk_c_loops *loops, const yk_c_recipe *recipe);

/* A positive number below 2^16. Files store it, so its meaning must never change. */
int yk_c_recipe_code(const yk_c_recipe *recipe);
yk_c_recipe yk_c_recipe_of(int code);

typedef struct yk_c_words {
    char text[448];
} yk_c_words;

/* For the compiler. */
yk_c_words yk_c_recipe_flags(const yk_c_loops *loops, const yk_c_recipe *recipe);
/* For the summary, as in "by gcc, with constant strides". */
yk_c_words yk_c_recipe_describe(const yk_c_loops *loops, const yk_c_recipe *recipe);

#endif
