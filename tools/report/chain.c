#include "chain.h"

#include "common.h"
#include "cover.h"

/* What held a step up last. */
typedef struct hold {
    int64_t begin;    /* of the step's own activity */
    int64_t released; /* when it could have begun */
    int step;         /* or TRACE_NONE for the program... */
    int rank;         /* ...on this rank */
    int position;     /* of the held step in the trace's order */
} hold;

typedef struct mark {
    int64_t time;
    int position, slice;
} mark;

typedef YK_VECTOR(mark) marks;

typedef struct rank_history {
    cover transfers; /* those beside kernels, which no step is linked to */
    cover calls;     /* when the program was submitting */
    marks stalls;    /* the starts of its waits and builds */
    marks ends;      /* of steps */
} rank_history;

struct chains {
    const trace *trace;
    hold *holds; /* for each slice */
    rank_history *ranks;
};

use use_of_step(const trace_slice *step)
{
    switch (step->category) {
    case YK_SLICE_KERNEL:
        return USE_WORK;
    case YK_SLICE_COPY:
    case YK_SLICE_MOVE:
        return USE_TRANSFERS;
    case YK_SLICE_SEND:
    case YK_SLICE_RECEIVE:
        return USE_MESSAGES;
    default:
        return USE_OVERHEAD;
    }
}

/* A long message is not under way until its receive has started. */
static bool awaits_other_end(const trace *trace, const trace_slice *step)
{
    if (step->match == TRACE_NONE)
        return false;
    const int64_t other_start = trace->slices[step->match].start;
    return step->category == YK_SLICE_RECEIVE ||
           (other_start > step->start && other_start <= step->end);
}

/* Chains go only to earlier steps, so that they end even where the ranks' clocks disagree. */
static bool precedes(const chains *chains, int step, int other)
{
    const hold *left = &chains->holds[step], *right = &chains->holds[other];
    return left->begin != right->begin ? left->begin < right->begin
                                       : left->position < right->position;
}

/* A step wins a tie with the program, and a later candidate with an earlier one. */
static void consider_step(chains *chains, int held, int candidate)
{
    hold *hold = &chains->holds[held];
    if (candidate == TRACE_NONE || !precedes(chains, candidate, held) ||
        chains->trace->slices[candidate].end < hold->released)
        return;
    hold->released = chains->trace->slices[candidate].end;
    hold->step = candidate;
}

static void consider_needs(chains *chains, int held, const trace_slice *needs)
{
    hold *hold = &chains->holds[held];
    if (needs->submitted > hold->released) {
        hold->released = needs->submitted;
        hold->step = TRACE_NONE;
        hold->rank = needs->rank;
    }
    for (size_t link = 0; link < needs->after.count; link++)
        consider_step(chains, held, chains->trace->links[needs->after.first + link]);
}

static void find_begins(chains *chains)
{
    const trace *trace = chains->trace;
    for (int position = 0; position < trace->slice_count; position++) {
        const trace_slice *slice = &trace->slices[trace->order[position]];
        const bool late = slice->category == YK_SLICE_SEND && awaits_other_end(trace, slice);
        chains->holds[trace->order[position]] =
            (hold){.begin = late ? trace->slices[slice->match].start : slice->start,
                   .released = INT64_MIN,
                   .position = position};
    }
    /* A sync is timed when someone notices it, which may be after its successors have started. */
    for (int position = trace->slice_count - 1; position >= 0; position--) {
        const int step = trace->order[position];
        const trace_links after = trace->slices[step].after;
        for (size_t link = 0; link < after.count; link++) {
            const int before = trace->links[after.first + link];
            if (trace->slices[before].category == YK_SLICE_SYNC)
                chains->holds[before].begin =
                    earlier(chains->holds[before].begin, chains->holds[step].begin);
        }
    }
}

static yk_status find_holds(chains *chains)
{
    const trace *trace = chains->trace;
    int *previous = NULL; /* on each worker */
    YK_TRY(ALLOCATE(previous, trace->worker_count));
    for (int worker = 0; worker < trace->worker_count; worker++)
        previous[worker] = TRACE_NONE;
    for (int index = 0; index < trace->slice_count; index++) {
        const trace_slice *slice = &trace->slices[index];
        consider_needs(chains, index, slice);
        if (awaits_other_end(trace, slice))
            consider_needs(chains, index, &trace->slices[slice->match]);
        if (slice_holds_worker(slice)) {
            const int worker = trace->workers[slice->worker].same_as;
            consider_step(chains, index, previous[worker]);
            previous[worker] = index;
        }
    }
    free(previous);
    return YK_OK;
}

static yk_status add_to_history(chains *chains, int index)
{
    const trace_slice *slice = &chains->trace->slices[index];
    rank_history *rank = &chains->ranks[slice->rank];
    const int position = chains->holds[index].position;
    if (slice->category == YK_SLICE_TRANSFER)
        return cover_add(&rank->transfers, slice->start, slice->end);
    if (slice->category == YK_SLICE_WAIT || slice->category == YK_SLICE_BUILD)
        return YK_PUSH(rank->stalls, ((mark){slice->start, position, index}));
    if (slice->id == 0)
        return YK_OK;
    YK_TRY(cover_add(&rank->calls, slice->called, slice->returned));
    return YK_PUSH(rank->ends, ((mark){slice->end, position, index}));
}

static int by_time(const void *left_mark, const void *right_mark)
{
    const mark *left = left_mark, *right = right_mark;
    return left->time != right->time ? COMPARE(left->time, right->time)
                                     : COMPARE(left->position, right->position);
}

static size_t count_before(const marks *marks, int64_t time)
{
    size_t low = 0, high = marks->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (marks->items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A task is not bound to its worker. If it stayed ready for long while the others finished kernels,
 * its scheduler was keeping it for them, so it waited for their work and not for the runtime. */
static void consider_queue(chains *chains, int held)
{
    const trace_slice *slices = chains->trace->slices, *task = &slices[held];
    const rank_history *rank = &chains->ranks[task->rank];
    const int64_t ready = chains->holds[held].released;
    const int64_t taken = task->start - cover_between(&rank->transfers, ready, task->start);
    for (size_t count = count_before(&rank->ends, taken + 1); count > 0; count--) {
        const mark *end = &rank->ends.items[count - 1];
        if (end->time <= ready + LONGEST_SHORT_GAP)
            return;
        if (slices[end->slice].category == YK_SLICE_KERNEL && precedes(chains, end->slice, held)) {
            consider_step(chains, held, end->slice);
            return;
        }
    }
}

/* A transfer, and the kernel that its device had last started. */
typedef struct handover {
    const trace_slice *transfer;
    int kernel;
} handover;

/* Some devices hand data over only between kernels. A kernel whose data left long after it was
 * ready waited for that device's work, unless other transfers took that time. */
static void consider_handover(chains *chains, int held, handover latest)
{
    const trace_slice *slices = chains->trace->slices;
    hold *hold = &chains->holds[held];
    if (latest.transfer == NULL || latest.kernel == TRACE_NONE ||
        latest.transfer->worker == slices[held].worker || !precedes(chains, latest.kernel, held))
        return;
    const int64_t released = earlier(slices[latest.kernel].end, latest.transfer->start);
    if (released <= hold->released)
        return;
    const cover *transfers = &chains->ranks[slices[held].rank].transfers;
    if (released - cover_between(transfers, hold->released, released) >
        hold->released + LONGEST_SHORT_GAP) {
        hold->released = released;
        hold->step = latest.kernel;
    }
}

/* What holds kernels up without being linked to them. */
static yk_status find_hidden_holds(chains *chains)
{
    const trace *trace = chains->trace;
    int *kernels = NULL;        /* the latest on each worker */
    handover *handovers = NULL; /* the latest on each rank */
    yk_status status = ALLOCATE(kernels, trace->worker_count);
    if (status == YK_OK)
        status = ALLOCATE(handovers, trace->rank_count);
    for (int worker = 0; status == YK_OK && worker < trace->worker_count; worker++)
        kernels[worker] = TRACE_NONE;
    for (int index = 0; status == YK_OK && index < trace->slice_count; index++) {
        const trace_slice *slice = &trace->slices[index];
        if (slice->category == YK_SLICE_TRANSFER)
            handovers[slice->rank] = (handover){slice, kernels[slice->worker]};
        if (slice->category != YK_SLICE_KERNEL)
            continue;
        kernels[slice->worker] = index;
        consider_handover(chains, index, handovers[slice->rank]);
        if (slice->pass == TRACE_NONE)
            consider_queue(chains, index);
    }
    free(kernels);
    free(handovers);
    return status;
}

yk_status chains_create(const trace *trace, chains **result)
{
    YK_TRY(ALLOCATE(*result, 0));
    chains *chains = *result;
    chains->trace = trace;
    YK_TRY(ALLOCATE(chains->holds, trace->slice_count));
    YK_TRY(ALLOCATE(chains->ranks, trace->rank_count));
    find_begins(chains);
    YK_TRY(find_holds(chains));
    for (int index = 0; index < trace->slice_count; index++)
        YK_TRY(add_to_history(chains, index));
    for (rank_history *rank = chains->ranks; rank < chains->ranks + trace->rank_count; rank++) {
        cover_close(&rank->transfers);
        cover_close(&rank->calls);
        if (rank->ends.count > 0)
            qsort(rank->ends.items, rank->ends.count, sizeof(mark), by_time);
    }
    return find_hidden_holds(chains);
}

void chains_destroy(chains *chains)
{
    if (chains == NULL)
        return;
    for (int rank = 0; chains->ranks != NULL && rank < chains->trace->rank_count; rank++) {
        free(chains->ranks[rank].transfers.items);
        free(chains->ranks[rank].calls.items);
        free(chains->ranks[rank].stalls.items);
        free(chains->ranks[rank].ends.items);
    }
    free(chains->ranks);
    free(chains->holds);
    free(chains);
}

typedef struct walk {
    const chains *chains;
    int64_t from, now;
    int step;
    charge_visitor visit;
    void *context;
} walk;

/* Moves back to `time`, and gives the length of the move. */
static int64_t go_back(walk *walk, int64_t time)
{
    const int64_t before = walk->now;
    walk->now = earlier(walk->now, later(time, walk->from));
    return before - walk->now;
}

/* Charges the time back to `time` to one use where `cover` has it, and to another elsewhere. */
static void charge_gap(walk *walk, int64_t time, const cover *cover, use covered_use, use other_use)
{
    const int64_t length = go_back(walk, time);
    const int64_t covered = length > 0 ? cover_between(cover, walk->now, walk->now + length) : 0;
    if (covered > 0)
        walk->visit(walk->context, (charge){covered_use, covered, walk->step, false});
    if (length > covered)
        walk->visit(walk->context, (charge){other_use, length - covered, walk->step, false});
}

/* Nothing on the chain runs, though all that it needs has: data is on its way, or the runtime is
 * slow to react. */
static void charge_delay(walk *walk, int64_t time, const rank_history *rank)
{
    charge_gap(walk, time, &rank->transfers, USE_TRANSFERS, USE_OVERHEAD);
}

/* The trace does not say which step ended a wait, so this takes the last to end within it. */
static int find_awaited(const walk *walk, const rank_history *rank, const trace_slice *wait)
{
    for (size_t count = count_before(&rank->ends, walk->now + 1); count > 0; count--) {
        const mark *end = &rank->ends.items[count - 1];
        if (end->time <= wait->start)
            break;
        if (precedes(walk->chains, end->slice, walk->step))
            return end->slice;
    }
    return TRACE_NONE;
}

/* Follows the program back to a step that it waited for; TRACE_NONE if the walk ends first. */
static int follow_program(walk *walk, const rank_history *rank)
{
    const trace_slice *slices = walk->chains->trace->slices;
    for (size_t count = count_before(&rank->stalls, walk->now); count > 0; count--) {
        const int index = rank->stalls.items[count - 1].slice;
        const trace_slice *stall = &slices[index];
        charge_gap(walk, stall->end, &rank->calls, USE_OVERHEAD, USE_PROGRAM);
        if (walk->now == walk->from)
            break;
        if (stall->category == YK_SLICE_BUILD) {
            walk->visit(walk->context,
                        (charge){USE_BUILDS, go_back(walk, stall->start), index, true});
            continue;
        }
        const int awaited = find_awaited(walk, rank, stall);
        charge_delay(walk, awaited != TRACE_NONE ? slices[awaited].end : stall->start, rank);
        if (awaited != TRACE_NONE)
            return awaited;
    }
    charge_gap(walk, walk->from, &rank->calls, USE_OVERHEAD, USE_PROGRAM);
    return TRACE_NONE;
}

void chains_follow(const chains *chains, int step, int64_t from, int64_t until,
                   charge_visitor visit, void *context)
{
    walk walk = {chains, from, until, step, visit, context};
    while (walk.now > from) {
        const trace_slice *slice = &chains->trace->slices[walk.step];
        const hold *hold = &chains->holds[walk.step];
        if (slice->category == YK_SLICE_SYNC)
            charge_delay(&walk, hold->begin, &chains->ranks[slice->rank]);
        else if (walk.now > hold->begin)
            visit(context,
                  (charge){use_of_step(slice), go_back(&walk, hold->begin), walk.step, true});
        charge_delay(&walk, hold->released, &chains->ranks[slice->rank]);
        walk.step = hold->step != TRACE_NONE ? hold->step
                                             : follow_program(&walk, &chains->ranks[hold->rank]);
    }
}
