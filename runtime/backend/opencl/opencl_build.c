/* Builds OpenCL programs. */
#include "backend/opencl/opencl.h"
#include "base/status.h"

#include <stdlib.h>

static yk_status fail_with_log(const yk_opencl *opencl, cl_program program, cl_int error)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, opencl->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(1, size + 1);
    if (log)
        clGetProgramBuildInfo(program, opencl->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    yk_fail(YK_ERROR_BUILD, "it does not build for %s (error %d):\n%s", opencl->base.device->name,
            error, log ? log : "");
    free(log);
    return YK_ERROR_BUILD;
}

static yk_status link_program(const yk_opencl *opencl, cl_program program)
{
    cl_device_fp_config floats = 0;
    clGetDeviceInfo(opencl->id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL);
    /* Exact division and square roots, where the device has them, give the CPU's bits. */
#define OPTIONS "-cl-std=CL1.2 -w -cl-kernel-arg-info"
    const char *options = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? OPTIONS
                              " -cl-fp32-correctly-rounded-divide-sqrt"
                                                                       : OPTIONS;
    const cl_int error = clBuildProgram(program, 1, &opencl->id, options, NULL, NULL);
    return error == CL_SUCCESS ? YK_OK : fail_with_log(opencl, program, error);
}

static yk_status compile(const yk_opencl *opencl, const char *text, void **program)
{
    cl_int error = CL_SUCCESS;
    *program = clCreateProgramWithSource(opencl->context, 1, &text, NULL, &error);
    YK_TRY(yk_opencl_check(error, "clCreateProgramWithSource"));
    return link_program(opencl, *program);
}

/* StarPU gives each device a context of its own, so a program cannot simply be shared. */
static yk_status copy_binary(const yk_opencl *opencl, cl_program twin, void **program)
{
    size_t size = 0;
    YK_TRY(YK_OPENCL(clGetProgramInfo, twin, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size + 1);
    if (!binary)
        return YK_OUT_OF_MEMORY();
    cl_int error = clGetProgramInfo(twin, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    if (error == CL_SUCCESS)
        *program = clCreateProgramWithBinary(opencl->context, 1, &opencl->id, &size,
                                             (const unsigned char **)&binary, NULL, &error);
    free(binary);
    YK_TRY(yk_opencl_check(error, "copying a program's binary"));
    return link_program(opencl, *program);
}

static yk_status compile_file(const yk_opencl *opencl, const char *path, void **program)
{
    char *text = NULL;
    YK_TRY(yk_opencl_read_file(path, &text));
    const yk_status status = compile(opencl, text, program);
    free(text);
    return status == YK_OK ? YK_OK : YK_FAIL(status, "%s: %s", path, yk_error_message());
}

static yk_status build_file(const yk_opencl *opencl, const yk_kernel_info *kernel,
                            const yk_code *twin, yk_code *code)
{
    const yk_part *part = kernel->opencl;
    YK_TRY(twin ? copy_binary(opencl, twin->module, &code->module)
                : compile_file(opencl, part->text, &code->module));
    cl_int error = CL_SUCCESS;
    code->function = clCreateKernel(code->module, part->entry, &error);
    if (error == CL_INVALID_KERNEL_NAME)
        return YK_FAIL(YK_ERROR_BUILD, "%s has no kernel '%s'", part->text, part->entry);
    YK_TRY(yk_opencl_check(error, "clCreateKernel"));
    return twin ? YK_OK : yk_opencl_check_signature(code->function, &kernel->source);
}

yk_status yk_opencl_build_version(yk_context *context, const yk_kernel_info *kernel,
                                  const yk_code *twin, yk_code *code)
{
    const yk_opencl *opencl = yk_opencl_of(context);
    if (yk_kernel_is_from_file(kernel))
        return build_file(opencl, kernel, twin, code);
    return kernel->opencl->text ? compile(opencl, kernel->opencl->text, &code->module) : YK_OK;
}

/* Drivers finish compiling at the first launch, which would then be timed. This launches over
 * nothing. */
static yk_status warm_up(yk_context *context, const yk_code *code, const yk_kernel *kernel,
                         int group_size)
{
    const yk_geometry nothing = {.group_size = group_size, .groups = 1, .table.width = 1};
    void *const buffers[YK_MAX_PARAMS] = {NULL};
    yk_opencl_begin(context, false);
    return yk_opencl_end(context, yk_opencl_launch_body(context, code, kernel, &nothing, buffers),
                         true);
}

yk_status yk_opencl_build_body(yk_context *context, const yk_kernel *kernel, const char *text,
                               int group_size, yk_code *code)
{
    const yk_opencl *opencl = yk_opencl_of(context);
    YK_TRY(compile(opencl, text, &code->module));
    cl_int error = CL_SUCCESS;
    code->function = clCreateKernel(code->module, YK_ENTRY_NAME, &error);
    YK_TRY(yk_opencl_check(error, "clCreateKernel"));
    code->most_groups = yk_opencl_most_groups(opencl, group_size);
    return warm_up(context, code, kernel, group_size);
}

void yk_opencl_release(yk_context *context, const yk_code *code)
{
    (void)context;
    if (code->function)
        clReleaseKernel(code->function);
    if (code->module)
        clReleaseProgram(code->module);
}
