/* The one coherence protocol. Just before a command starts, it is prepared: the region maps say
 * which boxes its memory lacks, those are copied, and its writes leave that memory the only holder.
 * So a command needs no device until then, and a cached plan is right wherever the data is.
 *
 * These calls need the lock of yk_memories, except where they say otherwise. */
#ifndef YOKE_PLAN_MEMORY_COHERENCE_H
#define YOKE_PLAN_MEMORY_COHERENCE_H

#include "plan/memory/copies.h"

YK_BEGIN_DECLS

/* Without the lock: whether a command on the host touches nothing that a device has changed or
 * holds, and so can do without being prepared or finished. */
bool yk_coherence_is_needless(const yk_command *command);

/* Without the lock: whether the host certainly has all that a command reads. */
bool yk_coherence_host_has_inputs(const yk_command *command);

/* Adds to the command's copies. It may start once `awaited_copies` is 0, after its internal copies.
 * A run on a device must have its allocations, and every run prepared there before must have been
 * enqueued. After a failure the maps cannot be trusted, but the copies must still end. */
yk_status yk_coherence_prepare(yk_memories *memories, yk_command *command);

/* Starts moving a ready run's inputs to a device, as far as that is easy. */
yk_status yk_coherence_prefetch(yk_memories *memories, yk_command *run, int memory);

/* For a prefetch's copy that has failed, before it is finished: has the maps forget it, if it is an
 * upload that nothing awaits yet. Otherwise this returns false, and the copy must still be made. */
bool yk_coherence_skip_copy(yk_memories *memories, const yk_copy *copy);

/* Whether yk_coherence_finish has anything to do for a prepared command. Needs no lock. */
bool yk_coherence_must_finish(const yk_command *command);
yk_status yk_coherence_finish(yk_memories *memories, yk_command *command);

/* For a run that is over, and has `returns_left`: gives the returns that can start now, linked by
 * `state.next`. The run ends with its last return. */
yk_command *yk_coherence_start_returns(yk_command *run);

/* What waited for a copy and for nothing else. */
typedef struct yk_unblocked {
    yk_command *first; /* copies and commands on the host, linked by `state.next` */
    uint32_t memories; /* a bit for each device whose next run may now get further */
    yk_command *ended; /* NULL, or a run whose last return this was; it is to end first */
} yk_unblocked;

yk_unblocked yk_coherence_finish_copy(yk_memories *memories, yk_command *command);

/* See yk_pool.missing_bytes. */
double yk_coherence_missing_bytes(const yk_run *run, int memory, yk_mode mode);

/* The accelerator's memory that holds the most of what a run reads and the host lacks, or YK_HOST.
 */
int yk_coherence_producer(const yk_memories *memories, const yk_command *run);

YK_END_DECLS

#endif
