/* Loads a shared library from memory. The process maps a copy of its own, so the code is exactly
 * what was checked, and stays so whatever happens to the cache. */
#ifndef YOKE_BACKEND_CPU_LOADER_H
#define YOKE_BACKEND_CPU_LOADER_H

#include "base/whole_file.h"

/* Gives a handle for dlsym and dlclose. Errors: BUILD. */
yk_status yk_load_library(const yk_bytes *code, const char *temporary_folder, void **handle);

#endif
