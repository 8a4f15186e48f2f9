/* The events of OpenCL commands: how each ended, and when. */
#include "backend/opencl/opencl.h"
#include "base/status.h"

cl_event *yk_commands_event(yk_commands *commands)
{
    if (YK_PUSH(commands->events, NULL) == YK_OK)
        return &commands->events.items[commands->events.count - 1];
    commands->unwatched = true;
    return NULL;
}

cl_event *yk_commands_input_event(yk_commands *commands)
{
    cl_event *event = yk_commands_event(commands);
    commands->inputs_end = commands->events.count;
    return event;
}

cl_event *yk_commands_timed_event(yk_commands *commands)
{
    cl_event *event = yk_commands_event(commands);
    commands->timed_end = commands->events.count;
    if (event && commands->timed_count++ == 0)
        commands->timed_begin = commands->timed_end - 1;
    return event;
}

static cl_event retained(cl_event event)
{
    return event && clRetainEvent(event) == CL_SUCCESS ? event : NULL;
}

yk_marks yk_commands_marks(const yk_commands *commands)
{
    const cl_event *events = commands->events.items;
    return (yk_marks){commands->timed_count > 0 ? retained(events[commands->timed_begin]) : NULL,
                      commands->timed_count > 1 ? retained(events[commands->timed_end - 1]) : NULL};
}

/* Above CL_COMPLETE it is under way, and below it has failed. */
static cl_int state_of(cl_event event)
{
    cl_int state = CL_COMPLETE;
    const cl_int error =
        event ? clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL)
              : CL_SUCCESS;
    return error == CL_SUCCESS ? state : error;
}

yk_status yk_opencl_check_state(cl_int state)
{
    return state < CL_COMPLETE ? yk_opencl_check(state, "the device ended a command with an error")
                               : YK_OK;
}

cl_int yk_commands_state(yk_commands *commands)
{
    for (; commands->completed < commands->events.count; commands->completed++) {
        const cl_int state = state_of(commands->events.items[commands->completed]);
        if (state != CL_COMPLETE)
            return state;
    }
    return CL_COMPLETE;
}

void yk_commands_forget(yk_commands *commands)
{
    YK_EACH(cl_event, event, commands->events)
        if (*event)
            clReleaseEvent(*event);
    commands->events.count = 0;
    *commands = (yk_commands){.queue = commands->queue, .events = commands->events};
}

/* A driver need not report a failed command from clFinish, nor fail the commands after it. */
yk_status yk_commands_finish(yk_commands *commands, yk_status so_far)
{
    const cl_int error = clFinish(commands->queue), state = yk_commands_state(commands);
    const bool unwatched = commands->unwatched;
    const bool lacked_inputs = state < CL_COMPLETE && commands->completed < commands->inputs_end;
    yk_commands_forget(commands);
    commands->lacked_inputs = lacked_inputs;
    YK_TRY(so_far);
    YK_TRY(yk_opencl_check_state(state));
    YK_TRY(yk_opencl_check(error, "clFinish"));
    return unwatched ? YK_OUT_OF_MEMORY() : YK_OK;
}

/* ---- As the meter's marks ---- */

static bool read_marks(const yk_meter *meter, yk_marks marks, yk_interval *time)
{
    (void)meter;
    cl_event final = marks.last ? marks.last : marks.first;
    if (state_of(final) > CL_COMPLETE)
        return false;
    cl_ulong start = 0, end = 0;
    if (clGetEventProfilingInfo(marks.first, CL_PROFILING_COMMAND_START, sizeof start, &start,
                                NULL) ||
        clGetEventProfilingInfo(final, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL))
        start = end = 0;
    *time = (yk_interval){(int64_t)start, (int64_t)end};
    return true;
}

static void release_marks(yk_marks marks)
{
    if (marks.first)
        clReleaseEvent(marks.first);
    if (marks.last)
        clReleaseEvent(marks.last);
}

const yk_mark_reader yk_opencl_mark_reader = {read_marks, release_marks};
