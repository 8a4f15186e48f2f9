#include "trace/formats/output.h"

#include "base/atomic_file.h"
#include "base/status.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 256 << 10
};

static yk_status find_format(const char *path, const yk_format **format)
{
    static const yk_format *const formats[] = {&yk_paraver_format, &yk_paje_format, &yk_json_format,
                                               &yk_dot_format, NULL};
    const char *extension = strrchr(path, '.');
    for (const yk_format *const *each = formats; extension && *each; each++)
        if (strcmp(extension, (*each)->extensions[0]) == 0) {
            *format = *each;
            return YK_OK;
        }
    return YK_FAIL(YK_ERROR_ARGUMENT, "the trace '%s' does not end in .prv, .paje, .json or .dot",
                   path);
}

/* ---- Files ---- */

/* One set of a format's files. The variant goes before each extension. */
typedef struct file_set {
    const yk_output *output;
    const char *variant;
    yk_atomic_file files[YK_MOST_TRACE_FILES];
    char buffer[BUFFER_BYTES]; /* for the first file, which has the events */
} file_set;

typedef struct file_path {
    char text[PATH_MAX + 32];
} file_path;

static int file_count(const yk_output *output)
{
    int count = 0;
    while (count < YK_MOST_TRACE_FILES && output->format->extensions[count])
        count++;
    return count;
}

static file_path path_of(const yk_output *output, const char *variant, int index)
{
    file_path path;
    snprintf(path.text, sizeof path.text, "%s%s%s", output->stem, variant,
             output->format->extensions[index]);
    return path;
}

static yk_status fail_to_write(yk_status status, const yk_output *output, const char *variant,
                               int index)
{
    if (errno == ENOMEM)
        return YK_OUT_OF_MEMORY();
    return YK_FAIL(status, "cannot write the trace '%s%s%s': %s", output->given_stem, variant,
                   output->format->extensions[index], strerror(errno));
}

static bool has_older_trace(const yk_output *output)
{
    struct stat about;
    return stat(path_of(output, "", 0).text, &about) == 0 && S_ISREG(about.st_mode) &&
           about.st_size > 0;
}

static yk_status find_stem(yk_output *output, const char *path)
{
    char folder[PATH_MAX] = "";
    const bool is_relative = path[0] != '/';
    if (is_relative && !getcwd(folder, sizeof folder))
        return YK_FAIL(YK_ERROR_ARGUMENT, "cannot write the trace '%s': %s", path, strerror(errno));
    if (asprintf(&output->stem, "%s%s%.*s", folder, is_relative ? "/" : "",
                 (int)(strrchr(path, '.') - path), path) < 0) {
        output->stem = NULL;
        return YK_OUT_OF_MEMORY();
    }
    output->given_stem = output->stem + strlen(folder) + is_relative;
    return YK_OK;
}

yk_status yk_output_open(yk_output *output, const char *path)
{
    YK_TRY(find_format(path, &output->format));
    YK_TRY(find_stem(output, path));
    for (int index = 0; index < file_count(output); index++)
        if (!yk_atomic_file_is_writable(path_of(output, "", index).text))
            return fail_to_write(YK_ERROR_ARGUMENT, output, "", index);
    /* A link may lead to a larger disk. */
    char linked[PATH_MAX];
    const char *file = has_older_trace(output) && realpath(path, linked) ? linked : output->stem;
    output->folder = strndup(file, (size_t)(strrchr(file, '/') + 1 - file));
    return output->folder ? YK_OK : YK_OUT_OF_MEMORY();
}

void yk_output_close(yk_output *output)
{
    free(output->stem);
    free(output->folder);
}

static yk_status write_set(file_set *set, yk_lanes *lanes)
{
    const yk_output *output = set->output;
    FILE *streams[YK_MOST_TRACE_FILES] = {0};
    for (int index = 0; index < file_count(output); index++) {
        if (!yk_atomic_file_open(&set->files[index], path_of(output, set->variant, index).text))
            return fail_to_write(YK_ERROR_FILE, output, set->variant, index);
        streams[index] = set->files[index].stream;
        if (index == 0)
            setvbuf(streams[index], set->buffer, _IOFBF, sizeof set->buffer);
    }
    YK_TRY(output->format->write(lanes, streams));
    const yk_atomic_file *failed = yk_atomic_files_commit(set->files, file_count(output));
    return failed ? fail_to_write(YK_ERROR_FILE, output, set->variant, (int)(failed - set->files))
                  : YK_OK;
}

static yk_status write_files(const yk_output *output, yk_lanes *lanes)
{
    const bool keeps_older = !lanes->timeline->complete && has_older_trace(output);
    const char *variant = keeps_older ? ".partial" : "", *extension = output->format->extensions[0];
    file_set *set = calloc(1, sizeof *set);
    if (!set)
        return YK_OUT_OF_MEMORY();
    set->output = output;
    set->variant = variant;
    const yk_status status = write_set(set, lanes);
    for (int index = 0; index < YK_MOST_TRACE_FILES; index++)
        yk_atomic_file_close(&set->files[index]);
    free(set);
    if (keeps_older && status == YK_OK)
        fprintf(stderr,
                "yoke: warning: this run's trace is incomplete, so it is in '%s%s%s'; '%s%s' is "
                "still an earlier run's\n",
                output->given_stem, variant, extension, output->given_stem, extension);
    return status;
}

/* ---- The summary ---- */

typedef struct summing {
    const yk_lanes *lanes;
    yk_summary *summary;
} summing;

static yk_status add_to_summary(void *context, const yk_event *event)
{
    const summing *state = context;
    const bool has_worker = event->category <= YK_SLICE_TRANSFER;
    const yk_summary_slice slice = {
        .category = event->category,
        .rank = event->rank,
        .worker =
            has_worker ? state->lanes->all.items[yk_lanes_worker(state->lanes, event)].worker : -1,
        .kernel = event->kernel,
        .start = event->start,
        .end = event->end,
        .hidden = event->hidden,
        .iterations = event->iterations,
        .bytes = event->bytes};
    return yk_summary_add(state->summary, &slice) ? YK_OK : YK_OUT_OF_MEMORY();
}

static yk_status fill_summary(yk_summary *summary, const yk_lanes *lanes)
{
    YK_EACH(const yk_lane, lane, lanes->all)
        if (lane->worker >= 0 &&
            !yk_summary_add_worker(summary, lane->name, yk_device_kind_name(lane->kind),
                                   lane->worker - yk_lane_is_core(lane)))
            return YK_OUT_OF_MEMORY();
    return yk_timeline_visit(lanes->timeline, add_to_summary, &(summing){lanes, summary});
}

static yk_status print_summary(const yk_lanes *lanes)
{
    const yk_timeline *timeline = lanes->timeline;
    yk_summary *summary = yk_summary_create(yk_caption_of(timeline->scheduler).text,
                                            timeline->rank_count, timeline->simulated);
    const yk_status status = summary ? fill_summary(summary, lanes) : YK_OUT_OF_MEMORY();
    if (status == YK_OK)
        yk_summary_print(summary, timeline->loops.items, timeline->loops.count, stderr);
    yk_summary_destroy(summary);
    return status;
}

yk_status yk_output_write(yk_output *output, yk_timeline *timeline)
{
    yk_lanes lanes;
    yk_status status =
        yk_lanes_lay_out(&lanes, timeline, output->format && output->format->shows_messages);
    if (status == YK_OK && output->prints_summary)
        status = print_summary(&lanes);
    if (status == YK_OK && output->format)
        status = write_files(output, &lanes);
    yk_lanes_clear(&lanes);
    return status;
}
