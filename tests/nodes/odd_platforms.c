/* Makes PoCL's two devices pass for other things, as TEST_OPENCL says:
 *   gpus      two GPUs;
 *   twice     those, under each of two platforms;
 *   emulator  Intel's FPGA emulators. */
#include "recorder.h"

#include <CL/cl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is(const char *disguise)
{
    const char *wanted = getenv("TEST_OPENCL");
    return wanted && strcmp(wanted, disguise) == 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ between versions */

cl_int clGetPlatformIDs(cl_uint most, cl_platform_id *platforms, cl_uint *count)
{
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    record("starts-drivers %d", CPU_COUNT(&cpus));
    const cl_int error = REAL(clGetPlatformIDs)(most, platforms, count);
    if (error == CL_SUCCESS && is("twice") && *count < most)
        platforms[(*count)++] = platforms[0];
    return error;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void *value,
                       size_t *length)
{
    const cl_int error = REAL(clGetDeviceInfo)(device, what, size, value, length);
    if (value && what == CL_DEVICE_TYPE && getenv("TEST_OPENCL"))
        *(cl_device_type *)value = is("emulator") ? CL_DEVICE_TYPE_ACCELERATOR : CL_DEVICE_TYPE_GPU;
    if (value && what == CL_DEVICE_NAME && is("emulator"))
        snprintf(value, size, "Intel(R) FPGA Emulation Device");
    return error;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
