#include "commands.h"
#include "output.h"
#include "simulate/describe.h"
#include "simulate/presets.h"

#include <stdio.h>

const app_option devices_options[] = {
    {"json", NULL, "print JSON"},
    {"describe", NULL, "measure this machine, and print a file for --machine"},
    {"machine", "NAME", "print the file of a simulated machine from `yoke list`"},
    {0},
};

static void print_table(const yk_survey *survey)
{
    printf("%-9s %5s %9s  %s\n", "device", "lanes", "memory", "model");
    for (int index = 0; yk_survey_device(survey, index) != NULL; index++) {
        const yk_device_info *device = yk_survey_device(survey, index);
        printf("%-9s %5d %9s  %s%s\n", device->name, device->lanes,
               format_bytes((double)device->memory_bytes).text, device->model,
               device->shares_the_cpu ? " (really the CPU: used only when asked for)" : "");
    }
    for (int index = 0; yk_survey_note(survey, index) != NULL; index++)
        printf("%s%s\n", index == 0 ? "\n" : "", yk_survey_note(survey, index));
}

static json_t *describe(const yk_device_info *device)
{
    return json_pack("{ss ss so si sI sb}", "name", device->name, "kind",
                     yk_device_kind_name(device->kind), "model", json_lenient_string(device->model),
                     "lanes", device->lanes, "memory_bytes", (json_int_t)device->memory_bytes,
                     "used_by_default", !device->shares_the_cpu);
}

static yk_status print_as_json(const yk_survey *survey)
{
    json_t *all = json_pack("{s[] s[]}", "devices", "notes");
    json_t *devices = json_object_get(all, "devices"), *notes = json_object_get(all, "notes");
    bool failed = all == NULL;
    for (int index = 0; yk_survey_device(survey, index) != NULL; index++)
        failed |= json_array_append_new(devices, describe(yk_survey_device(survey, index))) != 0;
    for (int index = 0; yk_survey_note(survey, index) != NULL; index++)
        failed |=
            json_array_append_new(notes, json_lenient_string(yk_survey_note(survey, index))) != 0;
    if (!failed)
        print_json(all);
    json_decref(all);
    return failed ? fail_json() : YK_OK;
}

static yk_status print_preset(const char *name)
{
    if (preset_text(name) == NULL)
        return yk_fail(YK_ERROR_ARGUMENT, "unknown machine '%s'; `yoke list` shows them", name);
    fputs(preset_text(name), stdout);
    return YK_OK;
}

yk_status command_devices(const request *request)
{
    if (request_has(request, "describe") && request_has(request, "machine"))
        return yk_fail(YK_ERROR_ARGUMENT, "give --describe or --machine, not both");
    if (request_has(request, "describe"))
        return describe_machine();
    if (request_has(request, "machine"))
        return print_preset(app_settings_text(&request->settings, "machine"));
    yk_survey *survey = NULL;
    YK_TRY(yk_survey_create(&survey));
    yk_status status = YK_OK;
    if (request_has(request, "json"))
        status = print_as_json(survey);
    else
        print_table(survey);
    yk_survey_destroy(survey);
    return status;
}
