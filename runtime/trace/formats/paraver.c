/* Paraver's records (.prv), labels (.pcf) and rows (.row). Each rank is a task on a separate node,
 * and each lane is a thread on a separate CPU. The views in trace/paraver/ rely on the numbers
 * here. */
#include "trace/formats/event_order.h"
#include "trace/formats/format.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum {
    KERNEL_EVENT = 1000,
    TASK_EVENT,
    PHASE_EVENT,
    LABELLED_EVENTS = 3,
    ITERATIONS_EVENT = 1003,
    SHARE_EVENT
};

/* A state that Extrae also has uses Extrae's number. */
static const struct {
    int number;
    const char *label;
} states[YK_CATEGORIES] = {
    [YK_SLICE_KERNEL] = {1, "Running"},
    [YK_SLICE_WAIT] = {5, "Waiting"},
    [YK_SLICE_COPY] = {17, "Memory transfer"},
    [YK_SLICE_ALLOCATE] = {30, "Allocating memory"},
    [YK_SLICE_TRANSFER] = {40, "Background transfer"},
    [YK_SLICE_COMBINE] = {41, "Combining partial results"},
    [YK_SLICE_MOVE] = {42, "Copying between blocks"},
    [YK_SLICE_BUILD] = {43, "Building a kernel"},
    [YK_SLICE_PHASE] = {44, "In a phase"},
};

typedef struct writer {
    const yk_lanes *lanes;
    FILE *file;
    YK_VECTOR(yk_caption) objects; /* each lane's "cpu:application:task:thread" */
    yk_names labels[LABELLED_EVENTS];
} writer;

/* ---- Records ---- */

static const char *object(const writer *out, int lane)
{
    return out->objects.items[lane].text;
}

static yk_status find_label(writer *out, int type, const char *text, int *value)
{
    *value = 0;
    return text ? yk_names_find(&out->labels[type - KERNEL_EVENT], text, value) : YK_OK;
}

static yk_status begin(void *context, const yk_event *slice, int lane)
{
    writer *out = context;
    int kernel = 0, name = 0;
    fprintf(out->file, "1:%s:%" PRId64 ":%" PRId64 ":%d\n", object(out, lane), slice->start,
            slice->end, states[slice->category].number);
    if (slice->category == YK_SLICE_KERNEL) {
        YK_TRY(find_label(out, KERNEL_EVENT, slice->kernel, &kernel));
        YK_TRY(find_label(out, TASK_EVENT, slice->name, &name));
        fprintf(out->file, "2:%s:%" PRId64 ":%d:%d:%d:%d:%d:%" PRIu64 "\n", object(out, lane),
                slice->start, KERNEL_EVENT, kernel, TASK_EVENT, name, ITERATIONS_EVENT,
                slice->iterations);
    } else if (slice->category == YK_SLICE_PHASE) {
        YK_TRY(find_label(out, PHASE_EVENT, slice->name, &name));
        fprintf(out->file, "2:%s:%" PRId64 ":%d:%d\n", object(out, lane), slice->start, PHASE_EVENT,
                name);
    }
    return YK_OK;
}

static void end(void *context, int64_t time, yk_category category, int lane)
{
    const writer *out = context;
    if (category == YK_SLICE_KERNEL)
        fprintf(out->file, "2:%s:%" PRId64 ":%d:0:%d:0:%d:0\n", object(out, lane), time,
                KERNEL_EVENT, TASK_EVENT, ITERATIONS_EVENT);
    else if (category == YK_SLICE_PHASE)
        fprintf(out->file, "2:%s:%" PRId64 ":%d:0\n", object(out, lane), time, PHASE_EVENT);
}

static void share(void *context, const yk_event *sample, int lane)
{
    const writer *out = context;
    fprintf(out->file, "2:%s:%" PRId64 ":%d:%ld\n", object(out, lane), sample->start, SHARE_EVENT,
            lround(1000 * sample->share));
}

static void depart(void *context, const yk_arrow *arrow)
{
    const writer *out = context;
    fprintf(out->file, "3:%s:%" PRId64 ":%" PRId64 ":%s:%" PRId64 ":%" PRId64 ":%" PRIu64 ":%d\n",
            object(out, arrow->from), arrow->start, arrow->start, object(out, arrow->to),
            arrow->end, arrow->end, arrow->bytes, arrow->is_message ? 2 : 1);
}

/* ---- Header, labels and rows ---- */

static yk_status name_objects(writer *out)
{
    int cpu = 0, thread = 0, rank = -1;
    YK_EACH(const yk_lane, lane, out->lanes->all) {
        yk_caption name;
        thread = lane->rank == rank ? thread + 1 : 1;
        rank = lane->rank;
        snprintf(name.text, sizeof name.text, "%d:1:%d:%d", ++cpu, rank + 1, thread);
        YK_TRY(YK_PUSH(out->objects, name));
    }
    return YK_OK;
}

static void write_thread_counts(const writer *out, bool with_nodes)
{
    const yk_lane *lane = out->lanes->all.items, *last = lane + out->lanes->all.count;
    fprintf(out->file, "%d", out->lanes->timeline->rank_count);
    for (int rank = 0; rank < out->lanes->timeline->rank_count; rank++) {
        int count = 0;
        for (; lane < last && lane->rank == rank; lane++)
            count++;
        fprintf(out->file, "%c%d", rank == 0 ? '(' : ',', count);
        if (with_nodes)
            fprintf(out->file, ":%d", rank + 1);
    }
    fputc(')', out->file);
}

static void write_header(const writer *out)
{
    struct tm date = {0};
    localtime_r(&(time_t){time(NULL)}, &date);
    fprintf(out->file, "#Paraver (%02d/%02d/%d at %02d:%02d):%" PRId64 "_ns:", date.tm_mday,
            date.tm_mon + 1, date.tm_year + 1900, date.tm_hour, date.tm_min,
            out->lanes->timeline->end);
    write_thread_counts(out, false);
    fputs(":1:", out->file);
    write_thread_counts(out, true);
    fputc('\n', out->file);
    /* Paraver refuses a trace with no record. */
    if (out->lanes->timeline->end == 0)
        fprintf(out->file, "2:%s:0:%d:0\n", object(out, 0), KERNEL_EVENT);
}

static void write_states(FILE *file)
{
    fputs("STATES\n0 Idle\n", file);
    for (yk_category category = 0; category < YK_CATEGORIES; category++)
        if (states[category].label)
            fprintf(file, "%d %s\n", states[category].number, states[category].label);
    fputs("\nSTATES_COLOR\n0 {235,235,235}\n", file);
    for (yk_category category = 0; category < YK_CATEGORIES; category++) {
        const yk_colour colour = yk_category_colour(category);
        if (states[category].label)
            fprintf(file, "%d {%d,%d,%d}\n", states[category].number, colour.red, colour.green,
                    colour.blue);
    }
}

static void write_labels(const writer *out, FILE *file)
{
    static const char *const titles[LABELLED_EVENTS] = {"Kernel", "Task name", "Phase"};
    fputs("DEFAULT_OPTIONS\nLEVEL THREAD\nUNITS NANOSEC\n\n"
          "DEFAULT_SEMANTIC\nTHREAD_FUNC State As Is\n\n",
          file);
    write_states(file);
    for (int type = 0; type < LABELLED_EVENTS; type++) {
        fprintf(file, "\nEVENT_TYPE\n0 %d %s\nVALUES\n0 End\n", KERNEL_EVENT + type, titles[type]);
        for (size_t index = 0; index < out->labels[type].texts.count; index++)
            fprintf(file, "%zu %s\n", index + 1, out->labels[type].texts.items[index]);
    }
    fprintf(file,
            "\nEVENT_TYPE\n0 %d Iterations\n\nEVENT_TYPE\n0 %d Share of the pass (per mille)\n\n",
            ITERATIONS_EVENT, SHARE_EVENT);
}

static void write_rows(const yk_lanes *lanes, FILE *file)
{
    const yk_timeline *timeline = lanes->timeline;
    fprintf(file, "LEVEL NODE SIZE %d\n", timeline->rank_count);
    for (int rank = 0; rank < timeline->rank_count; rank++)
        fprintf(file, "%s\n", yk_caption_of(timeline->ranks[rank].machine.host).text);
    fprintf(file, "\nLEVEL TASK SIZE %d\n", timeline->rank_count);
    for (int rank = 0; rank < timeline->rank_count; rank++)
        fprintf(file, "rank %d\n", rank);
    fprintf(file, "\nLEVEL THREAD SIZE %zu\n", lanes->all.count);
    YK_EACH(const yk_lane, lane, lanes->all)
        fprintf(file, "%s\n", lane->name);
}

static yk_status write_paraver(yk_lanes *lanes, FILE *const *files)
{
    static const yk_ordered_event_writer event_writer = {begin, end, share, depart, NULL};
    writer out = {.lanes = lanes, .file = files[0]};
    yk_status status = name_objects(&out);
    if (status == YK_OK) {
        write_header(&out);
        status = yk_ordered_events_write(lanes, &event_writer, &out);
    }
    write_labels(&out, files[1]);
    write_rows(lanes, files[2]);
    for (int type = 0; type < LABELLED_EVENTS; type++)
        yk_names_clear(&out.labels[type]);
    free(out.objects.items);
    return status;
}

const yk_format yk_paraver_format = {.extensions = {".prv", ".pcf", ".row"},
                                     .write = write_paraver};
