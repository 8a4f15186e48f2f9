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

/* A call of the library that makes submissions of its own. Some of its arrays may be NULL. */
typedef yk_status (*yk_library_call)(yk_array *const *arrays, int count);
/* Adds one to the recording, once its arguments have been checked. */
yk_status yk_record_library_call(yk_runtime *runtime, yk_library_call call, yk_array *const *arrays,
                                 int count);

/* The sequences that use the array can no longer be replayed, because it has been `what`. */
void yk_sequences_outdate(const yk_array *array, const char *what);
void yk_sequences_clear(yk_runtime *runtime);

#endif
