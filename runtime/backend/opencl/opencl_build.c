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

/* StarPU gives each device a separate context, so a program cannot simply be shared. */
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
static yk_status warm_up(yk_opencl *opencl, cl_kernel function, const yk_arguments *nothing)
{
    yk_commands commands = {.queue = opencl->spare_queue};
    pthread_mutex_lock(&opencl->lock);
    const yk_status status = yk_commands_finish(
        &commands, yk_opencl_enqueue_kernel(opencl, &commands, function, nothing));
    pthread_mutex_unlock(&opencl->lock);
    free(commands.events.items);
    return status;
}

static yk_status add_function(yk_opencl *opencl, const yk_kernel_info *kernel, bool finishing,
                              int group_size, yk_code *code)
{
    cl_int error = CL_SUCCESS;
    void **function = finishing ? &code->finish : &code->function;
    *function = clCreateKernel(code->module, finishing ? YK_FINISH_NAME : YK_ENTRY_NAME, &error);
    YK_TRY(yk_opencl_check(error, "clCreateKernel"));
    yk_arguments nothing;
    yk_idle_arguments(kernel, finishing, group_size, &nothing);
    return warm_up(opencl, *function, &nothing);
}

yk_status yk_opencl_build_body(yk_context *context, const yk_kernel_info *kernel, const char *text,
                               int group_size, yk_code *code)
{
    yk_opencl *opencl = yk_opencl_of(context);
    code->most_groups = yk_opencl_most_groups(opencl, group_size);
    YK_TRY(compile(opencl, text, &code->module));
    YK_TRY(add_function(opencl, kernel, false, group_size, code));
    return yk_kernel_reduces(&kernel->source) ? add_function(opencl, kernel, true, group_size, code)
                                              : YK_OK;
}

void yk_opencl_release(yk_context *context, const yk_code *code)
{
    (void)context;
    if (code->finish)
        clReleaseKernel(code->finish);
    if (code->function)
        clReleaseKernel(code->function);
    if (code->module)
        clReleaseProgram(code->module);
}
