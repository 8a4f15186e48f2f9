/* What the files of the OpenCL back end share. */
#ifndef YOKE_BACKEND_OPENCL_OPENCL_H
#define YOKE_BACKEND_OPENCL_OPENCL_H

#include "backend/operation.h"

#include <CL/cl.h>
#include <pthread.h>

/* Consecutive commands on one queue, with an event for each. Free `events.items` at the end. */
typedef struct yk_commands {
    cl_command_queue queue;
    YK_VECTOR(cl_event) events; /* NULL for a command that was refused */
    size_t completed;           /* the first so many are known to have succeeded */
    bool unwatched;             /* there was no memory for some event */
} yk_commands;

/* Where the next command is to put its event. */
cl_event *yk_commands_event(yk_commands *commands);
/* Waits for the queue and releases the events. Returns the first failure, `so_far` included. */
yk_status yk_commands_finish(yk_commands *commands, yk_status so_far);

typedef struct yk_opencl_operation {
    yk_operation base;
    yk_commands commands;
} yk_opencl_operation;

static inline yk_commands *yk_commands_of(yk_operation *operation)
{
    return &((yk_opencl_operation *)operation)->commands;
}

typedef struct yk_opencl {
    yk_context base;
    cl_device_id id;
    cl_context context;
    cl_command_queue queues[YK_STREAMS];
    cl_command_queue spare_queue; /* for warm-ups and allocations, which block */
    bool has_separate_memory;
    uint64_t build_variables; /* their hash */

    /* Some drivers run commands on the thread that flushes them, and are not safe against a second
     * thread meanwhile. So this recursive lock is held around commands and buffers. */
    pthread_mutex_t lock;

    /* Only the worker uses the rest. */
    bool unflushed[YK_STREAMS];
    cl_int stuck[YK_STREAMS]; /* why the queue could be neither flushed nor finished */
    cl_ulong first_time;      /* in nanoseconds, on the device's clock */
    yk_kept_buffer dense_copies[YK_MAX_PARAMS]; /* of boxes, for a kernel from a file */
    yk_kept_buffer packed[YK_STREAMS];          /* a face on its way to or from the host */
} yk_opencl;

static inline yk_opencl *yk_opencl_of(yk_context *context)
{
    return (yk_opencl *)context;
}

/* Turns the result of the OpenCL function `call` into a status. */
yk_status yk_opencl_check(cl_int error, const char *call);
#define YK_OPENCL(function, ...) yk_opencl_check(function(__VA_ARGS__), #function)

int64_t yk_opencl_resident_items(const yk_opencl *opencl);
/* Of the variables from which drivers take options. */
uint64_t yk_opencl_hash_build_variables(void);

yk_status yk_opencl_enqueue_kernel(const yk_opencl *opencl, yk_commands *commands, cl_kernel kernel,
                                   const yk_arguments *arguments);
/* Drops the context's `notify` requests, and returns once none of their calls is running. */
void yk_opencl_cancel_notices(const yk_context *context);

/* The caller frees `*text`. */
yk_status yk_opencl_read_file(const char *path, char **text);
yk_status yk_opencl_check_signature(cl_kernel entry, const yk_kernel *kernel);
yk_status yk_opencl_enqueue_file(yk_context *context, yk_operation *operation, cl_kernel entry,
                                 const yk_run *run, const yk_view *views);

/* The members of yk_backend. A code's module is a cl_program, and its functions are cl_kernels. */
yk_status yk_opencl_build(yk_context *context, const yk_build *build, yk_code *code);
yk_status yk_opencl_build_version(yk_context *context, const yk_kernel_info *kernel,
                                  const yk_code *twin, yk_code *code);
void yk_opencl_release(yk_context *context, const yk_code *code);
yk_status yk_opencl_allocate(yk_context *context, int64_t bytes, void **buffer);
void yk_opencl_deallocate(yk_context *context, void *buffer);
yk_status yk_opencl_allocate_slab(yk_context *context, yk_slab *slab);
void yk_opencl_free_slab(yk_context *context, const yk_slab *slab);
void yk_opencl_flush(yk_context *context);
bool yk_opencl_notify(yk_context *context, yk_operation *operation, void (*wake)(void *argument),
                      void *argument);
void yk_opencl_destroy_operation(yk_operation *operation);
yk_status yk_opencl_begin(yk_context *context, yk_operation *operation);
yk_status yk_opencl_end(yk_context *context, yk_operation *operation, yk_status so_far);
bool yk_opencl_poll(yk_context *context, yk_operation *operation, yk_interval *time,
                    yk_status *status);
yk_status yk_opencl_launch(yk_context *context, yk_operation *operation, void *function,
                           const yk_arguments *arguments);
yk_status yk_opencl_launch_version(yk_context *context, yk_operation *operation,
                                   const yk_code *code, const yk_run *run, const yk_range *range,
                                   const yk_view *views);
yk_status yk_opencl_enqueue_copy(yk_context *context, yk_operation *operation, const yk_copy *copy);

#endif
