/* Chooses the size of a chain's tiles by timing. The sizes form a ladder, from a part of a core's
 * own cache up to no tiles at all. The model says where to start; after that, the rung above and
 * the rung below are tried now and then, and less often as they keep losing. The tuner is told the
 * times, and has no clock. */
#ifndef YOKE_PLAN_TILING_TILE_TUNER_H
#define YOKE_PLAN_TILING_TILE_TUNER_H

#include "model/store.h"
#include "plan/tiling/chain.h"

YK_BEGIN_DECLS

/* For chains that are alike. */
typedef struct yk_tile_contest {
    uint64_t key;
    int best, step;          /* the rival is so many rungs from the best */
    int64_t rest, next_rest; /* launches until the next trials */
    int losses;              /* of rivals, in a row */
    int samples[2];          /* of the best and of its rival */
    double least[2];         /* seconds for an iteration */
    bool has_rival_next;
} yk_tile_contest;

enum {
    YK_TILE_CONTESTS = 64
};

/* All zeros is empty. */
typedef struct yk_tile_tuner {
    yk_tile_contest contests[YK_TILE_CONTESTS];
    size_t begun;
} yk_tile_tuner;

/* Sets the chain's shape for one launch. `store` may be NULL. */
void yk_tile_tuner_choose(yk_tile_tuner *tuner, const yk_machine *machine, const yk_store *store,
                          yk_loop_chain *chain);

/* Once that launch has finished. */
void yk_tile_tuner_record(yk_tile_tuner *tuner, yk_store *store, const yk_loop_chain *chain);

YK_END_DECLS

#endif
