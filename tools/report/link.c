#include "link.h"

#include "common.h"

#include <inttypes.h>

typedef struct entry {
    int64_t id;
    int slice;
} entry;

typedef struct directory {
    entry *entries; /* by id */
    size_t count;
    const int64_t *ids;
} directory;

static int by_start(const void *left_slice, const void *right_slice)
{
    const trace_slice *left = left_slice, *right = right_slice;
    if (left->start != right->start)
        return COMPARE(left->start, right->start);
    return left->end != right->end ? COMPARE(left->end, right->end) : COMPARE(left->id, right->id);
}

static int by_id(const void *left, const void *right)
{
    return COMPARE(((const entry *)left)->id, ((const entry *)right)->id);
}

static int find_step(const directory *directory, int64_t id)
{
    const entry key = {.id = id};
    const entry *found = bsearch(&key, directory->entries, directory->count, sizeof key, by_id);
    return found != NULL ? found->slice : TRACE_NONE;
}

static yk_status fail_link(const trace_slice *slice, const char *key, int64_t id, const char *fault)
{
    return YK_FAIL(YK_ERROR_ARGUMENT, "command %" PRId64 " has %" PRId64 " in \"%s\", which is %s",
                   slice->id, id, key, fault);
}

/* A step may have waited for one that ran while the recording was paused. */
static void link_after(trace *trace, const directory *directory, trace_links *after)
{
    const size_t end = after->first + after->count;
    after->count = 0;
    for (size_t index = after->first; index < end; index++) {
        const int step = find_step(directory, directory->ids[index]);
        if (step != TRACE_NONE)
            trace->links[after->first + after->count++] = step;
    }
}

static yk_status link_depends(trace *trace, const directory *directory, trace_slice *slice)
{
    trace_links *depends = &slice->depends;
    const size_t end = depends->first + depends->count;
    depends->count = 0;
    for (size_t index = depends->first; index < end; index++) {
        const int step = find_step(directory, directory->ids[index]);
        if (step == TRACE_NONE && !trace->complete)
            continue;
        if (step == TRACE_NONE || trace->slices[step].category != YK_SLICE_KERNEL)
            return fail_link(slice, "depends", directory->ids[index], "no kernel of this trace");
        trace->links[depends->first + depends->count++] = step;
    }
    return YK_OK;
}

static yk_status link_match(const trace *trace, const directory *directory, trace_slice *slice)
{
    if (slice->match == TRACE_NONE)
        return YK_OK;
    const int64_t id = directory->ids[slice->match];
    const yk_category other = slice->category == YK_SLICE_SEND ? YK_SLICE_RECEIVE : YK_SLICE_SEND;
    slice->match = find_step(directory, id);
    if (slice->match == TRACE_NONE ? trace->complete
                                   : trace->slices[slice->match].category != other)
        return fail_link(slice, "match", id, "not the other end of a message");
    return YK_OK;
}

static yk_status link_steps(trace *trace, directory *directory)
{
    for (int index = 0; index < trace->slice_count; index++)
        if (trace->slices[index].id > 0)
            directory->entries[directory->count++] = (entry){trace->slices[index].id, index};
    qsort(directory->entries, directory->count, sizeof(entry), by_id);
    for (size_t index = 1; index < directory->count; index++)
        if (directory->entries[index].id == directory->entries[index - 1].id)
            return YK_FAIL(YK_ERROR_ARGUMENT, "two commands have the id %" PRId64,
                           directory->entries[index].id);
    for (int index = 0; index < trace->slice_count; index++) {
        link_after(trace, directory, &trace->slices[index].after);
        YK_TRY(link_depends(trace, directory, &trace->slices[index]));
        YK_TRY(link_match(trace, directory, &trace->slices[index]));
    }
    return YK_OK;
}

/* Goes through `after`, `depends` and a receive's send; TRACE_NONE after the last. */
static int predecessor(const trace *trace, const trace_slice *slice, size_t number)
{
    if (number < slice->after.count)
        return trace->links[slice->after.first + number];
    number -= slice->after.count;
    if (number < slice->depends.count)
        return trace->links[slice->depends.first + number];
    const bool is_send = number == slice->depends.count && slice->category == YK_SLICE_RECEIVE;
    return is_send ? slice->match : TRACE_NONE;
}

typedef struct visit {
    bool open, closed;
    int parent;
    size_t predecessors_seen;
} visit;

/* Depth first, and without recursion, since a chain may be a million steps long. */
static yk_status put_in_order(trace *trace, visit *visits)
{
    int ordered = 0;
    for (int root = 0; root < trace->slice_count; root++) {
        if (visits[root].closed)
            continue;
        visits[root] = (visit){.open = true, .parent = TRACE_NONE};
        for (int at = root; at != TRACE_NONE;) {
            const int next = predecessor(trace, &trace->slices[at], visits[at].predecessors_seen++);
            if (next == TRACE_NONE) {
                visits[at].closed = true;
                trace->order[ordered++] = at;
                at = visits[at].parent;
            } else if (!visits[next].open) {
                visits[next] = (visit){.open = true, .parent = at};
                at = next;
            } else if (!visits[next].closed) {
                return YK_FAIL(YK_ERROR_ARGUMENT,
                               "the dependencies form a cycle through command %" PRId64,
                               trace->slices[next].id);
            }
        }
    }
    return YK_OK;
}

static yk_status check_lanes(const trace *trace, int64_t *free_from)
{
    for (int lane = 0; lane < trace->lane_count; lane++)
        free_from[lane] = INT64_MIN;
    for (int index = 0; index < trace->slice_count; index++) {
        const trace_slice *slice = &trace->slices[index];
        if (slice->start < free_from[slice->lane])
            return YK_FAIL(YK_ERROR_ARGUMENT, "two slices overlap on the lane '%s' at %.3f µs",
                           trace->lanes[slice->lane].name, (double)slice->start / 1000);
        free_from[slice->lane] = slice->end;
    }
    return YK_OK;
}

static yk_status find_span(trace *trace)
{
    bool first = true;
    for (int index = 0; index < trace->slice_count; index++) {
        const trace_slice *slice = &trace->slices[index];
        if (slice->id == 0)
            continue;
        const int64_t begin = earlier(slice->submitted, slice->start);
        trace->begin = first ? begin : earlier(trace->begin, begin);
        trace->end = first ? slice->end : later(trace->end, slice->end);
        first = false;
    }
    if (trace->end - trace->begin > INT64_MAX / trace->lane_count)
        return YK_FAIL(YK_ERROR_ARGUMENT, "its lanes' time adds up to centuries");
    return YK_OK;
}

yk_status trace_link(trace *trace, const int64_t *ids, size_t id_count)
{
    YK_TRY(ALLOCATE(trace->links, id_count));
    YK_TRY(ALLOCATE(trace->order, trace->slice_count));
    if (trace->slice_count > 0)
        qsort(trace->slices, (size_t)trace->slice_count, sizeof *trace->slices, by_start);

    directory directory = {.ids = ids};
    YK_TRY(ALLOCATE(directory.entries, trace->slice_count));
    yk_status status = link_steps(trace, &directory);
    free(directory.entries);
    YK_TRY(status);

    visit *visits = NULL;
    YK_TRY(ALLOCATE(visits, trace->slice_count));
    status = put_in_order(trace, visits);
    free(visits);
    YK_TRY(status);

    int64_t *free_from = NULL;
    YK_TRY(ALLOCATE(free_from, trace->lane_count));
    status = check_lanes(trace, free_from);
    free(free_from);
    YK_TRY(status);
    return find_span(trace);
}
