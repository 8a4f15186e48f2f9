/* Where a trace goes. The files are opened at the start of a run, and changed only at the end. */
#ifndef YOKE_TRACE_FORMATS_OUTPUT_H
#define YOKE_TRACE_FORMATS_OUTPUT_H

#include "trace/formats/format.h"

typedef struct yk_output_file {
    char *path;
    FILE *stream;
    char *buffer; /* the stream's buffer, or NULL for the C library's small default */
    bool is_new;
} yk_output_file;

/* All zeros is an output that writes nothing. */
typedef struct yk_output {
    const yk_format *format;
    yk_output_file files[YK_MOST_TRACE_FILES];
    char *folder; /* the files' folder, or NULL */
    bool prints_summary;
} yk_output;

yk_status yk_output_open(yk_output *output, const char *path);
/* Writes the files, and prints the summary on stderr. */
yk_status yk_output_write(yk_output *output, yk_timeline *timeline);
/* Removes the files that were created and not written. Accepts an output that failed to open. */
void yk_output_close(yk_output *output);

#endif
