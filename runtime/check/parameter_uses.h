/* What each YK_AT in a body does with its element. The compiled code cannot tell, so it comes from
 * the syntax tree. */
#ifndef YOKE_CHECK_PARAMETER_USES_H
#define YOKE_CHECK_PARAMETER_USES_H

#include "analysis/syntax.h"
#include "model/kernel.h"

typedef struct yk_element_uses {
    int first, count; /* of the sites' numbers */
    uint8_t *by_site;
    uint64_t escaping; /* a bit for each parameter with a use of kind YK_TOUCHES or YK_POINTS */
} yk_element_uses;

/* Free `by_site` when done. */
yk_status yk_element_uses_read(const yk_kernel_info *kernel, yk_element_uses *uses);

static inline yk_element_use yk_element_use_at(const yk_element_uses *uses, int site)
{
    const bool known = site >= uses->first && site - uses->first < uses->count;
    return known ? uses->by_site[site - uses->first] : YK_TOUCHES;
}

#endif
