/* Keeps each kernel's sets of variants, remembers their winners, and explains them. */
#include "backend/cpu/specialiser.h"

#include "base/clock.h"
#include "base/numbers.h"
#include "base/status.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SETS = 32,       /* that begin with one kernel */
    MOST_REMEMBERED = 64, /* searches for those sets */
    PROGRESS_VALUES = 5,
    MOST_SECONDS_AT_SHUTDOWN = 3,
    /* Non-temporal stores empty the cache for their rival too, and would win a duel unfairly. So
     * arrays count as cached up to twice the cores' share of it, and at least up to this. */
    LEAST_CACHE_BYTES = 48 << 20
};

struct yk_specialiser {
    yk_c_compiler *compiler;
    const yk_machine *machine;
    yk_store *store;
    yk_lock *lock; /* for adding sets */
    yk_cpu_variants *kernels;
};

/* ---- Earlier runs ---- */

static uint64_t store_key(const yk_kernel_info *kernel)
{
    return yk_hash_text(yk_kernel_fingerprint(kernel), "variants " YK_VERSION);
}

static void read_progress(yk_cpu_variants *variants)
{
    size_t count = 0;
    const double *values =
        yk_store_find(variants->specialiser->store, store_key(variants->kernel), &count);
    for (size_t at = 0; at < count; at++)
        if (values[at] < 0 || values[at] > INT32_MAX)
            return;
    for (size_t at = 0; at + PROGRESS_VALUES <= count; at += PROGRESS_VALUES) {
        const yk_progress progress = {(int)values[at], (int)values[at + 1], (int)values[at + 2],
                                      (int)values[at + 3], (int)values[at + 4]};
        if (YK_PUSH(variants->remembered, progress) != YK_OK)
            return;
    }
}

typedef struct progress_values {
    double deadline; /* for compilations */
    size_t count;
    double items[MOST_REMEMBERED * PROGRESS_VALUES];
} progress_values;

static void add_if_new(progress_values *values, const yk_progress *progress)
{
    for (size_t at = 0; at < values->count; at += PROGRESS_VALUES)
        if (values->items[at] == progress->key && values->items[at + 1] == progress->launch_class)
            return;
    const double added[PROGRESS_VALUES] = {progress->key, progress->launch_class, progress->winner,
                                           progress->change, progress->credit};
    if (values->count == sizeof values->items / sizeof *values->items)
        return;
    memcpy(&values->items[values->count], added, sizeof added);
    values->count += PROGRESS_VALUES;
}

static void add_search(const yk_search_context *search, void *values)
{
    yk_progress progress;
    yk_search_finish(search, ((progress_values *)values)->deadline);
    if (yk_search_progress(search, &progress))
        add_if_new(values, &progress);
}

static void write_progress(const yk_cpu_variants *variants, double deadline)
{
    progress_values values = {.deadline = deadline};
    for (yk_variant_set *set = variants->sets; set; set = set->next)
        yk_variant_set_visit(set, add_search, &values);
    if (values.count == 0)
        return;
    YK_EACH(const yk_progress, progress, variants->remembered)
        add_if_new(&values, progress);
    yk_store_put(variants->specialiser->store, store_key(variants->kernel),
                 variants->kernel->source.name, values.items, values.count);
}

/* ---- Lifetime ---- */

yk_status yk_specialiser_create(const yk_machine *machine, yk_store *store,
                                yk_specialiser **specialiser)
{
    yk_specialiser *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    *made = (yk_specialiser){.machine = machine, .store = store, .lock = yk_lock_create()};
    const yk_status status =
        made->lock ? yk_c_compiler_create(&made->compiler) : YK_OUT_OF_MEMORY();
    if (status == YK_OK)
        *specialiser = made;
    else
        yk_specialiser_destroy(made);
    return status;
}

static void free_variants(yk_cpu_variants *variants)
{
    for (yk_variant_set *set = variants->sets, *next = NULL; set; set = next) {
        next = set->next;
        yk_variant_set_destroy(set);
    }
    variants->kernel->cpu_variants = NULL;
    free(variants->remembered.items);
    free(variants);
}

void yk_specialiser_destroy(yk_specialiser *specialiser)
{
    if (!specialiser)
        return;
    const double deadline = yk_clock_seconds() + MOST_SECONDS_AT_SHUTDOWN;
    for (yk_cpu_variants *each = specialiser->kernels, *next = NULL; each; each = next) {
        next = each->next;
        write_progress(each, deadline);
        free_variants(each);
    }
    yk_c_compiler_destroy(specialiser->compiler);
    yk_lock_destroy(specialiser->lock);
    free(specialiser);
}

/* ---- Sets ---- */

static yk_variant_set *add_set(yk_cpu_variants *variants, const yk_c_loops *loops)
{
    const yk_specialiser *specialiser = variants->specialiser;
    const yk_machine *machine = specialiser->machine;
    const int cores = (int)yk_max(machine->core_count, 1);
    const yk_searcher searcher = {
        .compiler = specialiser->compiler,
        .mode = yk_c_compiler_mode(specialiser->compiler),
        .core_count = cores,
        .cache_bytes = yk_max(yk_saturating_product(2 * (int64_t)cores, machine->cache_bytes),
                              LEAST_CACHE_BYTES),
        .remembered = &variants->remembered};
    yk_variant_set *set = yk_variant_set_create(loops, &searcher);
    if (set) {
        set->next = variants->sets;
        variants->sets = set;
    }
    return set;
}

void yk_specialiser_add(yk_specialiser *specialiser, yk_kernel_info *kernel)
{
    yk_cpu_variants *variants = kernel->cpu ? calloc(1, sizeof *variants) : NULL;
    if (!variants || yk_c_body_examine(kernel, &variants->body) != YK_OK) {
        free(variants);
        return;
    }
    variants->specialiser = specialiser;
    variants->kernel = kernel;
    variants->next = specialiser->kernels;
    kernel->cpu_variants = specialiser->kernels = variants;
    if (yk_c_compiler_mode(specialiser->compiler) == YK_COMPILE_OFF)
        snprintf(variants->body.obstacle, sizeof variants->body.obstacle, "compilation is off");
    if (variants->body.obstacle[0])
        return;
    read_progress(variants);
    int owners[YK_MAX_PARAMS];
    for (int index = 0; index < YK_MAX_PARAMS; index++)
        owners[index] = index;
    yk_c_loops loops = {0};
    yk_c_loops_add(&loops, kernel, &variants->body, owners, 0);
    variants->plain = add_set(variants, &loops);
}

static void find_owners(const yk_loop *const *loops, int count, int *owners)
{
    const yk_array *arrays[YK_C_MOST_OPERANDS];
    int number = 0;
    for (int loop = 0; loop < count; loop++)
        for (int index = 0; index < loops[loop]->operand_count; index++, number++) {
            const yk_operand *operand = &loops[loop]->operands[index];
            arrays[number] = yk_param_is_array(operand->param) ? operand->array : NULL;
            owners[number] = arrays[number] ? 0 : number;
            while (arrays[owners[number]] != arrays[number])
                owners[number]++;
        }
}

static bool serves(const yk_variant_set *set, const yk_loop *const *loops, int count,
                   const int *owners, const uint64_t *dead)
{
    if (set->loops.count != count)
        return false;
    for (int loop = 0; loop < count; loop++)
        if (set->loops.kernels[loop] != loops[loop]->kernel || set->loops.dead[loop] != dead[loop])
            return false;
    for (int number = 0; number < set->loops.operand_count; number++)
        if (set->loops.operands[number].owner != owners[number])
            return false;
    return true;
}

/* Sets `*is_full` if there is no room for another. */
static yk_variant_set *find_set(const yk_loop *const *loops, int count, const int *owners,
                                const uint64_t *dead, bool *is_full)
{
    int sets = 0;
    for (yk_variant_set *set = loops[0]->kernel->cpu_variants->sets; set; set = set->next, sets++)
        if (serves(set, loops, count, owners, dead))
            return set;
    *is_full = sets >= MOST_SETS;
    return NULL;
}

yk_variant_set *yk_variant_set_for(const yk_loop *const *loops, int count, const uint64_t *dead)
{
    int owners[YK_C_MOST_OPERANDS] = {0};
    find_owners(loops, count, owners);
    bool is_full = false;
    yk_variant_set *set = find_set(loops, count, owners, dead, &is_full);
    if (set || is_full)
        return set;
    yk_c_loops made = {0};
    for (int loop = 0; loop < count; loop++)
        yk_c_loops_add(&made, loops[loop]->kernel, &loops[loop]->kernel->cpu_variants->body,
                       &owners[made.operand_count], dead[loop]);
    yk_cpu_variants *variants = loops[0]->kernel->cpu_variants;
    yk_lock_take(variants->specialiser->lock);
    set = find_set(loops, count, owners, dead, &is_full);
    set = set ? set : add_set(variants, &made);
    yk_lock_give(variants->specialiser->lock);
    return set;
}

/* ---- Explaining ---- */

/* From the least that has happened to the most. */
typedef enum stage {
    NOT_RUN,
    TOO_SHORT,
    NO_COMPILER,
    FAILED,
    COMPILING,
    TIMING,
    LOST,
    WON
} stage;

/* The search that has come furthest, and of those the one with the most time. */
typedef struct finding {
    stage stage;
    yk_search_context search;
} finding;

static stage stage_of(const yk_search_context *at)
{
    const yk_search *search = at->search;
    if (search->champion)
        return WON;
    if (search->challenger)
        return search->is_duelling ? TIMING : COMPILING;
    if (search->runner_up)
        return LOST;
    if (at->searcher->failure || at->searcher->lacks_compiler)
        return at->searcher->failure ? FAILED : NO_COMPILER;
    if (search->change > 0)
        return search->has_earned ? NO_COMPILER : LOST;
    return TOO_SHORT;
}

/* Under YOKE_COMPILE=always, launches are counted and not timed. */
static bool has_run_more(const yk_search_context *one, const yk_search_context *other)
{
    return one->search->seconds != other->search->seconds
               ? one->search->seconds > other->search->seconds
               : one->specialisation->turns > other->specialisation->turns;
}

static void keep_furthest(const yk_search_context *search, void *context)
{
    finding *best = context;
    const stage reached = stage_of(search);
    if (reached > best->stage || (reached == best->stage && has_run_more(search, &best->search)))
        *best = (finding){reached, *search};
}

static bool has_kernel(const yk_variant_set *set, const yk_kernel_info *kernel)
{
    for (int loop = 0; loop < set->loops.count; loop++)
        if (set->loops.kernels[loop] == kernel)
            return true;
    return false;
}

static finding find_furthest(const yk_cpu_variants *variants, bool fused)
{
    finding best = {NOT_RUN, {0}};
    for (const yk_cpu_variants *each = variants->specialiser->kernels; each; each = each->next)
        for (yk_variant_set *set = each->sets; set; set = set->next)
            if ((set->loops.count > 1) == fused && has_kernel(set, variants->kernel))
                yk_variant_set_visit(set, keep_furthest, &best);
    return best;
}

/* The first line that names an error, or else the first. */
static void describe_failure(const char *log, yk_optimisation *into)
{
    const char *error = strstr(log, "error: ");
    error = error ? error + strlen("error: ") : log;
    snprintf(into->detail, sizeof into->detail, "the compiler failed: %.*s",
             (int)strcspn(error, "\n"), error);
}

static void describe_winner(const yk_search_context *at, bool as_fusion, yk_optimisation *into)
{
    yk_c_loops loops;
    at->specialise(at->set, at->specialisation, &loops);
    const yk_c_recipe recipe = yk_c_recipe_of(at->search->champion->recipe);
    const int temporaries = __builtin_popcountll(yk_c_temporaries(&loops));
    if (!as_fusion)
        snprintf(into->detail, sizeof into->detail, "%.*s", (int)sizeof into->detail - 1,
                 yk_c_recipe_describe(&loops, &recipe).text);
    else if (temporaries == 0)
        snprintf(into->detail, sizeof into->detail, "%d loops in one body", loops.count);
    else
        snprintf(into->detail, sizeof into->detail,
                 "%d loops in one body, with %d array%s never stored", loops.count, temporaries,
                 temporaries == 1 ? "" : "s");
}

static void describe(const finding *found, bool as_fusion, yk_optimisation *into)
{
    static const char *const reasons[] = {[NOT_RUN] = "it did not run on cores",
                                          [TOO_SHORT] = "it was too short to repay a compilation",
                                          [NO_COMPILER] = "no suitable compiler was found",
                                          [COMPILING] = "it was still being compiled",
                                          [TIMING] = "its first variant was still being timed",
                                          [LOST] = "the compiled-in body was as fast"};
    into->applied = found->stage == WON;
    if (found->stage == WON)
        describe_winner(&found->search, as_fusion, into);
    else if (found->stage == FAILED)
        describe_failure(yk_c_library_failure(found->search.searcher->failure), into);
    else
        snprintf(into->detail, sizeof into->detail, "%s",
                 found->stage == LOST && as_fusion ? "the loops were as fast one by one"
                                                   : reasons[found->stage]);
}

static const char *refusal_of(const yk_cpu_variants *variants)
{
    if (variants->body.obstacle[0])
        return variants->body.obstacle;
    if (variants->refusals & YK_HAS_OWN_FP_MODE)
        return "its loops round in another direction, flush to zero or trap";
    if (variants->refusals & YK_IS_REPRODUCIBLE)
        return "a reproducible reduction keeps the compiled-in order";
    return NULL;
}

static void explain(const yk_cpu_variants *variants)
{
    yk_optimisation *specialised = &variants->kernel->optimisations[YK_SPECIALISED];
    yk_optimisation *fused = &variants->kernel->optimisations[YK_FUSED];
    const finding alone = find_furthest(variants, false), together = find_furthest(variants, true);
    const finding *furthest = together.stage > alone.stage ? &together : &alone;
    if (furthest->stage <= TOO_SHORT && refusal_of(variants))
        snprintf(specialised->detail, sizeof specialised->detail, "%s", refusal_of(variants));
    else
        describe(furthest, false, specialised);
    if (together.stage > NOT_RUN)
        describe(&together, true, fused);
    else if (variants->unfusable && variants->body.obstacle[0])
        snprintf(fused->detail, sizeof fused->detail, "%s", variants->body.obstacle);
    else if (variants->unfusable == variants->kernel)
        snprintf(
            fused->detail, sizeof fused->detail, "%s",
            variants->body.jam_count > 0
                ? "its iterations are jammed, which gains more"
                : "the loops before it have too many parameters, or another language or compiler");
    else if (variants->unfusable)
        snprintf(fused->detail, sizeof fused->detail, "it cannot be compiled with '%s'",
                 variants->unfusable->source.name);
}

void yk_specialiser_explain(yk_specialiser *specialiser)
{
    for (const yk_cpu_variants *each = specialiser->kernels; each; each = each->next)
        explain(each);
}
