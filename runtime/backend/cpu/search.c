#include "backend/cpu/search.h"

#include "base/clock.h"
#include "base/hash.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A search has its nth trial when its launches have taken this many seconds, times n squared. */
static const double trial_seconds = 0.02;
/* A loop that has not been seen to repeat must have taken this many. */
static const double single_loop_seconds = 0.5;
/* About what a compilation takes, which a hurried one takes from the program. */
static const double compilation_seconds = 0.1, seconds_per_byte_of_source = 3e-5;
/* The part of a loop's time that may go to hurrying its next variant. A program that runs a second
 * time is likely to run often. */
static const struct {
    double in_this_run, in_a_later_run;
} allowances[] = {[YK_GAINS_LITTLE] = {0.02, 0.05},
                  [YK_GAINS_SOME] = {0.04, 0.15},
                  [YK_GAINS_MUCH] = {0.125, 0.5},
                  [YK_GAINS_MANY_TIMES] = {0.75, 4}};
/* No change to a variant that is this much slower than the compiled-in body will win. */
static const double hopeless_ratio = 2;
/* Between timed launches, so that the clock and the lock cost nothing to speak of. */
static const double sampling_seconds = 2e-4;

enum {
    REPEATS = 4,
    LONGEST_PERIOD = 1024,
    FORCED_VARIANTS = 2 /* of each specialisation, under YOKE_COMPILE=always */
};

static bool waits(const yk_searcher *searcher)
{
    return searcher->mode >= YK_COMPILE_AND_WAIT;
}

/* ---- Variants ---- */

static yk_c_options options_of(const yk_search_context *at, const yk_c_loops *loops)
{
    yk_searcher *searcher = at->searcher;
    yk_c_options options = {.may_stream = at->launch_class / YK_LAUNCH_SIZES == YK_IN_MEMORY ||
                                          searcher->mode == YK_COMPILE_ALWAYS};
    searcher->lacks_compiler = true;
    for (yk_compiler_family family = 0; family < YK_COMPILER_FAMILIES; family++) {
        const bool exists = yk_c_compiler_has(searcher->compiler, family, yk_c_is_cpp(loops));
        options.families[family] = exists && !searcher->has_failed[family];
        searcher->lacks_compiler &= !exists;
    }
    return options;
}

/* Gives NULL without room or memory. */
static yk_compiled *request(const yk_search_context *at, const yk_c_loops *loops,
                            const yk_c_recipe *recipe)
{
    yk_specialisation *owner = at->specialisation;
    const int code = yk_c_recipe_code(recipe);
    for (int index = 0; index < owner->compiled_count; index++)
        if (owner->compiled[index].recipe == code)
            return &owner->compiled[index];
    char *text = NULL;
    if (owner->compiled_count == YK_MOST_COMPILED || yk_c_generate(loops, recipe, &text) != YK_OK)
        return NULL;
    const yk_c_words flags = yk_c_recipe_flags(loops, recipe);
    const yk_c_job job = {
        .text = text, .flags = flags.text, .family = recipe->family, .is_cpp = yk_c_is_cpp(loops)};
    yk_c_library *library = yk_c_library_request(at->searcher->compiler, &job);
    const double cost = compilation_seconds + seconds_per_byte_of_source * (double)strlen(text);
    free(text);
    if (!library)
        return NULL;
    owner->compiled[owner->compiled_count] =
        (yk_compiled){.recipe = code, .library = library, .cost = cost};
    return &owner->compiled[owner->compiled_count++];
}

/* A compiler that has refused the bodies once would refuse them in every plain nest. */
static yk_c_library_state load(yk_searcher *searcher, yk_compiled *compiled)
{
    const yk_c_library_state state = waits(searcher) ? yk_c_library_wait(compiled->library)
                                                     : yk_c_library_poll(compiled->library);
    if (state == YK_LIBRARY_LOADED && !compiled->entry)
        *(void **)&compiled->entry = yk_c_library_symbol(compiled->library, YK_C_ENTRY_NAME);
    if (state == YK_LIBRARY_FAILED) {
        const yk_c_recipe recipe = yk_c_recipe_of(compiled->recipe);
        searcher->has_failed[recipe.family] |= !recipe.jam;
        searcher->failure = searcher->failure ? searcher->failure : compiled->library;
    }
    return state == YK_LIBRARY_LOADED && !compiled->entry ? YK_LIBRARY_FAILED : state;
}

static void crown(yk_search *search, yk_compiled *champion)
{
    search->champion = champion;
    atomic_store_explicit(&search->entry, champion->entry, memory_order_release);
}

/* ---- Earlier runs ---- */

static void recall(const yk_search_context *at, const yk_progress *progress)
{
    yk_search *search = at->search;
    search->inherited = 1e-6 * progress->credit;
    if (!progress->winner) {
        search->change = progress->change;
        return;
    }
    yk_c_loops loops;
    at->specialise(at->set, at->specialisation, &loops);
    const yk_c_options options = options_of(at, &loops);
    const yk_c_recipe recipe = yk_c_recipe_of(progress->winner);
    if (yk_c_recipe_is_valid(&loops, &options, &recipe))
        search->challenger = request(at, &loops, &recipe);
    search->is_recalling = search->challenger != NULL;
    search->promise = yk_c_recipe_promise(&loops, &recipe);
    search->change = search->is_recalling ? progress->change : 0;
}

static void begin(const yk_search_context *at)
{
    at->search->has_begun = true;
    at->search->speedup = 1;
    YK_EACH(const yk_progress, progress, *at->searcher->remembered)
        if (progress->key == at->specialisation->key && progress->launch_class == at->launch_class)
            recall(at, progress);
}

static bool is_compiling(const yk_search *search)
{
    return search->challenger &&
           yk_c_library_poll(search->challenger->library) == YK_LIBRARY_PENDING;
}

void yk_search_finish(const yk_search_context *at, double deadline)
{
    const yk_search *search = at->search;
    if (!is_compiling(search) || !search->challenger->is_hurried || search->inherited == 0)
        return;
    while (is_compiling(search) && yk_clock_seconds() < deadline)
        usleep(10000);
}

static double credit_of(const yk_search_context *at)
{
    const yk_search *search = at->search;
    if (!is_compiling(search))
        return 0;
    return fmax(search->inherited - search->spent, 0) +
           allowances[search->promise].in_a_later_run * search->seconds / at->searcher->core_count;
}

/* A search that lacked a compiler has shown nothing about the variants. */
bool yk_search_progress(const yk_search_context *at, yk_progress *progress)
{
    const yk_search *search = at->search;
    const bool has_news = search->trials > 0 && (search->champion || search->runner_up);
    if (at->searcher->mode == YK_COMPILE_ALWAYS || (!has_news && !search->challenger))
        return false;
    const yk_compiled *winner = search->is_recalling ? search->challenger : search->champion;
    *progress =
        (yk_progress){at->specialisation->key, at->launch_class, winner ? winner->recipe : 0,
                      search->change - (search->challenger && !search->is_recalling),
                      (int)(1e6 * fmin(credit_of(at), 100))};
    return true;
}

/* ---- Challengers ---- */

/* What its launches have taken, or what one loop will take unless it is jammed. */
static double seconds_at_stake(const yk_search_context *at)
{
    const yk_search *search = at->search;
    const bool foresees = at->can_jam && !search->champion && !search->runner_up;
    return fmax(search->seconds, foresees ? search->least_body_rate * at->loop_iterations : 0);
}

static bool has_earned_trial(const yk_search_context *at)
{
    yk_search *search = at->search;
    const double next = search->trials + 1;
    if (search->has_earned && waits(at->searcher))
        return true;
    if (seconds_at_stake(at) < trial_seconds * next * next)
        return false;
    return search->has_earned = search->has_earned ||
                                search->iterations >= REPEATS * at->loop_iterations ||
                                seconds_at_stake(at) >= single_loop_seconds;
}

static void find_challenger(const yk_search_context *at)
{
    yk_search *search = at->search;
    yk_c_loops loops;
    at->specialise(at->set, at->specialisation, &loops);
    const yk_c_options options = options_of(at, &loops);
    const bool is_close = search->runner_up && search->runner_up_ratio < hopeless_ratio;
    const yk_compiled *leader = search->champion ? search->champion
                                : is_close       ? search->runner_up
                                                 : NULL;
    const yk_c_recipe best = yk_c_recipe_of(leader ? leader->recipe : 0);
    while (!search->challenger && search->change < YK_C_CHANGES) {
        yk_c_recipe recipe;
        if (yk_c_recipe_change(&loops, &options, leader ? &best : NULL, search->change++,
                               &recipe) &&
            (!leader || yk_c_recipe_code(&recipe) != leader->recipe)) {
            search->challenger = request(at, &loops, &recipe);
            search->promise = search->champion || is_close ? YK_GAINS_LITTLE
                                                           : yk_c_recipe_promise(&loops, &recipe);
        }
    }
    search->trials += search->challenger != NULL;
}

/* A compilation may take a core from the program once the time that variants have saved, or that
 * this one would have saved, pays for it. */
static void hurry_if_repaid(const yk_search_context *at)
{
    yk_search *search = at->search;
    const double earned =
        allowances[search->promise].in_this_run * seconds_at_stake(at) + search->saved_seconds / 2;
    if (search->challenger->is_hurried ||
        !yk_c_library_needs_compiler(search->challenger->library) ||
        search->inherited + earned / at->searcher->core_count - search->spent <
            search->challenger->cost)
        return;
    yk_c_library_hurry(search->challenger->library);
    search->challenger->is_hurried = true;
    search->spent += search->challenger->cost;
}

/* Returns whether there may be more to do at once. */
static bool step(const yk_search_context *at)
{
    yk_search *search = at->search;
    if (!search->challenger && search->change < YK_C_CHANGES && has_earned_trial(at))
        find_challenger(at);
    if (!search->challenger || search->is_duelling)
        return false;
    const yk_c_library_state state = load(at->searcher, search->challenger);
    if (state == YK_LIBRARY_PENDING) {
        hurry_if_repaid(at);
        return false;
    }
    if (state == YK_LIBRARY_LOADED && !search->is_recalling) {
        search->duel = (yk_duel){0};
        search->is_duelling = true;
        return false;
    }
    if (state == YK_LIBRARY_LOADED)
        crown(search, search->challenger);
    else if (!search->champion && search->is_recalling)
        search->change = 0;
    search->is_recalling = false;
    search->challenger = NULL;
    return true;
}

/* ---- YOKE_COMPILE=always ---- */

/* The changes are picked by a hash, so that over many loops every kind of variant has its turn. */
static yk_compiled *request_any(const yk_search_context *at, int number)
{
    yk_c_loops loops;
    at->specialise(at->set, at->specialisation, &loops);
    const yk_c_options options = options_of(at, &loops);
    const uint64_t picks = yk_hash_word(yk_hash_word(0, (uint64_t)at->specialisation->key), 1);
    yk_c_recipe recipe = {0}, changed;
    bool found = false;
    for (int change = 0; change < YK_C_CHANGES; change++)
        if ((!found || (picks >> change & 1) == (uint64_t)number) &&
            yk_c_recipe_change(&loops, &options, found ? &recipe : NULL, change, &changed) &&
            (found || number == 0 || !changed.jam)) {
            recipe = changed;
            found = true;
        }
    return found ? request(at, &loops, &recipe) : NULL;
}

static yk_c_entry take_turn(const yk_search_context *at)
{
    yk_specialisation *owner = at->specialisation;
    if (owner->turns < FORCED_VARIANTS)
        request_any(at, (int)owner->turns);
    const uint64_t turn = owner->turns++;
    if (owner->compiled_count == 0)
        return NULL;
    yk_compiled *compiled = &owner->compiled[turn % (uint64_t)owner->compiled_count];
    if (load(at->searcher, compiled) == YK_LIBRARY_LOADED)
        at->search->champion = compiled;
    return compiled->entry;
}

/* ---- Trials ---- */

static bool has_ended(const yk_search *search)
{
    return search->change >= YK_C_CHANGES && !search->challenger;
}

yk_trial yk_search_begin_trial(const yk_search_context *at)
{
    yk_search *search = at->search;
    if (at->searcher->mode == YK_COMPILE_ALWAYS)
        return (yk_trial){.entry = take_turn(at)};
    if (!search->has_begun)
        begin(at);
    while (step(at))
        continue;
    yk_trial trial = {.entry = search->champion ? search->champion->entry : NULL,
                      .weight = atomic_load_explicit(&search->period, memory_order_relaxed)};
    if (search->is_duelling) {
        trial.challenger = search->challenger;
        trial.side = yk_duel_turn(&search->duel);
        trial.entry = trial.side == YK_CHALLENGER ? search->challenger->entry : trial.entry;
    }
    return trial;
}

/* A challenger must win by more than like versions differ. */
static void end_duel(yk_search *search, double ratio)
{
    if (ratio < 0.99) {
        crown(search, search->challenger);
        search->speedup /= ratio;
    } else if (!search->runner_up || ratio < search->runner_up_ratio) {
        search->runner_up = search->challenger;
        search->runner_up_ratio = ratio;
    }
    search->challenger = NULL;
    search->is_duelling = false;
}

/* A power of two. */
static uint32_t period_for(const yk_search *search, double seconds)
{
    if (has_ended(search))
        return 0;
    uint32_t period = 1;
    while (!search->is_duelling && period < LONGEST_PERIOD && period * seconds < sampling_seconds)
        period *= 2;
    return period;
}

/* Of two launches in a row, the quicker counts, since one may have lost its core for a while. */
void yk_search_end_trial(yk_search *search, const yk_trial *trial, double seconds,
                         double iterations)
{
    if (trial->weight == 0)
        return;
    const double usual = fmin(search->rate * iterations, seconds);
    search->rate = seconds / iterations;
    if (!trial->entry) {
        search->least_body_rate = fmin(search->body_rate, search->rate);
        search->body_rate = search->rate;
    }
    search->seconds += usual * trial->weight;
    search->saved_seconds += usual * trial->weight * (search->speedup - 1);
    search->iterations += iterations * trial->weight;
    if (search->is_duelling && trial->challenger == search->challenger) {
        const double ratio = yk_duel_record(&search->duel, trial->side, seconds, iterations);
        if (ratio > 0)
            end_duel(search, ratio);
    }
    const uint32_t period = period_for(search, usual > 0 ? usual : sampling_seconds);
    if (period != atomic_load_explicit(&search->period, memory_order_relaxed))
        atomic_store_explicit(&search->period, period, memory_order_relaxed);
}
