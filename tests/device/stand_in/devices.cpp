// The devices that a process is shown.
#include "machine.hpp"

#include <cstdio>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = stand_in::device_count;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device)
{
    MAY_BE_REFUSED(cudaError_t);
    *properties = {};
    std::snprintf(properties->name, sizeof properties->name, "stand-in");
    properties->totalGlobalMem = size_t{2} << 30;
    properties->memPitch = INT32_MAX;
    properties->major = 8;
    properties->multiProcessorCount = 2;
    properties->maxThreadsPerBlock = 1024;
    properties->unifiedAddressing = properties->concurrentKernels = 1;
    properties->pciBusID = 1 + device;
    return cudaSuccess;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
