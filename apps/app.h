/* What an application gives the `yoke` program. */
#ifndef YOKE_APPS_APP_H
#define YOKE_APPS_APP_H

#include "settings.h"

#include <jansson.h>
#include <yoke.h>

YK_BEGIN_DECLS

typedef struct app_option {
    const char *name;  /* without its dashes */
    const char *value; /* how help shows the value; NULL for a flag */
    const char *help;
} app_option;

/* The state starts as zeros and is configured once. The steps from `set_up` to `verify` may then
 * run many times, each time on a new runtime. Shutting that down frees the app's arrays. */
typedef struct app {
    const char *name;
    const char *summary;
    const app_option *options; /* ends with a NULL name */
    size_t state_size;

    /* Reads the options and any input file. YK_ERROR_ARGUMENT means that the user's are wrong. */
    yk_status (*configure)(void *state, const app_settings *settings);
    /* Fills the arrays and builds the kernels. */
    yk_status (*set_up)(void *state, yk_runtime *runtime);
    /* The timed phase. The caller brings `output` to the host, and calls yk_wait. */
    yk_status (*run)(void *state, yk_runtime *runtime);
    /* An app whose fields may span many ranks gives a scalar, so that no field is gathered. */
    yk_array *(*output)(const void *state);
    /* Adds the app's own values to the object `result`, and writes any file that was asked for. */
    yk_status (*report)(void *state, double seconds, json_t *result);
    /* Fails, saying where, unless the results are those of a serial reference. It may overwrite
     * arrays other than `output`. */
    yk_status (*verify)(void *state);
    /* Frees what the state holds, even after a failure. May be NULL. */
    void (*release)(void *state);
    /* Its report tells of the input alone, so a simulated run has one too. */
    bool reports_input;
} app;

extern const app app_himeno, app_helmholtz, app_gemm, app_kmeans, app_cg, app_corr, app_gem;
extern const app app_matmul, app_nbody, app_blackscholes, app_stream, app_transpose, app_bitonic,
    app_convolution, app_reduction, app_mix, app_cholesky, app_sparselu, app_taskbench, app_dag,
    app_trisolve;
extern const app app_advect, app_cavity, app_dstar;
extern const app app_pic, app_fft;
extern const app app_sort;
extern const app app_bfs, app_collide;

/* NULL after the last, and for an unknown name. */
const app *app_at(int index);
const app *app_find(const char *name);
const app_option *app_option_find(const app_option *options, const char *name);

/* Makes and configures a state. Destroying accepts NULL. */
yk_status app_state_create(const app *app, const app_settings *settings, void **state);
void app_state_destroy(const app *app, void *state);

YK_END_DECLS

#endif
