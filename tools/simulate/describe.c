#include "describe.h"

#include "../measure.h"
#include "../output.h"
#include "machine_file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Together they run every kernel that takes much time, at its usual size. */
static const struct {
    const char *app;
    app_settings settings;
} probes[] = {
    {"stream", {1, {{"steps", "6"}}}},
    {"gemm", {1, {{"steps", "6"}}}},
    {"cholesky", {0}},
    {"himeno", {1, {{"steps", "30"}}}},
    {"helmholtz", {1, {{"steps", "25"}}}},
    {"kmeans", {1, {{"steps", "20"}}}},
    {"cg", {1, {{"steps", "4"}}}},
    {"corr", {0}},
    {"gem", {1, {{"size", "100000"}}}},
    {"nbody", {1, {{"steps", "5"}}}},
    {"blackscholes", {1, {{"steps", "2"}}}},
    {"transpose", {1, {{"steps", "20"}}}},
    {"bitonic", {1, {{"size", "1048576"}}}},
    {"convolution", {1, {{"steps", "10"}}}},
    {"reduction", {1, {{"steps", "30"}}}},
    {"sparselu", {1, {{"size", "24"}}}},
    {"taskbench", {1, {{"steps", "200"}}}},
    {"trisolve", {1, {{"steps", "4"}}}},
    {"advect", {1, {{"steps", "50"}}}},
    {"cavity", {1, {{"steps", "1000"}}}},
    {"dstar", {1, {{"steps", "5"}}}},
    {"pic", {1, {{"steps", "5"}}}},
};

/* A triad has 2 operations for 24 bytes. */
static const double triad_bytes_per_flop = 12;
/* An accelerator's kernels are timed with their launches, which the simulator adds by itself. */
static const double launch_seconds = 10e-6;

typedef struct findings {
    json_t *rates;
    double bytes_moved, transfer_seconds;
} findings;

static double rounded(double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.3g", value);
    return strtod(text, NULL);
}

static yk_status note_run(findings *found, const json_t *record, bool on_cores)
{
    const json_t *kernels = json_object_get(record, "kernels");
    for (size_t index = 0; index < json_array_size(kernels); index++) {
        const json_t *kernel = json_array_get(kernels, index);
        const double seconds = record_number(kernel, "seconds");
        const double launching = on_cores ? 0 : record_number(kernel, "launches") * launch_seconds;
        const double gflops =
            record_number(kernel, "flop") / fmax(seconds - launching, seconds / 2) / 1e9;
        if (isnormal(gflops) && json_object_set_new(found->rates, record_text(kernel, "name"),
                                                    json_real(rounded(gflops))) != 0)
            return fail_json();
    }
    found->bytes_moved += record_number(record, "bytes_moved");
    found->transfer_seconds += record_number(record, "transfer_seconds");
    return YK_OK;
}

static yk_status run_probe(size_t index, const char *devices, findings *found)
{
    experiment trial = {.app = app_find(probes[index].app), .config = YK_CONFIG_INIT};
    trial.config.devices = devices;
    trial.config.scheduler = "static";
    trial.config.history = trial.config.prefetch = false;
    json_t *record = NULL;
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\033[Kmeasuring %s on %s\r", trial.app->name, devices);
    YK_TRY(app_state_create(trial.app, &probes[index].settings, &trial.state));
    yk_status status = measure(&trial, &record);
    app_state_destroy(trial.app, trial.state);
    if (status == YK_OK)
        status = note_run(found, record, strncmp(devices, "cpu", 3) == 0);
    json_decref(record);
    if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
    return status == YK_OK
               ? YK_OK
               : yk_fail(status, "%s on %s: %s", trial.app->name, devices, yk_error_message());
}

/* Adds what cores and accelerators have in common. `units` of them share the memory. */
static yk_status add_speeds(json_t *entry, const yk_device_info *device, int units, findings *found)
{
    char devices[32];
    snprintf(devices, sizeof devices, "%s:%s", yk_device_kind_name(device->kind),
             device->kind == YK_CPU ? "all" : "1");
    found->rates = json_object();
    if (json_object_set_new(entry, "kernel_gflops", found->rates) != 0)
        return fail_json();
    for (size_t index = 0; index < sizeof probes / sizeof *probes; index++)
        YK_TRY(run_probe(index, devices, found));
    const double bandwidth =
        units * triad_bytes_per_flop * record_number(found->rates, "stream_triad");
    json_t *speeds =
        json_pack("{so si sf sf sf sf}", "model", json_lenient_string(device->model), "lanes",
                  device->lanes, "gflops_single", record_number(found->rates, "gemm"),
                  "gflops_double", record_number(found->rates, "bmod"), "gb_per_second",
                  rounded(bandwidth), "memory_gb", rounded((double)device->memory_bytes / 1e9));
    return json_object_update_new(entry, speeds) == 0 ? YK_OK : fail_json();
}

static int count_like(const yk_survey *survey, const yk_device_info *first)
{
    int count = 0;
    for (int index = 0; yk_survey_device(survey, index) != NULL; index++) {
        const yk_device_info *device = yk_survey_device(survey, index);
        count += device->kind == first->kind && strcmp(device->model, first->model) == 0;
    }
    const int most =
        first->kind == YK_CPU ? YK_MOST_SIMULATED_CORES : YK_MOST_SIMULATED_ACCELERATORS;
    return count < most ? count : most;
}

static int merit_of(const yk_device_info *device)
{
    if (device == NULL || device->kind == YK_CPU)
        return 0;
    return 1 + !device->shares_the_cpu + (device->kind == YK_CUDA);
}

/* The one that a list of devices would pick first, or NULL. */
static const yk_device_info *first_accelerator(const yk_survey *survey)
{
    const yk_device_info *best = NULL;
    for (int index = 0; yk_survey_device(survey, index) != NULL; index++)
        if (merit_of(yk_survey_device(survey, index)) > merit_of(best))
            best = yk_survey_device(survey, index);
    return best;
}

static yk_status add_accelerators(json_t *machine, const yk_survey *survey)
{
    const yk_device_info *device = first_accelerator(survey);
    findings found = {0};
    if (device == NULL)
        return YK_OK;
    json_t *entry = json_pack("{ss si sb}", "kind", yk_device_kind_name(device->kind), "count",
                              count_like(survey, device), "shares_the_cpu", device->shares_the_cpu);
    if (json_object_set_new(machine, "accelerators", json_pack("[o]", entry)) != 0)
        return fail_json();
    YK_TRY(add_speeds(entry, device, 1, &found));
    json_t *link =
        json_pack("{sf si}", "gb_per_second",
                  rounded(found.bytes_moved / found.transfer_seconds / 1e9), "latency_us", 10);
    return json_object_set_new(entry, "link", link) == 0 ? YK_OK : fail_json();
}

static yk_status fill_in(json_t *machine, const yk_survey *survey)
{
    const yk_device_info *core = yk_survey_device(survey, 0);
    const int cores = count_like(survey, core);
    findings found = {0};
    json_t *cpu = json_pack("{si}", "cores", cores);
    if (json_object_set_new(machine, "cpu", cpu) != 0)
        return fail_json();
    YK_TRY(add_speeds(cpu, core, cores, &found));
    return add_accelerators(machine, survey);
}

yk_status describe_machine(void)
{
    char name[256] = "described";
    gethostname(name, sizeof name - 1);
    yk_survey *survey = NULL;
    YK_TRY(yk_survey_create(&survey));
    json_t *machine =
        json_pack("{si so}", "format", MACHINE_FILE_FORMAT, "name", json_lenient_string(name));
    const yk_status status = machine != NULL ? fill_in(machine, survey) : fail_json();
    if (status == YK_OK) {
        json_dumpf(machine, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
        putchar('\n');
    }
    json_decref(machine);
    yk_survey_destroy(survey);
    return status;
}
