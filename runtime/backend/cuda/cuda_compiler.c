#include "backend/cuda/cuda_compiler.h"

#include "base/hash.h"
#include "base/status.h"
#include "codegen/diagnosis.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <nvrtc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const yk_group_sizes yk_cuda_group_sizes = {3, {256, 128, 64}};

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
static void load_builtins(void)
{
    int major = 0, minor = 0;
    if (nvrtcVersion(&major, &minor) != NVRTC_SUCCESS)
        return;
    Dl_info nvrtc;
    const char *slash =
        dladdr(nvrtcGetErrorString(NVRTC_SUCCESS), &nvrtc) ? strrchr(nvrtc.dli_fname, '/') : NULL;
    char path[PATH_MAX];
    if (slash && snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d",
                          (int)(slash - nvrtc.dli_fname), nvrtc.dli_fname, major, minor) < PATH_MAX)
        dlopen(path, RTLD_LAZY | RTLD_LOCAL);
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

static yk_status take_image(nvrtcProgram program, bool native, yk_bytes *image)
{
    YK_TRY(native ? NVRTC(nvrtcGetCUBINSize, program, &image->size)
                  : NVRTC(nvrtcGetPTXSize, program, &image->size));
    image->data = malloc(image->size + 1);
    if (!image->data)
        return YK_OUT_OF_MEMORY();
    const yk_status status = native ? NVRTC(nvrtcGetCUBIN, program, image->data)
                                    : NVRTC(nvrtcGetPTX, program, image->data);
    if (status != YK_OK) {
        free(image->data);
        image->data = NULL;
    }
    return status;
}

/* Division and square roots are exact by default, so without fusing the bits are the CPU's. C++20
 * has C's designated initialisers. */
#define OPTIONS "--device-as-default-execution-space", "--std=c++20", "--disable-warnings"

static yk_status compile(const yk_cache_key *key, bool native, yk_bytes *image)
{
    const char *const options[] = {key->hardware, key->flags, OPTIONS};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_builtins);
    nvrtcProgram program = NULL;
    YK_TRY(NVRTC(nvrtcCreateProgram, &program, key->text, "prelude", 0, NULL, NULL));
    const nvrtcResult result =
        nvrtcCompileProgram(program, sizeof options / sizeof options[0], options);
    const yk_status status = result == NVRTC_SUCCESS ? take_image(program, native, image)
                                                     : fail_with_log(program, result);
    /* It fails only for a program that is not one. */
    (void)nvrtcDestroyProgram(&program);
    return status;
}

/* NVRTC's version number leaves out its patch level, so its file counts too. */
static yk_status describe_compiler(char *text, size_t size)
{
    static const char *const options[] = {OPTIONS};
    int major = 0, minor = 0;
    YK_TRY(NVRTC(nvrtcVersion, &major, &minor));
    Dl_info library;
    struct stat file = {0};
    if (dladdr((void *)nvrtcCompileProgram, &library))
        stat(library.dli_fname, &file);
    uint64_t hash = YK_HASH_START;
    for (size_t index = 0; index < sizeof options / sizeof options[0]; index++)
        hash = yk_hash_text(hash, options[index]);
    snprintf(text, size, "NVRTC %d.%d %lld %lld %" PRIx64, major, minor, (long long)file.st_size,
             (long long)file.st_mtime, hash);
    return YK_OK;
}

yk_status yk_cuda_compile(yk_kernel_cache cache, const char *text, int capability, bool allows_fma,
                          char **image)
{
    int architecture = 0;
    char target[48], compiler[128];
    *image = NULL;
    YK_TRY(choose_architecture(capability, &architecture));
    YK_TRY(describe_compiler(compiler, sizeof compiler));
    const bool native = architecture == capability;
    snprintf(target, sizeof target, "--gpu-architecture=%s_%d", native ? "sm" : "compute",
             architecture);
    const yk_cache_key key = {text, allows_fma ? "--fmad=true" : "--fmad=false", compiler, target};
    yk_bytes code;
    yk_status status = YK_OK;
    if (!yk_kernel_cache_load_or_lock(&cache, &key, &code)) {
        status = compile(&key, native, &code);
        if (status == YK_OK)
            yk_kernel_cache_store(&cache, &key, code.data, code.size);
    }
    yk_kernel_cache_close(&cache);
    *image = code.data;
    return status;
}

yk_status yk_cuda_check_kernel(const yk_kernel_info *kernel, const char *target)
{
    char *end = NULL, *text = NULL, *image = NULL;
    const long capability = strtol(target, &end, 10);
    if (*end || capability < 10 || capability > 9999)
        return YK_FAIL(YK_ERROR_ARGUMENT, "'%s' is not a compute capability, such as 80", target);
    const yk_device_recipe recipe =
        yk_first_recipe(&yk_cuda_group_sizes, yk_kernel_suits_atomics(&kernel->source), 0);
    YK_TRY(yk_source_generate(&yk_cuda_language, kernel, &recipe, &text));
    yk_kernel_cache cache;
    yk_kernel_cache_open(&cache);
    const yk_status status =
        yk_cuda_compile(cache, text, (int)capability, kernel->allows_fma, &image);
    free(text);
    free(image);
    return yk_explain_build(&yk_cuda_language, &kernel->source, status);
}
