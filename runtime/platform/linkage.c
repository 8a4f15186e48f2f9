#include "platform/linkage.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>

static bool name_starts_with(const char *path, const char *start)
{
    const char *slash = strrchr(path, '/');
    return strncmp(slash ? slash + 1 : path, start, strlen(start)) == 0;
}

/* The loader has made the table's address absolute, unless the dynamic section is read-only. */
static const char *strings_of(const struct link_map *object)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB) {
            const uintptr_t address = entry->d_un.d_ptr;
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            return (const char *)(address < object->l_addr ? object->l_addr + address : address);
        }
    return NULL;
}

static bool links(const struct link_map *object, const char *start)
{
    const char *strings = object->l_ld ? strings_of(object) : NULL;
    for (const ElfW(Dyn) *entry = object->l_ld; strings && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && name_starts_with(strings + entry->d_un.d_val, start))
            return true;
    return false;
}

/* dl_iterate_phdr keeps other threads from changing the list meanwhile. */
static int any_other_links_mpi(struct dl_phdr_info *unused, size_t size, void *first)
{
    (void)unused, (void)size;
    for (const struct link_map *object = first; object; object = object->l_next) {
        const bool is_libyoke = object->l_ld == _DYNAMIC && object != first;
        /* As in libmpi, libmpi_mpifh, libmpich and libmpifort. */
        if (!is_libyoke && links(object, "libmpi"))
            return 1;
    }
    return -1;
}

/* An interpreter that has loaded Yoke as a module may load one that calls MPI at any time. */
bool yk_program_may_call_mpi(void)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    struct link_map *first = NULL;
    const bool may = !program || dlinfo(program, RTLD_DI_LINKMAP, &first) != 0 ||
                     !links(first, "libyoke.") || dl_iterate_phdr(any_other_links_mpi, first) > 0;
    if (program)
        dlclose(program);
    return may;
}
