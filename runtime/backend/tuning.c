#include "backend/tuning.h"

#include "base/numbers.h"
#include "base/status.h"

#include <inttypes.h>
#include <stdlib.h>

/* After this many unlike launches in a row, the reference is taken to be gone for good. */
enum {
    PATIENCE = 4
};

/* A shape must beat the default by more than timings usually differ. */
static const double least_gain = 0.03;

static bool has_size(const yk_group_sizes *sizes, long size)
{
    for (int index = 0; index < sizes->count; index++)
        if (sizes->items[index] == size)
            return true;
    return false;
}

yk_status yk_group_sizes_parse(const char *text, int64_t largest, yk_group_sizes *sizes)
{
    *sizes = (yk_group_sizes){0};
    char *end = NULL;
    for (const char *cursor = text; !end || *end; cursor = end + 1) {
        const long size = strtol(cursor, &end, 10);
        if ((*end && *end != ',') || size < 1 || size > largest || (size & (size - 1)) ||
            has_size(sizes, size) || sizes->count == YK_MOST_GROUP_SIZES)
            return YK_FAIL(YK_ERROR_ARGUMENT,
                           "'%s' is not a power of two from 1 to %" PRId64
                           ", or a list of up to %d different ones",
                           text, largest, YK_MOST_GROUP_SIZES);
        sizes->items[sizes->count++] = (int)size;
    }
    return YK_OK;
}

int yk_largest_group(const yk_group_sizes *sizes)
{
    int largest = 1;
    for (int index = 0; index < sizes->count; index++)
        largest = (int)yk_max(largest, sizes->items[index]);
    return largest;
}

static void add_shapes(yk_tuner *tuner, const yk_group_sizes *sizes, bool has_rows, int coarsening)
{
    for (const int *size = sizes->items; size < sizes->items + sizes->count; size++) {
        tuner->shapes[tuner->shape_count++] = (yk_group_shape){*size, *size, coarsening};
        /* Four rows to a group let a stencil find its neighbours in the cache. */
        if (has_rows && *size >= 4)
            tuner->shapes[tuner->shape_count++] = (yk_group_shape){*size, *size / 4, coarsening};
    }
}

void yk_tuner_start(yk_tuner *tuner, const yk_group_sizes *sizes, bool has_rows, bool coarsens)
{
    *tuner = (yk_tuner){0};
    add_shapes(tuner, sizes, has_rows, 1);
    if (coarsens)
        add_shapes(tuner, sizes, has_rows, YK_COARSENING);
}

/* Each class is four times as large as the one before. */
static yk_contest *contest_for(yk_tuner *tuner, yk_launch_size size)
{
    int size_class = 0;
    for (int64_t rest = size.iterations; rest >= 4; rest /= 4)
        size_class++;
    return &tuner->contests[size_class];
}

static bool is_near(int64_t a, int64_t b)
{
    return yk_max(a, b) - yk_min(a, b) <= yk_min(a, b) / 8;
}

static bool are_comparable(yk_launch_size a, yk_launch_size b)
{
    return is_near(a.iterations, b.iterations) && is_near(a.row_length, b.row_length);
}

/* The shapes alternate, so that a drift in the device's speed favours none. */
static int shape_on_trial(const yk_tuner *tuner, int trial)
{
    return trial == 0 ? 0 : (trial - 1) % tuner->shape_count;
}

static int last_trial(const yk_tuner *tuner)
{
    return YK_TUNING_ROUNDS * tuner->shape_count;
}

yk_turn yk_tuner_choose(yk_tuner *tuner, yk_launch_size size)
{
    yk_contest *contest = contest_for(tuner, size);
    if (contest->settled || tuner->shape_count == 1 || contest->trials > last_trial(tuner))
        return (yk_turn){.shape = tuner->shapes[contest->winner]};
    if (!are_comparable(size, contest->reference)) {
        if (contest->trials > 0 && ++contest->misses < PATIENCE)
            return (yk_turn){.shape = tuner->shapes[0]};
        *contest = (yk_contest){.reference = size, .restarts = contest->restarts + 1};
    }
    contest->misses = 0;
    const int trial = contest->trials++;
    return (yk_turn){tuner->shapes[shape_on_trial(tuner, trial)], true, size, contest->restarts,
                     trial};
}

static int pick_winner(const yk_tuner *tuner, const yk_contest *contest)
{
    int fastest = 0;
    for (int shape = 1; shape < tuner->shape_count; shape++)
        if (contest->least[shape] < contest->least[fastest])
            fastest = shape;
    return contest->least[fastest] < (1 - least_gain) * contest->least[0] ? fastest : 0;
}

/* Whatever disturbs a launch makes the launch longer, so each shape is judged by its least time. */
void yk_tuner_record(yk_tuner *tuner, const yk_turn *turn, double seconds)
{
    yk_contest *contest = contest_for(tuner, turn->size);
    if (turn->restarts != contest->restarts)
        return;
    double *least = &contest->least[shape_on_trial(tuner, turn->trial)];
    const double each = seconds / (double)turn->size.iterations;
    if (turn->trial <= tuner->shape_count || each < *least)
        *least = each;
    if (turn->trial < last_trial(tuner))
        return;
    contest->winner = pick_winner(tuner, contest);
    contest->settled = tuner->learned = true;
}

size_t yk_tuner_export(const yk_tuner *tuner, double values[YK_MOST_TUNING_VALUES])
{
    size_t count = 0;
    for (int size_class = 0; size_class < YK_SIZE_CLASSES; size_class++) {
        const yk_contest *contest = &tuner->contests[size_class];
        if (!contest->settled)
            continue;
        values[count++] = size_class;
        values[count++] = tuner->shapes[contest->winner].size;
        values[count++] = tuner->shapes[contest->winner].width;
        values[count++] = tuner->shapes[contest->winner].coarsening;
    }
    return count;
}

void yk_tuner_import(yk_tuner *tuner, const double *values, size_t count)
{
    for (size_t at = 0; at + 4 <= count; at += 4)
        for (int shape = 0; shape < tuner->shape_count; shape++)
            if (values[at] >= 0 && values[at] < YK_SIZE_CLASSES &&
                values[at + 1] == tuner->shapes[shape].size &&
                values[at + 2] == tuner->shapes[shape].width &&
                values[at + 3] == tuner->shapes[shape].coarsening)
                tuner->contests[(int)values[at]] = (yk_contest){.settled = true, .winner = shape};
}
