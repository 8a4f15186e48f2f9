/* What a body uses besides its parameters and its own variables, itself or through shared
 * functions.
 */
#ifndef YOKE_ANALYSIS_OUTSIDE_H
#define YOKE_ANALYSIS_OUTSIDE_H

#include "analysis/syntax.h"

/* Each is the first such name, or NULL. */
typedef struct yk_outside {
    const yk_symbol *used; /* may be a variable, or a function that reads one */
    const yk_symbol
        *exposed; /* an unknown function, or a variable that may change through a pointer */
    const yk_symbol *changed; /* a variable that it assigns, or a random number generator */
} yk_outside;

yk_status yk_outside_find(const yk_syntax *syntax, yk_outside *outside);

#endif
