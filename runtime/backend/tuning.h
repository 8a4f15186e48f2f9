/* Chooses the shape of a kernel's work-groups on one device. The tuner is told the times, and
 * has no clock.
 *
 * Launches fall into classes by their size. In each class the shapes take turns on launches of
 * nearly equal size, and the one with the least time per iteration is then kept for good. */
#ifndef YOKE_BACKEND_TUNING_H
#define YOKE_BACKEND_TUNING_H

#include <yoke/types.h>

YK_BEGIN_DECLS

enum {
    YK_MOST_GROUP_SIZES = 8,
    YK_MOST_GROUP_SHAPES = 4 * YK_MOST_GROUP_SIZES,
    YK_SIZE_CLASSES = 32,
    YK_TUNING_ROUNDS = 3,
    YK_COARSENING = 4,
    /* What yk_tuner_export gives for each class that is settled: the class, and its shape. */
    YK_MOST_TUNING_VALUES = 4 * YK_SIZE_CLASSES
};

/* Powers of two, the default first. */
typedef struct yk_group_sizes {
    int count;
    int items[YK_MOST_GROUP_SIZES];
} yk_group_sizes;

int yk_largest_group(const yk_group_sizes *sizes);

/* Reads a list such as "64,128". */
yk_status yk_group_sizes_parse(const char *text, int64_t largest, yk_group_sizes *sizes);

typedef struct yk_group_shape {
    int size;
    int width; /* work-items side by side along the fastest axis; the rest take the next rows */
    int coarsening; /* the iterations that a work-item takes at a time: 1 or YK_COARSENING */
} yk_group_shape;

typedef struct yk_launch_size {
    int64_t iterations, row_length;
} yk_launch_size;

typedef struct yk_contest {
    yk_launch_size reference; /* what a launch must be like to count */
    int restarts;             /* tells this contest's trials from an abandoned one's */
    int trials;               /* begun so far; the first only warms up */
    int misses;               /* launches in a row that were not like the reference */
    bool settled;
    int winner;
    double least[YK_MOST_GROUP_SHAPES]; /* seconds per iteration */
} yk_contest;

typedef struct yk_tuner {
    int shape_count;
    yk_group_shape shapes[YK_MOST_GROUP_SHAPES]; /* the default first */
    yk_contest contests[YK_SIZE_CLASSES];
    bool learned; /* a contest has ended, so there is something new to keep */
} yk_tuner;

typedef struct yk_turn {
    yk_group_shape shape;
    bool is_trial; /* time the launch, and give the time to yk_tuner_record */
    yk_launch_size size;
    int restarts, trial;
} yk_turn;

/* `has_rows` is false for a one-dimensional kernel, whose groups have only a size. */
void yk_tuner_start(yk_tuner *tuner, const yk_group_sizes *sizes, bool has_rows, bool coarsens);

yk_turn yk_tuner_choose(yk_tuner *tuner, yk_launch_size size);
/* Trials are recorded in the order of their turns, however many launches later. One that failed
 * took INFINITY. */
void yk_tuner_record(yk_tuner *tuner, const yk_turn *turn, double seconds);

/* Returns the number of values. */
size_t yk_tuner_export(const yk_tuner *tuner, double values[YK_MOST_TUNING_VALUES]);
/* Passes over anything that is not one of this tuner's classes and shapes. */
void yk_tuner_import(yk_tuner *tuner, const double *values, size_t count);

YK_END_DECLS

#endif
