#include "compare/results.h"

#include "measure.h"
#include "output.h"

#include <stdlib.h>
#include <string.h>

static json_t *real_if(bool known, double value)
{
    return known ? json_real(value) : json_null();
}

static json_t *boolean_if(bool known, bool value)
{
    return known ? json_boolean(value) : json_null();
}

/* Takes over `keys`, which may be NULL for want of memory. */
static yk_status add_keys(json_t *row, json_t *keys)
{
    const bool added = keys != NULL && json_object_update(row, keys) == 0;
    json_decref(keys);
    return added ? YK_OK : fail_json();
}

/* The time of a row that once gave a wrong answer, or none, is not to be ranked. */
static json_t *failed_record(const study *study, const trial *trial)
{
    return json_pack("{ss so si sn so sn s{} s[]}", "app", trial->app->name, "scheduler",
                     json_lenient_string(trial->scheduler), "ranks",
                     trial->ranks != NULL ? (int)strtol(trial->ranks, NULL, 10) : 1, "seconds",
                     "verified", boolean_if(!study->simulated, false), "bytes_moved", "result",
                     "devices");
}

/* Two files may give their machines one name, so the row also has what the user called it. */
static yk_status add_labels(json_t *row, const study *study, const trial *trial, const tally *tally)
{
    const char *machine = record_has(row, "machine") ? record_text(row, "machine") : trial->machine;
    const char *error = tally_failed(tally) ? tally->latest.error : NULL;
    return add_keys(row, json_pack("{sb so so so so so}", "simulated", study->simulated, "machine",
                                   json_lenient_string(machine), "machine_given",
                                   json_lenient_string(trial->machine), "size",
                                   json_lenient_string(trial->size), "device_set",
                                   json_lenient_string(trial->devices), "error",
                                   json_lenient_string(error)));
}

static yk_status add_samples(json_t *row, const tally *tally, const estimate *own)
{
    const size_t count = tally_failed(tally) ? 0 : json_array_size(tally->records);
    YK_TRY(add_keys(
        row,
        json_pack("{s[] so so so}", "samples", "seconds_low", real_if(count > 1, own->low),
                  "seconds_high", real_if(count > 1, own->high), "spread",
                  real_if(count > 1 && own->median > 0, (own->high - own->low) / own->median))));
    for (size_t index = 0; index < count; index++)
        if (json_array_append(json_object_get(row, "samples"),
                              json_object_get(json_array_get(tally->records, index), "seconds")) !=
            0)
            return fail_json();
    return YK_OK;
}

static int find_fastest(const study *study, const estimate *estimates, int row)
{
    const int first = row - row % study_group_size(study);
    int fastest = row;
    for (int other = first + study_group_size(study) - 1; other >= first; other--)
        if (estimates[other].median > 0 && estimates[other].median <= estimates[fastest].median)
            fastest = other;
    return fastest;
}

static yk_status add_standing(json_t *row, const study *study, const estimate *estimates, int index)
{
    const int baseline = study_baseline_of(study, index);
    const int fastest = find_fastest(study, estimates, index);
    const estimate *own = &estimates[index], *base = &estimates[baseline];
    const bool timed = own->median > 0, based = timed && base->median > 0;
    /* One real run says nothing of the noise. */
    const bool judged = study->simulated || study->repeats > 1;
    return add_keys(
        row, json_pack("{sb so so so so}", "baseline", index == baseline, "speed_up",
                       real_if(based, base->median / own->median), "ties_baseline",
                       boolean_if(based && judged, estimates_tie(own, base)), "fastest",
                       boolean_if(timed, index == fastest), "ties_fastest",
                       boolean_if(timed && judged, estimates_tie(own, &estimates[fastest]))));
}

static yk_status add_bound(json_t *row, const tally *tally, const estimate *own)
{
    const bool known = tally->bound > 0;
    return add_keys(
        row, json_pack(
                 "{so so so so}", "lower_bound", real_if(known, tally->bound), "bound_kind",
                 json_lenient_string(known ? tally->bound_kind : NULL), "over_bound",
                 real_if(known && own->median > 0, own->median / tally->bound), "why_no_bound",
                 json_lenient_string(tally->why_no_bound[0] != '\0' ? tally->why_no_bound : NULL)));
}

/* A row is a real run, so that its shares and rates belong to its time. */
static yk_status add_row(json_t *runs, const study *study, const tally *tallies,
                         const estimate *estimates, int index)
{
    const tally *tally = &tallies[index];
    const estimate *own = &estimates[index];
    json_t *row = tally_failed(tally)
                      ? failed_record(study, &study->rows[index])
                      : json_copy(json_array_get(tally->records, (size_t)own->middle));
    if (json_array_append_new(runs, row) != 0)
        return fail_json();
    YK_TRY(add_labels(row, study, &study->rows[index], tally));
    YK_TRY(add_samples(row, tally, own));
    YK_TRY(add_standing(row, study, estimates, index));
    return add_bound(row, tally, own);
}

yk_status results_add_runs(json_t *results, const study *study, const tally *tallies)
{
    json_t *runs = json_array();
    if (json_object_set_new(results, "runs", runs) != 0)
        return fail_json();
    estimate *estimates = calloc((size_t)study->row_count, sizeof *estimates);
    if (estimates == NULL)
        return fail_json();
    for (int row = 0; row < study->row_count; row++)
        estimates[row] = tally_estimate(&tallies[row]);
    yk_status status = YK_OK;
    for (int row = 0; status == YK_OK && row < study->row_count; row++)
        status = add_row(runs, study, tallies, estimates, row);
    free(estimates);
    return status;
}

bool row_is(const json_t *row, const char *key)
{
    return json_is_true(json_object_get(row, key));
}

double row_share(const json_t *row, yk_device_kind kind)
{
    const json_t *devices = json_object_get(row, "devices");
    double share = 0;
    for (size_t index = 0; index < json_array_size(devices); index++) {
        const json_t *device = json_array_get(devices, index);
        if (strcmp(record_text(device, "kind"), yk_device_kind_name(kind)) == 0)
            share += record_number(device, "share");
    }
    return share;
}

const char *row_standing(const json_t *row)
{
    if (record_has(row, "error"))
        return "failed";
    if (!record_has(row, "ties_fastest"))
        return "";
    if (row_is(row, "fastest"))
        return "fastest";
    return row_is(row, "ties_fastest") ? "tie" : "slower";
}
