#include "plan/tiling/tile_tuner.h"

#include "plan/tiling/notes.h"
#include "plan/tiling/tile_shape.h"
#include "plan/tiling/trapezoids.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    TOP_RUNG = 4, /* no tiles */
    FIRST_REST = 2,
    REMEMBERED_REST = 64,
    LONGEST_REST = 1024,
    SAMPLES = 2
};

/* Of the core's own cache: the lowest rung. */
static const double inner_part = 0.6;
/* The highest rung with tiles, as a part of the core's share of the outermost cache. */
static const double outer_part = 1.2;
/* With less traffic than this, memory's part of the time is too small to matter. */
static const double little_traffic = 0.125;
static const double least_gain = 1.04;
/* A rival that is this much slower gets no second try. */
static const double clear_loss = 1.25;

static double shape_on(const yk_loop_chain *chain, const yk_machine *machine, int rung,
                       yk_tile_shape *shape)
{
    const double lowest = inner_part * (double)machine->inner_cache_bytes,
                 highest = fmax(outer_part * (double)machine->cache_bytes, 4 * lowest);
    *shape = yk_tile_shape_of_whole();
    return rung == TOP_RUNG
               ? 1
               : yk_tile_shape_for(chain, lowest * pow(highest / lowest, rung / (TOP_RUNG - 1.0)),
                                   shape);
}

/* The lowest that is about as good as the second highest, which is sure to fit. */
static int first_rung(const yk_loop_chain *chain, const yk_machine *machine)
{
    yk_tile_shape shape;
    const double enough =
        fmax(little_traffic, 1.25 * shape_on(chain, machine, TOP_RUNG - 2, &shape));
    int rung = 0;
    while (rung < TOP_RUNG - 2 && shape_on(chain, machine, rung, &shape) > enough)
        rung++;
    return rung;
}

/* The same in every run, and for windows that start at different loops of a period. */
static uint64_t key_of(const yk_loop_chain *chain)
{
    uint64_t kernels = 0;
    YK_EACH(const yk_chained_loop, each, chain->loops) {
        const yk_chained_loop *first = chain->loops.items;
        while (first->loop->kernel != each->loop->kernel)
            first++;
        kernels += first == each ? yk_hash_text(YK_HASH_START, each->loop->kernel->source.name) : 0;
    }
    uint64_t key = yk_hash_integer(yk_hash_text(YK_HASH_START, "tiles"), (int64_t)kernels);
    for (int axis = 0; axis < chain->whole.rank; axis++)
        key = yk_hash_integer(key, yk_span_length(chain->whole.axis[axis]));
    return yk_hash_integer(yk_hash_integer(key, chain->worker_count),
                           llround(2 * log2((double)chain->loops.count)));
}

static yk_tile_contest *find_contest(yk_tile_tuner *tuner, uint64_t key)
{
    for (yk_tile_contest *each = tuner->contests; each < tuner->contests + YK_TILE_CONTESTS; each++)
        if (each->key == key)
            return each;
    return NULL;
}

static yk_tile_contest *begin_contest(yk_tile_tuner *tuner, const yk_machine *machine,
                                      const yk_store *store, const yk_loop_chain *chain)
{
    size_t count = 0;
    const uint64_t key = key_of(chain);
    const double *kept = yk_store_find(store, key, &count);
    const bool is_known = count == 1 && kept[0] >= 0 && kept[0] <= TOP_RUNG;
    yk_tile_contest *contest = &tuner->contests[tuner->begun++ % YK_TILE_CONTESTS];
    *contest = (yk_tile_contest){.key = key,
                                 .best = is_known ? (int)kept[0] : first_rung(chain, machine),
                                 .step = 1,
                                 .rest = is_known ? REMEMBERED_REST : FIRST_REST};
    contest->next_rest = 4 * contest->rest;
    return contest;
}

static void begin_trials(yk_tile_contest *contest, int step)
{
    contest->step = step;
    contest->samples[0] = contest->samples[1] = 0;
}

/* Whole loops are not worth a try if they would come from memory, and tiles save much of that. */
static int highest_rung(const yk_loop_chain *chain, const yk_machine *machine)
{
    yk_tile_shape shape;
    return yk_chain_bytes(chain) / chain->worker_count / 4 > machine->cache_bytes &&
                   shape_on(chain, machine, TOP_RUNG - 1, &shape) < 0.5
               ? TOP_RUNG - 1
               : TOP_RUNG;
}

/* The next rung that way that has another shape; or -1. */
static int rival_of(const yk_tile_contest *contest, const yk_machine *machine,
                    const yk_loop_chain *chain, yk_tile_shape *shape)
{
    const int highest = highest_rung(chain, machine);
    for (int rung = contest->best + contest->step; rung >= 0 && rung <= highest;
         rung += contest->step > 0 ? 1 : -1) {
        shape_on(chain, machine, rung, shape);
        if (memcmp(shape, &chain->shape, sizeof *shape) != 0)
            return rung;
    }
    return -1;
}

static void reject_rival(yk_tile_contest *contest)
{
    begin_trials(contest, contest->step > 0 ? -1 : 1);
    if (++contest->losses < 2)
        return;
    contest->losses = 0;
    contest->rest = contest->next_rest;
    contest->next_rest = yk_min(4 * contest->next_rest, LONGEST_REST);
}

void yk_tile_tuner_choose(yk_tile_tuner *tuner, const yk_machine *machine, const yk_store *store,
                          yk_loop_chain *chain)
{
    chain->shape = yk_tile_shape_of_whole();
    if (!chain->is_tiled)
        return;
    yk_tile_contest *contest = find_contest(tuner, key_of(chain));
    contest = contest ? contest : begin_contest(tuner, machine, store, chain);
    chain->shape_number = contest->best;
    shape_on(chain, machine, contest->best, &chain->shape);
    if (contest->rest > 0) {
        contest->rest--;
        return;
    }
    contest->has_rival_next = !contest->has_rival_next;
    yk_tile_shape shape;
    const int rival = rival_of(contest, machine, chain, &shape);
    if (rival < 0) {
        reject_rival(contest);
    } else if (contest->has_rival_next) {
        contest->step = rival - contest->best;
        chain->shape_number = rival;
        chain->shape = shape;
    }
}

/* 0 if some of it did not run. */
static double seconds_per_iteration(const yk_loop_chain *chain)
{
    double seconds = 0, iterations = 0;
    YK_EACH(yk_trapezoid *const, trapezoid, chain->trapezoids)
        for (size_t index = 0; index < (*trapezoid)->part_count; index++) {
            const yk_command *command = (*trapezoid)->parts[index].command;
            if (!command->outcome.done)
                return 0;
            seconds += yk_command_seconds(command);
            iterations += (double)yk_box_volume(&command->run.chunk.box);
        }
    return iterations > 0 ? seconds / iterations : 0;
}

static void describe(const yk_loop_chain *chain)
{
    char text[sizeof(yk_optimisation){0}.detail], sizes[80];
    if (chain->shape_number == TOP_RUNG) {
        YK_EACH(const yk_chained_loop, each, chain->loops)
            yk_kernel_note(each->loop->kernel, YK_TILED, false, "whole loops were faster");
        return;
    }
    int length = 0;
    for (int axis = 0; axis < chain->whole.rank; axis++)
        length += snprintf(
            sizes + length, sizeof sizes - (size_t)length, "%s%lld", axis > 0 ? " x " : "",
            (long long)yk_min(chain->shape.size[axis], yk_span_length(chain->whole.axis[axis])));
    snprintf(text, sizeof text, "%s iterations, in a chain of %d loop%s", sizes,
             (int)chain->loops.count, chain->loops.count == 1 ? "" : "s");
    YK_EACH(const yk_chained_loop, each, chain->loops)
        yk_kernel_note(each->loop->kernel, YK_TILED, true, text);
}

static void judge(yk_tile_contest *contest, yk_store *store, const yk_loop_chain *chain)
{
    const double best = contest->least[0], rival = contest->least[1];
    const int samples = (int)yk_min(contest->samples[0], contest->samples[1]);
    if (samples < (rival > clear_loss * best ? 1 : SAMPLES))
        return;
    if (least_gain * rival < best) {
        contest->best += contest->step;
        contest->losses = 1;
        begin_trials(contest, contest->step > 0 ? 1 : -1);
    } else {
        reject_rival(contest);
    }
    yk_store_put(store, contest->key, chain->loops.items[0].loop->kernel->source.name,
                 &(double){contest->best}, 1);
}

void yk_tile_tuner_record(yk_tile_tuner *tuner, yk_store *store, const yk_loop_chain *chain)
{
    yk_tile_contest *contest = chain->is_tiled ? find_contest(tuner, key_of(chain)) : NULL;
    const double seconds = contest ? seconds_per_iteration(chain) : 0;
    if (!contest || seconds == 0)
        return;
    const bool is_rival = chain->shape_number != contest->best;
    if (!is_rival)
        describe(chain);
    if (contest->rest > 0 || (is_rival && chain->shape_number != contest->best + contest->step))
        return;
    double *least = &contest->least[is_rival];
    *least = contest->samples[is_rival]++ > 0 ? fmin(*least, seconds) : seconds;
    judge(contest, store, chain);
}
