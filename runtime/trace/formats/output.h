/* Where a trace goes. The path is checked at the start of a run, and written only at the end. */
#ifndef YOKE_TRACE_FORMATS_OUTPUT_H
#define YOKE_TRACE_FORMATS_OUTPUT_H

#include "trace/formats/format.h"

/* All zeros is an output that writes nothing. */
typedef struct yk_output {
    const yk_format *format;
    /* The absolute path, since the program may change its working folder; without the extension */
    char *stem;
    const char *given_stem; /* the end of `stem` that the user wrote, for messages */
    char *folder;           /* the files' folder, or NULL */
    bool prints_summary;
} yk_output;

yk_status yk_output_open(yk_output *output, const char *path);
/* Writes the files, and prints the summary on stderr. An incomplete trace replaces no other. */
yk_status yk_output_write(yk_output *output, yk_timeline *timeline);
/* Accepts an output that failed to open. */
void yk_output_close(yk_output *output);

#endif
