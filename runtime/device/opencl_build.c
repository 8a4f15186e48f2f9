/* Builds OpenCL programs. */
#include "base/status.h"
#include "device/guest.h"
#include "device/opencl.h"

#include <stdlib.h>

static yk_status fail_with_log(const yk_context *context, cl_program program, cl_int error)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, context->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(1, size + 1);
    if (log)
        clGetProgramBuildInfo(program, context->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    yk_fail(YK_ERROR_BUILD, "it does not build for %s (error %d):\n%s", context->device->name,
            error, log ? log : "");
    free(log);
    return YK_ERROR_BUILD;
}

static yk_status link_program(const yk_context *context, cl_program program)
{
    cl_device_fp_config floats = 0;
    clGetDeviceInfo(context->id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL);
    /* Exact division and square roots, where the device has them, give the CPU's bits. */
#define OPTIONS "-cl-std=CL1.2 -w -cl-kernel-arg-info"
    const char *options = floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? OPTIONS
                              " -cl-fp32-correctly-rounded-divide-sqrt"
                                                                       : OPTIONS;
    const cl_int error = clBuildProgram(program, 1, &context->id, options, NULL, NULL);
    return error == CL_SUCCESS ? YK_OK : fail_with_log(context, program, error);
}

static yk_status compile(const yk_context *context, const char *text, cl_program *program)
{
    cl_int error = CL_SUCCESS;
    *program = clCreateProgramWithSource(context->context, 1, &text, NULL, &error);
    YK_TRY(yk_opencl_check(error, "clCreateProgramWithSource"));
    return link_program(context, *program);
}

/* StarPU gives each device a context of its own, so a program cannot simply be shared. */
static yk_status copy_binary(const yk_context *context, cl_program twin, cl_program *program)
{
    size_t size = 0;
    YK_TRY(YK_OPENCL(clGetProgramInfo, twin, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size + 1);
    if (!binary)
        return YK_OUT_OF_MEMORY();
    cl_int error = clGetProgramInfo(twin, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    if (error == CL_SUCCESS)
        *program = clCreateProgramWithBinary(context->context, 1, &context->id, &size,
                                             (const unsigned char **)&binary, NULL, &error);
    free(binary);
    YK_TRY(yk_opencl_check(error, "copying a program's binary"));
    return link_program(context, *program);
}

static yk_status compile_file(const yk_context *context, const char *path, cl_program *program)
{
    char *text = NULL;
    YK_TRY(yk_opencl_read_file(path, &text));
    const yk_status status = compile(context, text, program);
    free(text);
    return status == YK_OK ? YK_OK : YK_FAIL(status, "%s: %s", path, yk_error_message());
}

static yk_status build_file(const yk_context *context, const yk_kernel_info *kernel,
                            const yk_program *twin, yk_program *program)
{
    const yk_part *part = kernel->opencl;
    YK_TRY(twin ? copy_binary(context, twin->program, &program->program)
                : compile_file(context, part->text, &program->program));
    cl_int error = CL_SUCCESS;
    program->kernel = clCreateKernel(program->program, part->entry, &error);
    if (error == CL_INVALID_KERNEL_NAME)
        return YK_FAIL(YK_ERROR_BUILD, "%s has no kernel '%s'", part->text, part->entry);
    YK_TRY(yk_opencl_check(error, "clCreateKernel"));
    return twin ? YK_OK : yk_opencl_check_signature(program->kernel, &kernel->source);
}

static yk_status build_body(yk_context *context, const yk_kernel_info *kernel, unsigned variant,
                            yk_program *program)
{
    char *text = NULL;
    YK_TRY(yk_source_generate(kernel, variant, context->device->group_size, &text));
    const yk_status status = compile(context, text, &program->program);
    free(text);
    YK_TRY(status);
    cl_int error = CL_SUCCESS;
    program->kernel = clCreateKernel(program->program, YK_ENTRY_NAME, &error);
    YK_TRY(yk_opencl_check(error, "clCreateKernel"));
    return yk_opencl_warm_up(context, program, &kernel->source);
}

yk_status yk_opencl_build(yk_context *context, const yk_kernel_info *kernel, unsigned variant,
                          const yk_program *twin, yk_program **program)
{
    yk_program *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    yk_guest guest;
    yk_guest_enter(&guest);
    yk_status status = YK_OK;
    if (!kernel->opencl)
        status = build_body(context, kernel, variant, made);
    else if (yk_kernel_is_from_file(kernel))
        status = build_file(context, kernel, twin, made);
    else if (kernel->opencl->text)
        status = compile(context, kernel->opencl->text, &made->program);
    yk_guest_leave(&guest);
    if (status == YK_OK)
        *program = made;
    else
        yk_opencl_release(made);
    return status;
}

void yk_opencl_release(yk_program *program)
{
    if (program && program->kernel)
        clReleaseKernel(program->kernel);
    if (program && program->program)
        clReleaseProgram(program->program);
    free(program);
}
