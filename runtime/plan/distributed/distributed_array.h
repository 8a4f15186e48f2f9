/* A distributed array, as one rank knows it.
 *
 * An element's owner always has its newest value, in the block that is home to its cell. Whatever
 * else a rank needs is a copy: in the margin of a home, or in a guest block. Two ranks keep the
 * same ledger of the copies that one has had from the other, and strike off what any call writes.
 */
#ifndef YOKE_PLAN_DISTRIBUTED_DISTRIBUTED_ARRAY_H
#define YOKE_PLAN_DISTRIBUTED_DISTRIBUTED_ARRAY_H

#include "model/distribution.h"
#include "plan/distributed/block.h"
#include "plan/distributed/ranks.h"

YK_BEGIN_DECLS

typedef struct yk_ghost_table {
    int peer;
    yk_boxes given, taken; /* this rank's elements that the peer has, and the other way round */
} yk_ghost_table;

typedef YK_VECTOR(yk_block *) yk_blocks;

typedef struct yk_mapping {
    yk_view view;
    yk_block *lent;  /* NULL if the view is of a home */
    bool writes_own; /* each rank writes its own block through it */
} yk_mapping;

typedef enum yk_storage {
    YK_CREATED,    /* each home is made when it is first needed */
    YK_REPLICATED, /* one home holds the whole array on every rank */
    YK_USERS_BLOCK
} yk_storage;

enum {
    YK_KEPT_USES = 64
};

struct yk_distributed_array {
    yk_array *array; /* its description; it has no elements */
    uint64_t number; /* the same on every rank */
    int rank;
    yk_storage storage;
    yk_distribution distribution;

    yk_block **homes; /* by slot */
    int64_t home_count;
    yk_blocks guests;
    yk_blocks lent;                 /* to the user, or to a reduction */
    YK_VECTOR(yk_mapping) mappings; /* one for each of the array's acquired boxes */
    yk_block *nothing;              /* stands in for an operand that touches no element */

    yk_boxes everywhere; /* of a replicated array: what every rank has */
    YK_VECTOR(yk_ghost_table) ledgers;
    /* Since its copies were last dropped: whether tasks have used it, and how much of it, as a
     * multiple of the whole, has been used in ways that were not among the latest. */
    bool met_tasks;
    double novelty;
    uint64_t latest_uses[YK_KEPT_USES];
    int next_use;
};

/* With the default distribution, and no storage yet. The array then owns it. */
yk_status yk_distributed_create(yk_array *array, const yk_ranks *ranks, uint64_t number);
/* Each of these takes over its argument, and comes before any use. */
yk_status yk_distributed_redistribute(yk_distributed_array *distributed,
                                      yk_distribution *distribution);
yk_status yk_distributed_replicate(yk_distributed_array *distributed, yk_block *home);
void yk_distributed_use_block(yk_distributed_array *distributed, yk_block *home);

/* Calls `action` on each of its blocks until one fails. */
yk_status yk_distributed_visit(yk_distributed_array *distributed,
                               yk_status (*action)(yk_block *, void *), void *context);
/* Its blocks must be gone. */
void yk_distributed_free(yk_distributed_array *distributed);

/* The pointer lasts until the next call. */
yk_status yk_distributed_ghost_table(yk_distributed_array *distributed, int peer,
                                     yk_ghost_table **ledger);
/* Of one of this rank's cells. */
yk_status yk_distributed_home(yk_distributed_array *distributed, const yk_cell *cell,
                              yk_block **home);
/* Whether every rank has all that `box` stands for. */
bool yk_distributed_is_everywhere(const yk_distributed_array *distributed, const yk_box *box);

/* Discards one of its lent blocks. */
yk_status yk_distributed_take_back(yk_batch *batch, yk_distributed_array *distributed,
                                   yk_block *lent);

/* Some rank writes `box`, so no copy of it is up to date. */
yk_status yk_distributed_outdate(yk_distributed_array *distributed, const yk_box *box);
/* Every rank has just been given the same values for `box` of a replicated array. */
yk_status yk_distributed_mark_everywhere(yk_distributed_array *distributed, const yk_box *box);
/* Copies that stay up to date would pile up as a program moves on to other boxes. So this drops
 * them once new kinds of use, told apart by `key`, have covered the array a few times. */
yk_status yk_distributed_note_use(yk_batch *batch, yk_distributed_array *distributed, uint64_t key,
                                  const yk_box *box);
/* Forgets all copies, and frees the guests. All ranks must do so at the same call. */
yk_status yk_distributed_drop_copies(yk_batch *batch, yk_distributed_array *distributed);

YK_END_DECLS

#endif
