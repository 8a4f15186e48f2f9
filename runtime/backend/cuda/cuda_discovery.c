/* Finds CUDA devices, and how much of their memory may be used. */
#include "backend/cuda/cuda_discovery.h"

#include "backend/cuda/cuda_calls.h"
#include "backend/cuda/cuda_compiler.h"
#include "base/numbers.h"
#include "base/status.h"

#include <dlfcn.h>
#include <starpu_config.h>
#include <string.h>

enum {
    /* With less, a GPU is taken to be another program's: kernels' code and stacks need room too. */
    LEAST_FREE_BYTES = 64 << 20
};

static yk_status explain_absence(cudaError_t error)
{
    int driver = 0;
    if (error != cudaErrorInsufficientDriver || !yk_cuda_succeeded(cudaDriverGetVersion(&driver)))
        return yk_cuda_check(error, "cudaGetDeviceCount");
    (void)cudaGetLastError();
    if (driver == 0)
        return YK_FAIL(YK_ERROR_DEVICE, "there is no NVIDIA driver");
    return YK_FAIL(YK_ERROR_DEVICE,
                   "the NVIDIA driver is for CUDA %d.%d, and Yoke was built with %d", driver / 1000,
                   driver % 1000 / 10, CUDART_VERSION / 1000);
}

/* Only this version of the driver's call promises a MIG instance's own UUID, and not its GPU's. */
static CUuuid uuid_of(int ordinal, const struct cudaDeviceProp *properties)
{
    CUresult (*get_uuid)(CUuuid *, CUdevice) = NULL;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (driver)
        *(void **)&get_uuid = dlsym(driver, "cuDeviceGetUuid_v2");
    CUdevice id = 0;
    CUuuid uuid;
    if (!get_uuid || yk_driver.cuDeviceGet(&id, ordinal) != CUDA_SUCCESS ||
        get_uuid(&uuid, id) != CUDA_SUCCESS)
        uuid = properties->uuid;
    if (driver)
        dlclose(driver);
    return uuid;
}

static yk_status add_device(yk_machine *machine, int ordinal)
{
    struct cudaDeviceProp properties;
    YK_TRY(YK_CUDA_CALL(cudaGetDeviceProperties, &properties, ordinal));
    YK_TRY(yk_cuda_require_support(10 * properties.major + properties.minor));
    /* Not every generation has 128 lanes, but this serves a first guess only. */
    yk_device device = {.info = {.kind = YK_CUDA,
                                 .lanes = properties.multiProcessorCount * 128,
                                 .memory_bytes = properties.totalGlobalMem},
                        .ordinal = ordinal,
                        .largest_buffer = properties.totalGlobalMem,
                        .bus_address = yk_bus_address((unsigned)properties.pciDomainID,
                                                      (unsigned)properties.pciBusID,
                                                      (unsigned)properties.pciDeviceID)};
    memcpy(device.model, properties.name, sizeof device.model - 1);
    const CUuuid uuid = uuid_of(ordinal, &properties);
    memcpy(device.uuid, uuid.bytes, sizeof device.uuid);
    yk_machine_add(machine, &device);
    return YK_OK;
}

/* StarPU numbers the devices as CUDA does. One that cannot be used is left to OpenCL. */
yk_status yk_cuda_discover(yk_machine *machine)
{
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error != cudaSuccess)
        return explain_absence(error);
    YK_TRY(yk_driver_load());
    const int before = machine->device_count;
    yk_status status = YK_OK;
    for (int ordinal = 0;
         ordinal < yk_min(count, STARPU_MAXCUDADEVS) && yk_memory_count(machine) < YK_MAX_MEMORIES;
         ordinal++)
        status = add_device(machine, ordinal);
    return machine->device_count > before ? YK_OK : status;
}

/* Other programs may hold some of the memory. The rest of what is free is left for the workspace,
 * the driver and libraries such as cuBLAS. */
yk_status yk_cuda_limit_memory(yk_device *device)
{
    size_t free_bytes = 0, total_bytes = 0;
    YK_TRY(YK_CUDA_CALL(cudaMemGetInfo, &free_bytes, &total_bytes));
    if (free_bytes < LEAST_FREE_BYTES)
        return YK_FAIL(YK_ERROR_MEMORY, "only %zu MB of its %zu MB of memory are free",
                       free_bytes >> 20, total_bytes >> 20);
    const uint64_t usable = free_bytes / 100 * 85;
    if (usable < device->info.memory_bytes)
        device->info.memory_bytes = usable;
    device->largest_buffer = device->info.memory_bytes;
    return YK_OK;
}
