/* The boxes that a chunk uses, from which the task graph is worked out after the run. */
#ifndef YOKE_TRACE_RECORD_ACCESS_RECORDS_H
#define YOKE_TRACE_RECORD_ACCESS_RECORDS_H

#include "plan/loop.h"
#include "trace/record/event.h"

typedef YK_VECTOR(yk_access_record) yk_access_records;

/* Only during the submission. `original` is the loop of which the run's may be a rank's share. */
yk_status yk_access_records_add(yk_access_records *accesses, const yk_run *run,
                                const yk_loop *original);
#endif
