/* Changing the length or the distribution of a created array that is in use. */
#ifndef YOKE_ALGORITHMS_RESHAPE_H
#define YOKE_ALGORITHMS_RESHAPE_H

#include "api/runtime.h"
#include "model/distribution.h"

/* Gives the array the distribution and its shape, and leaves the old distribution in its place, to
 * be freed. With `keeps_values`, rows go to their new owners, and new rows are zero. Otherwise the
 * values are undefined. It does not wait. */
yk_status yk_ranks_reshape(yk_array *array, yk_distribution *distribution, bool keeps_values);

/* Changes the array's description, and outdates all that is known of it. `holders` becomes the
 * array's, and must have been made by the second function. */
void yk_array_set_length(yk_array *array, int64_t length, yk_region_map *holders);
/* The holders of the rows that stay, with the host for new rows. Free it, even after a failure. */
yk_status yk_array_holders_for(const yk_array *array, int64_t length, yk_region_map *holders);

#endif
