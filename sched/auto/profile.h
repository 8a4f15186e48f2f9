/* How a loop's cost is distributed along its split axis. A position is a fraction of the slices. */
#ifndef YOKE_SCHED_AUTO_PROFILE_H
#define YOKE_SCHED_AUTO_PROFILE_H

enum {
    YK_PROFILE_BINS = 64
};

/* All zeros is an even cost. Profiles can be averaged member by member. */
typedef struct yk_profile {
    /* For each edge between bins: the fraction of the cost before the edge, less the edge's
     * position. */
    double lead[YK_PROFILE_BINS + 1];
} yk_profile;

/* Makes a profile from each bin's cost, in any unit. */
yk_profile yk_profile_of(const double costs[YK_PROFILE_BINS]);
/* The part of the cost between two positions. */
double yk_profile_between(const yk_profile *profile, double begin, double end);
/* The position before which the fraction `cost` of the cost lies. */
double yk_profile_position(const yk_profile *profile, double cost);
/* The largest absolute value in `lead`. */
double yk_profile_unevenness(const yk_profile *profile);

#endif
