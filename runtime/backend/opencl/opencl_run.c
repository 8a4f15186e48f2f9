/* Enqueues launches on an OpenCL device. */
#include "backend/launch.h"
#include "backend/opencl/opencl.h"

#include <string.h>

void yk_opencl_begin(yk_context *context, bool metered)
{
    yk_opencl *opencl = yk_opencl_of(context);
    starpu_pthread_mutex_lock(&opencl->lock);
    opencl->metered = metered;
    opencl->refusals.unbroken = false;
}

yk_status yk_opencl_end(yk_context *context, yk_status so_far, bool wait)
{
    yk_opencl *opencl = yk_opencl_of(context);
    if (opencl->metered)
        yk_meter_add_kernel(&context->meter, yk_commands_marks(&opencl->commands));
    const bool left = so_far == YK_OK && !wait && yk_opencl_leave_kernel(opencl, &opencl->commands);
    const yk_status status = left ? YK_OK : yk_commands_finish(&opencl->commands, so_far);
    if (status != YK_OK)
        yk_opencl_distrust_table(opencl, &opencl->commands);
    starpu_pthread_mutex_unlock(&opencl->lock);
    return status;
}

yk_status yk_opencl_reserve(yk_context *context, int64_t bytes)
{
    if (bytes <= context->workspace_bytes)
        return YK_OK;
    if (context->workspace)
        clReleaseMemObject(context->workspace);
    cl_int error = CL_SUCCESS;
    context->workspace = clCreateBuffer(yk_opencl_of(context)->context, CL_MEM_READ_WRITE,
                                        (size_t)bytes, NULL, &error);
    context->workspace_bytes = context->workspace ? bytes : 0;
    return yk_opencl_check(error, "clCreateBuffer, for scratch, partial results or seams");
}

yk_status yk_opencl_move_workspace(yk_context *context, int64_t start, int64_t bytes, void *host,
                                   bool upload)
{
    yk_commands *commands = &yk_opencl_of(context)->commands;
    if (upload)
        return YK_OPENCL(clEnqueueWriteBuffer, commands->queue, context->workspace, CL_FALSE,
                         (size_t)start, (size_t)bytes, host, 0, NULL,
                         yk_commands_input_event(commands));
    return YK_OPENCL(clEnqueueReadBuffer, commands->queue, context->workspace, CL_FALSE,
                     (size_t)start, (size_t)bytes, host, 0, NULL, yk_commands_event(commands));
}

static yk_status upload_table(yk_opencl *opencl, const yk_table *table)
{
    if (memcmp(table, &opencl->tables[opencl->newest_table], sizeof *table) == 0)
        return YK_OK;
    opencl->newest_table = (opencl->newest_table + 1) % YK_TABLES;
    opencl->tables[opencl->newest_table] = *table;
    return YK_OPENCL(clEnqueueWriteBuffer, opencl->queue, opencl->table_buffer, CL_FALSE, 0,
                     sizeof *table, &opencl->tables[opencl->newest_table], 0, NULL,
                     yk_commands_input_event(&opencl->commands));
}

yk_status yk_opencl_launch_body(yk_context *context, const yk_code *code, const yk_kernel *kernel,
                                const yk_geometry *geometry, void *const *buffers)
{
    yk_opencl *opencl = yk_opencl_of(context);
    YK_TRY(upload_table(opencl, &geometry->table));
    cl_uint argument = 0;
    YK_TRY(YK_OPENCL(clSetKernelArg, code->function, argument++, sizeof(cl_mem),
                     &opencl->table_buffer));
    for (int index = 0; index < kernel->param_count; index++)
        if (kernel->params[index].kind != YK_PARAM_VALUE)
            YK_TRY(YK_OPENCL(clSetKernelArg, code->function, argument++, sizeof(cl_mem),
                             &buffers[index]));
    const size_t local = (size_t)geometry->group_size, global = local * (size_t)geometry->groups;
    return YK_OPENCL(clEnqueueNDRangeKernel, opencl->queue, code->function, 1, NULL, &global,
                     &local, 0, NULL, yk_commands_timed_event(&opencl->commands));
}

/* A hand-written version's commands have no events that Yoke knows of. */
static yk_status mark(yk_commands *commands)
{
    return YK_OPENCL(clEnqueueMarkerWithWaitList, commands->queue, 0, NULL,
                     yk_commands_timed_event(commands));
}

yk_status yk_opencl_launch_version(yk_context *context, const yk_code *code, const yk_run *run,
                                   const yk_view *views)
{
    yk_commands *commands = &yk_opencl_of(context)->commands;
    if (yk_kernel_is_from_file(run->loop->kernel))
        return yk_opencl_enqueue_file(commands, code->function, run, views);
    yk_launch launch = yk_launch_make(run->loop, &run->range, views);
    launch.queue = commands->queue;
    launch.program = code->module;
    if (yk_opencl_of(context)->metered)
        YK_TRY(mark(commands));
    YK_TRY(yk_launch_call(run->loop->kernel->opencl->function, &launch));
    return mark(commands);
}
