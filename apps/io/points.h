/* Readers for files of points. What they cannot read beyond doubt is a YK_ERROR_ARGUMENT whose
 * message gives file, line and cause. docs/input-files.md has the rules. */
#ifndef YOKE_APPS_IO_POINTS_H
#define YOKE_APPS_IO_POINTS_H

#include "io/text.h"

YK_BEGIN_DECLS

typedef struct io_points {
    int64_t count;
    int features;
    float *values; /* point after point; the caller frees it */
} io_points;

typedef enum io_header {
    IO_HEADER_DETECT,
    IO_HEADER_YES,
    IO_HEADER_NO
} io_header;

/* The user's answers to what a file can leave open. Zeros mean none. */
typedef struct io_csv_hints {
    io_header header;
    char decimal_mark;
} io_csv_hints;

/* A point per row, with a feature per numeric column. */
yk_status io_read_csv(const io_source *source, io_csv_hints hints, io_points *points);

/* The text of Rodinia's kmeans: on each line an id, then features between blanks or commas. With
 * hints, quotes or semicolons it is read as a table. */
yk_status io_read_rodinia(const io_source *source, io_csv_hints hints, io_points *points);

/* What a format that is built on CSV knows or needs beyond it. Zeros mean nothing. */
typedef struct io_csv_layout {
    bool has_ids;             /* the first column is dropped, and all others are features */
    const char *const *names; /* of the features, up to a NULL; a header must keep their order */
    int64_t **lines;          /* gets the line of each point; free it even after a failure */
    double **doubles; /* gets the values, in place of the points' floats; free it likewise */
} io_csv_layout;

yk_status io_parse_csv(const io_source *source, const char *text, io_csv_hints hints,
                       io_csv_layout layout, io_points *points);
/* Refuses a fraction, since a file without ids would lose its first feature. */
yk_status io_check_id(const io_source *source, int64_t line, io_span id);

YK_END_DECLS

#endif
