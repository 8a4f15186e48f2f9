#include "platform/addresses.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

enum {
    MOST_TRIALS = 4096,
    TRIALS_IN_ALL = 1 << 20,
    /* The C library unmaps a larger block when it is freed. */
    LARGEST_KEPT_BLOCK = 32 << 20
};

/* ---- The stack ---- */

bool yk_is_first_thread(void)
{
    return syscall(SYS_gettid) == getpid();
}

bool yk_is_on_first_stack(uintptr_t frame)
{
    /* The system puts these bytes above the first frame, and maps nothing within the limit. */
    const uintptr_t depth = getauxval(AT_RANDOM) - frame, deepest = (uintptr_t)1 << 36;
    struct rlimit limit;
    return yk_is_first_thread() && getrlimit(RLIMIT_STACK, &limit) == 0 && depth < limit.rlim_cur &&
           depth < deepest;
}

typedef struct walk {
    bool has_passed_exit;
    uintptr_t address;
} walk;

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *context)
{
    walk *own = context;
    if (own->has_passed_exit) {
        own->address = _Unwind_GetCFA(frame);
        return _URC_END_OF_STACK;
    }
    own->has_passed_exit = _Unwind_GetRegionStart(frame) == (uintptr_t)exit;
    return _URC_NO_REASON;
}

uintptr_t yk_stack_above_exit(void)
{
    walk own = {0};
    _Unwind_Backtrace(visit_frame, &own);
    return own.address;
}

/* ---- The heap ---- */

static void *pointer_to(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static bool is_unmapped(uintptr_t address)
{
    unsigned char resident = 0;
    const uintptr_t page = address - address % (uintptr_t)sysconf(_SC_PAGESIZE);
    return mincore(pointer_to(page), 1, &resident) != 0 && errno == ENOMEM;
}

/* Takes blocks of the same size until one overlaps, or the heap has to grow. */
static bool is_given_out_again(uintptr_t begin, uintptr_t end)
{
    static void *blocks[MOST_TRIALS];
    static long trials_left = TRIALS_IN_ALL;
    const uintptr_t bytes = end - begin, heap_end = (uintptr_t)sbrk(0);
    bool overlaps = false, has_grown = false;
    size_t count = 0;
    while (count < MOST_TRIALS && count * bytes < LARGEST_KEPT_BLOCK && !overlaps && !has_grown &&
           trials_left-- > 0) {
        const uintptr_t block = (uintptr_t)(blocks[count++] = malloc(bytes));
        overlaps = block && block < end && block + bytes > begin;
        has_grown = !block || (begin < heap_end && block >= heap_end);
    }
    while (count > 0)
        free(blocks[--count]);
    return overlaps;
}

bool yk_is_freed(uintptr_t begin, uintptr_t end)
{
    return begin < end && (is_unmapped(begin) || is_unmapped(end - 1) ||
                           (end - begin <= LARGEST_KEPT_BLOCK && is_given_out_again(begin, end)));
}

/* ---- Mappings ---- */

/* From lines such as "7f00-7f80 rw-s ...". */
static bool is_in_shared_mapping(uintptr_t address)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL, *rest = NULL;
    bool shared = false;
    for (size_t capacity = 0; maps && !shared && getline(&line, &capacity, maps) > 0;) {
        const uintptr_t begin = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        shared = address >= begin && address < end && rest[4] == 's';
    }
    free(line);
    if (maps)
        fclose(maps);
    return shared;
}

bool yk_is_static_or_shared(uintptr_t address)
{
    Dl_info object;
    return dladdr(pointer_to(address), &object) != 0 || is_in_shared_mapping(address);
}
