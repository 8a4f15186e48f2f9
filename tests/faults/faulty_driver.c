#include "faulty_driver.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#define REAL(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))

static _Atomic fault_kind armed;
static _Atomic int64_t countdown;
static const char *_Atomic victim;
static _Atomic bool separate_memory;

void fault_arm(fault_kind kind, int64_t number)
{
    victim = NULL;
    countdown = number;
    armed = kind;
}

const char *fault_victim(void)
{
    return victim;
}

void fault_claim_separate_memory(bool claims)
{
    separate_memory = claims;
}

static bool strikes(fault_kind kind, const char *name)
{
    if (armed != kind || countdown-- != 0)
        return false;
    victim = name;
    return true;
}

static bool is_refused(const char *name)
{
    const bool is_prompt = strcmp(name, "clFlush") == 0 || strcmp(name, "clSetEventCallback") == 0;
    return strikes(is_prompt ? FAULT_PROMPT : FAULT_CALL, name) || strikes(FAULT_LOST, name) ||
           strikes(FAULT_OPENING, name) || (armed == FAULT_LOST && victim);
}

/* The command runs all the same, so it harms memory that is freed too soon. */
static cl_int spoil(cl_command_queue queue, cl_event *event, const char *name, cl_int error)
{
    const bool is_kernel = strcmp(name, "clEnqueueNDRangeKernel") == 0;
    if (error != CL_SUCCESS ||
        !(strikes(FAULT_COMMAND, name) || (is_kernel && strikes(FAULT_KERNEL, name))) || !event)
        return error;
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(void *), &context, NULL);
    clReleaseEvent(*event);
    *event = clCreateUserEvent(context, NULL);
    return clSetUserEventStatus(*event, CL_OUT_OF_RESOURCES);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ between versions */

#define CALL(function, ...) \
    (is_refused(#function) ? CL_OUT_OF_RESOURCES : REAL(function)(__VA_ARGS__))
#define WAIT_LIST cl_uint count, const cl_event *list, cl_event *event
#define COMMAND(function, ...) \
    spoil(queue, event, #function, CALL(function, __VA_ARGS__, count, list, event))
#define RECTANGLE                                                                           \
    const size_t *one, const size_t *other, const size_t *region, size_t row, size_t slice, \
        size_t other_row, size_t other_slice
#define RECTANGLE_NAMES one, other, region, row, slice, other_row, other_slice

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                            size_t size, const void *host, WAIT_LIST)
{
    const char *name = size == 1 ? "first use" : "clEnqueueWriteBuffer";
    if (armed == FAULT_UPLOADS && (int64_t)size == countdown) {
        victim = name;
        return CL_OUT_OF_RESOURCES;
    }
    return is_refused(name) ? CL_OUT_OF_RESOURCES
                            : spoil(queue, event, name,
                                    REAL(clEnqueueWriteBuffer)(queue, buffer, blocks, offset, size,
                                                               host, count, list, event));
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t size, void *host, WAIT_LIST)
{
    return COMMAND(clEnqueueReadBuffer, queue, buffer, blocks, offset, size, host);
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks, RECTANGLE,
                                const void *host, WAIT_LIST)
{
    return COMMAND(clEnqueueWriteBufferRect, queue, buffer, blocks, RECTANGLE_NAMES, host);
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocks, RECTANGLE,
                               void *host, WAIT_LIST)
{
    return COMMAND(clEnqueueReadBufferRect, queue, buffer, blocks, RECTANGLE_NAMES, host);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t *offset, const size_t *global, const size_t *local,
                              WAIT_LIST)
{
    return COMMAND(clEnqueueNDRangeKernel, queue, kernel, rank, offset, global, local);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, WAIT_LIST)
{
    return COMMAND(clEnqueueMarkerWithWaitList, queue);
}

cl_int clSetEventCallback(cl_event event, cl_int state,
                          void(CL_CALLBACK *callback)(cl_event, cl_int, void *), void *argument)
{
    return CALL(clSetEventCallback, event, state, callback, argument);
}

cl_int clFlush(cl_command_queue queue)
{
    return CALL(clFlush, queue);
}

/* A queue that fails has stopped. */
cl_int clFinish(cl_command_queue queue)
{
    const cl_int error = REAL(clFinish)(queue);
    return is_refused("clFinish") ? CL_OUT_OF_RESOURCES : error;
}

/* ---- Opening ---- */

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint most, cl_device_id *ids,
                      cl_uint *count)
{
    return armed == FAULT_PLATFORM ? CL_OUT_OF_RESOURCES
                                   : REAL(clGetDeviceIDs)(platform, type, most, ids, count);
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *ids,
                           void(CL_CALLBACK *callback)(const char *, const void *, size_t, void *),
                           void *argument, cl_int *error)
{
    if (!(armed == FAULT_TAKEN && countdown-- > 0) && !strikes(FAULT_OPENING, "clCreateContext"))
        return REAL(clCreateContext)(properties, count, ids, callback, argument, error);
    *error = CL_DEVICE_NOT_AVAILABLE;
    return NULL;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id id,
                                      cl_command_queue_properties properties, cl_int *error)
{
    if (!strikes(FAULT_OPENING, "clCreateCommandQueue"))
        return REAL(clCreateCommandQueue)(context, id, properties, error);
    *error = CL_OUT_OF_RESOURCES;
    return NULL;
}

/* ---- Memory ---- */

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *error)
{
    const bool is_short = armed == FAULT_MEMORY && (int64_t)size > countdown;
    if (is_short)
        victim = "clCreateBuffer";
    if (is_short || is_refused("clCreateBuffer")) {
        *error = is_short ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES;
        return NULL;
    }
    countdown -= armed == FAULT_MEMORY ? (int64_t)size : 0;
    return REAL(clCreateBuffer)(context, flags, size, host, error);
}

void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, cl_map_flags flags,
                         size_t offset, size_t size, WAIT_LIST, cl_int *error)
{
    if (!is_refused("clEnqueueMapBuffer"))
        return REAL(clEnqueueMapBuffer)(queue, buffer, blocks, flags, offset, size, count, list,
                                        event, error);
    *error = CL_OUT_OF_RESOURCES;
    return NULL;
}

cl_int clReleaseMemObject(cl_mem buffer)
{
    size_t size = 0;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    countdown += armed == FAULT_MEMORY ? (int64_t)size : 0;
    return REAL(clReleaseMemObject)(buffer);
}

/* ---- What the device says of itself ---- */

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void *value,
                       size_t *length)
{
    const cl_int error = REAL(clGetDeviceInfo)(device, what, size, value, length);
    if (armed == FAULT_NO_DOUBLES && what == CL_DEVICE_DOUBLE_FP_CONFIG && value)
        memset(value, 0, size);
    if (separate_memory && what == CL_DEVICE_TYPE && value)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (separate_memory && what == CL_DEVICE_HOST_UNIFIED_MEMORY && value)
        memset(value, 0, size);
    return error;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *error)
{
    const char *both[] = {"#undef cl_khr_fp64\n#define double this_device_has_none\n", texts[0]};
    return armed == FAULT_NO_DOUBLES && count == 1 && !lengths
               ? REAL(clCreateProgramWithSource)(context, 2, both, NULL, error)
               : REAL(clCreateProgramWithSource)(context, count, texts, lengths, error);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
