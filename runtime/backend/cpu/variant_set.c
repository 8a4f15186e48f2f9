#include "backend/cpu/variant_set.h"

#include "backend/cpu/slices.h"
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
    MOST_WORDS = STRIDES + YK_C_MOST_OPERANDS * YK_MAX_AXES + 2 * YK_MAX_LOOP_AXES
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
    CACHE_LINE = 64
};

/* ---- Lifetime ---- */

static bool is_integer_value(const yk_c_operand *operand)
{
    return operand->param->kind == YK_PARAM_VALUE && operand->param->type < YK_F32;
}

static int source_count(const yk_variant_set *set)
{
    return set->stride_count + set->value_count + set->planes_count;
}

static void add_source(yk_variant_set *set, const yk_c_operand *operand, int64_t axis)
{
    set->sources[source_count(set)] =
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
    set->can_jam = yk_c_jam_count(loops) > 0;
    YK_EACH_C_OPERAND(operand, &set->loops)
    if (yk_c_owns_elements(&set->loops, operand)) {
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
    YK_EACH_C_OPERAND(operand, &set->loops)
    if (yk_c_has_planes(&set->loops, operand)) {
        add_source(set, operand, 0);
        set->planes_count++;
    }
    set->span_count = yk_c_tests_indices(loops) ? loops->rank : 0;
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

static int word_count(const yk_variant_set *set)
{
    return STRIDES + source_count(set) + 2 * set->span_count;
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

static void read_words(const yk_variant_set *set, const yk_box *whole, const yk_launch *launches,
                       int64_t *words)
{
    const int last = launches->range.rank - 1;
    const int64_t length = yk_count_along(&launches->range, launches->step, last);
    words[KIND] = (launches->step[last] == 1 ? HAS_UNIT_STEP : 0) |
                  (last > 0 && length < THIN_ROW ? HAS_THIN_ROWS : 0);
    words[ROW_LENGTH] =
        last > 0 && (length <= LONGEST_CONSTANT_ROW || set->can_jam) ? length : YK_C_VARIES;
    for (int axis = 0; axis < YK_MAX_LOOP_AXES; axis++)
        words[STEPS + axis] = axis <= last ? launches->step[axis] : 1;
    const yk_word_source *source = set->sources;
    words += STRIDES;
    for (int left = set->stride_count; left > 0; left--, source++)
        *words++ = launches[source->loop].views[source->position].stride[source->axis];
    for (int left = set->value_count; left > 0; left--, source++)
        *words++ = bits_of(launches[source->loop].views[source->position].data, source->axis);
    for (int left = set->planes_count; left > 0; left--, source++) {
        const yk_span planes = launches[source->loop].views[source->position].box.axis[0];
        *words++ = planes.begin == 0 && planes.end > 0 && planes.end <= YK_C_MOST_PLANES
                       ? planes.end
                       : YK_C_VARIES;
    }
    for (int axis = 0; axis < set->span_count; axis++) {
        *words++ = whole->axis[axis].begin;
        *words++ = whole->axis[axis].end;
    }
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
    const yk_word_source *source = set->sources;
    words += STRIDES;
    for (int left = set->stride_count; left > 0; left--, source++)
        loops->operands[source->operand].stride[source->axis] = *words++;
    for (int left = set->value_count; left > 0; left--, source++)
        loops->operands[source->operand].value = *words++;
    for (int left = set->planes_count; left > 0; left--, source++)
        loops->operands[source->operand].planes = *words++;
    for (int axis = 0; axis < set->span_count; axis++, words += 2)
        if (words[0] != YK_C_VARIES && words[1] != YK_C_VARIES)
            loops->whole[axis] = (yk_span){words[0], words[1]};
}

/* ---- Specialisations ---- */

static bool agrees(const int64_t *constants, const int64_t *words, int first, int end)
{
    for (int index = first; index < end; index++)
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): all have been read */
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
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): none below the count is NULL */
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

/* An array with more axes than the loop is taken to have them first, as planes. */
static int64_t bytes_of_iteration(const yk_c_loops *loops, const yk_launch *launches)
{
    int64_t sum = 0;
    YK_EACH_C_OPERAND(operand, loops)
    if (yk_c_owns_elements(loops, operand) && operand->rank >= loops->rank) {
        const yk_box *box = &launches[operand->loop].views[operand->position].box;
        int64_t bytes = yk_type_size(operand->param->type);
        for (int axis = 0; axis < operand->rank - loops->rank; axis++)
            bytes *= yk_clamp(yk_span_length(box->axis[axis]), 1, YK_C_MOST_PLANES);
        sum += bytes;
    }
    return yk_max(sum, 1);
}

/* Under the lock. Gives NULL without memory. */
static yk_specialisation *add(yk_variant_set *set, const yk_launch *launches, const int64_t *words)
{
    const size_t bytes = (size_t)word_count(set) * sizeof *words;
    yk_specialisation *made = calloc(1, sizeof *made + bytes);
    if (!made)
        return NULL;
    generalise(set, memcpy(made->words, words, bytes));
    made->key = key_of(set, made->words);
    made->cached_iterations = set->searcher.cache_bytes / bytes_of_iteration(&set->loops, launches);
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

/* Under the lock. Returns false without memory. */
static bool add_search(yk_search_context *at)
{
    at->search = aligned_alloc(CACHE_LINE, (sizeof *at->search / CACHE_LINE + 1) * CACHE_LINE);
    if (!at->search)
        return false;
    *at->search = (yk_search){.period = 1};
    at->specialisation->searches[at->launch_class] = at->search;
    return true;
}

static yk_search_context context_of(yk_variant_set *set, yk_specialisation *specialisation,
                                    int launch_class)
{
    return (yk_search_context){.searcher = &set->searcher,
                               .specialisation = specialisation,
                               .search = specialisation->searches[launch_class],
                               .launch_class = launch_class,
                               .can_jam = set->can_jam,
                               .specialise = specialise,
                               .set = set};
}

void yk_variant_set_visit(yk_variant_set *set,
                          void (*visit)(const yk_search_context *search, void *context),
                          void *context)
{
    for (int index = 0; index < set->count; index++)
        for (int launch_class = 0; launch_class < YK_LAUNCH_CLASSES; launch_class++) {
            const yk_search_context at = context_of(set, set->specialisations[index], launch_class);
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
static int class_of(const call *of, const yk_specialisation *specialisation,
                    const yk_launch *launch)
{
    const yk_range *whole = &of->loops[0]->range;
    yk_locality locality = YK_IN_TILE;
    if (!of->in_tile)
        locality =
            yk_iterations_from(&whole->box, whole->step, 0) > specialisation->cached_iterations
                ? YK_IN_MEMORY
                : YK_IN_CACHE;
    const int digits =
        63 - __builtin_clzll((uint64_t)yk_iterations_from(&launch->range, launch->step, 0));
    return (int)locality * YK_LAUNCH_SIZES + (int)yk_clamp(digits / 4 - 1, 0, YK_LAUNCH_SIZES - 1);
}

/* A later slice would see what an earlier one has written to a value's scalar. */
static bool may_slice(const call *of)
{
    for (int loop = 0; loop < of->set->loops.count; loop++)
        if (of->loops[loop]->writes_scalar)
            return false;
    return of->set->searcher.mode != YK_COMPILE_ALWAYS;
}

/* Its caller has taken the lock, and it gives the lock back. */
static yk_status run_timed(const call *of, const yk_search_context *at, const yk_launch *launches)
{
    yk_lock *lock = of->set->lock;
    yk_trial trial = yk_search_begin_trial(at);
    const int64_t end = launches->range.axis[0].end;
    yk_launch slices[YK_C_MOST_LOOPS];
    memcpy(slices, launches, (size_t)of->set->loops.count * sizeof *slices);
    yk_status status = YK_OK;
    for (int64_t begin = launches->range.axis[0].begin, length = 0; status == YK_OK && begin < end;
         begin += length) {
        length = may_slice(of) ? yk_slice_length(&of->set->loops, at->search, &trial, launches)
                               : end - begin;
        for (int loop = 0; loop < of->set->loops.count; loop++)
            slices[loop].range.axis[0] =
                (yk_span){begin, begin + length < end ? begin + length - slices->step[0] + 1 : end};
        yk_lock_give(lock);
        const double start = yk_clock_seconds();
        status = run(of, slices, trial.entry, trial.weight == 0);
        const double seconds = yk_clock_seconds() - start;
        yk_lock_take(lock);
        yk_search_end_trial(at->search, &trial, seconds,
                            (double)yk_iterations_from(&slices->range, slices->step, 0));
        if (begin + length < end)
            trial = yk_search_begin_trial(at);
    }
    yk_lock_give(lock);
    return status;
}

/* A worker that finds the lock taken does not wait, unless loops are to wait for their variants, or
 * a whole launch of the compiled-in body might take far longer. */
__attribute__((noinline)) static yk_status run_and_learn(const call *of, const yk_launch *launches,
                                                         const int64_t *words,
                                                         const yk_search *known)
{
    yk_variant_set *set = of->set;
    if (!known || set->searcher.mode >= YK_COMPILE_AND_WAIT || (set->can_jam && !known->entry))
        yk_lock_take(set->lock);
    else if (!yk_lock_try(set->lock))
        return run(of, launches, atomic_load_explicit(&known->entry, memory_order_acquire), false);
    yk_specialisation *specialisation = find(set, words);
    specialisation = specialisation ? specialisation : add(set, launches, words);
    yk_search_context at = {0};
    if (specialisation)
        at = context_of(set, specialisation, class_of(of, specialisation, launches));
    at.loop_iterations =
        (double)yk_iterations_from(&of->loops[0]->range.box, of->loops[0]->range.step, 0);
    if (at.search || (specialisation && add_search(&at)))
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
    read_words(set, &loops[0]->range.box, launches, words);
    const yk_specialisation *specialisation = find(set, words);
    const yk_search *search =
        specialisation ? atomic_load_explicit(
                             &specialisation->searches[class_of(&of, specialisation, launches)],
                             memory_order_acquire)
                       : NULL;
    const uint32_t period =
        search ? atomic_load_explicit(&search->period, memory_order_relaxed) : 1;
    if (!search || (period > 0 && is_sampled(period)))
        return run_and_learn(&of, launches, words, search);
    return run(&of, launches, atomic_load_explicit(&search->entry, memory_order_acquire),
               period == 0);
}
