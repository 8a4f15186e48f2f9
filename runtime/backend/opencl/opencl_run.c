/* Enqueues launches on an OpenCL device. */
#include "backend/launch.h"
#include "backend/opencl/opencl.h"

static yk_status enqueue_after_table(yk_commands *commands, cl_kernel kernel,
                                     const yk_arguments *arguments)
{
    for (int index = 0; index < arguments->buffer_count; index++)
        YK_TRY(YK_OPENCL(clSetKernelArg, kernel, (cl_uint)index + 1, sizeof(cl_mem),
                         &arguments->buffers[index]));
    if (arguments->local_bytes > 0)
        YK_TRY(YK_OPENCL(clSetKernelArg, kernel, (cl_uint)arguments->buffer_count + 1,
                         (size_t)arguments->local_bytes, NULL));
    const int64_t *groups = arguments->groups;
    const size_t local[] = {(size_t)arguments->group_size, 1, 1};
    const size_t global[] = {local[0] * (size_t)groups[0], (size_t)groups[1], (size_t)groups[2]};
    return YK_OPENCL(clEnqueueNDRangeKernel, commands->queue, kernel, 3, NULL, global, local, 0,
                     NULL, yk_commands_event(commands));
}

yk_status yk_opencl_enqueue_kernel(const yk_opencl *opencl, yk_commands *commands, cl_kernel kernel,
                                   const yk_arguments *arguments)
{
    const size_t bytes = (size_t)arguments->word_count * sizeof *arguments->words;
    if (yk_table_fits(&yk_opencl_language, arguments->word_count, arguments->buffer_count)) {
        YK_TRY(YK_OPENCL(clSetKernelArg, kernel, 0, bytes, arguments->words));
        return enqueue_after_table(commands, kernel, arguments);
    }
    /* The driver keeps the buffer until the launch has ended. */
    cl_int error = CL_SUCCESS;
    cl_mem table = clCreateBuffer(opencl->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes,
                                  (void *)arguments->words, &error);
    YK_TRY(yk_opencl_check(error, "clCreateBuffer"));
    yk_status status = YK_OPENCL(clSetKernelArg, kernel, 0, sizeof(cl_mem), &table);
    if (status == YK_OK)
        status = enqueue_after_table(commands, kernel, arguments);
    clReleaseMemObject(table);
    return status;
}

yk_status yk_opencl_launch(yk_context *context, yk_operation *operation, void *function,
                           const yk_arguments *arguments)
{
    context->has_launched = true;
    return yk_opencl_enqueue_kernel(yk_opencl_of(context), yk_commands_of(operation), function,
                                    arguments);
}

/* Yoke does not get the events of a hand-written version's commands, so markers time them. */
static yk_status mark(yk_commands *commands)
{
    return YK_OPENCL(clEnqueueMarkerWithWaitList, commands->queue, 0, NULL,
                     yk_commands_event(commands));
}

yk_status yk_opencl_launch_version(yk_context *context, yk_operation *operation,
                                   const yk_code *code, const yk_run *run, const yk_range *range,
                                   const yk_view *views)
{
    if (yk_kernel_is_from_file(run->loop->kernel)) {
        /* A buffer of its own can be refused only before it launches. */
        YK_TRY(yk_opencl_enqueue_file(context, operation, code->function, run, views));
        context->has_launched = true;
        return YK_OK;
    }
    context->has_launched = true;
    yk_commands *commands = yk_commands_of(operation);
    yk_launch launch = yk_launch_make(run->loop, range, views);
    launch.queue = commands->queue;
    launch.program = code->module;
    if (commands->events.count == 0)
        YK_TRY(mark(commands));
    YK_TRY(yk_launch_call(run->loop->kernel->opencl->function, &launch));
    return mark(commands);
}
