/* As failing_allocations.c, for scan, compaction, sorting, resizing and migration. A resize that
 * fails must leave the array as it was. */
#include "failing_heap.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <yoke.h>

enum {
    ROWS = 6
};

static yk_status grow(yk_array *array, int64_t rows)
{
    const yk_status status = yk_array_resize(array, rows);
    return status == YK_OK || yk_array_shape(array).extent[0] == ROWS
               ? status
               : yk_fail(YK_ERROR_KERNEL, "a refused resize has changed the length");
}

/* Sorted by key, the values are 3 0 0 4 2 7 5. The answer is the sum of the first three that are
 * not zero. */
static yk_status compute(yk_runtime *runtime, long failing, int8_t *answer)
{
    const int8_t inputs[2][ROWS] = {{9, 2, 5, 1, 7, -4}, {5, 4, 2, 0, 7, 3}};
    yk_array *arrays[2] = {NULL}, *total = NULL, *ranks = NULL;
    for (int index = 0; index < 2; index++) {
        YK_TRY(yk_array_create(runtime, &arrays[index], YK_I8, YK_SHAPE(ROWS)));
        YK_TRY(yk_array_scatter(arrays[index], YK_BOX({0, ROWS}), 0, inputs[index]));
    }
    YK_TRY(yk_array_create(runtime, &ranks, YK_I8, YK_SHAPE(ROWS + 1)));
    YK_TRY(yk_scalar_create(runtime, &total, YK_I8));
    fail_allocation(failing);
    YK_TRY(grow(arrays[0], ROWS + 1));
    YK_TRY(grow(arrays[1], ROWS + 1));
    YK_TRY(yk_array_owners(arrays[0], ranks, ranks));
    YK_TRY(yk_migrate(ranks, 2, arrays));
    YK_TRY(yk_sort(arrays[0], 1, &arrays[1]));
    YK_TRY(yk_compact(arrays[1], 1, &arrays[1], NULL, NULL));
    YK_TRY(yk_array_resize(arrays[1], 3));
    YK_TRY(yk_scan(arrays[1], arrays[1], YK_INCLUSIVE, total));
    YK_TRY(yk_array_destroy(arrays[0]));
    return yk_scalar_get(total, answer);
}

int main(void)
{
    yk_config config = YK_CONFIG_INIT;
    config.devices = "cpu:1";
    long runs = 0, errors = 0, faults = 0;
    yk_runtime *runtime = NULL;
    fail_allocation(LONG_MAX);
    for (bool failed = true; failed; runs++) {
        int8_t answer = 0;
        yk_status status = runtime ? YK_OK : yk_init(&runtime, &config);
        if (status == YK_OK)
            status = compute(runtime, runs, &answer);
        failed = an_allocation_failed();
        const bool is_out_of_memory = status == YK_ERROR_MEMORY && failed;
        errors += is_out_of_memory;
        if (status == YK_OK ? answer != 3 + 4 + 2 : !is_out_of_memory) {
            faults++;
            printf("allocation %ld: the answer is %d, with %s: %s\n", runs, answer,
                   yk_status_text(status), yk_error_message());
        }
        /* Starting takes long, so a runtime serves until a failure has broken it. */
        fail_allocation(LONG_MAX);
        if (!failed || yk_wait(runtime) != YK_OK) {
            yk_shutdown(runtime);
            runtime = NULL;
        }
    }
    printf("%ld allocations failed in turn, and %ld of them gave an error\n", runs - 1, errors);
    return faults == 0 && errors > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
