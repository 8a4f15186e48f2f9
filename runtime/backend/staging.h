/* Pinned host buffers, which a device copies to and from without holding up the caller.
 *
 * Pinning waits for the device, so buffers are cut from large slabs, and are kept by size for
 * reuse. The slabs go when the device is closed. */
#ifndef YOKE_BACKEND_STAGING_H
#define YOKE_BACKEND_STAGING_H

#include "base/vector.h"

struct yk_context;

typedef struct yk_slab {
    int64_t bytes;
    void *data;
    void *handle; /* the back end's */
} yk_slab;

/* Set `slab_bytes`, and leave the rest zero. */
typedef struct yk_staging_pool {
    int64_t slab_bytes;
    YK_VECTOR(yk_slab) slabs;
    int64_t bytes_cut; /* from the newest slab */
    int64_t bytes_in_use;
    void *
        spare[64]; /* lists of buffers of 2^n bytes, each of which starts with the next's address */
} yk_staging_pool;

typedef struct yk_staging {
    char *data; /* NULL if there is no buffer */
    int size_class;
} yk_staging;

yk_status yk_staging_take(struct yk_context *context, int64_t bytes, yk_staging *buffer);
/* Accepts no buffer, and leaves none. */
void yk_staging_give_back(struct yk_context *context, yk_staging *buffer);
/* Adds a slab of at least this size. */
yk_status yk_staging_grow(struct yk_context *context, int64_t bytes);
void yk_staging_clear(struct yk_context *context);

#endif
