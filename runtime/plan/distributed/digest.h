/* Digests of the elements that the user writes on every rank, by which the ranks compare them. A
 * digest follows from the elements' bits, whatever the strides and the padding. */
#ifndef YOKE_PLAN_DISTRIBUTED_DIGEST_H
#define YOKE_PLAN_DISTRIBUTED_DIGEST_H

#include "plan/distributed/distributed_array.h"
#include "plan/loop.h"

YK_BEGIN_DECLS

typedef struct yk_digest {
    uint64_t hash;
    bool has_elements;
} yk_digest;

/* Adds all of a view in host memory. */
void yk_digest_add_view(yk_digest *digest, const yk_view *view, yk_type type);

/* Adds the elements of `box` that the ranks have yet to compare, which then count as compared. */
yk_status yk_digest_add_uncompared(yk_digest *digest, yk_distributed_array *distributed,
                                   const yk_box *box);

/* The same for the elements whose old values an operand reads. Those that a correct program may
 * leave undefined are left out: an `out` box, the gaps between iterations, and the corners of the
 * halo around the whole range. `key` identifies the access and the range. */
yk_status yk_digest_add_reads(yk_digest *digest, const yk_operand *operand, const yk_range *range,
                              uint64_t key);

YK_END_DECLS

#endif
