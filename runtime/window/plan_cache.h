/* The plans of earlier windows, found by their submissions' stamps. A plan is in flight once at a
 * time, so a window that is launched before its last launch has retired gets a second plan. */
#ifndef YOKE_WINDOW_PLAN_CACHE_H
#define YOKE_WINDOW_PLAN_CACHE_H

#include "plan/plan.h"
#include "window/signatures.h"

YK_BEGIN_DECLS

typedef struct yk_window_entry {
    yk_signature *signature;
    uint64_t stamp;
    uint64_t part;      /* a yk_loop_part */
    uint64_t discarded; /* see yk_submission */
} yk_window_entry;

typedef struct yk_cached_plan {
    yk_plan *plan;
    bool in_flight;
    bool dropped;  /* it is freed when it retires, and its signatures may be gone */
    int surprises; /* launches in a row whose tasks took far more or less time than planned */
    size_t count;
    yk_window_entry entries[];
} yk_cached_plan;

typedef struct yk_plan_slot {
    uint64_t hash, last_use;
    yk_cached_plan *cached;
} yk_plan_slot;

/* All zeros is empty. */
typedef struct yk_plan_cache {
    YK_VECTOR(yk_plan_slot) slots;
    uint64_t launches;
    size_t commands;
} yk_plan_cache;

bool yk_plan_cache_has(const yk_plan_cache *cache, const yk_window_entry *entries, size_t count);

/* Finds or makes a plan that is not in flight, and marks it as in flight. */
yk_status yk_plan_cache_take(yk_plan_cache *cache, const yk_machine *machine,
                             const yk_window_entry *entries, size_t count, size_t value_count,
                             yk_cached_plan **cached);

/* Takes a plan back once its launch is over. `task_seconds` is what its tasks took together. */
void yk_plan_cache_return(yk_plan_cache *cache, yk_cached_plan *cached, double task_seconds);

/* Drops the plans that have this signature in them; with NULL, all. */
void yk_plan_cache_drop(yk_plan_cache *cache, const yk_signature *signature);

YK_END_DECLS

#endif
