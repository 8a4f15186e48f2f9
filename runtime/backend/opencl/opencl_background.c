/* Commands that go on while their worker does other things. StarPU waits for ever for a kernel's
 * event that has failed, and aborts on a transfer's. So it is given a gate instead: a user event,
 * which the worker completes once the commands have ended, however they did. */
#include "backend/opencl/opencl.h"

#include <stdlib.h>

/* A StarPU whose workers block would wait for a gate on the thread that has to open it. */
#ifdef STARPU_NON_BLOCKING_DRIVERS
static const bool workers_poll = true;
#else
static const bool workers_poll = false;
#endif

static cl_event make_gate(yk_opencl *opencl, const yk_commands *commands)
{
    return workers_poll && !commands->unwatched &&
                   YK_RESERVE(opencl->background, opencl->background.count + 1) == YK_OK &&
                   clFlush(commands->queue) == CL_SUCCESS
               ? clCreateUserEvent(opencl->context, NULL)
               : NULL;
}

/* Takes the commands if StarPU has accepted their gate, and returns whether it has. */
static bool watch(yk_opencl *opencl, yk_commands *commands, cl_event gate, cl_int handing_over)
{
    if (handing_over != CL_SUCCESS) {
        clReleaseEvent(gate);
        return false;
    }
    opencl->background.items[opencl->background.count++] =
        (yk_background){*commands, gate, opencl->base.errand};
    *commands = (yk_commands){.queue = commands->queue};
    return true;
}

bool yk_opencl_leave_kernel(yk_opencl *opencl, yk_commands *commands)
{
    cl_event gate = make_gate(opencl, commands);
    return gate && watch(opencl, commands, gate,
                         clEnqueueMarkerWithWaitList(opencl->starpu_queue, 1, &gate, NULL));
}

cl_event yk_opencl_leave_transfer(yk_opencl *opencl, yk_commands *commands)
{
    cl_event gate = make_gate(opencl, commands);
    return gate && watch(opencl, commands, gate, clRetainEvent(gate)) ? gate : NULL;
}

/* The later commands may still be using memory that goes once the gate opens. */
static void report_failure(yk_opencl *opencl, yk_background *work, cl_int state)
{
    starpu_pthread_mutex_lock(&opencl->lock);
    const yk_status status = yk_commands_finish(&work->commands, yk_opencl_check_state(state));
    yk_opencl_distrust_table(opencl, &work->commands);
    starpu_pthread_mutex_unlock(&opencl->lock);
    work->errand.fail(work->errand.subject, status);
}

static bool conclude(yk_opencl *opencl, yk_background *work)
{
    const cl_int state = yk_commands_state(&work->commands);
    if (state > CL_COMPLETE)
        return false;
    if (state < CL_COMPLETE)
        report_failure(opencl, work, state);
    yk_commands_forget(&work->commands);
    if (clSetUserEventStatus(work->gate, CL_COMPLETE) != CL_SUCCESS)
        return false;
    clReleaseEvent(work->gate);
    free(work->commands.events.items);
    return true;
}

size_t yk_opencl_poll(yk_context *context, bool *any_ended)
{
    yk_opencl *opencl = yk_opencl_of(context);
    for (size_t index = opencl->background.count; index-- > 0;)
        if (conclude(opencl, &opencl->background.items[index])) {
            YK_REMOVE(opencl->background, index);
            *any_ended = true;
        }
    return opencl->background.count;
}
