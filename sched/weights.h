/* HPIWW's History Weight Queue (section 3.2 and Figure 5 of its paper): the weights of a worker's
 * latest tasks, and the sum of the N newest, where N is the number of tasks that it has now. */
#ifndef YOKE_SCHED_WEIGHTS_H
#define YOKE_SCHED_WEIGHTS_H

#include <yoke/scheduler.h>

YK_BEGIN_DECLS

/* As in the paper, the history is as long as the queue is deep. In the paper both are 32, but a
 * queued task never moves, so each entry is a task that a slow worker may be left with at the end.
 * Four entries hold one task that runs, one whose data is on its way, and two to keep a fast worker
 * fed. */
enum {
    YK_WINDOW_DEPTH = 4
};

/* Start from all zeros. Weights are whole nanoseconds, so that the running sum never drifts. */
typedef struct yk_weights {
    int64_t history[YK_WINDOW_DEPTH];
    int64_t cumulative;
    int tail;     /* where the next weight goes */
    int tasks;    /* N */
    int recorded; /* up to YK_WINDOW_DEPTH */
} yk_weights;

/* A task joins a worker that has fewer than YK_WINDOW_DEPTH tasks. */
void yk_weights_enter(yk_weights *weights);
/* A task completes, `seconds` after it joined. */
void yk_weights_leave(yk_weights *weights, double seconds);
/* The weight of the task that completed `age` tasks before the latest. */
int64_t yk_weights_at(const yk_weights *weights, int age);

static inline bool yk_weights_are_warm(const yk_weights *weights)
{
    return weights->recorded == YK_WINDOW_DEPTH;
}

YK_END_DECLS

#endif
