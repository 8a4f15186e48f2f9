/* Paje, for ViTE. Entities are referred to by aliases, which start with `@` so that no name can be
 * mistaken for an alias. */
#include "trace/formats/event_order.h"
#include "trace/formats/format.h"

#include <math.h>
#include <string.h>

/* Each event definition is a name and its fields. Its position here is its number in the file. */
static const char *const definitions[][9] = {
    {"PajeDefineContainerType", "Alias string", "Type string", "Name string"},
    {"PajeDefineStateType", "Alias string", "Type string", "Name string"},
    {"PajeDefineVariableType", "Alias string", "Type string", "Name string", "Color color"},
    {"PajeDefineLinkType", "Alias string", "Type string", "StartContainerType string",
     "EndContainerType string", "Name string"},
    {"PajeDefineEntityValue", "Alias string", "Type string", "Name string", "Color color"},
    {"PajeCreateContainer", "Time date", "Alias string", "Type string", "Container string",
     "Name string"},
    {"PajeDestroyContainer", "Time date", "Type string", "Name string"},
    {"PajePushState", "Time date", "Type string", "Container string", "Value string"},
    {"PajePushState", "Time date", "Type string", "Container string", "Value string", "Task string",
     "Range string"},
    {"PajePopState", "Time date", "Type string", "Container string"},
    {"PajeSetVariable", "Time date", "Type string", "Container string", "Value double"},
    {"PajeStartLink", "Time date", "Type string", "Container string", "StartContainer string",
     "Value string", "Key string"},
    {"PajeEndLink", "Time date", "Type string", "Container string", "EndContainer string",
     "Value string", "Key string"},
};

/* A lane is a worker (W) or some other activity (A), and the other types' aliases end likewise. */
static const char types[] = "0 @P 0 \"Program\"\n"
                            "0 @R @P \"Rank\"\n"
                            "0 @W @R \"Worker\"\n"
                            "0 @A @R \"Activity\"\n"
                            "1 @SW @W \"Worker state\"\n"
                            "1 @SA @A \"Activity state\"\n"
                            "2 @V @W \"Share\" \"1.0 1.0 1.0\"\n"
                            "3 @LAW @P @A @W \"Upload\"\n"
                            "3 @LWA @P @W @A \"Download\"\n"
                            "3 @LWW @P @W @W \"Peer copy\"\n"
                            "3 @LAA @P @A @A \"Message\"\n";

typedef struct writer {
    const yk_lanes *lanes;
    FILE *file;
    yk_names values[2]; /* of activities' states, and of workers' */
    int colours_used;
} writer;

static yk_decimal seconds(int64_t nanoseconds)
{
    return yk_decimal_of(nanoseconds, 9);
}

static char type_of(const writer *out, int lane)
{
    return out->lanes->all.items[lane].worker >= 0 ? 'W' : 'A';
}

/* Paje has no escapes. */
static yk_caption quotable(const char *text)
{
    yk_caption name;
    snprintf(name.text, sizeof name.text, "%s%s", text[0] == '@' ? "_" : "", text);
    for (char *quote = name.text; (quote = strchr(quote, '"'));)
        *quote = '\'';
    return name;
}

/* Defines a value at its first use. */
static yk_status find_value(writer *out, const yk_event *slice, char type, int *value)
{
    const char *own = slice->category == YK_SLICE_KERNEL ? slice->kernel : slice->name;
    yk_names *values = &out->values[type == 'W'];
    const int known = (int)values->texts.count;
    YK_TRY(
        yk_names_find(values, own ? quotable(own).text : yk_category_name(slice->category), value));
    if (*value <= known)
        return YK_OK;
    const yk_colour colour =
        own ? yk_colour_of(++out->colours_used) : yk_category_colour(slice->category);
    fprintf(out->file, "4 @%c%d @S%c \"%s\" \"%s %s %s\"\n", type, *value, type,
            values->texts.items[*value - 1], yk_decimal_of(100 * colour.red / 255, 2).text,
            yk_decimal_of(100 * colour.green / 255, 2).text,
            yk_decimal_of(100 * colour.blue / 255, 2).text);
    return YK_OK;
}

static yk_status begin(void *context, const yk_event *slice, int lane)
{
    writer *out = context;
    const char type = type_of(out, lane);
    const bool is_kernel = slice->category == YK_SLICE_KERNEL;
    int value = 0;
    YK_TRY(find_value(out, slice, type, &value));
    fprintf(out->file, "%d %s @S%c @l%d @%c%d", is_kernel ? 8 : 7, seconds(slice->start).text, type,
            lane, type, value);
    if (is_kernel)
        fprintf(out->file, " \"%s\" \"%s\"",
                quotable(slice->name ? slice->name : slice->kernel).text,
                yk_box_format(&slice->range.box).text);
    putc_unlocked('\n', out->file);
    return YK_OK;
}

static void end(void *context, int64_t time, yk_category category, int lane)
{
    (void)category;
    const writer *out = context;
    fprintf(out->file, "9 %s @S%c @l%d\n", seconds(time).text, type_of(out, lane), lane);
}

static void share(void *context, const yk_event *sample, int lane)
{
    const writer *out = context;
    fprintf(out->file, "10 %s @V @l%d %s\n", seconds(sample->start).text, lane,
            yk_decimal_of(llround(1e6 * sample->share), 6).text);
}

static void write_link(const writer *out, const yk_arrow *arrow, int kind, int64_t time, int lane)
{
    fprintf(out->file, "%d %s @L%c%c @p @l%d %" PRIu64 " k%" PRIu64 "\n", kind, seconds(time).text,
            type_of(out, arrow->from), type_of(out, arrow->to), lane, arrow->bytes, arrow->number);
}

static void depart(void *context, const yk_arrow *arrow)
{
    write_link(context, arrow, 11, arrow->start, arrow->from);
}

static void arrive(void *context, const yk_arrow *arrow)
{
    write_link(context, arrow, 12, arrow->end, arrow->to);
}

static void write_definitions(FILE *file)
{
    for (size_t kind = 0; kind < sizeof definitions / sizeof *definitions; kind++) {
        fprintf(file, "%%EventDef %s %zu\n", definitions[kind][0], kind);
        for (const char *const *field = &definitions[kind][1]; *field; field++)
            fprintf(file, "%% %s\n", *field);
        fputs("%EndEventDef\n", file);
    }
    fputs(types, file);
}

static void create_containers(const writer *out)
{
    fputs("5 0.0 @p @P 0 \"yoke\"\n", out->file);
    for (int rank = 0; rank < out->lanes->timeline->rank_count; rank++)
        fprintf(out->file, "5 0.0 @r%d @R @p \"rank %d\"\n", rank, rank);
    for (int lane = 0; lane < (int)out->lanes->all.count; lane++) {
        const yk_lane *own = &out->lanes->all.items[lane];
        fprintf(out->file, "5 0.0 @l%d @%c @r%d \"%s\"\n", lane, type_of(out, lane), own->rank,
                own->name);
        /* ViTE does not draw a variable's first interval. */
        if (own->worker >= 0 && out->lanes->timeline->has_shares)
            fprintf(out->file, "10 0.0 @V @l%d 0\n", lane);
    }
}

static void destroy_containers(const writer *out)
{
    const yk_decimal time = seconds(out->lanes->timeline->end);
    for (int lane = 0; lane < (int)out->lanes->all.count; lane++)
        fprintf(out->file, "6 %s @%c @l%d\n", time.text, type_of(out, lane), lane);
    for (int rank = 0; rank < out->lanes->timeline->rank_count; rank++)
        fprintf(out->file, "6 %s @R @r%d\n", time.text, rank);
    fprintf(out->file, "6 %s @P @p\n", time.text);
}

static yk_status write_paje(yk_lanes *lanes, FILE *const *files)
{
    static const yk_ordered_event_writer event_writer = {begin, end, share, depart, arrive};
    writer out = {.lanes = lanes, .file = files[0]};
    write_definitions(out.file);
    create_containers(&out);
    const yk_status status = yk_ordered_events_write(lanes, &event_writer, &out);
    destroy_containers(&out);
    yk_names_clear(&out.values[0]);
    yk_names_clear(&out.values[1]);
    return status;
}

const yk_format yk_paje_format = {.extensions = {".paje"}, .write = write_paje};
