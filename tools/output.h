/* Forms of output that several commands share. */
#ifndef YOKE_TOOLS_OUTPUT_H
#define YOKE_TOOLS_OUTPUT_H

#include <jansson.h>
#include <stdio.h>
#include <yoke/types.h>

typedef struct short_text {
    char text[32];
} short_text;

/* Such as "12.5 MB". */
short_text format_bytes(double bytes);
/* Such as "12.5 ms". */
short_text format_time(double nanoseconds);

/* A JSON string, with ? for each byte that is not UTF-8; null for NULL. */
json_t *json_lenient_string(const char *text);
void print_json(const json_t *value);
/* For when Jansson returns NULL. */
yk_status fail_json(void);

/* Refuses a path that cannot be written, without changing what is there. */
yk_status file_check_path(const char *path);
/* The file at `path` is replaced only if `write` succeeds and all that it wrote is stored. */
yk_status file_save(const char *path, yk_status (*write)(FILE *file, const void *context),
                    const void *context);

#endif
