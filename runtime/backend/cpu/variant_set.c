#include "backend/cpu/variant_set.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

/* The first words. The kind is always a constant, and has the bits below. */
enum {
    KIND,
    ROW_LENGTH,
    STEPS,
    STRIDES = STEPS + YK_MAX_LOOP_AXES,
    MOST_WORDS = STRIDES + YK_C_MOST_OPERANDS * (YK_MAX_AXES - 1)
};

enum {
    HAS_UNIT_STEP = 1,
    HAS_THIN_ROWS = 2,
    KINDS = 4
};

enum {
    THIN_ROW = 8,
    LONGEST_CONSTANT_ROW = 1024,
    /* How many specialisations with the same strides and steps keep all their other constants. */
    MOST_SIBLINGS = 3,
    /* How many there are before the last ones, which have no constants; and the same for tests. */
    MOST_WITH_CONSTANTS = YK_MOST_SPECIALISATIONS - KINDS,
    MOST_FORCED = 2,
    MOST_SLICES = 16,
    MOST_JAM_SLICES_OF_REDUCTION = 64, /* each rounds the partial result once more */
    CACHE_LINE = 64
};

/* While a search goes on, a longer launch is cut into slices, which are timed one by one. */
static const double slice_seconds = 5e-4;

/* ---- Lifetime ---- */

static bool is_integer_value(const yk_c_operand *operand)
{
    return operand->param->kind == YK_PARAM_VALUE && operand->param->type < YK_F32;
}

static void add_source(yk_variant_set *set, const yk_c_operand *operand, int64_t axis)
{
    set->sources[set->stride_count + set->value_count] =
        (yk_word_source){(uint8_t)operand->loop, (uint8_t)operand->position,
                         (uint8_t)yk_c_number(&set->loops, operand), (uint8_t)axis};
}

yk_variant_set *yk_variant_set_create(const yk_c_loops *loops, const yk_searcher *searcher)
{
    yk_variant_set *set = calloc(1, sizeof *set);
    if (!set || !(set->lock = yk_lock_create())) {
        free(set);
        return NULL;
    }
    set->loops = *loops;
    set->searcher = *searcher;
    int64_t bytes = 0;
    YK_EACH_C_OPERAND(operand, &set->loops)
    if (yk_c_owns_elements(&set->loops, operand)) {
        bytes += operand->rank >= loops->rank ? yk_type_size(operand->param->type) : 0;
        for (int axis = 0; axis < operand->rank - 1; axis++, set->stride_count++)
            add_source(set, operand, axis);
    }
    YK_EACH_C_OPERAND(operand, &set->loops)
    {
        set->has_sharing |= operand->owner != yk_c_number(&set->loops, operand);
        if (is_integer_value(operand)) {
            add_source(set, operand, yk_type_size(operand->param->type));
            set->value_count++;
        }
    }
    set->cached_iterations = searcher->cache_bytes / yk_max(bytes, 1);
    return set;
}

void yk_variant_set_destroy(yk_variant_set *set)
{
    for (int index = 0; index < set->count; index++) {
        for (int launch_class = 0; launch_class < YK_LAUNCH_CLASSES; launch_class++)
            free(set->specialisations[index]->searches[launch_class]);
        free(set->specialisations[index]);
    }
    yk_lock_destroy(set->lock);
    free(set);
}

/* ---- Words ---- */

static bool can_jam(const yk_variant_set *set)
{
    return set->loops.count == 1 && !set->has_sharing && set->loops.bodies[0]->jam_count > 0;
}

static int word_count(const yk_variant_set *set)
{
    return STRIDES + set->stride_count + set->value_count;
}

static int64_t count_along(const yk_box *box, const int64_t *steps, int axis)
{
    const int64_t length = yk_span_length(box->axis[axis]);
    return steps[axis] == 1 ? length : (length - 1) / steps[axis] + 1;
}

static int64_t iterations_of(const yk_box *box, const int64_t *steps)
{
    int64_t product = 1;
    for (int axis = 0; axis < box->rank; axis++)
        product = yk_saturating_product(product, count_along(box, steps, axis));
    return product;
}

static int64_t bits_of(const void *value, int size)
{
    yk_value copy = {.u64 = 0};
    switch (size) {
    case 1:
        return *(const uint8_t *)value;
    case 2:
        memcpy(&copy, value, sizeof copy.u16);
        return copy.u16;
    case 4:
        memcpy(&copy, value, sizeof copy.u32);
        return copy.u32;
    default:
        memcpy(&copy, value, sizeof copy.u64);
        return (int64_t)copy.u64;
    }
}

static void read_words(const yk_variant_set *set, const yk_launch *launches, int64_t *words)
{
    const int last = launches->range.rank - 1;
    const int64_t length = count_along(&launches->range, launches->step, last);
    words[KIND] = (launches->step[last] == 1 ? HAS_UNIT_STEP : 0) |
                  (last > 0 && length < THIN_ROW ? HAS_THIN_ROWS : 0);
    words[ROW_LENGTH] =
        last > 0 && (length <= LONGEST_CONSTANT_ROW || can_jam(set)) ? length : YK_C_VARIES;
    for (int axis = 0; axis < YK_MAX_LOOP_AXES; axis++)
        words[STEPS + axis] = axis <= last ? launches->step[axis] : 1;
    const yk_word_source *source = set->sources;
    words += STRIDES;
    for (int left = set->stride_count; left > 0; left--, source++)
        *words++ = launches[source->loop].views[source->position].stride[source->axis];
    for (int left = set->value_count; left > 0; left--, source++)
        *words++ = bits_of(launches[source->loop].views[source->position].data, source->axis);
}

static void specialise(const void *context, const yk_specialisation *specialisation,
                       yk_c_loops *loops)
{
    const yk_variant_set *set = context;
    const int64_t *words = specialisation->words;
    *loops = set->loops;
    loops->row_length = words[ROW_LENGTH];
    loops->has_thin_rows = words[KIND] & HAS_THIN_ROWS;
    memcpy(loops->step, &words[STEPS], sizeof loops->step);
    if (words[KIND] & HAS_UNIT_STEP)
        loops->step[loops->rank - 1] = 1;
    for (int index = 0; index < set->stride_count + set->value_count; index++) {
        const yk_word_source *source = &set->sources[index];
        yk_c_operand *operand = &loops->operands[source->operand];
        *(index < set->stride_count ? &operand->stride[source->axis] : &operand->value) =
            words[STRIDES + index];
    }
}

/* ---- Specialisations ---- */

static bool agrees(const int64_t *constants, const int64_t *words, int first, int end)
{
    for (int index = first; index < end; index++)
        if (constants[index] != words[index] && constants[index] != YK_C_VARIES)
            return false;
    return true;
}

static yk_specialisation *find(const yk_variant_set *set, const int64_t *words)
{
    const int count = atomic_load_explicit(&set->count, memory_order_acquire);
    for (int index = 0; index < count; index++) {
        yk_specialisation *each = set->specialisations[index];
        if (agrees(each->words, words, 0, word_count(set)) &&
            !atomic_load_explicit(&each->is_retired, memory_order_relaxed))
            return each;
    }
    return NULL;
}

static bool is_sibling(const yk_variant_set *set, const yk_specialisation *other,
                       const int64_t *words)
{
    return other->words[KIND] == words[KIND] &&
           agrees(other->words, words, STEPS, STRIDES + set->stride_count);
}

/* Keeps as constants only the words that are likely to stay. */
static void generalise(const yk_variant_set *set, int64_t *words)
{
    const bool is_forced = set->searcher.mode == YK_COMPILE_ALWAYS;
    const bool is_full = set->count >= (is_forced ? MOST_FORCED : MOST_WITH_CONSTANTS);
    int siblings = 0;
    for (int index = 0; index < set->count; index++)
        siblings += is_sibling(set, set->specialisations[index], words);
    for (int index = 0; index < set->count && siblings >= MOST_SIBLINGS; index++) {
        const yk_specialisation *other = set->specialisations[index];
        for (int word = 0; is_sibling(set, other, words) && word < word_count(set); word++)
            words[word] = words[word] == other->words[word] ? words[word] : YK_C_VARIES;
    }
    for (int word = KIND + 1; is_full && word < word_count(set); word++)
        words[word] = YK_C_VARIES;
}

/* The store has room for nine digits. */
static int key_of(const yk_variant_set *set, const int64_t *words)
{
    const yk_c_loops *loops = &set->loops;
    uint64_t hash = yk_hash_integer(YK_HASH_START, (int64_t)loops->stored);
    for (int loop = 0; loop < loops->count; loop++)
        hash = yk_hash_integer(hash, (int64_t)yk_kernel_fingerprint(loops->kernels[loop]) ^
                                         loops->kernels[loop]->allows_fma);
    YK_EACH_C_OPERAND(operand, loops)
    hash = yk_hash_integer(hash, operand->owner);
    for (int index = 0; index < word_count(set); index++)
        hash = yk_hash_integer(hash, words[index]);
    return (int)(hash % 999999937);
}

/* Under the lock. Gives NULL without memory. */
static yk_specialisation *add(yk_variant_set *set, const int64_t *words)
{
    const size_t bytes = (size_t)word_count(set) * sizeof *words;
    yk_specialisation *made = calloc(1, sizeof *made + bytes);
    if (!made)
        return NULL;
    generalise(set, memcpy(made->words, words, bytes));
    made->key = key_of(set, made->words);
    set->specialisations[set->count] = made;
    atomic_store_explicit(&set->count, set->count + 1, memory_order_release);
    for (int index = 0; index < set->count - 1; index++) {
        yk_specialisation *earlier = set->specialisations[index];
        if (earlier->compiled_count == 0 && is_sibling(set, earlier, words) &&
            set->count <= MOST_WITH_CONSTANTS &&
            agrees(made->words, earlier->words, 0, word_count(set)))
            atomic_store_explicit(&earlier->is_retired, true, memory_order_relaxed);
    }
    return made;
}

/* Under the lock. Leaves the search NULL without memory. */
static void find_or_add(yk_variant_set *set, const int64_t *words, yk_search_context *at)
{
    at->specialisation = find(set, words);
    if (!at->specialisation)
        at->specialisation = add(set, words);
    if (!at->specialisation)
        return;
    at->search = at->specialisation->searches[at->launch_class];
    if (at->search)
        return;
    at->search = aligned_alloc(CACHE_LINE, (sizeof *at->search / CACHE_LINE + 1) * CACHE_LINE);
    if (!at->search)
        return;
    *at->search = (yk_search){.period = 1};
    at->specialisation->searches[at->launch_class] = at->search;
}

static yk_search_context context_of(yk_variant_set *set, int launch_class)
{
    return (yk_search_context){.searcher = &set->searcher,
                               .launch_class = launch_class,
                               .can_jam = can_jam(set),
                               .specialise = specialise,
                               .set = set};
}

void yk_variant_set_visit(yk_variant_set *set,
                          void (*visit)(const yk_search_context *search, void *context),
                          void *context)
{
    for (int index = 0; index < set->count; index++)
        for (int launch_class = 0; launch_class < YK_LAUNCH_CLASSES; launch_class++) {
            yk_search_context at = context_of(set, launch_class);
            at.specialisation = set->specialisations[index];
            at.search = at.specialisation->searches[launch_class];
            if (at.search)
                visit(&at, context);
        }
}

/* ---- Calls ---- */

typedef struct call {
    yk_variant_set *set;
    const yk_loop *const *loops;
    bool in_tile;
    yk_fallback fallback;
} call;

static yk_status run(const call *of, const yk_launch *launches, yk_c_entry entry, bool is_best)
{
    if (entry && entry(launches) == 0)
        return YK_OK;
    return of->fallback(of->loops, launches, of->set->loops.count, of->in_tile, is_best);
}

/* Each size is 16 times the one before. */
static int class_of(const call *of, const yk_launch *launch)
{
    const yk_range *whole = &of->loops[0]->range;
    yk_locality locality = YK_IN_TILE;
    if (!of->in_tile)
        locality = iterations_of(&whole->box, whole->step) > of->set->cached_iterations
                       ? YK_IN_MEMORY
                       : YK_IN_CACHE;
    const int digits = 63 - __builtin_clzll((uint64_t)iterations_of(&launch->range, launch->step));
    return (int)locality * YK_LAUNCH_SIZES + (int)yk_clamp(digits / 4 - 1, 0, YK_LAUNCH_SIZES - 1);
}

/* Slices would change what a value reads, or cost a private copy each. A loop that reduces is not
 * cut until it is known to be long, so that a short one is rounded the same way every time. */
static int64_t slices_for(const call *of, const yk_search *search, const yk_launch *launch)
{
    const yk_c_loops *loops = &of->set->loops;
    const double iterations = (double)iterations_of(&launch->range, launch->step);
    const double seconds = search->rate * iterations;
    if (search->rate > 0 && seconds < (search->is_duelling ? 2 : 4 * MOST_SLICES) * slice_seconds)
        return 1;
    for (int loop = 0; loop < loops->count; loop++)
        if (of->loops[loop]->writes_scalar)
            return 1;
    if (yk_c_has(loops, YK_PARAM_ARRAY_REDUCTION) || of->set->searcher.mode == YK_COMPILE_ALWAYS)
        return 1;
    if (search->rate == 0)
        return iterations < 1 << 16 || yk_c_has(loops, YK_PARAM_REDUCTION) ? 1 : MOST_SLICES;
    return seconds < MOST_SLICES * slice_seconds ? (int64_t)(seconds / slice_seconds) : MOST_SLICES;
}

/* Slices are multiples of what vectors and jammed rows take at once. */
static int64_t slice_length(const yk_launch *launch, int64_t slices)
{
    const int64_t count = count_along(&launch->range, launch->step, 0);
    const int64_t grain = launch->range.rank == 1 ? 256 : count >= 32 ? 8 : 1;
    if (slices == 1 || count <= grain)
        return yk_span_length(launch->range.axis[0]);
    return yk_ceil_div(yk_ceil_div(count, slices), grain) * grain * launch->step[0];
}

/* A body that may be jammed runs in short slices, so that a variant can soon take over. A jammed
 * nest gets long ones, over which it spreads its packing. */
static int64_t jam_slice_length(const call *of, const yk_search *search, const yk_trial *trial,
                                const yk_launch *launch)
{
    const yk_c_loops *loops = &of->set->loops;
    const int64_t count = count_along(&launch->range, launch->step, 0);
    const int64_t iterations = iterations_of(&launch->range, launch->step);
    const bool reduces =
        yk_c_has(loops, YK_PARAM_REDUCTION) || yk_c_has(loops, YK_PARAM_ARRAY_REDUCTION);
    bool may_cut = !of->loops[0]->writes_scalar && of->set->searcher.mode != YK_COMPILE_ALWAYS &&
                   (!reduces || iterations >= 1 << 16);
    YK_EACH_C_OPERAND(operand, loops)
    may_cut &= operand->param->kind != YK_PARAM_ARRAY_REDUCTION || !yk_c_is_widened(operand->param);
    const double rate = trial->entry ? search->rate : search->body_rate;
    const double slices = rate > 0 ? rate * (double)iterations / (4 * slice_seconds) : 256;
    if (!may_cut || slices < 2 || (trial->entry && !search->is_duelling))
        return yk_span_length(launch->range.axis[0]);
    const int64_t grain = trial->entry ? 128 : launch->range.rank == 1 ? 16 : 1;
    const int64_t most = reduces ? MOST_JAM_SLICES_OF_REDUCTION : count;
    const int64_t length = yk_ceil_div(count, slices < (double)most ? (int64_t)slices : most);
    return yk_ceil_div(length, grain) * grain * launch->step[0];
}

/* Its caller has taken the lock, and it gives the lock back. */
static yk_status run_timed(const call *of, const yk_search_context *at, const yk_launch *launches)
{
    yk_lock *lock = of->set->lock;
    yk_trial trial = yk_search_begin_trial(at);
    int64_t length = slice_length(launches, slices_for(of, at->search, launches));
    const int64_t end = launches->range.axis[0].end;
    yk_launch slices[YK_C_MOST_LOOPS];
    memcpy(slices, launches, (size_t)of->set->loops.count * sizeof *slices);
    yk_status status = YK_OK;
    for (int64_t begin = launches->range.axis[0].begin; status == YK_OK && begin < end;
         begin += length) {
        if (at->can_jam)
            length = jam_slice_length(of, at->search, &trial, launches);
        for (int loop = 0; loop < of->set->loops.count; loop++)
            slices[loop].range.axis[0] =
                (yk_span){begin, begin + length < end ? begin + length - slices->step[0] + 1 : end};
        yk_lock_give(lock);
        const double start = yk_clock_seconds();
        status = run(of, slices, trial.entry, trial.weight == 0);
        const double seconds = yk_clock_seconds() - start;
        yk_lock_take(lock);
        yk_search_end_trial(at->search, &trial, seconds,
                            (double)iterations_of(&slices->range, slices->step));
        if (begin + length < end)
            trial = yk_search_begin_trial(at);
    }
    yk_lock_give(lock);
    return status;
}

/* A worker that finds the lock taken does not wait, unless loops are to wait for their variants. */
__attribute__((noinline)) static yk_status run_and_learn(const call *of, const yk_launch *launches,
                                                         const int64_t *words, int launch_class,
                                                         const yk_search *known)
{
    yk_variant_set *set = of->set;
    if (!known || set->searcher.mode >= YK_COMPILE_AND_WAIT || (can_jam(set) && !known->entry))
        yk_lock_take(set->lock);
    else if (!yk_lock_try(set->lock))
        return run(of, launches, atomic_load_explicit(&known->entry, memory_order_acquire), false);
    yk_search_context at = context_of(set, launch_class);
    at.loop_iterations = (double)iterations_of(&of->loops[0]->range.box, of->loops[0]->range.step);
    find_or_add(set, words, &at);
    if (at.search)
        return run_timed(of, &at, launches);
    yk_lock_give(set->lock);
    return run(of, launches, NULL, false);
}

/* By chance, so that no loop of a repeated sequence is always passed over. */
static bool is_sampled(uint32_t period)
{
    static _Thread_local uint32_t state;
    state = state * 1664525 + 1013904223;
    return (state >> 16 & (period - 1)) == 0;
}

static bool shares_as_compiled(const yk_c_loops *loops, const yk_launch *launches)
{
    YK_EACH_C_OPERAND(operand, loops)
    {
        const yk_c_operand *owner = &loops->operands[operand->owner];
        const yk_view *view = &launches[operand->loop].views[operand->position];
        const yk_view *owners = &launches[owner->loop].views[owner->position];
        if (operand != owner && (view->data != owners->data || view->offset != owners->offset ||
                                 memcmp(view->stride, owners->stride, sizeof view->stride) != 0))
            return false;
    }
    return true;
}

yk_status yk_variant_set_call(yk_variant_set *set, const yk_loop *const *loops,
                              const yk_launch *launches, bool in_tile, yk_fallback fallback)
{
    const call of = {set, loops, in_tile, fallback};
    if (set->has_sharing && !shares_as_compiled(&set->loops, launches))
        return run(&of, launches, NULL, true);
    int64_t words[MOST_WORDS];
    read_words(set, launches, words);
    const int launch_class = class_of(&of, launches);
    const yk_specialisation *specialisation = find(set, words);
    const yk_search *search =
        specialisation
            ? atomic_load_explicit(&specialisation->searches[launch_class], memory_order_acquire)
            : NULL;
    const uint32_t period =
        search ? atomic_load_explicit(&search->period, memory_order_relaxed) : 1;
    if (!search || (period > 0 && is_sampled(period)))
        return run_and_learn(&of, launches, words, launch_class, search);
    return run(&of, launches, atomic_load_explicit(&search->entry, memory_order_acquire),
               period == 0);
}
