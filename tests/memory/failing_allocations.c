/* Runs a small program again and again, and makes a later one of Yoke's allocations fail each time.
 * The program must get YK_ERROR_MEMORY or the right answer. Under AddressSanitizer, it must also
 * leak nothing. Usage: failing_allocations DEVICES [TRACE] */
#include "failing_heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <yoke.h>

enum {
    ROWS = 24,
    COLUMNS = 9,
    SWEEPS = 10,
    MODULUS = 1009
};

YK_KERNEL(blend, (i, j), ((in, int, u), (out, int, v)), {
    YK_AT(v, i, j) = (YK_AT(u, i - 1, j) + 2 * YK_AT(u, i + 1, j) + 3 * YK_AT(u, i, j + 1)) % 1009;
})

YK_KERNEL(add_up, (i, j), ((in, int, u), (sum, int, total)), { total += YK_AT(u, i, j); })

typedef int grid[ROWS][COLUMNS];

static void fill(grid values)
{
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            values[i][j] = (i * i * 7 + j * 13) % MODULUS;
}

static int serial_answer(void)
{
    grid fields[2] = {0};
    fill(fields[0]);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        int(*u)[COLUMNS] = fields[sweep % 2], (*v)[COLUMNS] = fields[1 - sweep % 2];
        for (int i = 0; i < ROWS; i++)
            for (int j = 1; j < COLUMNS - 1; j++)
                v[i][j] =
                    (u[(i + ROWS - 1) % ROWS][j] + 2 * u[(i + 1) % ROWS][j] + 3 * u[i][j + 1]) %
                    MODULUS;
    }
    int total = 0;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            total += fields[0][i][j];
    return -total;
}

static yk_status negate(const yk_view *views, void *context)
{
    (void)context;
    *(int *)views[0].data *= -1;
    return YK_OK;
}

typedef struct family {
    yk_runtime *runtime;
    yk_array *u, *total;
} family;

/* Sums `u` and negates that, by way of a temporary and of children that follow each other. */
static yk_status negate_sum(const yk_view *views, void *context)
{
    const family *own = context;
    const yk_box all = YK_BOX({0, ROWS}, {0, COLUMNS});
    yk_array *unused = NULL;
    (void)views;
    YK_TRY(YK_CALL(own->runtime, negate, NULL, yk_inout(yk_all(own->total))));
    YK_TRY(yk_scalar_create(own->runtime, &unused, YK_I32));
    YK_TRY(YK_TASK(own->runtime, &add_up, all, yk_own(own->u), yk_all(unused)));
    YK_TRY(YK_FOR(own->runtime, &add_up, all, yk_own(own->u), yk_all(own->total)));
    for (int count = 0; count < 3; count++)
        YK_TRY(YK_CALL(own->runtime, negate, NULL, yk_inout(yk_all(own->total)),
                       yk_depend(YK_INOUT, own)));
    return yk_wait(own->runtime);
}

static yk_status sweep_twice(yk_runtime *runtime, yk_array *u, yk_array *v)
{
    const yk_box range = YK_BOX({0, ROWS}, {1, COLUMNS - 1});
    YK_TRY(YK_FOR(runtime, &blend, range, yk_halo(u, 1), yk_own(v)));
    return YK_TASK(runtime, &blend, range, yk_halo(v, 1), yk_own(u));
}

static yk_status sweep(yk_runtime *runtime, yk_array *u, yk_array *v)
{
    yk_sequence *twice = NULL;
    YK_TRY(sweep_twice(runtime, u, v));
    YK_TRY(yk_record_begin(runtime));
    YK_TRY(sweep_twice(runtime, u, v));
    YK_TRY(yk_record_end(runtime, &twice));
    for (int done = 2; done < SWEEPS; done += 2)
        YK_TRY(yk_replay(twice));
    return yk_sequence_destroy(twice);
}

/* A device's first piece of `u` is the whole array. Whatever the timings, it then has to grow by a
 * periodic row, and keep its values. */
static yk_status widen(yk_runtime *runtime, yk_array *u, yk_array *v, yk_array *total)
{
    const yk_box range = YK_BOX({0, ROWS}, {1, COLUMNS - 1});
    YK_TRY(YK_FOR(runtime, &add_up, range, yk_own(u), yk_all(total), yk_sched("static")));
    return YK_FOR(runtime, &blend, range, yk_halo(u, 1), yk_own(v), yk_sched("static"));
}

static yk_status compute(yk_runtime *runtime, grid values, int *answer)
{
    yk_array *u = NULL, *v = NULL, *total = NULL;
    YK_TRY(yk_array_wrap(runtime, &u, values, YK_I32, YK_SHAPE(ROWS, COLUMNS)));
    YK_TRY(yk_array_create(runtime, &v, YK_I32, YK_SHAPE(ROWS, COLUMNS)));
    YK_TRY(yk_scalar_create(runtime, &total, YK_I32));
    YK_TRY(yk_array_set_periodic(u, 0));
    YK_TRY(yk_array_set_periodic(v, 0));
    YK_TRY(widen(runtime, u, v, total));
    YK_TRY(yk_phase_begin(runtime, "sweeps"));
    YK_TRY(sweep(runtime, u, v));
    YK_TRY(yk_phase_end(runtime));
    YK_TRY(YK_FOR(runtime, &add_up, YK_BOX({0, ROWS}, {0, COLUMNS}), yk_own(u), yk_all(total),
                  yk_sched("lp")));
    YK_TRY(YK_CALL(runtime, negate, NULL, yk_inout(yk_all(total))));
    YK_TRY(yk_scalar_get(total, answer));
    static family parent;
    int again = 0;
    parent = (family){runtime, u, total};
    YK_TRY(YK_CALL(runtime, negate_sum, &parent, yk_in(yk_all(u)), yk_inout(yk_all(total))));
    YK_TRY(yk_scalar_get(total, &again));
    *answer += again != *answer;
    YK_TRY(yk_array_destroy(u));
    return yk_wait(runtime);
}

/* Gives the first failure, and keeps its message. */
static yk_status run(const yk_config *config, int *answer, char *message, size_t size)
{
    grid values;
    fill(values);
    yk_runtime *runtime = NULL;
    yk_status status = yk_init(&runtime, config);
    if (status == YK_OK)
        status = compute(runtime, values, answer);
    snprintf(message, size, "%s", yk_error_message());
    const yk_status last = yk_shutdown(runtime);
    if (status != YK_OK)
        return status;
    snprintf(message, size, "%s", yk_error_message());
    return last;
}

int main(int argc, char **argv)
{
    yk_config config = YK_CONFIG_INIT;
    config.devices = argc > 1 ? argv[1] : NULL;
    config.trace = argc > 2 ? argv[2] : NULL;
    const int expected = serial_answer();
    long runs = 0, errors = 0, faults = 0;
    do {
        int answer = 0;
        char message[256];
        fail_allocation(runs++);
        const yk_status status = run(&config, &answer, message, sizeof message);
        const bool is_out_of_memory = status == YK_ERROR_MEMORY && an_allocation_failed();
        errors += is_out_of_memory;
        if (status == YK_OK ? answer == expected : is_out_of_memory)
            continue;
        faults++;
        printf("allocation %ld: the answer is %d for %d, with %s: %s\n", runs - 1, answer, expected,
               yk_status_text(status), message);
    } while (an_allocation_failed());
    printf("%ld allocations failed in turn, and %ld of them gave an error\n", runs - 1, errors);
    return faults == 0 && errors > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
