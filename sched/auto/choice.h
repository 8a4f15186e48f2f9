/* Which waiting task a worker should take, when the workers have more than one memory. */
#ifndef YOKE_SCHED_AUTO_CHOICE_H
#define YOKE_SCHED_AUTO_CHOICE_H

#include "../tally.h"
#include "forecast.h"

typedef struct worker_state {
    /* Predictions: when the worker and its link will be free, and the duration of its latest
     * task. */
    double free_at, link_free_at, last_predicted;
    double idle_since;   /* 0 unless the worker has declined tasks while idle */
    double idle_seconds; /* the sum of such idle seconds since the last fetch */
    double took_at;      /* when the worker took its latest task */
    bool fetches;        /* whether that task needs a transfer */
    yk_ready_task *warm; /* the latest waiting task that the worker made ready, or NULL */
    bool declined;       /* since a task last became ready or finished */
} worker_state;

typedef struct tasks_state {
    yk_task_queue backlog;
    uint64_t revision;
    yk_tally tally;
    yk_speed_ratios speed_ratios;
    int running;
    /* The time that cores have stalled for accelerators' data, less the time that the accelerators
     * have saved the cores. */
    double stall_time;
    worker_state workers[];
} tasks_state;

/* Returns NULL if the asking worker should wait. */
yk_ready_task *yk_choose_task(const tasks_state *state, const yk_pool *pool, int asker);

/* Keeps an accelerator's link busy with the data of the tasks that the accelerator is likely to
 * get. */
void yk_prefetch_tasks(tasks_state *state, const yk_pool *pool, int worker);

/* Whether the worker is known to take less than twice as long as any other. */
bool yk_task_suits(const yk_pool *pool, const yk_ready_task *task, int worker);

#endif
