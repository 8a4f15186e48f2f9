#include "backend/cuda/cuda_calls.h"

#include "base/status.h"

#include <dlfcn.h>
#include <string.h>

yk_driver_functions yk_driver;

static yk_status find_function(void *library, const char *name, void *place)
{
    void *function = dlsym(library, name);
    memcpy(place, &function, sizeof function);
    return function ? YK_OK : YK_FAIL(YK_ERROR_DEVICE, "the NVIDIA driver has no %s", name);
}

/* cuda.h renames some functions to their newest versions, so a name is quoted after expansion. */
#define QUOTE(name) #name
#define FIND(name) YK_TRY(find_function(library, QUOTE(name), &found.name));

/* The library stays for the process's life, as it does for CUDA's runtime. */
yk_status yk_driver_load(void)
{
    if (yk_driver.cuLaunchKernel)
        return YK_OK;
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return YK_FAIL(YK_ERROR_DEVICE, "the NVIDIA driver does not load: %s", dlerror());
    yk_driver_functions found;
    YK_EACH_DRIVER_FUNCTION(FIND)
    yk_driver = found;
    return YK_OK;
}

bool yk_cuda_succeeded(cudaError_t error)
{
    if (error != cudaSuccess)
        (void)cudaGetLastError();
    return error == cudaSuccess;
}

/* The runtime and the driver give these errors the same numbers. */
static const char *advice_for(int error)
{
    switch (error) {
    case cudaErrorIllegalAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorHardwareStackError:
    case cudaErrorAssert:
    case cudaErrorLaunchFailure:
        return "; a kernel has faulted, perhaps an earlier one, so this process can use the GPU no "
               "more. YOKE_CHECK=1 finds a body that leaves its accesses, and compute-sanitizer a "
               "hand-written version that does";
    case cudaErrorDevicesUnavailable:
    case cudaErrorDeviceAlreadyInUse:
        return "; another process has the GPU to itself";
    default:
        return "";
    }
}

yk_status yk_cuda_check(cudaError_t error, const char *call)
{
    if (yk_cuda_succeeded(error))
        return YK_OK;
    return YK_FAIL(error == cudaErrorMemoryAllocation ? YK_ERROR_MEMORY : YK_ERROR_DEVICE,
                   "%s: %s (%d)%s", call, cudaGetErrorString(error), (int)error,
                   advice_for((int)error));
}

yk_status yk_driver_check(CUresult error, const char *call)
{
    if (error == CUDA_SUCCESS)
        return YK_OK;
    const char *text = NULL;
    if (yk_driver.cuGetErrorString(error, &text) != CUDA_SUCCESS)
        text = "unknown error";
    return YK_FAIL(error == CUDA_ERROR_OUT_OF_MEMORY ? YK_ERROR_MEMORY : YK_ERROR_DEVICE,
                   "%s: %s (%d)%s", call, text, (int)error, advice_for((int)error));
}

yk_status yk_cuda_enter(CUcontext context)
{
    return YK_DRIVER_CALL(cuCtxPushCurrent, context);
}

bool yk_cuda_try_to_enter(CUcontext context)
{
    return context && yk_driver.cuCtxPushCurrent(context) == CUDA_SUCCESS;
}

/* It fails only if nothing was entered. */
void yk_cuda_leave(void)
{
    CUcontext left = NULL;
    (void)yk_driver.cuCtxPopCurrent(&left);
}
