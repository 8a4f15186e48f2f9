/* RFC 4180, with the same columns for every comparison, so that files can be joined. */
#include "compare/context.h"
#include "compare/results.h"
#include "compare/table.h"
#include "measure.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>

static const char *const keys[] = {"app",
                                   "scheduler",
                                   "size",
                                   "device_set",
                                   "ranks",
                                   "machine_given",
                                   "simulated",
                                   "verified",
                                   "seconds",
                                   "seconds_low",
                                   "seconds_high",
                                   "spread",
                                   "speed_up",
                                   "ties_baseline",
                                   "fastest",
                                   "ties_fastest",
                                   "lower_bound",
                                   "over_bound",
                                   "bytes_moved",
                                   "transfers",
                                   "hidden_transfer_share",
                                   "error",
                                   NULL};

/* A spreadsheet evaluates such a cell even if it is quoted, and may trim it first. */
static bool looks_like_formula(const char *text)
{
    const char first = text[strspn(text, " ")];
    return first != '\0' && strchr("=+-@\t\r\n", first) != NULL;
}

/* Spreadsheets also split cells at semicolons and tabs. An apostrophe marks a cell as text. */
static void print_text(const char *text)
{
    const char *quote = strpbrk(text, ",;\t\"\r\n") != NULL ? "\"" : "";
    printf("%s%s", quote, looks_like_formula(text) ? "'" : "");
    for (; *text != '\0'; text++) {
        if (*text == '"')
            putchar('"');
        putchar(*text);
    }
    fputs(quote, stdout);
}

static void print_value(const json_t *value)
{
    if (json_is_string(value))
        print_text(json_string_value(value));
    else if (json_is_real(value))
        printf("%.6g", json_real_value(value));
    else if (json_is_integer(value) || json_is_boolean(value))
        json_dumpf(value, stdout, JSON_ENCODE_ANY);
}

static void print_header(void)
{
    for (const char *const *key = keys; *key != NULL; key++)
        printf("%s%s", key != keys ? "," : "", *key);
    for (int kind = YK_CPU; kind <= YK_CUDA; kind++)
        printf(",share_%s", yk_device_kind_name((yk_device_kind)kind));
    for (int topic = 0; topic < CONTEXT_TOPICS; topic++)
        printf(",%s", context_topic_names[topic]);
    putchar('\n');
}

static void print_row(const json_t *row, char *const *context)
{
    for (const char *const *key = keys; *key != NULL; key++) {
        if (key != keys)
            putchar(',');
        print_value(json_object_get(row, *key));
    }
    for (int kind = YK_CPU; kind <= YK_CUDA; kind++) {
        putchar(',');
        if (!record_has(row, "error"))
            printf("%.4f", row_share(row, (yk_device_kind)kind));
    }
    for (int topic = 0; topic < CONTEXT_TOPICS; topic++) {
        putchar(',');
        print_text(context[topic]);
    }
    putchar('\n');
}

yk_status csv_print(const json_t *results)
{
    const json_t *runs = json_object_get(results, "runs");
    char *context[CONTEXT_TOPICS];
    bool complete = true;
    for (int topic = 0; topic < CONTEXT_TOPICS; topic++) {
        context[topic] = context_line(results, (context_topic)topic);
        complete &= context[topic] != NULL;
    }
    if (complete)
        print_header();
    for (size_t index = 0; complete && index < json_array_size(runs); index++)
        print_row(json_array_get(runs, index), context);
    for (int topic = 0; topic < CONTEXT_TOPICS; topic++)
        free(context[topic]);
    return complete ? YK_OK : fail_json();
}
