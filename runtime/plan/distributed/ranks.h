/* This process among the ranks, as planning sees it. Every transfer follows from the calls alone,
 * which are the same on all ranks, so a sender and a receiver need not negotiate; but see
 * row_lists.h. */
#ifndef YOKE_PLAN_DISTRIBUTED_RANKS_H
#define YOKE_PLAN_DISTRIBUTED_RANKS_H

#include "base/vector.h"
#include "model/grid.h"

#include <yoke/ranks.h>

YK_BEGIN_DECLS

typedef YK_VECTOR(int) yk_rank_list;

/* The ranks that use this rank's elements through one access. Finding them means examining every
 * rank, so the latest answers are cached. */
typedef struct yk_neighbours {
    uint64_t key;
    yk_rank_list ranks;
} yk_neighbours;

enum {
    YK_KEPT_NEIGHBOURS = 1024
};

/* What is done to the memory of a block that lasts, before its first use and after its last. The
 * functions may both be NULL. */
typedef struct yk_block_hooks {
    yk_status (*prepare)(void *context, const yk_array *array);
    void (*release)(void *context, const yk_array *array);
    void *context;
} yk_block_hooks;

typedef struct yk_ranks {
    int rank, count;
    bool is_simulated; /* so no kernel writes any values */
    yk_grid_rule grid;
    yk_overlap overlap;
    yk_block_hooks block_hooks;
    uint64_t calls;            /* of the latest yk_log_entry */
    uint64_t submissions;      /* whose messages have been planned */
    uint64_t list_generations; /* see yk_row_lists */
    uint32_t *sent, *received; /* messages planned so far, by rank */
    yk_neighbours neighbours[YK_KEPT_NEIGHBOURS];
} yk_ranks;

yk_status yk_ranks_create(int rank, int count, yk_ranks **ranks);
/* Accepts NULL. */
void yk_ranks_destroy(yk_ranks *ranks);

YK_END_DECLS

#endif
