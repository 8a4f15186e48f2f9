/* A comparison's records as a table, for people or as CSV. */
#ifndef YOKE_TOOLS_TABLE_H
#define YOKE_TOOLS_TABLE_H

#include <jansson.h>
#include <yoke/types.h>

/* Each app has `rows_per_app` records in a row, and the first is the baseline of its speed-ups. */
yk_status table_print(const json_t *records, int rows_per_app, bool as_csv);

#endif
