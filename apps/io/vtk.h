/* Writes values on a cubic grid in VTK's legacy binary format, which ParaView and VisIt read.
 *
 * Only io_vtk_close reports a failure, and a file without a path takes every call and does nothing.
 * So a caller does the same work whether or not it is the one that writes. */
#ifndef YOKE_APPS_IO_VTK_H
#define YOKE_APPS_IO_VTK_H

#include "base/atomic_file.h"

#include <yoke/types.h>

typedef struct io_vtk {
    const char *path;
    yk_atomic_file file;
    int error; /* the first errno */
} io_vtk;

/* Refuses a path that plainly cannot be written, without creating it. Accepts NULL. */
yk_status io_vtk_check_path(const char *path);

/* For `nodes` along each side of the unit cube. */
io_vtk io_vtk_open(const char *path, const char *title, int64_t nodes);
/* Starts a field of 1 or 3 components. Its values follow node by node, x fastest. */
void io_vtk_start_field(io_vtk *vtk, const char *name, int components);
void io_vtk_put(io_vtk *vtk, double value);
/* Replaces the file at the path, but only if `written`, the caller's own outcome, is YK_OK. Returns
 * the first failure of the two. */
yk_status io_vtk_close(io_vtk *vtk, yk_status written);

#endif
