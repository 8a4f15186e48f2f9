#include "platform/page_layout.h"

#include "base/numbers.h"

#include <unistd.h>

enum {
    LEAST_PART_BYTES = 512 << 10,
    HUGE_PAGE = 2 << 20
};

/* As the schedulers' first split has them. */
static void find_shares(const yk_machine *machine, int workers, double ratio, double *shares)
{
    const yk_device_info *devices[YK_MAX_WORKERS];
    for (int worker = 0; worker < workers; worker++)
        devices[worker] = &machine->devices[worker].info;
    const yk_loop_info loop = {.worker_count = workers,
                               .workers = devices,
                               .cpu_lanes = machine->cpu_lanes,
                               .ratio = ratio};
    yk_shares_initial(&loop, shares);
}

static bool knows_a_node(const yk_page_layout *layout)
{
    for (int part = 0; part < layout->count; part++)
        if (layout->parts[part].node != YK_NO_NUMA_NODE)
            return true;
    return false;
}

yk_page_layout yk_page_layout_of(const yk_machine *machine, bool is_static, double ratio)
{
    const int cores = machine->core_count;
    const bool is_learned = !is_static && cores > 0 && machine->device_count > cores;
    const int workers = is_learned ? cores : machine->device_count;
    double shares[YK_MAX_WORKERS], end = 0;
    find_shares(machine, workers, ratio, shares);
    yk_page_layout layout = {0};
    for (int worker = 0; worker < workers; worker++) {
        const int node = machine->devices[worker].numa_node;
        layout.count += layout.count == 0 || layout.parts[layout.count - 1].node != node;
        end += shares[worker];
        layout.parts[layout.count - 1] = (yk_page_part){node, end};
    }
    layout.interleaves = is_learned && layout.count > 1;
    return knows_a_node(&layout) ? layout : (yk_page_layout){0};
}

bool yk_page_layout_suits(const yk_page_layout *layout, int64_t bytes)
{
    return layout->count > 0 && bytes / layout->count >= LEAST_PART_BYTES;
}

/* A page at either end may hold other things too. */
yk_span yk_whole_pages(yk_span array)
{
    const int64_t page = sysconf(_SC_PAGESIZE);
    return (yk_span){yk_ceil_div(array.begin, page) * page, array.end / page * page};
}

/* A cut inside a huge page would break it up. */
static int64_t cut_after(const yk_page_layout *layout, int part, yk_span array)
{
    const yk_span pages = yk_whole_pages(array);
    if (part < 0 || part == layout->count - 1)
        return part < 0 ? pages.begin : pages.end;
    const int64_t bytes = yk_span_length(array);
    const int64_t unit = bytes / layout->count >= 8 * HUGE_PAGE ? HUGE_PAGE : sysconf(_SC_PAGESIZE);
    const int64_t exact = array.begin + (int64_t)(layout->parts[part].end * (double)bytes);
    return yk_clamp((exact + unit / 2) / unit * unit, pages.begin, pages.end);
}

yk_span yk_pages_of_part(const yk_page_layout *layout, int part, yk_span array)
{
    return (yk_span){cut_after(layout, part - 1, array), cut_after(layout, part, array)};
}
