/* The trace formats. Writers print no floating-point number, so the locale cannot change them. */
#ifndef YOKE_TRACE_FORMATS_FORMAT_H
#define YOKE_TRACE_FORMATS_FORMAT_H

#include "trace/merge/lanes.h"
#include "trace/record/names.h"

#include <inttypes.h>

enum {
    YK_MOST_TRACE_FILES = 3
};

typedef struct yk_format {
    /* The extensions of the format's files; the user names the first file. */
    const char *extensions[YK_MOST_TRACE_FILES];
    bool has_graph, shows_messages;
    /* The caller checks the files for errors. */
    yk_status (*write)(yk_lanes *lanes, FILE *const *files);
} yk_format;

extern const yk_format yk_paraver_format, yk_paje_format, yk_json_format, yk_dot_format;

/* The colour of all slices of a category, other than kernels and phases. */
yk_colour yk_category_colour(yk_category category);

/* Formats a fixed-point number: 12345 with 3 decimals is "12.345". Use the result within one
 * expression. */
typedef struct yk_decimal {
    char text[32];
} yk_decimal;
yk_decimal yk_decimal_of(int64_t value, int decimals);
/* A faster form: writes the text just before `end`, with no terminator, and returns its start. */
char *yk_decimal_before(char *end, int64_t value, int decimals);

#endif
