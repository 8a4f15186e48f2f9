/* Checked calls of CUDA's runtime and of its driver.
 *
 * The driver's library exists only where there is a GPU, so it is opened at run time. It loads and
 * launches what NVRTC makes, which the runtime cannot in early releases of CUDA 12. */
#ifndef YOKE_BACKEND_CUDA_CUDA_CALLS_H
#define YOKE_BACKEND_CUDA_CUDA_CALLS_H

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <yoke/types.h>

#define YK_EACH_DRIVER_FUNCTION(f)                                                               \
    f(cuCtxPopCurrent) f(cuCtxPushCurrent) f(cuDeviceGet) f(cuDevicePrimaryCtxRelease)           \
        f(cuDevicePrimaryCtxRetain) f(cuGetErrorString) f(cuLaunchKernel) f(cuModuleGetFunction) \
            f(cuModuleLoadData) f(cuModuleUnload) f(cuOccupancyMaxActiveBlocksPerMultiprocessor)

typedef struct yk_driver_functions {
#define YK_DRIVER_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    YK_EACH_DRIVER_FUNCTION(YK_DRIVER_MEMBER)
} yk_driver_functions;

extern yk_driver_functions yk_driver;

/* Fills in yk_driver, unless that is done. */
yk_status yk_driver_load(void);

/* Each turns the result of the function `call` into a status. */
yk_status yk_cuda_check(cudaError_t error, const char *call);
yk_status yk_driver_check(CUresult error, const char *call);
#define YK_CUDA_CALL(function, ...) yk_cuda_check(function(__VA_ARGS__), #function)
#define YK_DRIVER_CALL(function, ...) yk_driver_check(yk_driver.function(__VA_ARGS__), #function)

/* For calls whose failure costs only a time, a speed-up or something that is being given back. They
 * leave this thread's message alone, and nothing for its next cudaGetLastError to find. */
bool yk_cuda_succeeded(cudaError_t error);

/* A submitting thread may have selected another device, so Yoke pushes a context and pops it. */
yk_status yk_cuda_enter(CUcontext context);
bool yk_cuda_try_to_enter(CUcontext context);
void yk_cuda_leave(void);

#endif
