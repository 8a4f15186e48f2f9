#include "plan/distributed/ranks.h"

#include "base/hash.h"
#include "base/status.h"

#include <stdlib.h>

yk_status yk_ranks_create(int rank, int count, yk_ranks **ranks)
{
    yk_ranks *made = calloc(1, sizeof *made + 2 * (size_t)count * sizeof(uint32_t));
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->rank = rank;
    made->count = count;
    made->grid.cut_axes = YK_MAX_AXES;
    made->calls = YK_HASH_START;
    made->sent = (uint32_t *)(made + 1);
    made->received = made->sent + count;
    *ranks = made;
    return YK_OK;
}

void yk_ranks_destroy(yk_ranks *ranks)
{
    for (int index = 0; ranks && index < YK_KEPT_NEIGHBOURS; index++)
        free(ranks->neighbours[index].ranks.items);
    free(ranks);
}
