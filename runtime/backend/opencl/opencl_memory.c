/* Device buffers, and the pinned slabs that staging buffers are cut from. */
#include "backend/opencl/opencl.h"
#include "base/status.h"

#include <stdlib.h>

/* A driver finds the memory only when the buffer is first used. */
static yk_status touch(const yk_opencl *opencl, cl_mem buffer)
{
    static const char zero;
    yk_commands commands = {.queue = opencl->spare_queue};
    const yk_status status = yk_commands_finish(
        &commands, YK_OPENCL(clEnqueueWriteBuffer, commands.queue, buffer, CL_FALSE, 0, sizeof zero,
                             &zero, 0, NULL, yk_commands_event(&commands)));
    free(commands.events.items);
    return status;
}

static yk_status create(const yk_opencl *opencl, int64_t bytes, void **buffer)
{
    cl_int error = CL_SUCCESS;
    cl_mem made = clCreateBuffer(opencl->context, CL_MEM_READ_WRITE, (size_t)bytes, NULL, &error);
    YK_TRY(yk_opencl_check(error, "clCreateBuffer"));
    const yk_status status = touch(opencl, made);
    if (status == YK_OK)
        *buffer = made;
    else
        clReleaseMemObject(made);
    return status;
}

yk_status yk_opencl_allocate(yk_context *context, int64_t bytes, void **buffer)
{
    yk_opencl *opencl = yk_opencl_of(context);
    pthread_mutex_lock(&opencl->lock);
    const yk_status status = create(opencl, bytes, buffer);
    pthread_mutex_unlock(&opencl->lock);
    return status;
}

/* The driver keeps the memory until the commands that use it have ended. */
void yk_opencl_deallocate(yk_context *context, void *buffer)
{
    yk_opencl *opencl = yk_opencl_of(context);
    pthread_mutex_lock(&opencl->lock);
    clReleaseMemObject(buffer);
    pthread_mutex_unlock(&opencl->lock);
}

/* OpenCL has no call that pins memory, but drivers pin a mapped buffer of this kind. */
static bool map_slab(const yk_opencl *opencl, yk_slab *slab)
{
    cl_int error = CL_SUCCESS;
    cl_mem buffer =
        clCreateBuffer(opencl->context, CL_MEM_ALLOC_HOST_PTR, (size_t)slab->bytes, NULL, &error);
    if (error != CL_SUCCESS)
        return false;
    slab->data =
        clEnqueueMapBuffer(opencl->spare_queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                           (size_t)slab->bytes, 0, NULL, NULL, &error);
    if (error == CL_SUCCESS)
        slab->handle = buffer;
    else
        clReleaseMemObject(buffer);
    return error == CL_SUCCESS;
}

/* Pageable memory is only slower. */
yk_status yk_opencl_allocate_slab(yk_context *context, yk_slab *slab)
{
    const yk_opencl *opencl = yk_opencl_of(context);
    if (!opencl->has_separate_memory || !map_slab(opencl, slab))
        slab->data = malloc((size_t)slab->bytes);
    return slab->data ? YK_OK : YK_OUT_OF_MEMORY();
}

void yk_opencl_free_slab(yk_context *context, const yk_slab *slab)
{
    if (!slab->handle) {
        free(slab->data);
        return;
    }
    cl_command_queue queue = yk_opencl_of(context)->spare_queue;
    clEnqueueUnmapMemObject(queue, slab->handle, slab->data, 0, NULL, NULL);
    clFinish(queue);
    clReleaseMemObject(slab->handle);
}
