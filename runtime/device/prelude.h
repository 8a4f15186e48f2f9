/* What makes a device's language look like the C that a body is written in. */
#ifndef YOKE_DEVICE_PRELUDE_H
#define YOKE_DEVICE_PRELUDE_H

#include <stdbool.h>
#include <stdio.h>

void yk_prelude_write_opencl(FILE *out, bool overloaded_math);

#endif
