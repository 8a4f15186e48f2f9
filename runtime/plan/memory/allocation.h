/* An allocation is an accelerator's buffer for one box of an array. An array's allocations on one
 * device are disjoint. A full device evicts the least recently used. */
#ifndef YOKE_PLAN_MEMORY_ALLOCATION_H
#define YOKE_PLAN_MEMORY_ALLOCATION_H

#include "plan/loop.h"

YK_BEGIN_DECLS

struct yk_allocation {
    yk_array *array;
    int memory;
    yk_view view; /* dense; its data is the buffer */
    int64_t bytes;
    int users;    /* unfinished commands and copies */
    bool evicted; /* no longer the array's, and freed with its last user */
    uint64_t last_use;
    yk_allocation *older, *newer;
};

/* How buffers are had. Allocating fails if the driver refuses, and making room may then help. */
typedef struct yk_allocator {
    yk_status (*allocate)(void *context, int memory, int64_t bytes, void **buffer);
    void (*deallocate)(void *context, int memory, void *buffer);
    void *context;
} yk_allocator;

typedef struct yk_device_memory {
    int64_t bytes, evicted_bytes; /* of all its allocations, and of the evicted among them */
    int64_t users;
    int refusals;  /* by the driver, since a command was last given its allocations */
    bool is_tight; /* the run that is being given allocations has no room for slack */
    yk_allocation *oldest, *newest;
} yk_device_memory;

/* The accelerators' memories. One lock of the caller's must guard this, and every array's holders,
 * allocations and pending copies. Set the first two members, and leave the rest zero. */
typedef struct yk_memories {
    const yk_machine *machine;
    yk_allocator allocator;
    uint64_t clock; /* counts the commands that have asked for allocations */
    uint64_t moves; /* counts copies and evictions; may be read atomically, without the lock */
    yk_device_memory devices[YK_MAX_MEMORIES];
} yk_memories;

static inline void yk_memories_note_move(yk_memories *memories)
{
    __atomic_store_n(&memories->moves, memories->moves + 1, __ATOMIC_RELAXED);
}

/* Gives a run's arrays allocations in its memory, and plans the copies that this takes. `*ready` is
 * false if work in flight must end first; call it again then. */
yk_status yk_allocations_reserve(yk_memories *memories, yk_command *run, bool *ready);

/* Whether that failed only because the driver has no memory, so that the maps are still true. If
 * so, the next run starts afresh. */
bool yk_allocations_take_refusal(yk_memories *memories, int memory);

/* For a prepared run whose workspace the driver has refused: evicts another allocation, and plans
 * the copies that this takes. `*evicted` is false if none is unused, and `*must_wait` then tells
 * whether work in flight may leave one so. */
yk_status yk_allocations_evict_for(yk_memories *memories, yk_command *run, bool *evicted,
                                   bool *must_wait);

/* Makes the missing ones in `memory` if that takes no eviction, and returns whether all are there.
 */
bool yk_allocations_try_reserve(yk_memories *memories, const yk_run *run, int memory);

/* The one that contains `box`, or NULL. */
yk_allocation *yk_allocation_find(const yk_array *array, int memory, const yk_box *box);

/* A place counts as a user of its allocation, which may be NULL, until it is released. */
yk_place yk_place_acquire(yk_memories *memories, yk_allocation *allocation, const yk_array *array,
                          const yk_box *box);
void yk_place_release(yk_memories *memories, const yk_place *place);

/* No unfinished command may use the array, and its values on the devices are lost. */
void yk_allocations_free(yk_memories *memories, yk_array *array);

YK_END_DECLS

#endif
