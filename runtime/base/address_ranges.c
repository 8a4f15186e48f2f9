#include "base/address_ranges.h"

#include "base/status.h"

#include <search.h>

/* Ranges that overlap compare equal, which is a total order among disjoint ranges. */
static int compare_ranges(const void *first, const void *second)
{
    const yk_address_range *a = first, *b = second;
    return (a->begin >= b->end) - (a->end <= b->begin);
}

const yk_address_range *yk_address_ranges_find(const yk_address_ranges *ranges, uintptr_t begin,
                                               uintptr_t end)
{
    if (end <= begin)
        return NULL;
    const yk_address_range key = {.begin = begin, .end = end};
    const yk_address_range *const *node = tfind(&key, &ranges->root, compare_ranges);
    return node ? *node : NULL;
}

yk_status yk_address_ranges_add(yk_address_ranges *ranges, yk_address_range *range)
{
    if (range->end <= range->begin)
        return YK_OK;
    const yk_address_range *const *node = tsearch(range, &ranges->root, compare_ranges);
    if (!node)
        return YK_OUT_OF_MEMORY();
    if (*node != range)
        return YK_FAIL(YK_ERROR_ARGUMENT, "two ranges of addresses overlap");
    return YK_OK;
}

void yk_address_ranges_remove(yk_address_ranges *ranges, yk_address_range *range)
{
    if (yk_address_ranges_find(ranges, range->begin, range->end) == range)
        tdelete(range, &ranges->root, compare_ranges);
}
