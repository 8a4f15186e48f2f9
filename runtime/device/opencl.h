/* What the files of the OpenCL back end share. */
#ifndef YOKE_DEVICE_OPENCL_H
#define YOKE_DEVICE_OPENCL_H

#include "device/backend.h"
#include "device/source.h"

#include <CL/cl.h>

struct yk_context {
    const yk_device *device;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    int group_size;
    int64_t most_groups;

    /* The worker's alone. */
    cl_mem table_buffer;
    yk_table table; /* what that buffer holds */
    cl_mem workspace;
    int64_t workspace_bytes;
};

struct yk_program {
    cl_program program; /* NULL for a hand-written version with no source */
    cl_kernel kernel;   /* NULL for a hand-written version */
};

/* Turns the result of the OpenCL function `call` into a status. */
yk_status yk_opencl_check(cl_int error, const char *call);
#define YK_OPENCL(function, ...) yk_opencl_check(function(__VA_ARGS__), #function)

/* Waits for the queue, even after a failure: its commands point into memory that is about to go. */
yk_status yk_opencl_finish(cl_command_queue queue, yk_status so_far);

/* Sets the arguments of a generated kernel and enqueues it. `buffers` has one entry per parameter.
 */
yk_status yk_opencl_enqueue(const yk_context *context, cl_command_queue queue, cl_kernel entry,
                            const yk_kernel *kernel, cl_mem table, const cl_mem *buffers,
                            int64_t groups);

yk_status yk_opencl_build(yk_context *context, const yk_kernel_info *kernel, unsigned variant,
                          yk_program **program);
void yk_opencl_release(yk_program *program);
yk_status yk_opencl_run(yk_context *context, const yk_program *program, const yk_run *run,
                        const yk_view *views, uint64_t *bytes_moved);
yk_status yk_opencl_copy(yk_context *context, const yk_copy *copy);

#endif
