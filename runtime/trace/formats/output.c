#include "trace/formats/output.h"

#include "base/status.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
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

static yk_status fail_to_write(yk_status status, const yk_output_file *file)
{
    return YK_FAIL(status, "cannot write the trace '%s': %s", file->path, strerror(errno));
}

static yk_status open_file(yk_output_file *file, const char *path, const char *extension)
{
    if (asprintf(&file->path, "%.*s%s", (int)(strrchr(path, '.') - path), path, extension) < 0) {
        file->path = NULL;
        return YK_OUT_OF_MEMORY();
    }
    int descriptor = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    file->is_new = descriptor >= 0;
    if (descriptor < 0 && errno == EEXIST)
        descriptor = open(file->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return fail_to_write(YK_ERROR_ARGUMENT, file);
    file->stream = fdopen(descriptor, "w");
    if (!file->stream) {
        close(descriptor);
        return YK_OUT_OF_MEMORY();
    }
    file->buffer = malloc(BUFFER_BYTES);
    setvbuf(file->stream, file->buffer, _IOFBF, BUFFER_BYTES);
    return YK_OK;
}

yk_status yk_output_open(yk_output *output, const char *path)
{
    YK_TRY(find_format(path, &output->format));
    for (int index = 0; index < YK_MOST_TRACE_FILES && output->format->extensions[index]; index++)
        YK_TRY(open_file(&output->files[index], path, output->format->extensions[index]));
    /* The program may change its working folder later. A link to a device has no folder to use. */
    struct stat about;
    if (stat(path, &about) == 0 && S_ISREG(about.st_mode) &&
        (output->folder = realpath(path, NULL)))
        *strrchr(output->folder, '/') = '\0';
    return YK_OK;
}

/* The program may have changed its working folder, so the path may now be another file's. */
static void remove_file(const yk_output_file *file)
{
    struct stat opened, named;
    if (file->stream && fstat(fileno(file->stream), &opened) == 0 && opened.st_size == 0 &&
        stat(file->path, &named) == 0 && opened.st_dev == named.st_dev &&
        opened.st_ino == named.st_ino)
        unlink(file->path);
}

void yk_output_close(yk_output *output)
{
    for (yk_output_file *file = output->files; file < output->files + YK_MOST_TRACE_FILES; file++) {
        if (file->is_new)
            remove_file(file);
        if (file->stream)
            fclose(file->stream);
        free(file->buffer);
        free(file->path);
    }
    free(output->folder);
}

/* Independent processes may still share a trace's name. They then write one after another, where
 * the file system has locks. A pipe cannot be truncated, and need not be. */
static yk_status empty_file(const yk_output_file *file)
{
    flock(fileno(file->stream), LOCK_EX);
    return ftruncate(fileno(file->stream), 0) == 0 || errno == EINVAL
               ? YK_OK
               : fail_to_write(YK_ERROR_FILE, file);
}

static yk_status finish_file(yk_output_file *file)
{
    const bool failed = ferror(file->stream);
    FILE *stream = file->stream;
    file->stream = NULL;
    errno = EIO;
    return fclose(stream) != 0 || failed ? fail_to_write(YK_ERROR_FILE, file) : YK_OK;
}

static yk_status write_files(yk_output *output, yk_lanes *lanes)
{
    FILE *streams[YK_MOST_TRACE_FILES] = {0};
    int count = 0;
    for (; count < YK_MOST_TRACE_FILES && output->files[count].stream; count++) {
        YK_TRY(empty_file(&output->files[count]));
        streams[count] = output->files[count].stream;
    }
    YK_TRY(output->format->write(lanes, streams));
    for (int index = 0; index < count; index++)
        YK_TRY(finish_file(&output->files[index]));
    return YK_OK;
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
        yk_summary_print(summary, stderr);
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
