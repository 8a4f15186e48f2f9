/* The buffers of pieces. StarPU's own allocator aborts on most errors, and on the others it tries
 * again for ever. */
#include "backend/opencl/opencl.h"
#include "base/clock.h"

#include <stdlib.h>

/* StarPU evicts what it can after each refusal, and asks again at once. */
static const double patience_seconds = 1, longest_gap_seconds = 0.5;

/* A driver finds the memory only when the buffer is first used. */
static yk_status touch(const yk_opencl *opencl, cl_mem buffer)
{
    static const char zero;
    yk_commands commands = {.queue = opencl->allocation_queue};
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

/* Work that ends may free memory, so only refusals by an idle device count. */
static bool is_hopeless(yk_opencl *opencl)
{
    const double now = yk_clock_seconds();
    yk_refusals *refusals = &opencl->refusals;
    if (!refusals->unbroken || opencl->background.count > 0 ||
        now - refusals->latest > longest_gap_seconds)
        refusals->first = now;
    refusals->latest = now;
    refusals->unbroken = true;
    refusals->final |= now - refusals->first > patience_seconds;
    return refusals->final;
}

yk_status yk_opencl_allocate(yk_context *context, int64_t bytes, void **buffer)
{
    yk_opencl *opencl = yk_opencl_of(context);
    *buffer = NULL;
    const yk_status status = create(opencl, bytes, buffer);
    starpu_pthread_mutex_lock(&opencl->lock);
    opencl->refusals.unbroken &= status != YK_OK;
    const bool gives_up = status != YK_OK && is_hopeless(opencl);
    starpu_pthread_mutex_unlock(&opencl->lock);
    return gives_up ? status : YK_OK;
}

void yk_opencl_deallocate(void *buffer)
{
    clReleaseMemObject(buffer);
}
