/* Builds OpenCL programs. */
#include "backend/cpu/toolchain.h"
#include "backend/kernel_cache.h"
#include "backend/opencl/opencl.h"
#include "base/hash.h"
#include "base/status.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* Exact division and square roots, where the device has them, give the CPU's bits. */
static const char *options_for(const yk_opencl *opencl)
{
    cl_device_fp_config floats = 0;
    clGetDeviceInfo(opencl->id, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL);
#define OPTIONS "-cl-std=CL1.2 -w -cl-kernel-arg-info"
    return floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? OPTIONS
               " -cl-fp32-correctly-rounded-divide-sqrt"
                                                        : OPTIONS;
}

static yk_status link_program(const yk_opencl *opencl, cl_program program)
{
    const cl_int error = clBuildProgram(program, 1, &opencl->id, options_for(opencl), NULL, NULL);
    return error == CL_SUCCESS ? YK_OK : fail_with_log(opencl, program, error);
}

static yk_status compile(const yk_opencl *opencl, const char *text, void **program)
{
    cl_int error = CL_SUCCESS;
    *program = clCreateProgramWithSource(opencl->context, 1, &text, NULL, &error);
    YK_TRY(yk_opencl_check(error, "clCreateProgramWithSource"));
    return link_program(opencl, *program);
}

/* Free `binary->data` whether or not this fails. */
static yk_status get_binary(cl_program program, yk_bytes *binary)
{
    *binary = (yk_bytes){0};
    YK_TRY(YK_OPENCL(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof binary->size,
                     &binary->size, NULL));
    binary->data = calloc(1, binary->size + 1);
    if (!binary->data)
        return YK_OUT_OF_MEMORY();
    return YK_OPENCL(clGetProgramInfo, program, CL_PROGRAM_BINARIES, sizeof binary->data,
                     &binary->data, NULL);
}

static yk_status load_binary(const yk_opencl *opencl, const yk_bytes *binary, void **program)
{
    cl_int error = CL_SUCCESS;
    const unsigned char *data = (const unsigned char *)binary->data;
    *program = clCreateProgramWithBinary(opencl->context, 1, &opencl->id, &binary->size, &data,
                                         NULL, &error);
    YK_TRY(yk_opencl_check(error, "clCreateProgramWithBinary"));
    return link_program(opencl, *program);
}

/* StarPU gives each device a separate context, so a program cannot simply be shared. */
static yk_status copy_binary(const yk_opencl *opencl, cl_program twin, void **program)
{
    yk_bytes binary;
    yk_status status = get_binary(twin, &binary);
    if (status == YK_OK)
        status = load_binary(opencl, &binary, program);
    free(binary.data);
    return status;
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
    /* On a GPU the lock would only hold up the worker, while this waits behind its kernels. */
    const bool locks = opencl->base.device->info.shares_the_cpu;
    if (locks)
        pthread_mutex_lock(&opencl->lock);
    const yk_status status = yk_commands_finish(
        &commands, yk_opencl_enqueue_kernel(opencl, &commands, function, nothing));
    if (locks)
        pthread_mutex_unlock(&opencl->lock);
    free(commands.events.items);
    return status;
}

static yk_status add_function(yk_opencl *opencl, const yk_build *build, bool finishing,
                              yk_code *code)
{
    cl_int error = CL_SUCCESS;
    void **function = finishing ? &code->finish : &code->function;
    *function = clCreateKernel(code->module, finishing ? YK_FINISH_NAME : YK_ENTRY_NAME, &error);
    YK_TRY(yk_opencl_check(error, "clCreateKernel"));
    size_t largest = 0;
    clGetKernelWorkGroupInfo(*function, opencl->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof largest,
                             &largest, NULL);
    code->largest_group = (int)yk_min(code->largest_group, (int64_t)largest);
    if (!build->kernel)
        return build->idle ? warm_up(opencl, *function, build->idle) : YK_OK;
    yk_arguments nothing;
    yk_idle_arguments(build->kernel, finishing, build->has_atomics,
                      opencl->base.group_sizes.items[0], &nothing);
    return warm_up(opencl, *function, &nothing);
}

static yk_status add_functions(yk_opencl *opencl, const yk_build *build, yk_code *code)
{
    code->resident_items = yk_opencl_resident_items(opencl);
    code->largest_group = yk_largest_group(&opencl->base.group_sizes);
    YK_TRY(add_function(opencl, build, false, code));
    return build->kernel && yk_kernel_reduces(&build->kernel->source)
               ? add_function(opencl, build, true, code)
               : YK_OK;
}

/* ---- Generated code, through the kernel cache. No key would cover what a user's OpenCL includes
 * ---- */

enum {
    PROPERTY_SIZE = 1024
};

typedef struct identity {
    char driver[4 * PROPERTY_SIZE], device[2 * PROPERTY_SIZE + YK_PROCESSOR_TEXT_SIZE];
} identity;

/* A property that the driver will not tell counts as empty. */
static char *add_property(char *end, cl_device_id id, cl_device_info name)
{
    char text[PROPERTY_SIZE] = "";
    clGetDeviceInfo(id, name, sizeof text - 2, text, NULL);
    return stpcpy(stpcpy(end, text), "\n");
}

/* Drivers take options from variables such as POCL_EXTRA_BUILD_FLAGS and AMD_OCL_BUILD_OPTIONS. */
uint64_t yk_opencl_hash_build_variables(void)
{
    uint64_t sum = 0;
    for (char **entry = environ; entry && *entry; entry++)
        if (fnmatch("*CL*_BUILD_*=*", *entry, 0) == 0)
            sum += yk_hash_text(YK_HASH_START, *entry);
    return sum;
}

static void identify(const yk_opencl *opencl, identity *own)
{
    char *end = add_property(own->driver, opencl->id, CL_DEVICE_VENDOR);
    end = add_property(end, opencl->id, CL_DEVICE_VERSION);
    end = add_property(end, opencl->id, CL_DRIVER_VERSION);
    snprintf(end, PROPERTY_SIZE, "%" PRIx64, opencl->build_variables);
    end = add_property(own->device, opencl->id, CL_DEVICE_NAME);
    if (opencl->base.device->lacks_doubles)
        end = stpcpy(end, "no double\n");
    if (opencl->base.device->info.shares_the_cpu)
        yk_describe_processor(end);
}

/* Returns false, and leaves no program, if the cache has none or the driver refuses it. */
static bool load_from_cache(yk_opencl *opencl, yk_kernel_cache *cache, const yk_cache_key *key,
                            const yk_build *build, yk_code *code)
{
    yk_bytes binary;
    const bool is_loaded = yk_kernel_cache_load_or_lock(cache, key, &binary) &&
                           load_binary(opencl, &binary, &code->module) == YK_OK &&
                           add_functions(opencl, build, code) == YK_OK;
    free(binary.data);
    if (!is_loaded) {
        yk_opencl_release(&opencl->base, code);
        *code = (yk_code){0};
    }
    return is_loaded;
}

static void store_in_cache(const yk_kernel_cache *cache, const yk_cache_key *key,
                           cl_program program)
{
    yk_bytes binary = {0};
    if (yk_kernel_cache_is_writable(cache) && get_binary(program, &binary) == YK_OK &&
        binary.size > 0)
        yk_kernel_cache_store(cache, key, binary.data, binary.size);
    free(binary.data);
}

/* The binary is taken after the first launches, so that it has what the driver compiled for them.
 */
yk_status yk_opencl_build(yk_context *context, const yk_build *build, yk_code *code)
{
    yk_opencl *opencl = yk_opencl_of(context);
    identity own;
    identify(opencl, &own);
    const yk_cache_key key = {build->text, options_for(opencl), own.driver, own.device};
    yk_kernel_cache cache = context->cache;
    yk_status status = YK_OK;
    if (!load_from_cache(opencl, &cache, &key, build, code)) {
        status = compile(opencl, build->text, &code->module);
        if (status == YK_OK)
            status = add_functions(opencl, build, code);
        if (status == YK_OK)
            store_in_cache(&cache, &key, code->module);
    }
    yk_kernel_cache_close(&cache);
    return status;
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
