/* A submission in a window, with the split that its scheduler last gave it. */
#ifndef YOKE_PLAN_SUBMISSION_H
#define YOKE_PLAN_SUBMISSION_H

#include "plan/partition/history.h"

YK_BEGIN_DECLS

/* On several ranks, a loop's interior can run while the boundary waits for messages. */
typedef enum yk_loop_part {
    YK_WHOLE_LOOP,
    YK_INTERIOR,
    YK_BOUNDARY
} yk_loop_part;

typedef struct yk_submission {
    const yk_loop *loop;
    yk_history *history;
    const yk_assignments *split; /* of a loop */
    double seconds;              /* of a task, or of a loop's longest chunk */
    yk_loop_part part;
    uint64_t discarded; /* a bit for each operand whose array is discarded before its next use */
} yk_submission;

YK_END_DECLS

#endif
