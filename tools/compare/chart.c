#include "compare/chart.h"

#include "base/utf8.h"
#include "compare/results.h"
#include "measure.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH = 1100,
    TOP = 26,
    ROW_HEIGHT = 26,
    BAR_HEIGHT = 16,
    BOTTOM = 22,
    TIMES_LEFT = 150,
    TIMES_WIDTH = 600,
    SHARES_LEFT = 850,
    SHARES_WIDTH = WIDTH - SHARES_LEFT
};

const char chart_style[] =
    "svg { display: block; width: 100%; min-width: 760px; font-size: 13px; }\n"
    "svg text { fill: var(--ink); dominant-baseline: central; }\n"
    "svg text.muted { fill: var(--muted); font-size: 12px; }\n"
    "svg text.failed { fill: var(--critical); }\n"
    "svg .grid { stroke: var(--line); }\n"
    "svg .interval { fill: none; stroke: var(--ink); }\n"
    "svg .bound { stroke: var(--warning); stroke-width: 2; stroke-dasharray: 5 3; }\n"
    "svg .share { stroke: var(--card); }\n";

static const char *const kind_colours[] = {
    [YK_CPU] = "series-0", [YK_OPENCL] = "series-2", [YK_CUDA] = "series-3"};

typedef struct chart {
    FILE *file;
    const group *group;
    double step, most; /* of the time axis */
    int bottom;
} chart;

void write_escaped(FILE *file, const char *text)
{
    while (*text != '\0') {
        uint32_t code = 0;
        const size_t length = yk_utf8_decode(text, &code);
        if (length == 0)
            fputc('?', file);
        else if (yk_is_space_or_control(code))
            fputc(' ', file);
        else if (strchr("<>&\"'", *text) != NULL)
            fprintf(file, "&#%d;", *text);
        else
            fwrite(text, 1, length, file);
        text += length > 0 ? length : 1;
    }
}

static double x_of(const chart *chart, double seconds)
{
    return TIMES_LEFT + TIMES_WIDTH * seconds / chart->most;
}

/* 1, 2 or 5 times a power of ten, for 4 to 10 steps. */
static double round_step(double longest)
{
    const double power = pow(10, floor(log10(longest / 4))), times = longest / 4 / power;
    if (times >= 5)
        return 5 * power;
    return times >= 2 ? 2 * power : power;
}

static void write_axis(const chart *chart)
{
    for (int tick = 0; tick * chart->step < chart->most + chart->step / 2; tick++) {
        const double x = x_of(chart, tick * chart->step);
        fprintf(chart->file,
                "<line class=\"grid\" x1=\"%.1f\" x2=\"%.1f\" y1=\"%d\" y2=\"%d\"/>"
                "<text class=\"muted\" x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%g</text>\n",
                x, x, TOP, chart->bottom, x, chart->bottom + 12, tick * chart->step);
    }
    fprintf(
        chart->file,
        "<text class=\"muted\" x=\"%d\" y=\"10\">%s; shorter is faster</text>"
        "<text class=\"muted\" x=\"%d\" y=\"10\">each device's share of the iterations</text>\n",
        TIMES_LEFT,
        row_is(group_row(chart->group, 0), "simulated") ? "simulated seconds" : "seconds",
        SHARES_LEFT);
}

static void write_time(const chart *chart, const json_t *row, int middle)
{
    const double seconds = record_number(row, "seconds");
    const double high = fmax(seconds, record_number(row, "seconds_high"));
    fprintf(chart->file,
            "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"var(--%s)\"/>",
            TIMES_LEFT, middle - BAR_HEIGHT / 2, x_of(chart, seconds) - TIMES_LEFT, BAR_HEIGHT,
            row_is(row, "ties_fastest") ? "good" : "program");
    if (record_has(row, "seconds_low"))
        fprintf(chart->file, "<path class=\"interval\" d=\"M%.1f %dv8m0 -4H%.1fm0 -4v8\"/>",
                x_of(chart, record_number(row, "seconds_low")), middle - 4, x_of(chart, high));
    fprintf(chart->file, "<text x=\"%.1f\" y=\"%d\">%s</text>\n", x_of(chart, high) + 7, middle,
            format_seconds(seconds).text);
}

/* Returns where the next part starts. */
static double write_share(const chart *chart, double x, int middle, const char *name,
                          yk_device_kind kind, double share)
{
    if (share <= 0)
        return x;
    fprintf(chart->file,
            "<rect class=\"share\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" "
            "fill=\"var(--%s)\"><title>",
            x, middle - BAR_HEIGHT / 2, share * SHARES_WIDTH, BAR_HEIGHT, kind_colours[kind]);
    write_escaped(chart->file, name);
    fprintf(chart->file, ": %.1f%%</title></rect>\n", 100 * share);
    return x + share * SHARES_WIDTH;
}

/* Many devices would be hairs, so they show as one part for each kind. */
static void write_shares(const chart *chart, const json_t *row, int middle)
{
    const json_t *devices = json_object_get(row, "devices");
    const bool many = json_array_size(devices) > 24;
    double x = SHARES_LEFT;
    for (yk_device_kind kind = YK_CPU; kind <= YK_CUDA; kind++) {
        const char *kind_name = yk_device_kind_name(kind);
        if (many)
            x = write_share(chart, x, middle, kind_name, kind, row_share(row, kind));
        for (size_t index = 0; !many && index < json_array_size(devices); index++) {
            const json_t *device = json_array_get(devices, index);
            if (strcmp(record_text(device, "kind"), kind_name) == 0)
                x = write_share(chart, x, middle, record_text(device, "name"), kind,
                                record_number(device, "share"));
        }
    }
}

/* A long name is squeezed into its room. */
static void write_row(const chart *chart, const json_t *row, int middle)
{
    const char *name = record_text(row, "scheduler");
    fprintf(chart->file, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\"%s>", TIMES_LEFT - 10, middle,
            strlen(name) > 18 ? " textLength=\"138\" lengthAdjust=\"spacingAndGlyphs\"" : "");
    write_escaped(chart->file, name);
    fputs("</text>", chart->file);
    if (record_has(row, "error")) {
        fprintf(chart->file, "<text class=\"failed\" x=\"%d\" y=\"%d\">failed</text>\n",
                TIMES_LEFT + 7, middle);
        return;
    }
    write_time(chart, row, middle);
    write_shares(chart, row, middle);
}

static void write_key(FILE *file, const char *colour, const char *meaning)
{
    fprintf(file, "<span><span class=\"swatch\" style=\"--colour: var(--%s)\"></span>%s</span>",
            colour, meaning);
}

static void write_legend(FILE *file, const group *group)
{
    bool judged = false, used[YK_CUDA + 1] = {false};
    for (size_t index = 0; index < group->count; index++) {
        judged |= record_has(group_row(group, index), "ties_fastest");
        for (yk_device_kind kind = YK_CPU; kind <= YK_CUDA; kind++)
            used[kind] |= row_share(group_row(group, index), kind) > 0;
    }
    fputs("<div class=\"legend\">", file);
    if (judged) {
        write_key(file, "good", "the fastest, and ties with it");
        write_key(file, "program", "slower");
    }
    if (record_has(group_row(group, 0), "lower_bound"))
        write_key(file, "warning", "lower bound (dashed)");
    for (yk_device_kind kind = YK_CPU; kind <= YK_CUDA; kind++)
        if (used[kind])
            write_key(file, kind_colours[kind], yk_device_kind_name(kind));
    fputs("</div>\n", file);
}

void chart_write(FILE *file, const group *group)
{
    const double bound = record_number(group_row(group, 0), "lower_bound");
    double longest = bound;
    for (size_t index = 0; index < group->count; index++)
        longest = fmax(longest, fmax(record_number(group_row(group, index), "seconds"),
                                     record_number(group_row(group, index), "seconds_high")));
    if (longest <= 0)
        return;
    const double step = round_step(longest);
    const chart chart = {file, group, step, step * ceil(longest / step),
                         TOP + ROW_HEIGHT * (int)group->count};
    fprintf(file, "<div class=\"wide\"><svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"",
            WIDTH, chart.bottom + BOTTOM);
    write_escaped(file, group_title(group).text);
    fputs("\">\n", file);
    write_axis(&chart);
    for (size_t index = 0; index < group->count; index++)
        write_row(&chart, group_row(group, index), TOP + ROW_HEIGHT * (int)index + ROW_HEIGHT / 2);
    if (bound > 0)
        fprintf(file, "<path class=\"bound\" d=\"M%.1f %dV%d\"/>\n", x_of(&chart, bound), TOP - 4,
                chart.bottom);
    fputs("</svg></div>\n", file);
    write_legend(file, group);
}
