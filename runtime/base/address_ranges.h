/* A set of disjoint ranges of addresses. Each call takes O(log n) time, and none takes a lock. A
 * range is empty if `end <= begin`; an empty range overlaps nothing and is never stored. */
#ifndef YOKE_BASE_ADDRESS_RANGES_H
#define YOKE_BASE_ADDRESS_RANGES_H

#include <yoke/types.h>

YK_BEGIN_DECLS

/* The caller keeps a range alive, in place and with the same bounds while the range is in a set. */
typedef struct yk_address_range {
    uintptr_t begin, end;
    void *owner;
} yk_address_range;

/* All zeros is an empty set. A set holds no memory once every range has been removed. */
typedef struct yk_address_ranges {
    void *root;
} yk_address_ranges;

/* Returns any range that overlaps [begin, end), or NULL. */
const yk_address_range *yk_address_ranges_find(const yk_address_ranges *ranges, uintptr_t begin,
                                               uintptr_t end);

/* Fails with YK_ERROR_ARGUMENT if `range` overlaps another range of the set, or with
 * YK_ERROR_MEMORY. A failure leaves the set unchanged. */
yk_status yk_address_ranges_add(yk_address_ranges *ranges, yk_address_range *range);

/* Does nothing unless this very object is in the set. */
void yk_address_ranges_remove(yk_address_ranges *ranges, yk_address_range *range);

YK_END_DECLS

#endif
