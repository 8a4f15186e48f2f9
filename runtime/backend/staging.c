#include "backend/backend.h"

#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_CLASS = 6 /* a cache line */
};

yk_status yk_staging_grow(yk_context *context, int64_t bytes)
{
    yk_staging_pool *pool = &context->staging;
    yk_slab slab = {.bytes = yk_max(bytes, pool->slab_bytes)};
    YK_TRY(YK_RESERVE(pool->slabs, pool->slabs.count + 1));
    YK_TRY(context->backend->allocate_slab(context, &slab));
    pool->bytes_cut = 0;
    return YK_PUSH(pool->slabs, slab);
}

yk_status yk_staging_take(yk_context *context, int64_t bytes, yk_staging *buffer)
{
    yk_staging_pool *pool = &context->staging;
    int size_class = SMALLEST_CLASS;
    while (INT64_C(1) << size_class < bytes)
        size_class++;
    const int64_t size = INT64_C(1) << size_class;
    char *data = pool->spare[size_class];
    if (data) {
        memcpy(&pool->spare[size_class], data, sizeof(void *));
    } else {
        if (pool->slabs.count == 0 ||
            pool->bytes_cut + size > pool->slabs.items[pool->slabs.count - 1].bytes)
            YK_TRY(yk_staging_grow(context, size));
        data = (char *)pool->slabs.items[pool->slabs.count - 1].data + pool->bytes_cut;
        pool->bytes_cut += size;
    }
    pool->bytes_in_use += size;
    *buffer = (yk_staging){data, size_class};
    return YK_OK;
}

void yk_staging_give_back(yk_context *context, yk_staging *buffer)
{
    yk_staging_pool *pool = &context->staging;
    if (!buffer->data)
        return;
    memcpy(buffer->data, &pool->spare[buffer->size_class], sizeof(void *));
    pool->spare[buffer->size_class] = buffer->data;
    pool->bytes_in_use -= INT64_C(1) << buffer->size_class;
    buffer->data = NULL;
}

void yk_staging_clear(yk_context *context)
{
    YK_EACH(const yk_slab, slab, context->staging.slabs)
        context->backend->free_slab(context, slab);
    free(context->staging.slabs.items);
}
