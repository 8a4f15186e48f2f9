/* Perfetto's JSON. docs/trace-formats.md has the schema, which later releases must keep. */
#include "trace/formats/format.h"

#include <math.h>

enum {
    FORMAT = 1
};

typedef struct writer {
    const yk_lanes *lanes;
    FILE *file;
} writer;

/* On texts this short, fprintf or even fputs would take most of the writer's time. */
static void put(FILE *file, const char *text)
{
    for (; *text; text++)
        putc_unlocked(*text, file);
}

/* The next functions write `before`, and then the value. */

static void put_decimal(FILE *file, const char *before, int64_t value, int decimals)
{
    char text[sizeof(yk_decimal)];
    text[sizeof text - 1] = '\0';
    put(file, before);
    put(file, yk_decimal_before(text + sizeof text - 1, value, decimals));
}

static void put_integer(FILE *file, const char *before, uint64_t value)
{
    put_decimal(file, before, (int64_t)value, 0);
}

static void put_time(FILE *file, const char *before, int64_t nanoseconds)
{
    put_decimal(file, before, nanoseconds, 3);
}

/* Names are valid UTF-8 by now. With `<` escaped, the file can be embedded in a web page. */
static void put_escaped(FILE *file, const char *text)
{
    for (; *text; text++)
        if (*text == '"' || *text == '\\' || *text == '<')
            fprintf(file, "\\u%04x", (unsigned)*text);
        else
            putc_unlocked(*text, file);
}

static void put_text(FILE *file, const char *before, const char *text)
{
    put(file, before);
    putc_unlocked('"', file);
    put_escaped(file, text);
    putc_unlocked('"', file);
}

static void put_ids(FILE *file, const char *before, const uint64_t *ids, size_t count)
{
    put(file, before);
    for (size_t index = 0; index < count; index++)
        put_integer(file, index > 0 ? "," : "", ids[index]);
    putc_unlocked(']', file);
}

/* ---- The header ---- */

static void write_loops(const yk_timeline *timeline, FILE *file)
{
    fputs(",\"loops\":[", file);
    YK_EACH(const yk_summary_loop, loop, timeline->loops) {
        put_text(file,
                 loop > timeline->loops.items ? ",{\"kernel\":" : "{\"kernel\":", loop->kernel);
        for (yk_optimisation_kind kind = 0; kind < YK_OPTIMISATIONS; kind++) {
            fprintf(file, ",\"%s\":{\"ranks\":%d", yk_optimisation_name(kind), loop->ranks[kind]);
            put_text(file, ",\"detail\":", loop->details[kind]);
            fputc('}', file);
        }
        fputc('}', file);
    }
    fputc(']', file);
}

static void write_header(const yk_lanes *lanes, FILE *file)
{
    const yk_timeline *timeline = lanes->timeline;
    fprintf(file, "{\"ph\":\"M\",\"name\":\"yoke\",\"pid\":1,\"args\":{\"format\":%d", FORMAT);
    put_text(file, ",\"version\":", YK_VERSION);
    put_text(file, ",\"machine\":", yk_caption_of(timeline->ranks[0].machine.host).text);
    put_text(file, ",\"scheduler\":", yk_caption_of(timeline->scheduler).text);
    fprintf(file, ",\"ranks\":%d,\"simulated\":%s,\"complete\":%s", timeline->rank_count,
            timeline->simulated ? "true" : "false", timeline->complete ? "true" : "false");
    put_time(file, ",\"duration\":", timeline->end);
    fputs(",\"workers\":[", file);
    YK_EACH(const yk_lane, lane, lanes->all) {
        if (lane->worker < 0)
            continue;
        const bool is_core = yk_lane_is_core(lane);
        put_text(file, lane->worker > 0 ? ",{\"name\":" : "{\"name\":", lane->name);
        put_text(file, ",\"kind\":", yk_device_kind_name(lane->kind));
        put_text(file,
                 ",\"model\":", is_core ? "host core" : yk_caption_of(lane->device->model).text);
        fprintf(file, ",\"rank\":%d,\"pid\":%d,\"tid\":%d}", lane->rank, lane->rank + 1,
                (int)(lane - lanes->all.items) + 1);
    }
    fputc(']', file);
    write_loops(timeline, file);
    fputs("}}", file);
}

static void write_labels(const yk_lanes *lanes, FILE *file)
{
    for (int rank = 0; rank < lanes->timeline->rank_count; rank++) {
        fprintf(
            file,
            ",\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"rank %d\"",
            rank + 1, rank);
        put_text(file, ",\"host\":", yk_caption_of(lanes->timeline->ranks[rank].machine.host).text);
        fputs("}}", file);
    }
    YK_EACH(const yk_lane, lane, lanes->all) {
        fprintf(file, ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%d,\"tid\":%d",
                lane->rank + 1, (int)(lane - lanes->all.items) + 1);
        put_text(file, ",\"args\":{\"name\":", lane->name);
        fputs("}}", file);
    }
}

/* ---- Arguments ---- */

static void write_command(FILE *file, const yk_event *event)
{
    put_integer(file, "\"id\":", event->id);
    if (event->submission)
        put_integer(file, ",\"submission\":", event->submission);
    put_time(file, ",\"called\":", event->called);
    put_time(file, ",\"submitted\":", event->submitted);
    put_time(file, ",\"returned\":", event->returned);
    put_ids(file, ",\"after\":[", event->after, event->after_count);
    if (event->kernel)
        put_text(file, ",\"kernel\":", event->kernel);
    if (event->phase)
        put_integer(file, ",\"phase\":", event->phase);
}

static void write_kernel(FILE *file, const yk_event *kernel)
{
    put_text(file, ",\"type\":", kernel->is_task ? "task" : "chunk");
    if (kernel->name)
        put_text(file, ",\"task\":", kernel->name);
    if (!kernel->is_task)
        put_integer(file, ",\"pass\":", kernel->pass);
    for (int axis = 0; axis < kernel->range.box.rank; axis++) {
        const yk_span span = kernel->range.box.axis[axis];
        put_decimal(file, axis == 0 ? ",\"range\":[[" : "],[", span.begin, 0);
        put_decimal(file, ",", span.end, 0);
        put_decimal(file, ",", kernel->range.step[axis], 0);
    }
    put_integer(file, "]],\"iterations\":", kernel->iterations);
    if (kernel->bytes)
        put_integer(file, ",\"bytes\":", kernel->bytes);
    put_ids(file, ",\"depends\":[", kernel->depends, kernel->depends_count);
}

static const char *memory_name(const yk_lanes *lanes, int rank, int memory)
{
    return memory == YK_HOST ? "host" : lanes->all.items[yk_lanes_memory(lanes, rank, memory)].name;
}

static void write_movement(const writer *out, const yk_event *event)
{
    put_integer(out->file, ",\"bytes\":", event->bytes);
    if (!yk_event_is_message(event)) {
        put_text(out->file, ",\"from\":", memory_name(out->lanes, event->rank, event->from));
        put_text(out->file, ",\"to\":", memory_name(out->lanes, event->rank, event->to));
        return;
    }
    put_decimal(out->file, ",\"from\":", event->from, 0);
    put_decimal(out->file, ",\"to\":", event->to, 0);
    if (event->match)
        put_integer(out->file, ",\"match\":", event->match);
}

static void write_transfer(const writer *out, const yk_event *transfer)
{
    write_movement(out, transfer);
    put_time(out->file, ",\"hidden\":", transfer->hidden);
    if (transfer->kernel)
        put_text(out->file, ",\"kernel\":", transfer->kernel);
    put_integer(out->file, ",\"needed_by\":", transfer->needed_by);
}

static void write_arguments(const writer *out, const yk_event *event)
{
    static const char *const reasons[] = {"results", "room", "timings"};
    FILE *file = out->file;
    if (event->id)
        write_command(file, event);
    if (event->category == YK_SLICE_TRANSFER || event->category == YK_SLICE_BUILD)
        put_decimal(file, "\"worker\":", yk_lanes_worker(out->lanes, event) + 1, 0);
    switch (event->category) {
    case YK_SLICE_KERNEL:
        write_kernel(file, event);
        break;
    case YK_SLICE_TRANSFER:
        write_transfer(out, event);
        break;
    case YK_SLICE_COPY:
    case YK_SLICE_SEND:
    case YK_SLICE_RECEIVE:
        write_movement(out, event);
        break;
    case YK_SLICE_WAIT:
        put_text(file, "\"for\":", reasons[event->reason]);
        break;
    case YK_SLICE_BUILD:
        put_text(file, ",\"kernel\":", event->kernel);
        break;
    case YK_SLICE_PHASE:
        put_integer(file, "\"phase\":", event->phase);
        break;
    default:
        break;
    }
}

/* ---- Events ---- */

static void write_place(FILE *file, const yk_event *event, int lane)
{
    put_decimal(file, ",\"pid\":", event->rank + 1, 0);
    put_decimal(file, ",\"tid\":", lane + 1, 0);
    put_time(file, ",\"ts\":", event->start);
}

static void write_flow(FILE *file, const yk_event *message, int lane)
{
    const bool sends = message->category == YK_SLICE_SEND;
    put(file, sends ? ",\n{\"ph\":\"s\"" : ",\n{\"ph\":\"f\",\"bp\":\"e\"");
    put_integer(file, ",\"cat\":\"message\",\"name\":\"message\",\"id\":",
                sends ? message->id : message->match);
    write_place(file, message, lane);
    putc_unlocked('}', file);
}

static void write_share(const writer *out, const yk_event *sample, int lane)
{
    put(out->file, ",\n{\"ph\":\"C\",\"cat\":\"share\",\"name\":\"share of ");
    put_escaped(out->file, sample->kernel);
    put_decimal(out->file, "\",\"pid\":", sample->rank + 1, 0);
    put_time(out->file, ",\"ts\":", sample->start);
    put_text(out->file, ",\"args\":{", out->lanes->all.items[lane].name);
    put_decimal(out->file, ":", llround(1e6 * sample->share), 6);
    put(out->file, "}}");
}

static yk_status write_event(void *context, const yk_event *event, int lane)
{
    const writer *out = context;
    if (event->category == YK_SHARE_COUNTER) {
        write_share(out, event, lane);
        return YK_OK;
    }
    const char *category = yk_category_name(event->category);
    const char *name = event->category == YK_SLICE_PHASE ? event->name : category;
    put_text(out->file, ",\n{\"ph\":\"X\",\"cat\":", category);
    put_text(out->file, ",\"name\":", event->category == YK_SLICE_KERNEL ? event->kernel : name);
    write_place(out->file, event, lane);
    put_time(out->file, ",\"dur\":", event->end - event->start);
    put(out->file, ",\"args\":{");
    write_arguments(out, event);
    put(out->file, "}}");
    if (yk_event_is_message(event) && event->match)
        write_flow(out->file, event, lane);
    return YK_OK;
}

static yk_status write_json(yk_lanes *lanes, FILE *const *files)
{
    fputs("{\"traceEvents\":[\n", files[0]);
    write_header(lanes, files[0]);
    write_labels(lanes, files[0]);
    YK_TRY(yk_lanes_visit(lanes, write_event, &(writer){lanes, files[0]}));
    fputs("\n]}\n", files[0]);
    return YK_OK;
}

const yk_format yk_json_format = {
    .extensions = {".json"}, .has_graph = true, .shows_messages = true, .write = write_json};
