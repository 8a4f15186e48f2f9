/* What all the apps need to set up, report and verify. */
#ifndef YOKE_APPS_COMMON_H
#define YOKE_APPS_COMMON_H

#include "app.h"
#include "io/points.h"

enum {
    APP_MAX_STEPS = 1000000000,
    /* Nothing converges in the simulator, so an app that would wait for that takes this many. */
    APP_SIMULATED_STEPS = 100
};

/* Refuses a problem that this machine's memory cannot hold, before the system kills it. */
yk_status app_require_memory(const char *app_name, double bytes);

/* Reads an option that is N for a square, or RxC, as the getters of settings.h do. */
yk_status app_settings_sides(const app_settings *settings, const char *name, int64_t most,
                             int64_t *rows, int64_t *columns);
/* The same for N, which is a cube, or AxBxC. */
yk_status app_settings_box(const app_settings *settings, const char *name, int64_t least,
                           int64_t most, int64_t sides[3]);
/* Reads --header and --decimal, which the CSV reader's messages may ask for. */
yk_status app_settings_csv_hints(const app_settings *settings, io_csv_hints *hints);

/* A new array of zeros with a name for messages. */
yk_status app_array_create(yk_runtime *runtime, yk_array **array, const char *name, yk_type type,
                           yk_shape shape);
/* A double scalar for each place in `scalars`, which ends with NULL. */
yk_status app_scalars_create(yk_runtime *runtime, yk_array **const *scalars);
/* A cube of doubles, as from app_array_create. */
yk_status app_cube_create(yk_runtime *runtime, yk_array **array, const char *name, int64_t side);
/* The app's own memory as an array that stays on the devices across waits: for constant inputs. */
yk_status app_array_wrap_input(yk_runtime *runtime, yk_array **array, const char *name, void *data,
                               yk_type type, yk_shape shape);
/* Builds kernel(0), kernel(1) and so on, up to the first NULL. */
yk_status app_prepare_kernels(yk_runtime *runtime, const yk_kernel *(*kernel)(int index));
/* The dense elements of a whole array from app_array_create. */
#define APP_ELEMENTS(type, view) ((type *)(view).data + (view).offset)

/* From -1 to 1, and a function of its arguments alone, so that a reference can make it again. */
float app_random(uint64_t stream, uint64_t index);

/* Takes over `value`. A real that is not finite becomes null, as JSON has no other word for it. */
yk_status app_result_set(json_t *result, const char *key, json_t *value);
yk_status app_result_set_real(json_t *result, const char *key, double value);

/* False for NaN. */
bool app_is_close(double value, double expected, double tolerance);
/* Fails a verification with "WHAT is VALUE, but should be EXPECTED". */
yk_status app_mismatch(double value, double expected, const char *what, ...)
    __attribute__((format(printf, 3, 4)));

#endif
