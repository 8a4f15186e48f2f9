/* What a runtime keeps between calls of the algorithms. */
#ifndef YOKE_ALGORITHMS_STATE_H
#define YOKE_ALGORITHMS_STATE_H

#include "base/vector.h"

typedef struct yk_temporary {
    yk_array *array;
    const struct yk_job *user; /* or NULL */
    const yk_array *lead;      /* of the latest job that used it */
} yk_temporary;

/* All zeros is empty. */
typedef struct yk_algorithm_state {
    YK_VECTOR(yk_temporary) temporaries;
    uint64_t temporaries_made;
    YK_VECTOR(struct yk_generic_instance *) kernels;
} yk_algorithm_state;

/* Frees the temporaries that were last used for `lead`, or all of them if that is NULL. */
void yk_temporaries_free(yk_runtime *runtime, const yk_array *lead);
/* Once nothing refers to the kernels' descriptions. */
void yk_generic_kernels_free(yk_algorithm_state *state);

#endif
