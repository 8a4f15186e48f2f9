/* Whether a kernel's body needs a device with double precision. */
#ifndef YOKE_MODEL_DOUBLES_H
#define YOKE_MODEL_DOUBLES_H

#include <yoke.h>

/* It does if it has the type, a constant such as 0.1, or a function such as C's sqrt. */
bool yk_kernel_uses_doubles(const yk_kernel *kernel);

#endif
