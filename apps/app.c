#include "app.h"

#include <stdlib.h>
#include <string.h>

const app *app_at(int index)
{
    static const app *const apps[] = {
        &app_himeno,   &app_helmholtz, &app_gemm,     &app_kmeans,      &app_cg,
        &app_corr,     &app_gem,       &app_matmul,   &app_nbody,       &app_blackscholes,
        &app_stream,   &app_transpose, &app_bitonic,  &app_convolution, &app_reduction,
        &app_mix,      &app_cholesky,  &app_sparselu, &app_taskbench,   &app_dag,
        &app_trisolve, &app_advect,    &app_cavity,   &app_dstar,       &app_pic,
        &app_fft,      &app_sort,      &app_bfs,      &app_collide,     NULL};
    for (int at = 0; apps[at] != NULL; at++)
        if (at == index)
            return apps[at];
    return NULL;
}

const app *app_find(const char *name)
{
    for (int index = 0; app_at(index) != NULL; index++)
        if (strcmp(app_at(index)->name, name) == 0)
            return app_at(index);
    return NULL;
}

const app_option *app_option_find(const app_option *options, const char *name)
{
    for (; options->name != NULL; options++)
        if (strcmp(options->name, name) == 0)
            return options;
    return NULL;
}

yk_status app_state_create(const app *app, const app_settings *settings, void **state)
{
    *state = calloc(1, app->state_size);
    if (*state == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory to start %s", app->name);
    const yk_status status = app->configure(*state, settings);
    if (status != YK_OK) {
        app_state_destroy(app, *state);
        *state = NULL;
    }
    return status;
}

void app_state_destroy(const app *app, void *state)
{
    if (state != NULL && app->release != NULL)
        app->release(state);
    free(state);
}
