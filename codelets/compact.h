/* The kernels of yk_compact_derivative, for yk_dstar_kernel. */
#ifndef YOKE_CODELETS_COMPACT_H
#define YOKE_CODELETS_COMPACT_H

#include <yoke.h>

const yk_kernel *compact_kernel(int axis);

#endif
