/* A piece is storage for one box of an array in one memory. It remembers which unfinished steps use
 * which parts of it, and orders new steps after those that they conflict with. */
#ifndef YOKE_PLAN_PIECE_H
#define YOKE_PLAN_PIECE_H

#include "plan/step.h"

YK_BEGIN_DECLS

/* What every search reads of a use. It is small, since thousands may be in flight. */
typedef struct yk_use {
    yk_span
        positions; /* from its first element to its last: boxes that overlap, overlap here too */
    uint64_t number;
    bool writes;
} yk_use;

typedef struct yk_use_detail {
    yk_box box;
    yk_step *step; /* dangling once its number is retired */
} yk_use_detail;

struct yk_piece {
    int memory;
    yk_view view; /* `data` is not set for a device's */
    int64_t bytes;
    YK_VECTOR(yk_use) uses;
    YK_VECTOR(yk_use_detail) details; /* one for each */
    void *handle;                     /* the engine's, for any piece but the host's */

    /* A roaming piece's uses are in the host's piece. It has these instead. */
    bool written; /* since its last flush */
    uint64_t last_use;
    int producer; /* the engine's: the worker that last wrote it, or -1 */
};

yk_status yk_piece_create(int memory, const yk_view *view, int64_t bytes, yk_piece **piece);
void yk_piece_destroy(yk_piece *piece);

yk_place yk_piece_place(yk_piece *piece, const yk_box *box);

/* Orders `step` after the uses of `box` that conflict with reading it or writing it. */
yk_status yk_piece_await(yk_piece *piece, const yk_planner *planner, yk_step *step,
                         const yk_box *box, bool writes);
/* Notes a use, for later steps. `step` must have awaited it. */
yk_status yk_piece_record(yk_piece *piece, yk_step *step, const yk_box *box, bool writes);
/* Both of the above. */
yk_status yk_piece_use(yk_piece *piece, const yk_planner *planner, yk_step *step, const yk_box *box,
                       bool writes);

YK_END_DECLS

#endif
