/* Finds the rows that each rank has changed in a box that all may write, and has them sent. */
#ifndef YOKE_API_DISTRIBUTED_CHANGES_H
#define YOKE_API_DISTRIBUTED_CHANGES_H

#include "api/runtime.h"
#include "plan/distributed/share.h"

/* The last step of a submission. If some operand goes YK_BY_BROADCAST, it waits for the loop. */
yk_status yk_ranks_broadcast_changes(yk_runtime *runtime, yk_share *share);

#endif
