/* Logs all that must be equal on every rank; see call_log.h. A message carries the log's hash, so
 * ranks that differ take no data from each other. Log a call before planning its messages. */
#ifndef YOKE_API_DISTRIBUTED_LOG_H
#define YOKE_API_DISTRIBUTED_LOG_H

#include "api/runtime.h"
#include "plan/distributed/call_log.h"
#include "plan/distributed/share.h"

/* Begins a call that every rank must make alike. `detail` is a hash of what must be equal. */
void yk_ranks_log_call(yk_runtime *runtime, yk_call_kind kind, uint64_t detail);
/* The same for a call on a distributed array. */
void yk_ranks_log_array_call(const yk_array *array, yk_call_kind kind, uint64_t detail);

/* The same for a submission, with its values and the wrapped memory that it reads. */
yk_status yk_ranks_log_submission(yk_runtime *runtime, const yk_share *share);
/* The planner is about to read all of a wrapped array as row starts. */
yk_status yk_ranks_log_row_starts(yk_array *starts);
/* The user has written this view of an array on every rank. */
void yk_ranks_log_written(const yk_array *array, const yk_view *view);

#endif
