/* The user's names, sanitised for every trace viewer, and numbered. */
#ifndef YOKE_TRACE_RECORD_NAMES_H
#define YOKE_TRACE_RECORD_NAMES_H

#include "base/vector.h"

YK_BEGIN_DECLS

/* ViTE fails on names much longer than this. */
typedef struct yk_caption {
    char text[256];
} yk_caption;

/* Valid UTF-8 on one line, and not blank. */
yk_caption yk_caption_of(const char *text);

enum {
    YK_MOST_NAMES = 4096
};

/* All zeros is an empty table. */
typedef struct yk_names {
    YK_VECTOR(char *) texts;           /* number n is at n - 1 */
    uint16_t slots[2 * YK_MOST_NAMES]; /* numbers, by their texts' hashes */
} yk_names;

/* Numbers count from 1. Once the table is full, new names share a last one, called "others". */
yk_status yk_names_find(yk_names *names, const char *text, int *number);
void yk_names_clear(yk_names *names);

/* Red, green and blue from 0 to 255. Close numbers differ most. */
typedef struct yk_colour {
    int red, green, blue;
} yk_colour;

yk_colour yk_colour_of(int number);

YK_END_DECLS

#endif
