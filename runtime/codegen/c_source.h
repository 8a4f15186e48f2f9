/* Writes loops as a C or C++ function for cores.
 *
 * The function takes a launch for each loop. It returns 0, or else 1 if it has done nothing, and
 * the compiled-in bodies are to run. It calls one that has the loop nest, with a restrict pointer
 * for each array. A loop nest may `return 1` before it writes. It has these names, where A is the
 * number of an axis and N that of an operand:
 *
 *   yk_beginA, yk_stepA, yk_countA   the range
 *   yk_dataN, yk_layoutN             an owner's element 0 and strides, for yk_at1 to yk_at4
 *   yk_valueN                        a value
 *   yk_identityN, yk_combineN        of a reduction, in its own type
 *   yk_totalsN[YK_LANES], yk_addN    where the nest leaves a scalar reduction, and what combines
 *                                    in the totals' type, which for a float sum is double */
#ifndef YOKE_CODEGEN_C_SOURCE_H
#define YOKE_CODEGEN_C_SOURCE_H

#include "codegen/c_recipe.h"
#include "model/float_sum.h"

#include <stdio.h>

#define YK_C_ENTRY_NAME "yk_main"

typedef int (*yk_c_entry)(const yk_launch *launches);

/* The caller frees `*program`. Errors: MEMORY. */
yk_status yk_c_generate(const yk_c_loops *loops, const yk_c_recipe *recipe, char **program);

/* ---- For loop nests ---- */

typedef struct yk_c_writer {
    FILE *out;
    const yk_c_loops *loops;
    const yk_c_recipe *recipe;
    int lanes; /* YK_LANES: the iterations that fill a vector of the smallest elements */
} yk_c_writer;

/* The nest that runs the bodies as they are, vectorised along rows. */
void yk_c_write_nest(const yk_c_writer *to);

/* Declares the names that a loop's body has for its parameters, except a scalar reduction's own.
 * An owner with a bit in `in_variables` has its element of each plane in the local array
 * yk_elementN. */
void yk_c_write_names(const yk_c_writer *to, int loop, uint64_t in_variables);

#endif
