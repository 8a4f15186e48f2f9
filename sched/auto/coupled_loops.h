/* Loops that read one another's output are coupled, and have their splits chosen together. A loop
 * with no such dependency forms a group alone. */
#ifndef YOKE_SCHED_AUTO_COUPLED_LOOPS_H
#define YOKE_SCHED_AUTO_COUPLED_LOOPS_H

#include "model.h"

typedef struct yk_coupled_loop {
    yk_model model;
    struct yk_coupled_loop *next; /* the group is a ring; NULL until the loop has a split */
    yk_slab *split;
    yk_slab *own_best; /* scratch */
    double seconds;    /* predicted, for a pass */

    /* Since the group's last decision. */
    int passes;
    double seconds_run;

    double weight;      /* the loop's recent passes */
    double gaining_for; /* passes for which a better plan has been predicted */
} yk_coupled_loop;

/* Merges the loop's group with the groups of its producers. A producer's scheduler state must begin
 * with its yk_coupled_loop. */
void yk_coupled_loops_join(yk_coupled_loop *coupled);

/* Gives a new loop the split that is best by its model, with the time to fetch its inputs. */
void yk_coupled_loops_place(yk_coupled_loop *coupled);

/* Changes the group's splits if that pays, or if `regardless`. Returns the fraction of the time
 * saved. */
double yk_coupled_loops_decide(yk_coupled_loop *coupled, bool regardless);

/* How long it takes to bring the data from one split to another. */
double yk_moving_seconds(const yk_model *model, const yk_slab *from, const yk_slab *to);

#endif
