/* A distributed array, as one rank knows it.
 *
 * An element's owner always has its newest value, in the home block of the element's cell. Whatever
 * else a rank needs is a ghost copy: in the margin of a home block, or in a ghost buffer. Each pair
 * of ranks keeps identical tables of the valid copies that one has received from the other, and
 * both remove from their tables whatever any call writes. */
#ifndef YOKE_PLAN_DISTRIBUTED_DISTRIBUTED_ARRAY_H
#define YOKE_PLAN_DISTRIBUTED_DISTRIBUTED_ARRAY_H

#include "model/distribution.h"
#include "plan/distributed/block.h"
#include "plan/distributed/ranks.h"

YK_BEGIN_DECLS

typedef struct yk_ghost_table {
    int peer;
    yk_boxes sent, received; /* valid copies that the peer has from this rank, and the reverse */
} yk_ghost_table;

typedef YK_VECTOR(yk_block *) yk_block_list;

typedef struct yk_row_lists yk_row_lists;

/* Every rank has valid copies of the rows that it names in one generation of some yk_row_lists. */
typedef struct yk_row_copy {
    uint64_t key, generation;
    yk_block *block; /* that holds this rank's; NULL if it has no iterations */
} yk_row_copy;

typedef struct yk_mapping {
    yk_view view;
    yk_block *staging; /* NULL if the view is of a home block; several mappings may share one */
    yk_mode mode;
    bool is_owned; /* each rank's view is of its own block */
} yk_mapping;

typedef enum yk_storage {
    YK_CREATED,    /* each home block is made when first needed */
    YK_REPLICATED, /* one home block holds the whole array on every rank */
    YK_USERS_BLOCK
} yk_storage;

enum {
    YK_KEPT_USES = 64
};

/* The one bit of `uncompared`. */
enum {
    YK_UNCOMPARED = 1
};

struct yk_distributed_array {
    yk_array *array; /* describes the whole array, and has no elements */
    uint64_t number; /* the same on every rank */
    int rank;
    const yk_block_hooks *hooks;
    yk_storage storage;
    yk_distribution distribution;

    yk_block **homes; /* by slot */
    int64_t home_count;
    yk_block_list ghost_buffers;
    yk_block_list staging; /* temporary blocks, for the user's accesses and for reductions */
    YK_VECTOR(yk_mapping) mappings; /* one for each of the array's acquired boxes */
    yk_block *empty_block;          /* for an operand that accesses no element */

    yk_boxes everywhere; /* of a replicated array: what every rank has */
    /* Of an array that is wrapped whole: what the user may have written, and no work has read or
     * written since; and the keys of the reads with gaps that the ranks have compared meanwhile. */
    yk_region_map uncompared;
    YK_VECTOR(uint64_t) sparse_reads;
    YK_VECTOR(yk_ghost_table) ghost_tables;
    YK_VECTOR(yk_row_copy) row_copies;
    YK_VECTOR(yk_row_lists *) row_lists; /* for the accesses whose first index array this is */
    /* Since the ghost copies were last dropped: whether tasks have used the array, and how much of
     * the array, as a multiple of the whole, has been used in ways that were not in
     * `latest_uses`. */
    bool used_by_tasks;
    double new_coverage;
    uint64_t latest_uses[YK_KEPT_USES];
    int next_use;
};

/* Makes `array->distributed`, which the array owns, with the default distribution and no storage
 * yet. */
yk_status yk_distributed_create(yk_array *array, const yk_ranks *ranks, uint64_t number);
/* The next three functions take ownership of their second argument, and must precede any use of the
 * array. */
yk_status yk_distributed_redistribute(yk_distributed_array *distributed,
                                      yk_distribution *distribution);
yk_status yk_distributed_replicate(yk_distributed_array *distributed, yk_block *home);
void yk_distributed_use_block(yk_distributed_array *distributed, yk_block *home);

/* Whether all of the array is in the user's memory on every rank. */
static inline bool yk_distributed_is_wrapped_whole(const yk_distributed_array *distributed)
{
    return distributed->storage == YK_REPLICATED && distributed->array->wrapped;
}

/* False only if the ranks have nothing left to compare. */
static inline bool yk_distributed_has_uncompared(const yk_distributed_array *distributed)
{
    const yk_region_map *map = &distributed->uncompared;
    return map->count > 1 || (map->count == 1 && map->items->bits);
}

/* Calls `action` on each of the array's blocks until a call fails. */
yk_status yk_distributed_each_block(yk_distributed_array *distributed,
                                    yk_status (*action)(yk_block *, void *), void *context);
/* The blocks must have been discarded. */
void yk_distributed_free(yk_distributed_array *distributed);

/* Finds or makes the table for `peer`. The pointer lasts until the next call. */
yk_status yk_distributed_ghost_table(yk_distributed_array *distributed, int peer,
                                     yk_ghost_table **table);
/* Finds or makes the home block of one of this rank's cells. */
yk_status yk_distributed_home(yk_distributed_array *distributed, const yk_cell *cell,
                              yk_block **home);
/* Whether every rank has all elements of `box`, which may pass periodic ends. */
bool yk_distributed_is_everywhere(const yk_distributed_array *distributed, const yk_box *box);

/* Adds to a hash all that the elements' owners depend on. An axis that is not cut adds nothing. */
uint64_t yk_distributed_hash_owners(uint64_t hash, const yk_distributed_array *distributed);

/* Makes a staging block in `data`, or in new memory if `data` is NULL. */
yk_status yk_distributed_add_staging(yk_distributed_array *distributed, const yk_box *box,
                                     void *data, yk_block **block);
/* Discards one of the array's staging blocks. */
yk_status yk_distributed_discard_staging(yk_batch *batch, yk_distributed_array *distributed,
                                         yk_block *staging);

/* Invalidates every ghost copy of `box`, which some rank writes. */
yk_status yk_distributed_outdate(yk_distributed_array *distributed, const yk_box *box);
/* Records that every rank has just been given the same values for `box` of a replicated array. */
yk_status yk_distributed_mark_everywhere(yk_distributed_array *distributed, const yk_box *box);
/* Records that the user may write `box`, if the array is wrapped whole. */
yk_status yk_distributed_mark_uncompared(yk_distributed_array *distributed, const yk_box *box);
/* Ghost copies that stay valid would pile up as a program moves on to other boxes. So this drops
 * them once new kinds of use, identified by `key`, have covered the array a few times. */
yk_status yk_distributed_note_use(yk_batch *batch, yk_distributed_array *distributed, uint64_t key,
                                  const yk_box *box);
/* Forgets all ghost copies, and frees the ghost buffers. All ranks must do so at the same call. */
yk_status yk_distributed_drop_copies(yk_batch *batch, yk_distributed_array *distributed);

/* Whether yk_distributed_note_use may free a block. */
bool yk_distributed_may_drop_buffers(const yk_distributed_array *distributed);

YK_END_DECLS

#endif
