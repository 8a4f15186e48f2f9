/* Has each rank inspect its own part of a submission's index arrays, and tell the owners which rows
 * that names. */
#ifndef YOKE_API_DISTRIBUTED_INSPECT_H
#define YOKE_API_DISTRIBUTED_INSPECT_H

#include "api/runtime.h"
#include "plan/distributed/share.h"

/* Gives the share its row lists, if it needs any. A refusal is the same on every rank, and a
 * failure frees the local loop. */
yk_status yk_ranks_inspect(yk_runtime *runtime, yk_share *share);

#endif
