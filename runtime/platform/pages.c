#include "platform/pages.h"

#include "base/numbers.h"
#include "base/status.h"
#include "platform/topology_state.h"

#include <linux/mempolicy.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Each part is a mapping, and Linux allows a process 65,530 by default. */
    MOST_MAPPINGS = 16384,
    POLICY_SAMPLES = 16,
    STRIPES_PER_NODE = 16,
    HUGE_PAGE = 2 << 20
};

struct yk_pages {
    hwloc_topology_t hwloc;
    hwloc_bitmap_t one, all; /* a node, and all of the layout's */
    yk_page_layout layout;
    int placed; /* arrays */
};

/* ---- Lifetime ---- */

static bool fill_in(yk_pages *pages, const yk_topology *topology)
{
    pages->one = hwloc_bitmap_alloc();
    pages->all = hwloc_bitmap_alloc();
    if (!pages->one || !pages->all || hwloc_topology_dup(&pages->hwloc, topology->hwloc) != 0)
        return false;
    for (int part = 0; part < pages->layout.count; part++)
        if (pages->layout.parts[part].node != YK_NO_NUMA_NODE)
            hwloc_bitmap_set(pages->all, (unsigned)pages->layout.parts[part].node);
    return true;
}

yk_status yk_pages_create(const yk_topology *topology, const yk_page_layout *layout,
                          yk_pages **pages)
{
    *pages = NULL;
    if (layout->count == 0)
        return YK_OK;
    yk_pages *made = calloc(1, sizeof *made);
    if (made)
        made->layout = *layout;
    if (!made || !fill_in(made, topology)) {
        yk_pages_destroy(made);
        return YK_OUT_OF_MEMORY();
    }
    *pages = made;
    return YK_OK;
}

void yk_pages_destroy(yk_pages *pages)
{
    if (!pages)
        return;
    if (pages->hwloc)
        hwloc_topology_destroy(pages->hwloc);
    hwloc_bitmap_free(pages->one);
    hwloc_bitmap_free(pages->all);
    free(pages);
}

/* ---- The user's policies ---- */

/* hwloc reports `numactl --localalloc` as it does no policy at all, so this asks Linux. An address
 * of 0 stands for the calling thread. */
static bool has_policy(int64_t address)
{
    int mode = MPOL_DEFAULT;
    return syscall(SYS_get_mempolicy, &mode, NULL, 0L, address, address ? (long)MPOL_F_ADDR : 0L) ==
               0 &&
           mode != MPOL_DEFAULT;
}

/* Each page would take a system call, so a few stand for all. */
static bool user_has_policy(yk_span whole)
{
    const int64_t step = (yk_span_length(whole) - 1) / POLICY_SAMPLES;
    for (int sample = 0; sample <= POLICY_SAMPLES; sample++)
        if (has_policy(whole.begin + sample * step))
            return true;
    return has_policy(0);
}

/* ---- Placing ---- */

static void set_policy(const yk_pages *pages, yk_span addresses, hwloc_const_nodeset_t nodes,
                       hwloc_membind_policy_t policy, int flags)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    hwloc_set_area_membind(pages->hwloc, (void *)(uintptr_t)addresses.begin,
                           (size_t)yk_span_length(addresses), nodes, policy,
                           flags | HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_NOCPUBIND);
}

/* Without HWLOC_MEMBIND_STRICT, binding is Linux's MPOL_PREFERRED. Even new memory may have been
 * touched, by the allocator. */
static void move_to(yk_pages *pages, yk_span addresses, int node)
{
    if (node != YK_NO_NUMA_NODE && addresses.begin < addresses.end &&
        hwloc_bitmap_only(pages->one, (unsigned)node) == 0)
        set_policy(pages, addresses, pages->one, HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_MIGRATE);
}

/* Linux moves no page that is on one of a policy's nodes, so interleaving alone would leave them
 * all where one thread touched them. */
static void move_in_stripes(yk_pages *pages, yk_span whole)
{
    const int64_t count = pages->layout.count;
    const int64_t width =
        yk_ceil_div(yk_span_length(whole), count * STRIPES_PER_NODE * HUGE_PAGE) * HUGE_PAGE;
    for (int64_t stripe = whole.begin / width; stripe * width < whole.end; stripe++)
        move_to(
            pages,
            (yk_span){yk_max(stripe * width, whole.begin), yk_min((stripe + 1) * width, whole.end)},
            pages->layout.parts[stripe % count].node);
}

bool yk_pages_place(yk_pages *pages, const yk_page_request *request)
{
    if (!pages || !yk_page_layout_suits(&pages->layout, yk_span_length(request->addresses)))
        return false;
    const yk_page_layout *layout = &pages->layout;
    const yk_span whole = yk_whole_pages(request->addresses);
    if (pages->placed * (layout->count + 1) >= MOST_MAPPINGS || user_has_policy(whole))
        return false;
    if (layout->count > 1 && (layout->interleaves || request->interleaves)) {
        if (request->is_touched)
            move_in_stripes(pages, whole);
        set_policy(pages, whole, pages->all, HWLOC_MEMBIND_INTERLEAVE, 0);
    } else {
        for (int part = 0; part < layout->count; part++)
            move_to(pages, yk_pages_of_part(layout, part, request->addresses),
                    layout->parts[part].node);
    }
    pages->placed++;
    return true;
}

void yk_pages_release(yk_pages *pages, yk_span addresses)
{
    set_policy(pages, yk_whole_pages(addresses), pages->all, HWLOC_MEMBIND_DEFAULT, 0);
    pages->placed--;
}
