#include "table.h"

#include "measure.h"
#include "output.h"

#include <stdio.h>
#include <string.h>

/* An object whose keys are the devices of all the records, in the order in which they appear. Runs
 * differ in whether an accelerator's core worked in its place. */
static json_t *device_columns(const json_t *records)
{
    json_t *columns = json_object();
    for (size_t row = 0; row < json_array_size(records); row++) {
        const json_t *devices = json_object_get(json_array_get(records, row), "devices");
        for (size_t index = 0; index < json_array_size(devices); index++) {
            const char *name = record_text(json_array_get(devices, index), "name");
            if (json_object_set_new(columns, name, json_null()) != 0) {
                json_decref(columns);
                return NULL;
            }
        }
    }
    return columns;
}

static double share_of(const json_t *record, const char *name)
{
    const json_t *devices = json_object_get(record, "devices");
    for (size_t index = 0; index < json_array_size(devices); index++) {
        const json_t *device = json_array_get(devices, index);
        if (strcmp(record_text(device, "name"), name) == 0)
            return record_number(device, "share");
    }
    return 0;
}

static void print_csv_header(json_t *columns)
{
    printf("app,scheduler,seconds,speed_up,bytes_moved,verified,transfers,hidden_transfer_share");
    for (void *at = json_object_iter(columns); at != NULL; at = json_object_iter_next(columns, at))
        printf(",share_%s", json_object_iter_key(at));
    putchar('\n');
}

static void print_csv_row(const json_t *record, double speed_up, json_t *columns)
{
    const json_t *verified = json_object_get(record, "verified");
    const char *verdict = json_is_true(verified) ? "true" : "false";
    printf("%s,%s,%.6g,%.4f,%.0f,%s", record_text(record, "app"), record_text(record, "scheduler"),
           record_number(record, "seconds"), speed_up, record_number(record, "bytes_moved"),
           json_is_null(verified) ? "" : verdict);
    printf(",%.0f,", record_number(record, "transfers"));
    if (record_has(record, "hidden_transfer_share"))
        printf("%.4f", record_number(record, "hidden_transfer_share"));
    for (void *at = json_object_iter(columns); at != NULL; at = json_object_iter_next(columns, at))
        printf(",%.4f", share_of(record, json_object_iter_key(at)));
    putchar('\n');
}

static void print_header(json_t *columns)
{
    printf("%-12s %-13s %9s %9s", "app", "scheduler", "seconds", "speed-up");
    for (void *at = json_object_iter(columns); at != NULL; at = json_object_iter_next(columns, at))
        printf("  %6s", json_object_iter_key(at));
    printf(" %9s %7s  %s\n", "moved", "hidden", "verified");
}

static void print_row(const json_t *record, double speed_up, json_t *columns)
{
    printf("%-12s %-13s %9.4f %9.2f", record_text(record, "app"), record_text(record, "scheduler"),
           record_number(record, "seconds"), speed_up);
    for (void *at = json_object_iter(columns); at != NULL;
         at = json_object_iter_next(columns, at)) {
        const char *name = json_object_iter_key(at);
        const int width = strlen(name) > 6 ? (int)strlen(name) : 6;
        printf("  %*.1f%%", width - 1, 100 * share_of(record, name));
    }
    printf(" %9s", format_bytes(record_number(record, "bytes_moved")).text);
    if (record_has(record, "hidden_transfer_share"))
        printf(" %6.1f%%", 100 * record_number(record, "hidden_transfer_share"));
    else
        printf(" %7s", "-");
    printf("  %s\n", record_verdict(record));
}

yk_status table_print(const json_t *records, int rows_per_app, bool as_csv)
{
    json_t *columns = device_columns(records);
    if (columns == NULL)
        return fail_json();
    (as_csv ? print_csv_header : print_header)(columns);
    for (size_t row = 0; row < json_array_size(records); row++) {
        const json_t *record = json_array_get(records, row);
        const json_t *baseline = json_array_get(records, row - row % (size_t)rows_per_app);
        const double speed_up =
            record_number(baseline, "seconds") / record_number(record, "seconds");
        (as_csv ? print_csv_row : print_row)(record, speed_up, columns);
    }
    json_decref(columns);
    return YK_OK;
}
