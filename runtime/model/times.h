/* How long one kind of task takes in each memory. */
#ifndef YOKE_MODEL_TIMES_H
#define YOKE_MODEL_TIMES_H

#include "model/machine.h"

YK_BEGIN_DECLS

/* Start from all zeros. */
typedef struct yk_times {
    double seconds[YK_MAX_MEMORIES]; /* as yk_task_seconds gives them */
    yk_pace paces[YK_MAX_MEMORIES];
    /* Seconds that faster memories have spent on the kind since this memory's last timing. */
    double untried_seconds[YK_MAX_MEMORIES];
} yk_times;

void yk_times_record(yk_times *times, int memory_count, int memory, double seconds);
/* The shortest known time; or, if none is known, a guess that is the same for every kind. */
double yk_times_best(const yk_times *times);

YK_END_DECLS

#endif
