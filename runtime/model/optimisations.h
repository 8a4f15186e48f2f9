/* What Yoke has done to make a kernel's loops fast on cores, for the summary and the report. */
#ifndef YOKE_MODEL_OPTIMISATIONS_H
#define YOKE_MODEL_OPTIMISATIONS_H

#include <stdbool.h>

typedef enum yk_optimisation_kind {
    YK_TILED,
    YK_FUSED,
    YK_SPECIALISED,
    YK_OPTIMISATIONS
} yk_optimisation_kind;

typedef struct yk_optimisation {
    bool applied; /* to any of its loops */
    /* How, or else why not, as words that follow "tiled: " or "not tiled: ". Empty if unknown. */
    char detail[120];
} yk_optimisation;

#endif
