/* Checks that a codelet's arrays fit each other. The runtime checks only that an access stays
 * inside its array, so it would accept one that is too large. */
#ifndef YOKE_CODELETS_SHAPES_H
#define YOKE_CODELETS_SHAPES_H

#include <yoke.h>

/* Each fails with YK_ERROR_ARGUMENT, and a message that names `codelet` and its parameter `name`.
 */

/* Gets the shape of an array that must have `rank` axes. */
yk_status shape_get(const char *codelet, const char *name, const yk_array *array, int rank,
                    yk_shape *shape);

/* As shape_get, for a stencil's grid: every axis must have a point between its two ends. */
yk_status shape_get_grid(const char *codelet, const char *name, const yk_array *array, int rank,
                         yk_shape *shape);

yk_status shape_require(const char *codelet, const char *name, const yk_array *array,
                        yk_shape expected);

/* Refuses a task that would write a box of `out` where it reads `in`, if those are one array. */
yk_status shape_require_apart(const char *codelet, const char *out_name, const yk_array *out,
                              yk_box written, const char *in_name, const yk_array *in, yk_box read);

/* Every index of the shape. */
yk_box shape_box(yk_shape shape);

#endif
