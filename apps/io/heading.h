/* Tells a table's titles and header from its rows. */
#ifndef YOKE_APPS_IO_HEADING_H
#define YOKE_APPS_IO_HEADING_H

#include "io/points.h"
#include "io/records.h"

typedef struct io_heading {
    int width;         /* the cells in most rows */
    bool found;        /* there is a line above the rows: the header, or a title if it is short */
    io_records header; /* stands before that line */
    io_records rows;   /* stands before the first row */
} io_heading;

/* Notes the lines above `header` as skipped. */
yk_status io_heading_find(io_records start, io_header hint, io_heading *heading);

#endif
