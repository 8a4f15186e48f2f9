#include "backend/cuda/cuda_compiler.h"

#include "base/status.h"
#include "codegen/diagnosis.h"
#include "codegen/source.h"

#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <stdlib.h>
#include <string.h>

static yk_status check(nvrtcResult result, const char *call)
{
    if (result == NVRTC_SUCCESS)
        return YK_OK;
    return YK_FAIL(result == NVRTC_ERROR_OUT_OF_MEMORY ? YK_ERROR_MEMORY : YK_ERROR_BUILD, "%s: %s",
                   call, nvrtcGetErrorString(result));
}

#define NVRTC(function, ...) check(function(__VA_ARGS__), #function)

/* NVRTC opens this library by its bare name, which fails if only a run path led to NVRTC itself.
 * Once it is loaded from beside NVRTC, the name finds it. If it is not there, NVRTC may yet find it
 * elsewhere, and reports it otherwise. */
static yk_status load_builtins(void)
{
    static bool tried;
    if (tried)
        return YK_OK;
    tried = true;
    int major = 0, minor = 0;
    YK_TRY(NVRTC(nvrtcVersion, &major, &minor));
    Dl_info nvrtc;
    const char *slash =
        dladdr(nvrtcGetErrorString(NVRTC_SUCCESS), &nvrtc) ? strrchr(nvrtc.dli_fname, '/') : NULL;
    char path[PATH_MAX];
    if (slash && snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d",
                          (int)(slash - nvrtc.dli_fname), nvrtc.dli_fname, major, minor) < PATH_MAX)
        dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    return YK_OK;
}

/* The newest architecture that both NVRTC and the GPU know. */
static yk_status choose_architecture(int capability, int *chosen)
{
    int count = 0;
    YK_TRY(NVRTC(nvrtcGetNumSupportedArchs, &count));
    int *ascending = calloc((size_t)count + 1, sizeof *ascending);
    if (!ascending)
        return YK_OUT_OF_MEMORY();
    yk_status status = NVRTC(nvrtcGetSupportedArchs, ascending);
    if (status == YK_OK && capability < ascending[0])
        status = YK_FAIL(YK_ERROR_BUILD, "this CUDA toolkit needs compute capability %d, not %d",
                         ascending[0], capability);
    for (int index = 0; index < count && ascending[index] <= capability; index++)
        *chosen = ascending[index];
    free(ascending);
    return status;
}

yk_status yk_cuda_require_support(int capability)
{
    int architecture = 0;
    return choose_architecture(capability, &architecture);
}

static yk_status fail_with_log(nvrtcProgram program, nvrtcResult result)
{
    size_t size = 0;
    YK_TRY(NVRTC(nvrtcGetProgramLogSize, program, &size));
    char *log = calloc(1, size + 1);
    if (!log)
        return YK_OUT_OF_MEMORY();
    yk_status status = NVRTC(nvrtcGetProgramLog, program, log);
    if (status == YK_OK)
        status = YK_FAIL(YK_ERROR_BUILD, "it does not build for CUDA (%s):\n%s",
                         nvrtcGetErrorString(result), log);
    free(log);
    return status;
}

static yk_status take_image(nvrtcProgram program, bool native, char **image)
{
    size_t size = 0;
    YK_TRY(native ? NVRTC(nvrtcGetCUBINSize, program, &size)
                  : NVRTC(nvrtcGetPTXSize, program, &size));
    *image = malloc(size + 1);
    if (!*image)
        return YK_OUT_OF_MEMORY();
    const yk_status status =
        native ? NVRTC(nvrtcGetCUBIN, program, *image) : NVRTC(nvrtcGetPTX, program, *image);
    if (status != YK_OK) {
        free(*image);
        *image = NULL;
    }
    return status;
}

yk_status yk_cuda_compile(const char *text, int capability, char **image)
{
    int architecture = 0;
    *image = NULL;
    YK_TRY(load_builtins());
    YK_TRY(choose_architecture(capability, &architecture));
    const bool native = architecture == capability;
    char target[48];
    snprintf(target, sizeof target, "--gpu-architecture=%s_%d", native ? "sm" : "compute",
             architecture);
    /* Division and square roots are exact by default, so without fusing the bits are the CPU's.
     * C++20 has C's designated initialisers. */
    const char *const options[] = {target, "--fmad=false", "--device-as-default-execution-space",
                                   "--std=c++20", "--disable-warnings"};
    nvrtcProgram program = NULL;
    YK_TRY(NVRTC(nvrtcCreateProgram, &program, text, "prelude", 0, NULL, NULL));
    const nvrtcResult result =
        nvrtcCompileProgram(program, sizeof options / sizeof options[0], options);
    const yk_status status = result == NVRTC_SUCCESS ? take_image(program, native, image)
                                                     : fail_with_log(program, result);
    /* It fails only for a program that is not one. */
    (void)nvrtcDestroyProgram(&program);
    return status;
}

yk_status yk_cuda_check_kernel(const yk_kernel_info *kernel, const char *target)
{
    char *end = NULL, *text = NULL, *image = NULL;
    const long capability = strtol(target, &end, 10);
    if (*end || capability < 10 || capability > 9999)
        return YK_FAIL(YK_ERROR_ARGUMENT, "'%s' is not a compute capability, such as 80", target);
    YK_TRY(yk_source_generate(&yk_cuda_language, kernel, 0, YK_CUDA_DEFAULT_GROUP, &text));
    const yk_status status = yk_cuda_compile(text, (int)capability, &image);
    free(text);
    free(image);
    return yk_explain_build(&yk_cuda_language, &kernel->source, status);
}
