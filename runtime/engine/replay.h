/* Runs a script on the crew, again and again, with all that can be worked out ahead worked out. */
#ifndef YOKE_ENGINE_REPLAY_H
#define YOKE_ENGINE_REPLAY_H

#include "exec/executor.h"
#include "plan/replay/script.h"

/* The script must have commands, and outlive this. */
yk_status yk_replayer_create(const yk_script *script, yk_replayer **replayer);
/* Accepts NULL. */
void yk_replayer_destroy(yk_replayer *replayer);

/* Whether it should revise before the next replay, since the last one timed its commands. */
bool yk_replayer_has_learned(const yk_replayer *replayer);
/* Deals the commands out anew. None of its replays may be in flight. */
yk_status yk_replayer_revise(yk_replayer *replayer);
/* False if the commands are so long that a scheduler, which adapts, would do better. */
bool yk_replayer_pays(const yk_replayer *replayer);
/* How long a replay is expected to take. */
double yk_replayer_seconds(const yk_replayer *replayer);

yk_status yk_replayer_plan(yk_replayer *replayer, yk_batch *batch);
/* On a worker. */
yk_status yk_strand_run(yk_engine *engine, yk_command *strand);
/* When it retires: adds what it did to its worker's usage, and its kernels'. */
void yk_strand_account(const yk_command *strand, yk_usage *usage);

#endif
