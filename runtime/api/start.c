/* Starting the runtime. */
#include "api/exit.h"
#include "api/node_gpus.h"
#include "api/text_kernels.h"
#include "api/tracing.h"
#include "base/folder.h"
#include "base/numbers.h"
#include "base/variables.h"
#include "exec/mpi/communicator.h"
#include "plan/partition/registry.h"
#include "platform/binding.h"
#include "platform/spelling.h"
#include "platform/stacks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

YK_ASSERT_ENDS_WITH(yk_config, allow_fma);

static const yk_config default_config = YK_CONFIG_INIT;

static yk_status check_config_size(size_t size, const char *remedy)
{
    return size == offsetof(yk_config, allow_fma)
               ? YK_OK
               : yk_check_size("yk_config", size, sizeof(yk_config), remedy);
}

yk_status yk_config_init(yk_config *config, size_t size)
{
    if (!config)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the yk_config is NULL");
    YK_TRY(check_config_size(size, "pass sizeof(yk_config)"));
    memcpy(config, &default_config, size);
    config->size = size;
    return YK_OK;
}

/* The members that an earlier release lacks keep their defaults. */
static yk_status complete_config(const yk_config *given, yk_config *config)
{
    *config = default_config;
    if (!given)
        return YK_OK;
    YK_TRY(check_config_size(given->size, "start from YK_CONFIG_INIT"));
    memcpy(config, given, given->size);
    return YK_OK;
}

/* A user who has forgotten a variable should hear where the bad value came from. */
static yk_status blame_variable(const char *variable, yk_status status)
{
    return status != YK_OK && yk_variable(variable, NULL)
               ? YK_FAIL(status, "%s: %s", variable, yk_error_message())
               : status;
}

/* Read where they are used, and checked on any machine, so that a mistake shows before the job is
 * on a cluster. */
static yk_status check_other_variables(void)
{
    int64_t bytes = 0;
    bool pins = true;
    YK_TRY(yk_read_message_limit(&bytes));
    return yk_variable_switch("YOKE_CUDA_PIN", &pins);
}

static yk_status open_store(yk_runtime *runtime, const yk_config *config)
{
    bool history = config->history;
    char folder[PATH_MAX];
    YK_TRY(yk_variable_switch("YOKE_HISTORY", &history));
    if (history && yk_cache_path("rates", folder))
        runtime->histories.store = runtime->store = yk_store_open(folder, &runtime->machine);
    return YK_OK;
}

static yk_status open_trace(yk_runtime *runtime, const yk_config *config, int rank)
{
    bool report = config->report;
    YK_TRY(yk_variable_switch("YOKE_REPORT", &report));
    return blame_variable(
        "YOKE_TRACE",
        yk_tracing_open(runtime, rank, yk_variable("YOKE_TRACE", config->trace), report));
}

static yk_status set_defaults(yk_runtime *runtime, const yk_config *config)
{
    const yk_scheduler *scheduler = NULL;
    const char *name = yk_variable("YOKE_SCHED", config->scheduler ? config->scheduler : "auto");
    YK_TRY(blame_variable("YOKE_SCHED", yk_scheduler_find(name, &scheduler)));
    if (!(config->weight_limit >= 0))
        return YK_FAIL(YK_ERROR_ARGUMENT, "the weight limit is %g, not 0 or more",
                       config->weight_limit);
    runtime->defaults = yk_options_default(scheduler->name, config->ratio, config->div);
    runtime->defaults.thickness = config->thickness;
    runtime->defaults.reproducible = config->reproducible;
    runtime->checking = config->check;
    YK_TRY(yk_variable_switch("YOKE_REPRODUCIBLE", &runtime->defaults.reproducible));
    YK_TRY(yk_variable_switch("YOKE_CHECK", &runtime->checking));
    runtime->allows_fma = config->allow_fma != 0;
    YK_TRY(yk_variable_switch("YOKE_FMA", &runtime->allows_fma));
    runtime->allows_fma &= !runtime->defaults.reproducible;
    return yk_options_check(&runtime->defaults);
}

static yk_status read_overlap(const yk_config *config, yk_overlap *overlap)
{
    static const char *const names[] = {"auto", "on", "off"};
    const char *text = yk_variable("YOKE_OVERLAP",
                                   config->overlap <= YK_OVERLAP_OFF ? names[config->overlap] : "");
    for (*overlap = YK_OVERLAP_AUTO; *overlap <= YK_OVERLAP_OFF; ++*overlap)
        if (strcmp(text, names[*overlap]) == 0)
            return YK_OK;
    return YK_FAIL(YK_ERROR_ARGUMENT, "the overlap '%s' is not auto, on or off", text);
}

/* One process checks the settings too, so that a mistake shows before the job is on a cluster. */
static yk_status join_ranks(yk_runtime *runtime, const yk_config *config, const yk_membership *own)
{
    yk_grid_rule grid;
    yk_overlap overlap = YK_OVERLAP_AUTO;
    YK_TRY(blame_variable("YOKE_GRID", yk_grid_rule_parse(yk_variable("YOKE_GRID", config->grid),
                                                          own->count, &grid)));
    YK_TRY(blame_variable("YOKE_OVERLAP", read_overlap(config, &overlap)));
    runtime->rank = own->rank;
    runtime->rank_count = own->count;
    if (own->count == 1)
        return YK_OK;
    YK_TRY(yk_ranks_create(own->rank, own->count, &runtime->ranks));
    /* A variable may have reached only some ranks, and they must not cut arrays differently. */
    const yk_box numbers = yk_box_of_shape(&grid.grid);
    runtime->ranks->calls =
        yk_hash_box(yk_hash_word(YK_HASH_START, (uint64_t)grid.cut_axes), &numbers);
    runtime->ranks->grid = grid;
    runtime->ranks->overlap = overlap;
    runtime->ranks->is_simulated = yk_is_simulated();
    return YK_OK;
}

static void warn_if_crowded(const yk_survey *survey, yk_sharer sharer)
{
    if (sharer.index == 0 && sharer.count > survey->undivided_cores)
        fprintf(stderr,
                "yoke: warning: more ranks than cores (%d on %d), so they will take turns\n",
                sharer.count, survey->undivided_cores);
}

static yk_status survey_node(yk_runtime *runtime, const yk_config *config, const yk_membership *own,
                             yk_survey **survey)
{
    if (own->rank == 0)
        yk_warn_of_unknown_variables();
    YK_TRY(check_other_variables());
    YK_TRY(set_defaults(runtime, config));
    YK_TRY(join_ranks(runtime, config, own));
    YK_TRY(open_trace(runtime, config, own->rank));
    runtime->planner.machine = &runtime->machine;
    runtime->lock = yk_lock_create();
    if (!runtime->lock)
        return YK_OUT_OF_MEMORY();
    YK_TRY(yk_survey_share(&own->sharers, survey));
    warn_if_crowded(*survey, own->sharers.of_cores);
    return YK_OK;
}

static yk_status open_devices(yk_survey *survey, const char *devices, yk_machine *machine)
{
    YK_TRY(blame_variable("YOKE_DEVICES", yk_survey_select(survey, devices, machine)));
#ifndef YK_SIMULATED
    yk_binding_warn(survey, devices);
#endif
    return yk_survey_open(survey, devices, machine);
}

static yk_status start_workers(yk_runtime *runtime, const yk_config *config, yk_survey *survey)
{
    yk_survey_assign_cores(survey, &runtime->machine);
    YK_TRY(yk_array_memory_start(runtime, survey));
    YK_TRY(
        yk_variable_integer("YOKE_CACHE_BYTES", 0, YK_INDEX_LIMIT, &runtime->machine.cache_bytes));
    runtime->machine.inner_cache_bytes =
        runtime->machine.inner_cache_bytes > 0
            ? yk_min(runtime->machine.inner_cache_bytes, runtime->machine.cache_bytes)
            : runtime->machine.cache_bytes;
    YK_TRY(open_store(runtime, config));
    return yk_executor_start(
        survey, &runtime->machine, config, yk_scheduler_starpu_name(runtime->defaults.scheduler),
        runtime->store, (yk_window_hook){yk_runtime_flush_if_free, runtime}, &runtime->executor);
}

/* `runtime` is NULL if there was no memory for it. */
static yk_status start_here(yk_runtime *runtime, const yk_config *config, const yk_membership *own,
                            yk_survey **survey)
{
    const char *devices = yk_variable("YOKE_DEVICES", config->devices);
    yk_machine *machine = runtime ? &runtime->machine : NULL;
    yk_status status = runtime ? survey_node(runtime, config, own, survey) : YK_OUT_OF_MEMORY();
    status = yk_node_divide_gpus(status, *survey, devices);
    if (status == YK_OK)
        status = open_devices(*survey, devices, machine);
    status = yk_node_divide_gpu_memory(status, machine);
    return status == YK_OK && runtime ? start_workers(runtime, config, *survey) : status;
}

static yk_status create(yk_runtime **runtime, const yk_config *config, const int64_t *communicator)
{
    yk_membership own;
    bool distribute = config->distribute;
    YK_TRY(yk_variable_switch("YOKE_DISTRIBUTE", &distribute));
    YK_TRY(yk_comm_open(communicator, distribute, &own));
    yk_survey *survey = NULL;
    yk_runtime *made = calloc(1, sizeof *made);
    yk_status status = start_here(made, config, &own, &survey);
    status = yk_comm_start(status, made ? made->executor : NULL, survey);
    yk_survey_destroy(survey);
    if (status == YK_OK) {
        yk_tracing_start(made);
        *runtime = made;
    } else if (made) {
        yk_executor_stop(made->executor);
        yk_tracing_close(made);
        yk_store_close(made->store);
        yk_array_memory_stop(&made->array_memory);
        yk_ranks_destroy(made->ranks);
        yk_lock_destroy(made->lock);
        free(made);
    }
    return status;
}

static yk_status start(yk_runtime **runtime, const yk_config *config, const int64_t *communicator)
{
    if (!runtime)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the place for the runtime is NULL");
    YK_TRY(yk_runtime_claim(runtime));
    yk_config whole;
    yk_status status = complete_config(config, &whole);
    const size_t stack_bytes = yk_stacks_follow_limit();
    if (status == YK_OK)
        status = create(runtime, &whole, communicator);
    yk_stacks_restore(stack_bytes);
    yk_text_kernels_keep(status == YK_OK);
    yk_runtime_publish(*runtime);
    if (status == YK_OK)
        yk_exit_watch();
    return status;
}

yk_status yk_init(yk_runtime **runtime, const yk_config *config)
{
    return start(runtime, config, NULL);
}

yk_status yk_init_fortran_mpi(yk_runtime **runtime, const yk_config *config, int64_t communicator)
{
    return start(runtime, config, &communicator);
}
