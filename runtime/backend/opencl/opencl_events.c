/* The events of OpenCL commands: whether each has ended, how, and when. */
#include "backend/opencl/opencl.h"
#include "base/status.h"

#include <stdlib.h>
#include <string.h>

/* ---- Commands ---- */

cl_event *yk_commands_event(yk_commands *commands)
{
    if (YK_PUSH(commands->events, NULL) == YK_OK)
        return &commands->events.items[commands->events.count - 1];
    commands->unwatched = true;
    return NULL;
}

/* Above CL_COMPLETE the command is under way, and below that it has failed. */
static cl_int state_of(cl_event event)
{
    cl_int state = CL_COMPLETE;
    const cl_int error =
        event ? clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL)
              : CL_SUCCESS;
    return error == CL_SUCCESS ? state : error;
}

/* The state of the first command that has not succeeded, or CL_COMPLETE. */
static cl_int first_open_state(yk_commands *commands)
{
    for (; commands->completed < commands->events.count; commands->completed++) {
        const cl_int state = state_of(commands->events.items[commands->completed]);
        if (state != CL_COMPLETE)
            return state;
    }
    return CL_COMPLETE;
}

static void release_events(yk_commands *commands)
{
    YK_EACH(cl_event, event, commands->events)
        if (*event)
            clReleaseEvent(*event);
    commands->events.count = commands->completed = 0;
    commands->unwatched = false;
}

/* A driver need not report a failed command from clFinish, nor fail the commands after it. */
yk_status yk_commands_finish(yk_commands *commands, yk_status so_far)
{
    const cl_int error = clFinish(commands->queue), state = first_open_state(commands);
    const bool unwatched = commands->unwatched;
    release_events(commands);
    YK_TRY(so_far);
    if (state < CL_COMPLETE)
        return yk_opencl_check(state, "the device ended a command with an error");
    YK_TRY(yk_opencl_check(error, "clFinish"));
    return unwatched ? YK_OUT_OF_MEMORY() : YK_OK;
}

/* ---- Operations ---- */

void yk_opencl_destroy_operation(yk_operation *operation)
{
    free(yk_commands_of(operation)->events.items);
}

yk_status yk_opencl_begin(yk_context *context, yk_operation *operation)
{
    yk_opencl *opencl = yk_opencl_of(context);
    pthread_mutex_lock(&opencl->lock);
    yk_commands_of(operation)->queue = opencl->queues[operation->stream];
    return YK_OK;
}

yk_status yk_opencl_end(yk_context *context, yk_operation *operation, yk_status so_far)
{
    yk_opencl *opencl = yk_opencl_of(context);
    yk_commands *commands = yk_commands_of(operation);
    const yk_status status =
        so_far == YK_OK && !commands->unwatched ? YK_OK : yk_commands_finish(commands, so_far);
    opencl->unflushed[operation->stream] = true;
    pthread_mutex_unlock(&opencl->lock);
    return status;
}

void yk_opencl_flush(yk_context *context)
{
    yk_opencl *opencl = yk_opencl_of(context);
    for (int stream = 0; stream < YK_STREAMS; stream++) {
        if (!opencl->unflushed[stream])
            continue;
        cl_command_queue queue = opencl->queues[stream];
        pthread_mutex_lock(&opencl->lock);
        opencl->stuck[stream] = clFlush(queue) == CL_SUCCESS ? CL_SUCCESS : clFinish(queue);
        pthread_mutex_unlock(&opencl->lock);
        opencl->unflushed[stream] = false;
    }
}

/* Times count from the first that is read, so that a double holds them exactly. */
static void read_time(yk_opencl *opencl, const yk_commands *commands, yk_interval *time)
{
    const cl_event *events = commands->events.items;
    cl_ulong start = 0, end = 0;
    if (commands->events.count == 0 ||
        clGetEventProfilingInfo(events[0], CL_PROFILING_COMMAND_START, sizeof start, &start,
                                NULL) != CL_SUCCESS ||
        clGetEventProfilingInfo(events[commands->events.count - 1], CL_PROFILING_COMMAND_END,
                                sizeof end, &end, NULL) != CL_SUCCESS ||
        start == 0 || end < start)
        return;
    if (opencl->first_time == 0)
        opencl->first_time = start;
    *time = (yk_interval){1e-9 * (double)(int64_t)(start - opencl->first_time),
                          1e-9 * (double)(int64_t)(end - opencl->first_time)};
}

bool yk_opencl_poll(yk_context *context, yk_operation *operation, yk_interval *time,
                    yk_status *status)
{
    yk_opencl *opencl = yk_opencl_of(context);
    yk_commands *commands = yk_commands_of(operation);
    const cl_int state = first_open_state(commands), stuck = opencl->stuck[operation->stream];
    if (state > CL_COMPLETE && stuck == CL_SUCCESS)
        return false;
    pthread_mutex_lock(&opencl->lock);
    if (state == CL_COMPLETE) {
        read_time(opencl, commands, time);
        release_events(commands);
    } else {
        *status = yk_commands_finish(
            commands, state > CL_COMPLETE ? yk_opencl_check(stuck, "clFinish") : YK_OK);
    }
    pthread_mutex_unlock(&opencl->lock);
    return true;
}

/* ---- Notices ---- */

/* A driver may call back after the device is closed. So a callback gets only a number, and looks
 * that up in a list that outlasts every context. */
typedef struct notice {
    uintptr_t number;
    const yk_context *context;
    void (*wake)(void *argument);
    void *argument;
} notice;

static pthread_mutex_t notices_lock = PTHREAD_MUTEX_INITIALIZER;
static YK_VECTOR(notice) notices;
static uintptr_t notices_made;

static void CL_CALLBACK deliver(cl_event event, cl_int state, void *number)
{
    (void)event, (void)state;
    pthread_mutex_lock(&notices_lock);
    for (size_t index = notices.count; index-- > 0;)
        if (notices.items[index].number == (uintptr_t)number) {
            notices.items[index].wake(notices.items[index].argument);
            YK_REMOVE(notices, index);
        }
    pthread_mutex_unlock(&notices_lock);
}

void yk_opencl_cancel_notices(const yk_context *context)
{
    pthread_mutex_lock(&notices_lock);
    for (size_t index = notices.count; index-- > 0;)
        if (notices.items[index].context == context)
            YK_REMOVE(notices, index);
    if (notices.count == 0) {
        free(notices.items);
        memset(&notices, 0, sizeof notices);
    }
    pthread_mutex_unlock(&notices_lock);
}

/* A GPU's callbacks come late, but a worker that polls beside a device on the CPU takes its time.
 */
bool yk_opencl_notify(yk_context *context, yk_operation *operation, void (*wake)(void *argument),
                      void *argument)
{
    yk_commands *commands = yk_commands_of(operation);
    if (!context->device->info.shares_the_cpu || operation->slices_enqueued < operation->slices)
        return false;
    yk_opencl_flush(context);
    if (first_open_state(commands) <= CL_COMPLETE ||
        yk_opencl_of(context)->stuck[operation->stream] != CL_SUCCESS)
        return false;
    cl_event last = commands->events.items[commands->events.count - 1];
    if (state_of(last) <= CL_COMPLETE)
        return false;
    pthread_mutex_lock(&notices_lock);
    const uintptr_t number = ++notices_made;
    const yk_status status = YK_PUSH(notices, ((notice){number, context, wake, argument}));
    pthread_mutex_unlock(&notices_lock);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the driver only hands it back */
    void *token = (void *)number;
    if (status == YK_OK && clSetEventCallback(last, CL_COMPLETE, deliver, token) == CL_SUCCESS)
        return true;
    deliver(last, CL_COMPLETE, token);
    return false;
}
