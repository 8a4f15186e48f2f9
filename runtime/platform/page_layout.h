/* Decides on which NUMA node each page of an array should lie. Loops are split into slabs in the
 * order of the workers, so the array is too. */
#ifndef YOKE_PLATFORM_PAGE_LAYOUT_H
#define YOKE_PLATFORM_PAGE_LAYOUT_H

#include "platform/numa.h"

YK_BEGIN_DECLS

typedef struct yk_page_part {
    int node;   /* or YK_NO_NUMA_NODE */
    double end; /* as a fraction of the array */
} yk_page_part;

typedef struct yk_page_layout {
    int count;        /* 0 if pages are left to the system */
    bool interleaves; /* over the parts' nodes, whatever their ends */
    yk_page_part parts[YK_MAX_NUMA_NODES + YK_MAX_ACCELERATORS];
} yk_page_layout;

/* `ratio` is as in yk_loop_info. Unless `is_static`, a split between cores and accelerators has yet
 * to be learned, and pinned pages cannot follow it. So they are interleaved over the cores' nodes.
 */
yk_page_layout yk_page_layout_of(const yk_machine *machine, bool is_static, double ratio);

/* Whether an array of that size is worth its system calls and its mappings. */
bool yk_page_layout_suits(const yk_page_layout *layout, int64_t bytes);

/* The addresses of the whole pages in `array`, and of those of one part. */
yk_span yk_whole_pages(yk_span array);
yk_span yk_pages_of_part(const yk_page_layout *layout, int part, yk_span array);

YK_END_DECLS

#endif
