/* A piece is storage for one box of an array in one memory. It remembers which unfinished commands
 * use which parts of it, and orders new commands after those that they conflict with. */
#ifndef YOKE_PLAN_MEMORY_ALLOCATION_H
#define YOKE_PLAN_MEMORY_ALLOCATION_H

#include "plan/dependencies/uses.h"

YK_BEGIN_DECLS

struct yk_piece {
    int memory;
    yk_view view; /* `data` is not set for a device's */
    int64_t bytes;
    void *allocation; /* the host memory that goes with it, or NULL */
    yk_uses uses;
    void *handle; /* the engine's, for any piece but the host's */

    /* A roaming piece's uses are in the host's piece. It has these instead. */
    bool written;    /* since its last flush */
    uint64_t number; /* among the planner's roaming pieces */
    uint64_t last_use;
    int producer;     /* the engine's: the worker that last wrote it, or -1 */
    uint32_t holders; /* the engine's, used atomically: a bit for each memory that has it */
    bool prefetched;  /* the engine's: for a task that was not yet bound to a worker */
};

yk_status yk_piece_create(int memory, const yk_view *view, int64_t bytes, yk_piece **piece);
void yk_piece_destroy(yk_piece *piece);

yk_place yk_piece_place(yk_piece *piece, const yk_box *box);

/* Orders `command` after the uses of `box` that conflict with reading it or writing it. */
yk_status yk_piece_await(yk_piece *piece, const yk_planner *planner, yk_command *command,
                         const yk_box *box, bool writes);
/* Notes a use, for later commands. `command` must have awaited it. */
yk_status yk_piece_record(yk_piece *piece, yk_command *command, const yk_box *box, bool writes);
/* Both of the above. */
yk_status yk_piece_use(yk_piece *piece, const yk_planner *planner, yk_command *command,
                       const yk_box *box, bool writes);

YK_END_DECLS

#endif
