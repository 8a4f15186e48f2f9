#include "engine/replay.h"

#include "backend/launch.h"
#include "base/clock.h"
#include "engine/cast.h"
#include "engine/job.h"
#include "exec/spin.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* The shorter of two times is taken, since the first is cold and either may be interrupted. */
enum {
    TIMED_REPLAYS = 2
};

/* For the first guesses, from declared costs. */
static const double flop_per_second = 10e9, bytes_per_second = 10e9, launch_seconds = 100e-9;
/* Beside commands of this length, a submission's cost is lost in the noise. */
static const double long_command_seconds = 200e-6;
static const double most_spin_seconds = 1e-3;
static const useconds_t pause_microseconds = 50;

/* What sharing costs depends on how far apart the cores are, which on a virtual machine changes. So
 * if more cores promise less than this gain, one core is tried too, in two replays of every so
 * many. The first of the two refills its cache. */
static const double doubtful_gain = 4;
enum {
    TRIAL_PERIOD = 128,
    FIRST_TRIAL = TIMED_REPLAYS + 2
};

struct yk_replayer {
    const yk_script *script;
    double *seconds; /* by yk_script_index */
    yk_cast shared, solo;
    uint64_t replays, replays_learned_from;
    double expected_seconds;
};

/* ---- Preparing ---- */

static double seconds_of_work(const yk_cast *cast)
{
    double seconds = 0;
    for (int core = 0; core < cast->core_count; core++)
        seconds += cast->roles[core].seconds;
    return seconds;
}

static bool is_in_doubt(const yk_replayer *replayer)
{
    const yk_cast *shared = &replayer->shared;
    const size_t count = replayer->script->batch.commands.count;
    const double work = seconds_of_work(shared);
    return replayer->replays == TIMED_REPLAYS && replayer->script->has_tasks &&
           shared->strands.turn_counts[0] < count &&
           work < doubtful_gain * shared->strands.seconds &&
           work < long_command_seconds / 10 * (double)count;
}

yk_status yk_replayer_revise(yk_replayer *replayer)
{
    const yk_script *script = replayer->script;
    yk_cast_clear(&replayer->shared);
    YK_TRY(yk_cast_make(script, replayer->seconds, script->planner.machine->core_count,
                        &replayer->shared));
    replayer->replays_learned_from = replayer->replays;
    replayer->expected_seconds =
        replayer->replays > 0 ? replayer->shared.strands.seconds : INFINITY;
    return is_in_doubt(replayer) ? yk_cast_make(script, replayer->seconds, 1, &replayer->solo)
                                 : YK_OK;
}

static double guess_seconds(const yk_command *command)
{
    if (command->kind != YK_COMMAND_RUN)
        return launch_seconds;
    const yk_cost cost = yk_launch_cost(&command->run);
    const double most_seconds = 1e6;
    return fmin(most_seconds,
                launch_seconds + fmax(cost.flop / flop_per_second, cost.bytes / bytes_per_second));
}

yk_status yk_replayer_create(const yk_script *script, yk_replayer **replayer)
{
    yk_replayer *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->script = script;
    made->seconds = calloc(script->batch.commands.count, sizeof(double));
    for (size_t index = 0; made->seconds && index < script->batch.commands.count; index++)
        made->seconds[index] = guess_seconds(script->batch.commands.items[index]);
    const yk_status status = made->seconds ? yk_replayer_revise(made) : YK_OUT_OF_MEMORY();
    if (status == YK_OK)
        *replayer = made;
    else
        yk_replayer_destroy(made);
    return status;
}

void yk_replayer_destroy(yk_replayer *replayer)
{
    if (!replayer)
        return;
    yk_cast_clear(&replayer->shared);
    yk_cast_clear(&replayer->solo);
    free(replayer->seconds);
    free(replayer);
}

/* ---- Submitting and retiring ---- */

/* Tiles stay as they are, so their times are of no use. */
static bool is_timed(const yk_replayer *replayer, uint64_t replay)
{
    return replay < TIMED_REPLAYS && (replayer->script->has_tasks || !replayer->script->tiled);
}

bool yk_replayer_has_learned(const yk_replayer *replayer)
{
    return replayer->replays > replayer->replays_learned_from &&
           is_timed(replayer, replayer->replays_learned_from);
}

/* One timing may have been interrupted, so it takes two to go by them. */
bool yk_replayer_pays(const yk_replayer *replayer)
{
    return replayer->script->tiled || replayer->replays == 1 ||
           seconds_of_work(&replayer->shared) <
               long_command_seconds * (double)replayer->script->batch.commands.count;
}

double yk_replayer_seconds(const yk_replayer *replayer)
{
    return replayer->expected_seconds;
}

static yk_cast *choose_cast(yk_replayer *replayer)
{
    yk_cast *shared = &replayer->shared, *solo = &replayer->solo;
    if (!solo->roles)
        return shared;
    const uint64_t phase = replayer->replays % TRIAL_PERIOD;
    const bool is_trial = phase == FIRST_TRIAL || phase == FIRST_TRIAL + 1;
    const bool solo_leads =
        fmin(solo->seconds[0], solo->seconds[1]) < fmin(shared->seconds[0], shared->seconds[1]);
    return solo_leads != is_trial ? solo : shared;
}

yk_status yk_replayer_plan(yk_replayer *replayer, yk_batch *batch)
{
    yk_cast *cast = choose_cast(replayer);
    return yk_plan_replay(
        batch, replayer->script, cast->strands.turn_counts,
        (yk_strand){.replayer = replayer, .cast = cast, .replay = replayer->replays++});
}

static void note_time(const yk_command *strand)
{
    yk_cast *cast = strand->strand.cast;
    if (cast->last_retired != strand->strand.replay + 1) {
        cast->last_retired = strand->strand.replay + 1;
        cast->seconds[1] = cast->seconds[0];
        cast->seconds[0] = 0;
    }
    cast->seconds[0] = fmax(cast->seconds[0], yk_command_seconds(strand));
    strand->strand.replayer->expected_seconds = cast->seconds[0];
}

void yk_strand_account(const yk_command *strand, yk_usage *usage)
{
    const yk_role *own = &strand->strand.cast->roles[strand->worker];
    const double seconds = yk_command_seconds(strand) - strand->strand.waiting_seconds;
    if (!strand->outcome.done)
        return;
    note_time(strand);
    usage->busy_seconds += seconds;
    YK_EACH(const yk_kernel_tally, each, own->tallies) {
        usage->launches += each->launches;
        usage->iterations += each->iterations;
        each->kernel->usage.launches += each->launches;
        each->kernel->usage.flop += each->flop;
        each->kernel->usage.seconds += seconds * each->seconds / own->seconds;
    }
}

/* ---- Running ---- */

/* Returns the time that it took, unless that was too short to be worth reading the clock for. */
static double await_turns(const yk_role *other, uint64_t turns)
{
    const unsigned untimed_spins = 16;
    double start = 0;
    for (unsigned spins = 0;
         atomic_load_explicit(&other->progress, memory_order_acquire) < turns;) {
        if (spins == untimed_spins)
            start = yk_clock_seconds();
        /* The other worker may be busy with something else altogether. */
        if (yk_spin(&spins) && yk_clock_seconds() - start > most_spin_seconds)
            usleep(pause_microseconds);
    }
    return start > 0 ? yk_clock_seconds() - start : 0;
}

static void run_line(yk_engine *engine, const yk_line *own, int worker)
{
    if (!own->kernel) {
        own->command->worker = worker;
        yk_command_carry_out(engine, own->command);
        return;
    }
    const yk_status status = yk_launch_call(own->kernel, &own->launch);
    if (status != YK_OK) {
        own->command->worker = worker;
        yk_engine_fail_run(engine, status, own->command);
    }
}

static void time_line(yk_engine *engine, const yk_line *own, const yk_command *strand)
{
    yk_replayer *replayer = strand->strand.replayer;
    double *kept = &replayer->seconds[yk_script_index(replayer->script, own->command->number)];
    const double start = yk_clock_seconds();
    run_line(engine, own, strand->worker);
    const double seconds = yk_clock_seconds() - start + 1e-9;
    *kept = strand->strand.replay == 0 ? seconds : fmin(*kept, seconds);
}

/* After a failure it goes on counting its turns, since other strands wait for them. */
yk_status yk_strand_run(yk_engine *engine, yk_command *strand)
{
    const yk_replayer *replayer = strand->strand.replayer;
    yk_role *own = &strand->strand.cast->roles[strand->worker];
    const uint64_t before = strand->strand.replay * replayer->script->batch.commands.count;
    const bool timed = is_timed(replayer, strand->strand.replay);
    for (const char *at = own->lines, *end = at + own->bytes; at < end;) {
        const yk_line *next = (const yk_line *)at;
        at += next->bytes;
        for (const yk_await *each = next->awaits; each < next->awaits + next->await_count; each++)
            strand->strand.waiting_seconds +=
                await_turns(&strand->strand.cast->roles[each->worker], before + each->turns);
        if (!engine->failed && timed)
            time_line(engine, next, strand);
        else if (!engine->failed)
            run_line(engine, next, strand->worker);
        if (next->awaited)
            atomic_store_explicit(&own->progress, before + next->number, memory_order_release);
    }
    return engine->failed ? YK_ERROR_KERNEL : YK_OK;
}
