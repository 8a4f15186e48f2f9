/* What the files of the OpenCL back end share. */
#ifndef YOKE_BACKEND_OPENCL_OPENCL_H
#define YOKE_BACKEND_OPENCL_OPENCL_H

#include "backend/backend.h"

#include <CL/cl.h>
#include <starpu.h>

/* Consecutive commands on one queue, with an event for each. Free `events.items` at the end. */
typedef struct yk_commands {
    cl_command_queue queue;
    YK_VECTOR(cl_event) events; /* NULL for a command that was refused */
    size_t completed;           /* the first so many are known to have succeeded */
    bool unwatched;             /* there was no memory for some event */
    size_t inputs_end;          /* the first so many include every upload that a kernel reads */
    bool lacked_inputs;         /* one of those failed, among the commands last finished */
    size_t timed_count, timed_begin, timed_end;
} yk_commands;

/* Where the next command is to put its event. */
cl_event *yk_commands_event(yk_commands *commands);
/* The same, for an upload that a kernel is to read. */
cl_event *yk_commands_input_event(yk_commands *commands);
/* The same, for a command that the meter is to time. */
cl_event *yk_commands_timed_event(yk_commands *commands);
/* New references to the first and the last of those. */
yk_marks yk_commands_marks(const yk_commands *commands);
/* The execution status of the first that has not succeeded, or CL_COMPLETE. */
cl_int yk_commands_state(yk_commands *commands);
/* Releases the events, and leaves no commands. */
void yk_commands_forget(yk_commands *commands);
/* Waits for the queue and forgets the commands. Returns the first failure, `so_far` included. */
yk_status yk_commands_finish(yk_commands *commands, yk_status so_far);

typedef struct yk_background {
    yk_commands commands;
    cl_event gate;
    yk_errand errand;
} yk_background;

/* Of buffers, by the driver. */
typedef struct yk_refusals {
    double first, latest;
    bool unbroken; /* the device has done nothing else since the first */
    bool final;
} yk_refusals;

extern const yk_mark_reader yk_opencl_mark_reader;

/* More than the launches that StarPU lets a device have in flight. */
enum {
    YK_TABLES = 8
};

typedef struct yk_opencl {
    yk_context base;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue, transfer_queue; /* Yoke's own, since StarPU's keep no times */
    cl_command_queue allocation_queue, starpu_queue;
    YK_VECTOR(yk_background) background; /* the worker's alone */

    /* Guards the queue and all below. The submitting thread takes it to warm a program up. */
    starpu_pthread_mutex_t lock;
    yk_commands commands; /* since the last beginning */
    bool metered;
    yk_refusals refusals;
    cl_mem table_buffer;
    yk_table tables[YK_TABLES]; /* each stays until its upload is done */
    int newest_table;           /* what that buffer will hold */
} yk_opencl;

static inline yk_opencl *yk_opencl_of(yk_context *context)
{
    return (yk_opencl *)context;
}

/* Turns the result of the OpenCL function `call` into a status. */
yk_status yk_opencl_check(cl_int error, const char *call);
#define YK_OPENCL(function, ...) yk_opencl_check(function(__VA_ARGS__), #function)
/* The same for a command's execution status. */
yk_status yk_opencl_check_state(cl_int state);

/* After a failure, which may have been the table's upload. No real table has a width of zero. */
static inline void yk_opencl_distrust_table(yk_opencl *opencl, const yk_commands *finished)
{
    opencl->base.ran_astray |= finished->lacked_inputs;
    opencl->tables[opencl->newest_table].width = 0;
}

/* These take the commands into the background, on the context's errand. If they cannot, they return
 * false or NULL, and the caller is to wait. A kernel holds up StarPU's queue; a transfer gives an
 * event for StarPU. */
bool yk_opencl_leave_kernel(yk_opencl *opencl, yk_commands *commands);
cl_event yk_opencl_leave_transfer(yk_opencl *opencl, yk_commands *commands);

int64_t yk_opencl_most_groups(const yk_opencl *opencl, int group_size);

/* The caller frees `*text`. */
yk_status yk_opencl_read_file(const char *path, char **text);
yk_status yk_opencl_check_signature(cl_kernel entry, const yk_kernel *kernel);
yk_status yk_opencl_enqueue_file(yk_commands *commands, cl_kernel entry, const yk_run *run,
                                 const yk_view *views);

/* The members of yk_backend. A code's module is a cl_program, and its function a cl_kernel. */
yk_status yk_opencl_build_body(yk_context *context, const yk_kernel *kernel, const char *text,
                               int group_size, yk_code *code);
yk_status yk_opencl_build_version(yk_context *context, const yk_kernel_info *kernel,
                                  const yk_code *twin, yk_code *code);
void yk_opencl_release(yk_context *context, const yk_code *code);
yk_status yk_opencl_allocate(yk_context *context, int64_t bytes, void **buffer);
void yk_opencl_deallocate(void *buffer);
size_t yk_opencl_poll(yk_context *context, bool *any_ended);
yk_status yk_opencl_copy(yk_context *context, const yk_copy *copy);
yk_status yk_opencl_transfer(yk_context *context, const yk_copy *copy, void **event);
void yk_opencl_begin(yk_context *context, bool metered);
yk_status yk_opencl_end(yk_context *context, yk_status so_far, bool wait);
yk_status yk_opencl_reserve(yk_context *context, int64_t bytes);
yk_status yk_opencl_move_workspace(yk_context *context, int64_t start, int64_t bytes, void *host,
                                   bool upload);
yk_status yk_opencl_launch_body(yk_context *context, const yk_code *code, const yk_kernel *kernel,
                                const yk_geometry *geometry, void *const *buffers);
yk_status yk_opencl_launch_version(yk_context *context, const yk_code *code, const yk_run *run,
                                   const yk_view *views);

#endif
