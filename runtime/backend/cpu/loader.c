#include "backend/cpu/loader.h"

#include "base/status.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* dlopen takes a path that it has seen for the library that it loaded then, so no path may recur.
 */
static atomic_uint paths_made;

static yk_status fail_with(const char *reason)
{
    return YK_FAIL(YK_ERROR_BUILD, "the compiled code cannot be loaded: %s", reason);
}

static yk_status fill_and_load(int file, const char *path, const yk_bytes *code, void **handle)
{
    if (!yk_write_whole_file(file, code->data, code->size))
        return fail_with(strerror(errno));
    *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return *handle ? YK_OK : fail_with(dlerror());
}

static yk_status load_from_folder(const yk_bytes *code, const char *folder, void **handle)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/yoke-kernel-%u-XXXXXX", folder, paths_made++) >= PATH_MAX)
        return fail_with(strerror(ENAMETOOLONG));
    const int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        return fail_with(strerror(errno));
    const yk_status status = fill_and_load(file, path, code, handle);
    close(file);
    unlink(path);
    return status;
}

/* Descriptors recur, so the path spells a count in binary, with steps that lead nowhere. */
static yk_status load_from_memory(const yk_bytes *code, void **handle)
{
    const int file = memfd_create("yoke-kernel", MFD_CLOEXEC);
    if (file < 0)
        return fail_with(strerror(errno));
    char path[128], *end = stpcpy(path, "/proc/self/fd/");
    for (unsigned count = paths_made++; count > 0; count /= 2)
        end = stpcpy(end, count % 2 ? "./" : "/");
    snprintf(end, (size_t)(path + sizeof path - end), "%d", file);
    const yk_status status = fill_and_load(file, path, code, handle);
    close(file);
    return status;
}

/* A debugger would open its own descriptor for a path in /proc/self, so that way serves only when
 * the folder is full, read-only or mounted noexec. */
yk_status yk_load_library(const yk_bytes *code, const char *temporary_folder, void **handle)
{
    return load_from_folder(code, temporary_folder, handle) == YK_OK
               ? YK_OK
               : load_from_memory(code, handle);
}
