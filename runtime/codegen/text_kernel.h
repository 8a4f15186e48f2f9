/* Builds a kernel from text. The system's compiler expands the very macros that a program would
 * use, from a copy of the headers inside the library. */
#ifndef YOKE_CODEGEN_TEXT_KERNEL_H
#define YOKE_CODEGEN_TEXT_KERNEL_H

#include <yoke.h>

/* `name` is an identifier. Unless `*library` is NULL, the caller passes it to dlclose, which ends
 * the kernel. Errors: BUILD; ARGUMENT for a bad variable; MEMORY. */
yk_status yk_text_kernel_build(const char *name, const char *text, void **library,
                               const yk_kernel **kernel);

#endif
