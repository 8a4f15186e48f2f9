/* The task graph, for Graphviz. */
#include "trace/formats/format.h"

typedef struct writer {
    const yk_lanes *lanes;
    FILE *file;
    yk_names kernels;
} writer;

/* Graphviz reads both backslashes and HTML's entities in a label. */
static void put_line(FILE *file, const char *text)
{
    for (; *text; text++)
        if (*text == '&')
            fputs("&amp;", file);
        else if (*text == '"' || *text == '\\')
            fprintf(file, "\\%c", *text);
        else
            putc_unlocked(*text, file);
    fputs("\\n", file);
}

static yk_status write_node(void *context, const yk_event *event, int lane)
{
    writer *out = context;
    int number = 0;
    if (event->category != YK_SLICE_KERNEL)
        return YK_OK;
    YK_TRY(yk_names_find(&out->kernels, event->kernel, &number));
    fprintf(out->file, "n%" PRIu64 " [label=\"", event->id);
    put_line(out->file, event->kernel);
    if (event->name)
        put_line(out->file, event->name);
    if (!event->is_task)
        put_line(out->file, yk_box_format(&event->range.box).text);
    const yk_colour colour = yk_colour_of(number);
    fprintf(out->file, "%s, %s ms\", submission=%" PRIu64 ", fillcolor=\"#%02x%02x%02x\"];\n",
            out->lanes->all.items[lane].name,
            yk_decimal_of((event->end - event->start) / 1000, 3).text, event->submission,
            colour.red, colour.green, colour.blue);
    for (uint32_t index = 0; index < event->depends_count; index++)
        fprintf(out->file, "n%" PRIu64 " -> n%" PRIu64 ";\n", event->depends[index], event->id);
    return YK_OK;
}

static yk_status write_dot(yk_lanes *lanes, FILE *const *files)
{
    writer out = {.lanes = lanes, .file = files[0]};
    fputs("digraph yoke {\nnode [shape=box, style=\"filled,rounded\", fontname=\"sans-serif\"];\n",
          out.file);
    const yk_status status = yk_lanes_visit(lanes, write_node, &out);
    fputs("}\n", out.file);
    yk_names_clear(&out.kernels);
    return status;
}

const yk_format yk_dot_format = {.extensions = {".dot"}, .has_graph = true, .write = write_dot};
