#include "trace/merge/timeline.h"

#include "base/invariant.h"
#include "base/numbers.h"
#include "base/status.h"
#include "trace/merge/graph.h"
#include "trace/record/names.h"

#include <stdlib.h>
#include <string.h>

enum {
    SORTER_BYTES = 4 << 20,
    GRAPH_BYTES = 16 << 20
};

yk_status yk_timeline_start(yk_timeline *timeline, int rank_count, const char *folder)
{
    const yk_sorter sorter = {.memory = SORTER_BYTES, .spill.folder = folder};
    *timeline = (yk_timeline){.ranks = calloc((size_t)rank_count, sizeof(yk_traced_rank)),
                              .by_submission = sorter,
                              .by_message = sorter,
                              .by_time = sorter};
    timeline->rank_count = timeline->ranks ? rank_count : 0;
    return timeline->ranks ? YK_OK : YK_OUT_OF_MEMORY();
}

void yk_timeline_clear(yk_timeline *timeline)
{
    for (int rank = 0; rank < timeline->rank_count; rank++)
        free(timeline->ranks[rank].devices);
    free(timeline->ranks);
    free(timeline->loops.items);
    yk_sorter_clear(&timeline->by_submission);
    yk_sorter_clear(&timeline->by_message);
    yk_sorter_clear(&timeline->by_time);
}

static yk_summary_loop *find_loop(yk_timeline *timeline, const char *kernel)
{
    YK_EACH(yk_summary_loop, loop, timeline->loops)
        if (strcmp(loop->kernel, kernel) == 0)
            return loop;
    yk_summary_loop loop = {0};
    snprintf(loop.kernel, sizeof loop.kernel, "%s", kernel);
    return YK_PUSH(timeline->loops, loop) == YK_OK
               ? &timeline->loops.items[timeline->loops.count - 1]
               : NULL;
}

/* The words are those of the first rank that applied it, or else of the first that has a reason. */
yk_status yk_timeline_add_loop(yk_timeline *timeline, const yk_traced_loop *loop)
{
    yk_summary_loop *merged = find_loop(timeline, loop->kernel);
    if (!merged)
        return YK_ERROR_MEMORY;
    for (int kind = 0; kind < YK_OPTIMISATIONS; kind++) {
        const yk_optimisation *own = &loop->optimisations[kind];
        if (merged->ranks[kind] == 0 && (own->applied || !merged->details[kind][0]))
            snprintf(merged->details[kind], sizeof merged->details[kind], "%s",
                     own->detail[0] ? yk_caption_of(own->detail).text : "");
        merged->ranks[kind] += own->applied;
    }
    return YK_OK;
}

/* Of slices that start together, an empty one must come first to fit on its lane, and an outer
 * phase before an inner one. A send precedes its receive, since Perfetto drops a flow whose end it
 * reads first. */
static uint64_t order_among_simultaneous(const yk_event *event)
{
    if (yk_event_is_message(event))
        return event->category == YK_SLICE_RECEIVE;
    return event->category == YK_SLICE_PHASE ? event->phase : (uint64_t)(event->end - event->start);
}

static yk_status place_in_time(yk_timeline *timeline, const yk_event *event)
{
    timeline->end = yk_max(timeline->end, event->end);
    return yk_event_sort(event, &timeline->by_time, (uint64_t)event->start,
                         order_among_simultaneous(event));
}

yk_status yk_timeline_add(yk_timeline *timeline, yk_event event)
{
    yk_caption kernel, name;
    if (event.kernel) {
        kernel = yk_caption_of(event.kernel);
        event.kernel = kernel.text;
    }
    if (event.name) {
        name = yk_caption_of(event.name);
        event.name = name.text;
    }
    if (event.category == YK_SLICE_KERNEL)
        return yk_event_sort(&event, &timeline->by_submission, event.submission,
                             (uint64_t)event.rank);
    if (yk_event_is_message(&event))
        return yk_event_sort(&event, &timeline->by_message,
                             (uint64_t)event.from << 32 | (uint64_t)event.to,
                             2 * event.match + (event.category == YK_SLICE_RECEIVE));
    return place_in_time(timeline, &event);
}

/* ---- Messages ---- */

typedef struct pairing {
    yk_timeline *timeline;
    YK_VECTOR(char) held; /* the record before, unless it has been placed */
} pairing;

static yk_status place_unpaired(pairing *state)
{
    if (state->held.count == 0)
        return YK_OK;
    yk_event event = yk_event_unpack((const yk_frame *)state->held.items);
    state->held.count = 0;
    event.match = 0;
    return place_in_time(state->timeline, &event);
}

/* A receive may be posted long before its send. And clocks are aligned only so well, so it may even
 * seem to end before. */
static yk_status place_pair(yk_timeline *timeline, yk_event send, yk_event receive)
{
    receive.start = yk_max(receive.start, send.start);
    send.arrival = receive.end = yk_max(receive.end, receive.start);
    send.match = receive.id;
    receive.match = send.id;
    YK_TRY(place_in_time(timeline, &send));
    return place_in_time(timeline, &receive);
}

static yk_status pair(void *context, const yk_frame *record)
{
    pairing *state = context;
    const yk_frame *before = state->held.count > 0 ? (const yk_frame *)state->held.items : NULL;
    if (before && before->key[0] == record->key[0] && (before->key[1] ^ 1) == record->key[1]) {
        state->held.count = 0;
        return place_pair(state->timeline, yk_event_unpack(before), yk_event_unpack(record));
    }
    YK_TRY(place_unpaired(state));
    YK_TRY(YK_RESERVE(state->held, record->size));
    YK_INVARIANT(state->held.items);
    memcpy(state->held.items, record, record->size);
    state->held.count = record->size;
    return YK_OK;
}

static yk_status place_messages(yk_timeline *timeline)
{
    pairing state = {.timeline = timeline};
    yk_status status = yk_sorter_visit(&timeline->by_message, pair, &state);
    if (status == YK_OK)
        status = place_unpaired(&state);
    free(state.held.items);
    yk_sorter_clear(&timeline->by_message);
    return status;
}

/* ---- Kernels ---- */

typedef struct linking {
    yk_timeline *timeline;
    yk_graph *graph;
    /* One rank's part of the pass that is going by: its sample, and each worker's iterations. */
    yk_event pass;
    yk_caption kernel;
    uint64_t iterations[YK_MAX_WORKERS][2];
    bool (*used_core)[YK_MAX_WORKERS]; /* for each rank: once true, that core too has samples */
} linking;

static yk_status place_shares(linking *state)
{
    yk_event sample = state->pass;
    if (sample.iterations == 0)
        return YK_OK;
    for (int device = 0; device < state->timeline->ranks[sample.rank].machine.device_count;
         device++)
        for (int on_core = 0; on_core <= state->used_core[sample.rank][device]; on_core++) {
            sample.device = device;
            sample.on_core = on_core;
            sample.end = sample.start;
            sample.share = (double)state->iterations[device][on_core] / (double)sample.iterations;
            state->iterations[device][on_core] = 0;
            YK_TRY(place_in_time(state->timeline, &sample));
        }
    state->pass.iterations = 0;
    state->timeline->has_shares = true;
    return YK_OK;
}

static yk_status count_chunk(linking *state, const yk_event *chunk)
{
    if (chunk->submission != state->pass.submission || chunk->rank != state->pass.rank) {
        YK_TRY(place_shares(state));
        snprintf(state->kernel.text, sizeof state->kernel.text, "%s", chunk->kernel);
        state->pass = (yk_event){.category = YK_SHARE_COUNTER,
                                 .rank = chunk->rank,
                                 .submission = chunk->submission,
                                 .start = chunk->start,
                                 .kernel = state->kernel.text};
    }
    state->pass.start = yk_min(state->pass.start, chunk->start);
    state->pass.iterations += chunk->iterations;
    state->iterations[chunk->device][chunk->on_core] += chunk->iterations;
    state->used_core[chunk->rank][chunk->device] |= chunk->on_core;
    return YK_OK;
}

static yk_status link_kernel(void *context, const yk_frame *record)
{
    linking *state = context;
    yk_event kernel = yk_event_unpack(record);
    if (!kernel.is_task)
        YK_TRY(count_chunk(state, &kernel));
    YK_TRY(yk_graph_add(state->graph, &kernel));
    kernel.access_count = 0;
    return place_in_time(state->timeline, &kernel);
}

static yk_status place_kernels(yk_timeline *timeline)
{
    linking state = {.timeline = timeline,
                     .graph = yk_graph_create(GRAPH_BYTES),
                     .used_core = calloc((size_t)timeline->rank_count, sizeof *state.used_core)};
    yk_status status = state.graph && state.used_core
                           ? yk_sorter_visit(&timeline->by_submission, link_kernel, &state)
                           : YK_OUT_OF_MEMORY();
    if (status == YK_OK)
        status = place_shares(&state);
    yk_graph_destroy(state.graph);
    free(state.used_core);
    yk_sorter_clear(&timeline->by_submission);
    return status;
}

yk_status yk_timeline_complete(yk_timeline *timeline)
{
    YK_TRY(place_messages(timeline));
    return place_kernels(timeline);
}

/* ---- Reading ---- */

typedef struct reading {
    yk_event_visitor visit;
    void *context;
} reading;

static yk_status unpack_and_visit(void *context, const yk_frame *record)
{
    const reading *reader = context;
    const yk_event event = yk_event_unpack(record);
    return reader->visit(reader->context, &event);
}

yk_status yk_timeline_visit(yk_timeline *timeline, yk_event_visitor visit, void *context)
{
    return yk_sorter_visit(&timeline->by_time, unpack_and_visit, &(reading){visit, context});
}
