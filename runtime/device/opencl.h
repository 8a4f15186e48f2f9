/* What the files of the OpenCL back end share. */
#ifndef YOKE_DEVICE_OPENCL_H
#define YOKE_DEVICE_OPENCL_H

#include "device/backend.h"
#include "device/opencl_meter.h"
#include "device/source.h"

/* More than the launches that StarPU lets a device have in flight. */
enum {
    YK_TABLES = 8
};

struct yk_context {
    yk_device *device;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue, transfer_queue; /* Yoke's own, since StarPU's keep no times */
    cl_command_queue starpu_queue;
    yk_meter meter;
    int64_t most_groups;

    /* Guards the queue and the table. The submitting thread takes it to warm a program up. */
    starpu_pthread_mutex_t lock;
    cl_mem table_buffer;
    yk_table tables[YK_TABLES]; /* each stays until its upload is done */
    int newest_table;           /* what that buffer will hold */

    cl_mem workspace; /* the worker's alone */
    int64_t workspace_bytes;
};

struct yk_program {
    cl_program program; /* NULL for a hand-written version with no source */
    cl_kernel kernel;   /* NULL for a version with a function of its own */
};

/* Turns the result of the OpenCL function `call` into a status. */
yk_status yk_opencl_check(cl_int error, const char *call);
#define YK_OPENCL(function, ...) yk_opencl_check(function(__VA_ARGS__), #function)

/* These bracket every use of the queue. The end waits for it, even after a failure, since its
 * commands point into memory that is about to go. */
void yk_opencl_begin(yk_context *context);
yk_status yk_opencl_end(yk_context *context, yk_status so_far);

/* Ends without waiting: StarPU's queue waits for `event` instead. */
yk_status yk_opencl_end_in_background(yk_context *context, cl_event event);

/* Makes the workspace at least this large. Its contents do not last. */
yk_status yk_opencl_reserve(yk_context *context, int64_t bytes);

/* Drivers finish compiling at the first launch, which would then be timed. This launches over
 * nothing. */
yk_status yk_opencl_warm_up(yk_context *context, const yk_program *program,
                            const yk_kernel *kernel);

/* The caller frees `*text`. */
yk_status yk_opencl_read_file(const char *path, char **text);
yk_status yk_opencl_check_signature(cl_kernel entry, const yk_kernel *kernel);
yk_status yk_opencl_enqueue_file(yk_commands *commands, cl_kernel entry, const yk_run *run,
                                 const yk_view *views);

yk_status yk_opencl_build(yk_context *context, const yk_kernel_info *kernel, unsigned variant,
                          const yk_program *twin, yk_program **program);
void yk_opencl_release(yk_program *program);
yk_status yk_opencl_run(yk_context *context, const yk_program *program, const yk_run *run,
                        const yk_view *views, bool in_background, uint64_t *bytes_moved);
yk_status yk_opencl_copy(yk_context *context, const yk_copy *copy);
yk_status yk_opencl_transfer(yk_context *context, const yk_copy *copy, void **event);

#endif
