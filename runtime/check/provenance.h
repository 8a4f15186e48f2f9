/* What YOKE_CHECK remembers of arrays between loops. */
#ifndef YOKE_CHECK_PROVENANCE_H
#define YOKE_CHECK_PROVENANCE_H

#include "plan/loop.h"

/* Before a batch retires: notes what its failed and cancelled commands left undefined. */
void yk_provenance_note_failures(const yk_batch *batch);

/* When an array is destroyed: warns on stderr if kernels read the array and nothing ever wrote
 * it. */
void yk_provenance_warn(const yk_array *array);

#endif
