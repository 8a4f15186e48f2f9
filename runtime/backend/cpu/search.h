/* The search for the fastest variant of a specialised loop.
 *
 * Launches are kept apart by their size and by where their data lies, and each such class has a
 * search of its own. It tries one change to the best recipe at a time, once the launches have taken
 * long enough to repay that. The caller holds a lock around all of these functions. */
#ifndef YOKE_BACKEND_CPU_SEARCH_H
#define YOKE_BACKEND_CPU_SEARCH_H

#include "backend/cpu/duel.h"
#include "base/vector.h"
#include "codegen/c_source.h"

#include <stdatomic.h>

typedef enum yk_locality {
    YK_IN_TILE,
    YK_IN_CACHE,
    YK_IN_MEMORY,
    YK_LOCALITIES
} yk_locality;

enum {
    YK_LAUNCH_SIZES = 5,
    YK_LAUNCH_CLASSES = YK_LOCALITIES * YK_LAUNCH_SIZES,
    YK_MOST_COMPILED = 24 /* for one specialisation */
};

typedef struct yk_compiled {
    int recipe; /* its code */
    yk_c_library *library;
    yk_c_entry entry; /* once it is loaded */
    double cost;      /* the seconds that compiling it should take */
    bool is_hurried;
} yk_compiled;

typedef struct yk_search {
    /* A launch reads these without the lock. */
    _Atomic yk_c_entry entry; /* the champion's, or NULL for the compiled-in body */
    _Atomic uint32_t period;  /* one launch in so many is timed; 0 once the search has ended */

    bool has_begun, has_earned, is_recalling, is_duelling;
    int change, trials;
    yk_compiled *champion, *challenger;
    const yk_compiled *runner_up; /* the best loser, while the compiled-in body is the champion */
    double runner_up_ratio;
    double seconds, iterations; /* that its launches have had, by estimate */
    double rate;                /* seconds per iteration, in the last that was timed; or 0 */
    yk_c_promise promise;       /* the challenger's */
    /* In seconds of the program's time: what hurried compilations have cost this run, and what
     * earlier runs have left for the challenger's. */
    double spent, inherited;
    double speedup, saved_seconds;
    yk_duel duel;
    double body_rate;       /* of the compiled-in body, as `rate`; 0 until it has run */
    double least_body_rate; /* of the last two */
} yk_search;

typedef struct yk_specialisation {
    yk_search *_Atomic searches[YK_LAUNCH_CLASSES]; /* each is made for its first launch */
    int key;                                        /* the same in every run */
    int compiled_count;
    uint64_t turns; /* under YOKE_COMPILE=always */
    yk_compiled compiled[YK_MOST_COMPILED];
    int64_t cached_iterations; /* a loop with more does not fit the caches */
    atomic_bool is_retired;    /* a more general one has its launches */
    int64_t words[];           /* see variant_set.h */
} yk_specialisation;

/* How far a search came, as it is kept between runs. */
typedef struct yk_progress {
    int key, launch_class;
    int winner; /* a recipe's code, or 0 for the compiled-in body */
    int change; /* the next to try */
    int credit; /* microseconds that a later run may spend on compiling */
} yk_progress;

typedef YK_VECTOR(yk_progress) yk_progress_list;

/* What the searches for one kernel, or for fused ones, have in common. */
typedef struct yk_searcher {
    yk_c_compiler *compiler;
    yk_compile_mode mode;
    int core_count;
    int64_t cache_bytes; /* that a loop's arrays may have, and not count as in memory */
    const yk_progress_list *remembered;

    bool has_failed[YK_COMPILER_FAMILIES];
    const yk_c_library *failure; /* the first, or NULL */
    bool lacks_compiler;
} yk_searcher;

/* One search, with all that it works on. */
typedef struct yk_search_context {
    yk_searcher *searcher;
    yk_specialisation *specialisation;
    yk_search *search;
    int launch_class;
    bool can_jam; /* so the compiled-in body may be tens of times slower than a variant */
    double loop_iterations;
    /* Gives the loops with the specialisation's constants. It takes a while. */
    void (*specialise)(const void *set, const yk_specialisation *specialisation, yk_c_loops *loops);
    const void *set;
} yk_search_context;

/* What runs one timed launch. */
typedef struct yk_trial {
    yk_c_entry entry;              /* NULL for the compiled-in body */
    const yk_compiled *challenger; /* of the duel that it is part of, or NULL */
    yk_duel_side side;
    uint32_t weight; /* how many launches it stands for */
} yk_trial;

/* Takes the search as far as it can go now. It blocks if the mode is to wait for variants. */
yk_trial yk_search_begin_trial(const yk_search_context *at);
void yk_search_end_trial(yk_search *search, const yk_trial *trial, double seconds,
                         double iterations);

/* When the loops have ended: waits for a compilation that earlier runs have paid for. */
void yk_search_finish(const yk_search_context *at, double deadline);
/* Returns false if there is nothing to keep. */
bool yk_search_progress(const yk_search_context *at, yk_progress *progress);

#endif
