/* Totals of what each device did. */
#ifndef YOKE_TRACE_RECORD_USAGE_H
#define YOKE_TRACE_RECORD_USAGE_H

#include "plan/command.h"

#include <yoke.h>

/* Adds a finished command to the totals, which have one entry per device, and to its kernel's. */
void yk_usage_record(yk_usage *totals, const yk_machine *machine, const yk_command *command);

/* The same for its copies alone. */
void yk_usage_record_copies(yk_usage *totals, const yk_command *command);

/* The same for a tally, which it empties. */
void yk_usage_take_tally(yk_usage *totals, const yk_machine *machine, yk_run_tally *tally);

#endif
