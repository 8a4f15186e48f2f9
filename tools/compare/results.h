/* A comparison's results as the JSON that --json prints. Every other format is made from it. */
#ifndef YOKE_TOOLS_COMPARE_RESULTS_H
#define YOKE_TOOLS_COMPARE_RESULTS_H

#include "compare/rounds.h"

/* Adds `runs`, with an object for each row. */
yk_status results_add_runs(json_t *results, const study *study, const tally *tallies);

/* Of a row: its devices' part of the work, for one kind. */
double row_share(const json_t *row, yk_device_kind kind);
/* "fastest", "tie", "slower", "failed", or "" where one run each cannot tell. */
const char *row_standing(const json_t *row);
bool row_is(const json_t *row, const char *key);

#endif
