/* The words that start one run. */
#ifndef YOKE_TOOLS_COMPARE_COMMAND_LINE_H
#define YOKE_TOOLS_COMPARE_COMMAND_LINE_H

#include "compare/study.h"

enum {
    MAX_COMMAND_WORDS = 256
};

/* It starts as zeros. */
typedef struct command_line {
    int count;
    char *words[MAX_COMMAND_WORDS + 1];
} command_line;

/* `trace` may be NULL. Release the line even after a failure. */
yk_status command_line_make(command_line *line, const char *program, const request *request,
                            const trial *trial, const char *trace);
void command_line_release(command_line *line);

#endif
