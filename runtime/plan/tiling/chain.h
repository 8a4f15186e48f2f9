/* A loop chain: consecutive loops that the cores run together, tile by tile, so that what one loop
 * leaves in the cache is still there for the next. The method is that of Reguly, Mudalige and
 * Giles, "Loop Tiling in Large-Scale Stencil Codes at Run-time with OPS".
 *
 * Each iteration has a *position* on the chain's axes, which are those of its largest loop. Each
 * loop has a *skew*: its cuts are that far from the first loop's, so that no iteration depends on
 * one beyond the cut. */
#ifndef YOKE_PLAN_TILING_CHAIN_H
#define YOKE_PLAN_TILING_CHAIN_H

#include "plan/submission.h"

YK_BEGIN_DECLS

enum {
    YK_MOST_CHAINED_LOOPS = 128
};

typedef enum yk_chain_side {
    YK_BELOW,
    YK_ABOVE,
    YK_SIDES
} yk_chain_side;

typedef struct yk_chained_loop {
    yk_loop *loop;
    int submission; /* see yk_command */
    int64_t pass;
    /* For each of the chain's axes; -1 if all its iterations have the same position there. */
    int loop_axis[YK_MAX_LOOP_AXES];
    yk_box positions;
    /* An iteration needs the first loop up to this far below its position, and above it. */
    int64_t skew[YK_SIDES][YK_MAX_LOOP_AXES];
    bool joins_previous; /* in one body */
    uint64_t dead;       /* a bit for each operand whose values are not read after this loop */
    /* Of the first loop of a fused body; the executor looks the body up. */
    struct yk_variant_set *fusion;
} yk_chained_loop;

/* What the chain's loops do with an array. */
typedef struct yk_chained_array {
    const yk_array *array;
    int chain_axis[YK_MAX_AXES]; /* that each of its axes follows, or -1 */
    int64_t bytes;               /* the most that one loop touches */
} yk_chained_array;

/* A tile goes through as many loops at a time as keep the skew between them within `most_skew`. */
typedef struct yk_tile_shape {
    int64_t size[YK_MAX_LOOP_AXES], most_skew[YK_MAX_LOOP_AXES];
} yk_tile_shape;

/* What must hold of all its loops together. A loop that is refused leaves it unchanged. */
typedef struct yk_chain_geometry {
    /* The cores' part of the positions. Beyond a shared side is an accelerator or another rank. */
    yk_box home;
    bool is_shared[YK_SIDES][YK_MAX_LOOP_AXES];
    /* Within this of a shared side, the first loop runs by itself. Later ones do less and less. */
    int64_t margin[YK_MAX_LOOP_AXES];
    int64_t halo[YK_MAX_LOOP_AXES];     /* the widest */
    bool wraps[YK_MAX_LOOP_AXES];       /* iterations at one end depend on some at the other */
    bool is_lopsided[YK_MAX_LOOP_AXES]; /* some large loop has only a small part of the axis */
    int grid[YK_MAX_LOOP_AXES];         /* of workers */
} yk_chain_geometry;

typedef struct yk_trapezoid yk_trapezoid;

typedef struct yk_loop_chain {
    yk_box whole; /* the largest loop's positions */
    yk_chain_geometry geometry;
    bool has_fixed_margins;
    bool is_tiled;                    /* else its loops are only fused */
    int64_t least_row;                /* that is worth cutting the last axis into */
    int64_t largest_bytes, all_bytes; /* that the largest loop touches, and each loop in turn */
    double largest_seconds;           /* that it takes each core */
    int worker_count, workers[YK_MAX_WORKERS];
    int numa_nodes;                   /* that the workers are on */
    float share_ends[YK_MAX_WORKERS]; /* each worker's, as parts of the home */
    YK_VECTOR(yk_chained_loop) loops;
    YK_VECTOR(yk_chained_array) arrays;
    YK_VECTOR(yk_trapezoid *) trapezoids;
    yk_tile_shape shape; /* for the next launch */
    int shape_number;    /* see tile_tuner.h */
} yk_loop_chain;

/* Why a loop can be in no chain, as words for the summary; or NULL if it can. */
const char *yk_chain_obstacle(const yk_submission *submission);

/* Why a chain around this loop would gain nothing from tiles; or NULL. */
const char *yk_tiling_obstacle(const yk_submission *submission, const yk_machine *machine);

/* The bytes of its arrays that a loop touches. */
int64_t yk_loop_bytes(const yk_loop *loop);

/* An empty chain, with the axes and the cores of `largest`, which has no obstacle. */
yk_status yk_chain_create(const yk_submission *largest, const yk_machine *machine,
                          yk_loop_chain **chain);
/* Accepts NULL. The loops are not its own. */
void yk_chain_destroy(yk_loop_chain *chain);

/* Says that other ranks lie beyond some sides. The margins are then chosen at once, so that the
 * loops' boundaries can be planned before the chain is complete. */
void yk_chain_share_sides(yk_loop_chain *chain, const yk_loop *largest,
                          bool is_shared[YK_SIDES][YK_MAX_LOOP_AXES]);

/* Appends a loop, or else gives the reason in `refusal`. */
yk_status yk_chain_add(yk_loop_chain *chain, const yk_submission *submission, const char **refusal);

/* The bytes of all its arrays. */
int64_t yk_chain_bytes(const yk_loop_chain *chain);

/* The home without its margins. */
yk_box yk_chain_core(const yk_loop_chain *chain);

/* The positions at which the chain runs a loop. At all others, the loop runs by itself first. */
yk_box yk_chain_region(const yk_loop_chain *chain, const yk_chained_loop *entry);

/* The numbers of a loop's iterations at those positions. */
yk_box yk_chained_numbers(const yk_chained_loop *entry, const yk_box *positions);

YK_END_DECLS

#endif
