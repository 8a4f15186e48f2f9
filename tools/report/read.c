/* Turns the events of a JSON trace into workers, lanes and slices. */
#include "base/vector.h"
#include "common.h"
#include "events.h"
#include "fields.h"
#include "link.h"
#include "texts.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum {
    FORMAT = 1,
    MOST_RANKS = 1 << 20,
    MOST_LANES = 1 << 22
};

typedef struct reader {
    trace *trace;
    text_pool kernels, texts;
    size_t lane_capacity, slice_capacity;
    YK_VECTOR(int) lanes_by_tid;
    YK_VECTOR(int64_t) ids; /* what the slices' links and matches name, until they are linked */
} reader;

static yk_status keep_text(reader *reader, const json_t *object, const char *key, const char **kept)
{
    const char *text = NULL;
    int place = TRACE_NONE;
    YK_TRY(field_text(object, key, &text));
    YK_TRY(text_pool_add(&reader->texts, text, &place));
    *kept = reader->trace->texts.items[place];
    return YK_OK;
}

static yk_status keep_optional(text_pool *pool, const json_t *object, const char *key, int *place)
{
    const char *text = NULL;
    YK_TRY(optional_text(object, key, &text));
    return text_pool_add(pool, text, place);
}

/* Finds or adds the lane with the object's `pid` and `tid`, and names it. */
static yk_status declare_lane(reader *reader, const json_t *object, const json_t *named, int *lane)
{
    trace *trace = reader->trace;
    int64_t pid = 0, tid = 0;
    YK_TRY(field_integer(object, "pid", 1, trace->rank_count, &pid));
    YK_TRY(field_integer(object, "tid", 1, MOST_LANES, &tid));
    while (reader->lanes_by_tid.count <= (size_t)tid)
        YK_TRY(YK_PUSH(reader->lanes_by_tid, TRACE_NONE));
    if (reader->lanes_by_tid.items[tid] == TRACE_NONE) {
        YK_TRY(yk_vector_reserve(&trace->lanes, &reader->lane_capacity,
                                 (size_t)trace->lane_count + 1, sizeof *trace->lanes));
        trace->lanes[trace->lane_count] = (trace_lane){"", (int)pid - 1, TRACE_NONE};
        reader->lanes_by_tid.items[tid] = trace->lane_count++;
    }
    *lane = reader->lanes_by_tid.items[tid];
    return keep_text(reader, named, "name", &trace->lanes[*lane].name);
}

static yk_status find_lane(const reader *reader, const json_t *object, const char *key, int *lane)
{
    int64_t tid = 0;
    YK_TRY(field_integer(object, key, 1, MOST_LANES, &tid));
    *lane = (size_t)tid < reader->lanes_by_tid.count ? reader->lanes_by_tid.items[tid] : TRACE_NONE;
    if (*lane == TRACE_NONE)
        return YK_FAIL(YK_ERROR_ARGUMENT, "\"%s\" is %" PRId64 ", which no lane has", key, tid);
    return YK_OK;
}

static int find_same_worker(const trace *trace, int worker)
{
    const char *name = trace->workers[worker].name, *suffix = strstr(name, "-core");
    for (int other = 0; suffix != NULL && other < trace->worker_count; other++) {
        const char *other_name = trace->workers[other].name;
        if (strlen(other_name) == (size_t)(suffix - name) &&
            strncmp(other_name, name, strlen(other_name)) == 0)
            return other;
    }
    return worker;
}

static yk_status read_workers(reader *reader, const json_t *header)
{
    trace *trace = reader->trace;
    const json_t *list = NULL;
    YK_TRY(field_list(header, "workers", &list));
    const int count = (int)json_array_size(list);
    if (count == 0)
        return YK_FAIL(YK_ERROR_ARGUMENT, "\"workers\" is empty");
    YK_TRY(ALLOCATE(trace->workers, count));
    for (int index = 0; index < count; index++) {
        const json_t *entry = json_array_get(list, (size_t)index);
        trace_worker *worker = &trace->workers[index];
        YK_TRY(declare_lane(reader, entry, entry, &worker->lane));
        YK_TRY(keep_text(reader, entry, "kind", &worker->kind));
        YK_TRY(keep_text(reader, entry, "model", &worker->model));
        trace_lane *lane = &trace->lanes[worker->lane];
        if (lane->worker != TRACE_NONE)
            return YK_FAIL(YK_ERROR_ARGUMENT, "worker %s has another's \"tid\"", lane->name);
        lane->worker = index;
        worker->name = lane->name;
        worker->rank = lane->rank;
    }
    trace->worker_count = count;
    for (int worker = 0; worker < count; worker++)
        trace->workers[worker].same_as = find_same_worker(trace, worker);
    return YK_OK;
}

static yk_status read_loop(reader *reader, const json_t *entry, yk_summary_loop *loop)
{
    const char *text = NULL;
    YK_TRY(keep_text(reader, entry, "kernel", &text));
    snprintf(loop->kernel, sizeof loop->kernel, "%s", text);
    for (yk_optimisation_kind kind = 0; kind < YK_OPTIMISATIONS; kind++) {
        const json_t *outcome = json_object_get(entry, yk_optimisation_name(kind));
        int64_t ranks = 0;
        YK_TRY(field_integer(outcome, "ranks", 0, reader->trace->rank_count, &ranks));
        YK_TRY(keep_text(reader, outcome, "detail", &text));
        loop->ranks[kind] = (int)ranks;
        snprintf(loop->details[kind], sizeof loop->details[kind], "%s", text);
    }
    return YK_OK;
}

static yk_status read_loops(reader *reader, const json_t *header)
{
    trace *trace = reader->trace;
    const json_t *list = NULL;
    if (json_object_get(header, "loops") == NULL)
        return YK_OK;
    YK_TRY(field_list(header, "loops", &list));
    trace->loop_count = (int)json_array_size(list);
    YK_TRY(ALLOCATE(trace->loops, trace->loop_count));
    for (int index = 0; index < trace->loop_count; index++)
        YK_TRY(read_loop(reader, json_array_get(list, (size_t)index), &trace->loops[index]));
    return YK_OK;
}

static yk_status read_header(reader *reader, const json_t *header)
{
    trace *trace = reader->trace;
    int64_t format = 0, ranks = 0;
    YK_TRY(field_integer(header, "format", 1, INT64_MAX, &format));
    if (format != FORMAT)
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "a later Yoke wrote it in format %" PRId64 ", and this one reads format %d",
                       format, FORMAT);
    YK_TRY(keep_text(reader, header, "version", &trace->version));
    YK_TRY(keep_text(reader, header, "machine", &trace->machine));
    YK_TRY(keep_text(reader, header, "scheduler", &trace->scheduler));
    YK_TRY(field_flag(header, "simulated", &trace->simulated));
    YK_TRY(field_flag(header, "complete", &trace->complete));
    YK_TRY(field_integer(header, "ranks", 1, MOST_RANKS, &ranks));
    trace->rank_count = (int)ranks;
    YK_TRY(read_workers(reader, header));
    return read_loops(reader, header);
}

static yk_status read_links(reader *reader, const json_t *args, const char *key, trace_links *links)
{
    const json_t *list = NULL;
    YK_TRY(field_list(args, key, &list));
    *links = (trace_links){reader->ids.count, json_array_size(list)};
    for (size_t index = 0; index < links->count; index++) {
        const int64_t id = json_integer_value(json_array_get(list, index));
        if (id < 1)
            return YK_FAIL(YK_ERROR_ARGUMENT, "\"%s\" must list whole numbers above 0", key);
        YK_TRY(YK_PUSH(reader->ids, id));
    }
    return YK_OK;
}

static yk_status read_step(reader *reader, const json_t *args, trace_slice *slice)
{
    YK_TRY(field_integer(args, "id", 1, INT64_MAX, &slice->id));
    YK_TRY(field_time(args, "submitted", &slice->submitted));
    slice->called = slice->returned = slice->submitted;
    YK_TRY(optional_time(args, "called", &slice->called));
    YK_TRY(optional_time(args, "returned", &slice->returned));
    if (slice->called > slice->submitted || slice->submitted > slice->returned)
        return YK_FAIL(YK_ERROR_ARGUMENT, "\"submitted\" must lie from \"called\" to \"returned\"");
    YK_TRY(optional_count(args, "submission", &slice->submission));
    return read_links(reader, args, "after", &slice->after);
}

static yk_status read_range(reader *reader, const json_t *args, trace_slice *slice)
{
    const json_t *axes = NULL;
    char text[YK_MAX_AXES * 80] = "", *end = text;
    YK_TRY(field_list(args, "range", &axes));
    for (size_t axis = 0; axis < json_array_size(axes); axis++) {
        json_int_t begin = 0, limit = 0, step = 0;
        if (axis == YK_MAX_AXES ||
            json_unpack(json_array_get(axes, axis), "[III]", &begin, &limit, &step) != 0)
            return YK_FAIL(YK_ERROR_ARGUMENT, "\"range\" must hold [begin, end, step] per axis");
        end += sprintf(end, "%s[%lld, %lld)", axis > 0 ? " × " : "", begin, limit);
        if (step != 1)
            end += sprintf(end, " by %lld", step);
    }
    return text_pool_add(&reader->texts, end > text ? text : NULL, &slice->detail);
}

static yk_status read_kernel(reader *reader, const json_t *args, trace_slice *slice)
{
    const char *text = NULL;
    YK_TRY(field_text(args, "kernel", &text));
    YK_TRY(field_text(args, "type", &text));
    if (strcmp(text, "chunk") == 0)
        YK_TRY(field_integer(args, "pass", 0, INT64_MAX, &slice->pass));
    YK_TRY(field_integer(args, "iterations", 0, INT64_MAX, &slice->iterations));
    YK_TRY(keep_optional(&reader->texts, args, "task", &slice->label));
    YK_TRY(read_range(reader, args, slice));
    return read_links(reader, args, "depends", &slice->depends);
}

static yk_status read_copy(reader *reader, const json_t *args, trace_slice *slice)
{
    const char *from = NULL, *to = NULL;
    char text[600];
    YK_TRY(field_integer(args, "bytes", 0, INT64_MAX, &slice->bytes));
    YK_TRY(keep_text(reader, args, "from", &from));
    YK_TRY(keep_text(reader, args, "to", &to));
    snprintf(text, sizeof text, "from %s to %s", from, to);
    return text_pool_add(&reader->texts, text, &slice->detail);
}

static yk_status read_message(reader *reader, const json_t *args, trace_slice *slice)
{
    const int last_rank = reader->trace->rank_count - 1;
    int64_t from = 0, to = 0, match = 0;
    char text[64];
    YK_TRY(field_integer(args, "bytes", 0, INT64_MAX, &slice->bytes));
    YK_TRY(field_integer(args, "from", 0, last_rank, &from));
    YK_TRY(field_integer(args, "to", 0, last_rank, &to));
    YK_TRY(optional_count(args, "match", &match));
    if (match > 0) {
        slice->match = (int)reader->ids.count;
        YK_TRY(YK_PUSH(reader->ids, match));
    }
    snprintf(text, sizeof text, "from rank %d to rank %d", (int)from, (int)to);
    return text_pool_add(&reader->texts, text, &slice->detail);
}

static yk_status read_worker(reader *reader, const json_t *object, const char *key, int *worker)
{
    int lane = TRACE_NONE;
    YK_TRY(find_lane(reader, object, key, &lane));
    *worker = reader->trace->lanes[lane].worker;
    if (*worker == TRACE_NONE)
        return YK_FAIL(YK_ERROR_ARGUMENT, "\"%s\" names the lane '%s', which is no worker's", key,
                       reader->trace->lanes[lane].name);
    return YK_OK;
}

static yk_status read_arguments(reader *reader, const json_t *event, trace_slice *slice)
{
    const json_t *args = json_object_get(event, "args");
    YK_TRY(keep_optional(&reader->kernels, args, "kernel", &slice->kernel));
    YK_TRY(optional_count(args, "bytes", &slice->bytes));
    if (slice_holds_worker(slice))
        YK_TRY(read_worker(reader, event, "tid", &slice->worker));
    switch (slice->category) {
    case YK_SLICE_PHASE:
        return keep_optional(&reader->texts, event, "name", &slice->label);
    case YK_SLICE_WAIT:
        return keep_optional(&reader->texts, args, "for", &slice->label);
    case YK_SLICE_BUILD:
        return read_worker(reader, args, "worker", &slice->worker);
    case YK_SLICE_TRANSFER:
        YK_TRY(read_worker(reader, args, "worker", &slice->worker));
        YK_TRY(optional_time(args, "hidden", &slice->hidden));
        if (slice->hidden < 0)
            return YK_FAIL(YK_ERROR_ARGUMENT, "\"hidden\" is negative");
        /* Kernels that overlap on a device each count towards it. */
        slice->hidden = earlier(slice->hidden, slice_duration(slice));
        return read_copy(reader, args, slice);
    case YK_SLICE_KERNEL:
        YK_TRY(read_kernel(reader, args, slice));
        break;
    case YK_SLICE_COPY:
        YK_TRY(read_copy(reader, args, slice));
        break;
    case YK_SLICE_SEND:
    case YK_SLICE_RECEIVE:
        YK_TRY(read_message(reader, args, slice));
        break;
    default:
        break;
    }
    return read_step(reader, args, slice);
}

static yk_status read_slice(reader *reader, const json_t *event)
{
    trace *trace = reader->trace;
    const char *category = NULL;
    YK_TRY(field_text(event, "cat", &category));
    trace_slice slice = {.category = yk_category_find(category),
                         .pass = TRACE_NONE,
                         .worker = TRACE_NONE,
                         .label = TRACE_NONE,
                         .detail = TRACE_NONE,
                         .match = TRACE_NONE};
    if (slice.category == YK_CATEGORIES || slice.category == YK_SHARE_COUNTER) {
        trace->has_unknown_slices = true;
        return YK_OK;
    }
    int64_t duration = 0;
    YK_TRY(field_time(event, "ts", &slice.start));
    YK_TRY(field_time(event, "dur", &duration));
    if (duration < 0)
        return YK_FAIL(YK_ERROR_ARGUMENT, "\"dur\" is negative");
    slice.end = slice.start + duration;
    YK_TRY(find_lane(reader, event, "tid", &slice.lane));
    slice.rank = trace->lanes[slice.lane].rank;
    YK_TRY(read_arguments(reader, event, &slice));

    if (trace->slice_count == INT_MAX || reader->ids.count >= INT_MAX)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the trace is too long; record a shorter run");
    YK_TRY(yk_vector_reserve(&trace->slices, &reader->slice_capacity,
                             (size_t)trace->slice_count + 1, sizeof slice));
    trace->slices[trace->slice_count++] = slice;
    return YK_OK;
}

static bool has_text(const json_t *object, const char *key, const char *text)
{
    const char *value = json_string_value(json_object_get(object, key));
    return value != NULL && strcmp(value, text) == 0;
}

static yk_status fail_foreign(void)
{
    return YK_FAIL(YK_ERROR_ARGUMENT,
                   "not a Yoke trace: it does not start with the event \"yoke\"");
}

static yk_status read_event(void *context, const json_t *event)
{
    reader *reader = context;
    const json_t *args = json_object_get(event, "args");
    const char *type = NULL;
    const bool is_header = has_text(event, "ph", "M") && has_text(event, "name", "yoke");
    if (reader->trace->worker_count == 0)
        return is_header ? read_header(reader, args) : fail_foreign();
    if (is_header)
        return YK_FAIL(YK_ERROR_ARGUMENT, "a second trace starts here; give one at a time");
    YK_TRY(field_text(event, "ph", &type));
    if (strcmp(type, "X") == 0)
        return read_slice(reader, event);
    int lane = TRACE_NONE;
    if (strcmp(type, "M") == 0 && has_text(event, "name", "thread_name"))
        return declare_lane(reader, event, args, &lane);
    return YK_OK;
}

static yk_status read_all(reader *reader, FILE *file)
{
    YK_TRY(events_read(file, read_event, reader));
    if (reader->trace->worker_count == 0)
        return fail_foreign();
    return trace_link(reader->trace, reader->ids.items, reader->ids.count);
}

yk_status trace_read(FILE *file, const char *name, trace **result)
{
    trace *trace = *result = NULL;
    YK_TRY(ALLOCATE(trace, 0));
    reader reader = {
        .trace = trace, .kernels.texts = &trace->kernels, .texts.texts = &trace->texts};
    const yk_status status = read_all(&reader, file);
    json_decref(reader.kernels.places);
    json_decref(reader.texts.places);
    free(reader.lanes_by_tid.items);
    free(reader.ids.items);
    if (status != YK_OK) {
        trace_destroy(trace);
        return YK_FAIL(status, "%s: %s", name, yk_error_message());
    }
    *result = trace;
    return YK_OK;
}
