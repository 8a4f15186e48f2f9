#include "check/parameter_uses.h"

#include "analysis/analysis.h"
#include "base/status.h"

#include <limits.h>
#include <stdlib.h>

/* The user's macro may repeat its argument, in different uses. */
static yk_element_use either(yk_element_use one, yk_element_use other)
{
    if (!one || one == other)
        return other;
    return (one | other) & YK_POINTS ? YK_POINTS : YK_TOUCHES;
}

yk_status yk_element_uses_read(const yk_kernel_info *kernel, yk_element_uses *uses)
{
    const yk_syntax *syntax = &kernel->analysis->syntax;
    const yk_node *end = syntax->nodes + syntax->node_count;
    int first = INT_MAX, last = 0;
    for (const yk_node *node = syntax->nodes; node < end; node++)
        if (node->kind == YK_NODE_ELEMENT) {
            first = (int)yk_min(first, node->number);
            last = (int)yk_max(last, node->number);
        }
    *uses = (yk_element_uses){.first = first, .count = first <= last ? last - first + 1 : 0};
    uses->by_site = calloc((size_t)uses->count + 1, 1);
    if (!uses->by_site)
        return YK_OUT_OF_MEMORY();
    for (const yk_node *node = syntax->nodes; node < end; node++) {
        if (node->kind != YK_NODE_ELEMENT)
            continue;
        const int param = node->symbol->position;
        const bool only_reads =
            node->use == YK_TOUCHES && kernel->source.params[param].kind == YK_PARAM_IN;
        uint8_t *use = &uses->by_site[node->number - first];
        *use = either(*use, only_reads ? YK_READS : node->use);
        uses->escaping |= (uint64_t)(*use >= YK_TOUCHES) << param;
    }
    return YK_OK;
}
