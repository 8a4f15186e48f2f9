#include "graphs/patterns.h"

#include "common.h"

const char *const pattern_names[] = {
    "trivial",    "no_comm", "stencil_1d", "stencil_1d_periodic", "dom", "tree", "fft",
    "all_to_all", "nearest", "spread",     "random_nearest",      NULL};

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

yk_span pattern_points(const pattern *graph, int64_t step)
{
    if (step < 0)
        return (yk_span){0, 0};
    if (graph->kind == PATTERN_TREE)
        return (yk_span){0, smaller(graph->width, INT64_C(1) << smaller(step, 62))};
    if (graph->kind != PATTERN_DOM)
        return (yk_span){0, graph->width};
    const int64_t left = graph->steps - step, first = graph->width - smaller(graph->width, left);
    return (yk_span){first, first + smaller(graph->width, smaller(step + 1, left))};
}

typedef struct collection {
    yk_span existing;
    pattern_inputs inputs;
} collection;

static void add(collection *found, int64_t point)
{
    pattern_inputs *inputs = &found->inputs;
    for (int index = 0; index < inputs->count; index++)
        if (inputs->first[index] == point)
            return;
    if (point >= found->existing.begin && point < found->existing.end)
        inputs->first[inputs->count++] = point;
}

static void add_three(collection *found, int64_t before, int64_t point, int64_t after)
{
    add(found, before);
    add(found, point);
    add(found, after);
}

static void add_butterfly(collection *found, const pattern *graph, int64_t step, int64_t point)
{
    int levels = 1;
    while (INT64_C(1) << levels < graph->width)
        levels++;
    const int64_t distance = INT64_C(1) << (step - 1) % levels;
    add_three(found, point - distance, point, point + distance);
}

static void add_nearest(collection *found, const pattern *graph, int64_t step, int64_t point)
{
    const int64_t task = step * graph->width + point;
    for (int64_t index = 0; index < graph->radix; index++) {
        const int64_t neighbour = point - graph->radix / 2 + index;
        const bool drawn = app_random((uint64_t)index, (uint64_t)task) < -0.5f;
        if (graph->kind == PATTERN_NEAREST || neighbour == point || drawn)
            add(found, neighbour);
    }
}

static void add_spread(collection *found, const pattern *graph, int64_t step, int64_t point)
{
    const int64_t width = graph->width;
    add(found, point);
    for (int64_t index = 1; index < graph->radix; index++)
        add(found, (point + index * width / graph->radix + step % graph->period) % width);
}

static void add_inputs(collection *found, const pattern *graph, int64_t step, int64_t point)
{
    const int64_t width = graph->width;
    switch (graph->kind) {
    case PATTERN_TRIVIAL:
        break;
    case PATTERN_NO_COMM:
        add(found, point);
        break;
    case PATTERN_STENCIL:
        add_three(found, point - 1, point, point + 1);
        break;
    case PATTERN_PERIODIC_STENCIL:
        add_three(found, (point + width - 1) % width, point, (point + 1) % width);
        break;
    case PATTERN_DOM:
        add(found, point - 1);
        add(found, point);
        break;
    case PATTERN_TREE:
        add(found, point / 2);
        break;
    case PATTERN_FFT:
        add_butterfly(found, graph, step, point);
        break;
    case PATTERN_ALL_TO_ALL:
        add(found, 0);
        found->inputs.length = width;
        break;
    case PATTERN_NEAREST:
    case PATTERN_RANDOM_NEAREST:
        add_nearest(found, graph, step, point);
        break;
    case PATTERN_SPREAD:
        add_spread(found, graph, step, point);
        break;
    }
}

pattern_inputs pattern_inputs_of(const pattern *graph, int64_t step, int64_t point)
{
    collection found = {pattern_points(graph, step - 1), {.length = 1}};
    if (step > 0)
        add_inputs(&found, graph, step, point);
    return found.inputs;
}

int pattern_most_runs(const pattern *graph)
{
    switch (graph->kind) {
    case PATTERN_TRIVIAL:
    case PATTERN_NO_COMM:
    case PATTERN_TREE:
    case PATTERN_ALL_TO_ALL:
        return 1;
    case PATTERN_NEAREST:
    case PATTERN_SPREAD:
    case PATTERN_RANDOM_NEAREST:
        return (int)graph->radix;
    default:
        return 3;
    }
}
