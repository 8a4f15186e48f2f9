/* Whether a kernel's body needs a device with double precision. */
#ifndef YOKE_MODEL_DOUBLES_H
#define YOKE_MODEL_DOUBLES_H

#include <yoke.h>

bool yk_kernel_uses_doubles(const yk_kernel *kernel);

#endif
