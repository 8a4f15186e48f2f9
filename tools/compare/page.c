#include "compare/page.h"

#include "compare/chart.h"
#include "compare/context.h"
#include "compare/results.h"
#include "measure.h"
#include "output.h"
#include "report/embedded.h"

#include <math.h>
#include <stdlib.h>

static const char page_style[] =
    ".wide { margin: 8px 0; overflow-x: auto; }\n"
    "a { color: var(--accent); text-decoration: none; }\n"
    "td.failed { color: var(--critical); text-align: left; white-space: normal; }\n"
    ".overview td:first-child { max-width: none; }\n"
    ".overview td + td, .overview th + th { text-align: center; }\n"
    "td.best { background: color-mix(in srgb, var(--good) 30%, transparent); font-weight: 600; }\n"
    "td.behind { background: color-mix(in srgb, var(--warning) var(--lag), transparent); }\n"
    ".context td { text-align: left; white-space: normal; }\n"
    ".context td:first-child { width: 90px; color: var(--muted); }\n";

static void write_element(FILE *file, const char *start, const char *text, const char *end)
{
    fputs(start, file);
    write_escaped(file, text);
    fputs(end, file);
}

static void write_note(FILE *file, long_text note)
{
    if (note.text[0] != '\0')
        write_element(file, "<p class=\"muted\">", note.text, "</p>\n");
}

/* ---- Every group at a glance ---- */

static void write_overview_cell(FILE *file, const json_t *row, double least)
{
    if (record_has(row, "error") || least <= 0) {
        fputs("<td class=\"failed\">failed</td>", file);
        return;
    }
    const double ratio = record_number(row, "seconds") / least;
    fprintf(file, "<td class=\"%s\" style=\"--lag: %.0f%%\">%.2f</td>",
            row_is(row, "ties_fastest") ? "best" : "behind", fmin(50, 25 * log2(ratio)), ratio);
}

static void write_overview_line(FILE *file, const group *group)
{
    double least = 0;
    for (size_t index = 0; index < group->count; index++)
        if (row_is(group_row(group, index), "fastest"))
            least = record_number(group_row(group, index), "seconds");
    fprintf(file, "<tr><td><a href=\"#row-%zu\">", group->first);
    write_element(file, "", group_title(group).text, "</a></td>");
    for (size_t index = 0; index < group->count; index++)
        write_overview_cell(file, group_row(group, index), least);
    fprintf(file, "<td>%s</td></tr>\n", least > 0 ? format_seconds(least).text : "");
}

static void write_overview(FILE *file, const json_t *runs, size_t group_size)
{
    fputs("<section class=\"card\"><h2>Time over the fastest scheduler's</h2>\n"
          "<div class=\"wide\"><table class=\"overview\"><thead><tr><th></th>",
          file);
    for (size_t index = 0; index < group_size; index++)
        write_element(file, "<th>", record_text(json_array_get(runs, index), "scheduler"), "</th>");
    fputs("<th>least seconds</th></tr></thead><tbody>\n", file);
    for (size_t first = 0; first < json_array_size(runs); first += group_size)
        write_overview_line(file, &(group){runs, first, group_size});
    fputs("</tbody></table></div>\n<p class=\"muted\">Green marks the fastest, and ties with "
          "it.</p></section>\n",
          file);
}

/* ---- One group ---- */

static void write_table_row(FILE *file, const json_t *row, const bool *shown)
{
    write_element(file, "<tr><td>", record_text(row, "scheduler"), "</td>");
    if (record_has(row, "error")) {
        fprintf(file, "<td class=\"failed\" colspan=\"%d\">Failed: ", COLUMN_COUNT);
        write_element(file, "", record_text(row, "error"), "</td>");
    }
    for (int index = 0; !record_has(row, "error") && index < COLUMN_COUNT; index++)
        if (shown[index])
            write_element(file, "<td>", columns[index].cell(row).text, "</td>");
    fputs("</tr>\n", file);
}

static void write_group(FILE *file, const group *group)
{
    fprintf(file, "<section class=\"card\" id=\"row-%zu\">", group->first);
    write_element(file, "<h2>", group_title(group).text, "</h2>\n");
    chart_write(file, group);
    bool shown[COLUMN_COUNT];
    fputs("<div class=\"wide\"><table><thead><tr><th>scheduler</th>", file);
    for (int index = 0; index < COLUMN_COUNT; index++) {
        shown[index] = group_column_width(group, &columns[index]) > 0;
        if (shown[index])
            write_element(file, "<th>", columns[index].heading, "</th>");
    }
    fputs("</tr></thead><tbody>\n", file);
    for (size_t index = 0; index < group->count; index++)
        write_table_row(file, group_row(group, index), shown);
    fputs("</tbody></table></div>\n", file);
    write_note(file, group_bound_note(group));
    fputs("</section>\n", file);
}

/* ---- The page ---- */

static yk_status write_context(FILE *file, const json_t *results)
{
    fputs("<section class=\"card\"><h2>How this was made</h2><table class=\"context\"><tbody>\n",
          file);
    for (int topic = 0; topic < CONTEXT_TOPICS; topic++) {
        char *line = context_line(results, (context_topic)topic);
        if (line == NULL)
            return fail_json();
        write_element(file, "<tr><td>", context_topic_names[topic], "</td>");
        write_element(file, "<td>", line, "</td></tr>\n");
        free(line);
    }
    fputs("</tbody></table></section>\n", file);
    return YK_OK;
}

typedef struct page_contents {
    const json_t *results;
    size_t group_size;
} page_contents;

static yk_status write_page(FILE *file, const void *context)
{
    const page_contents *contents = context;
    const json_t *results = contents->results;
    const size_t group_size = contents->group_size;
    const json_t *runs = json_object_get(results, "runs");
    const bool simulated = row_is(json_array_get(runs, 0), "simulated");
    fprintf(file,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>Yoke: schedulers compared</title>\n<style>\n%s%s%s</style></head><body>\n"
            "<h1>Schedulers compared%s</h1>\n",
            embedded_style_css, page_style, chart_style,
            simulated ? "<span class=\"badge\">simulated</span>" : "");
    write_note(file, method_note(results));
    write_note(file, marks_note(results));
    if (json_array_size(runs) > group_size)
        write_overview(file, runs, group_size);
    for (size_t first = 0; first < json_array_size(runs); first += group_size)
        write_group(file, &(group){runs, first, group_size});
    YK_TRY(write_context(file, results));
    fputs("</body></html>\n", file);
    return YK_OK;
}

yk_status page_save(const char *path, const json_t *results, size_t group_size)
{
    return file_save(path, write_page, &(page_contents){results, group_size});
}
