/* What the other calls need to know of sequences. */
#ifndef YOKE_API_SEQUENCES_H
#define YOKE_API_SEQUENCES_H

#include "api/runtime.h"

/* Whether the calling thread's submissions are being recorded. */
bool yk_is_recording(const yk_runtime *runtime);
/* Refuses a call that would act before the submissions that this thread has recorded. */
yk_status yk_refuse_if_recording(const yk_runtime *runtime);
/* Adds a submission to the recording, once its loop has been checked. */
yk_status yk_record(yk_runtime *runtime, const yk_submission_args *arguments, const yk_loop *loop);

/* The sequences that use the array can no longer be replayed, because it has been `what`. */
void yk_sequences_outdate(const yk_array *array, const char *what);
void yk_sequences_clear(yk_runtime *runtime);

#endif
