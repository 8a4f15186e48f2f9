// Runs the kernels that nvcc has compiled, from the same files as compiled for the host. A launch
// of any other ends the process.
#include <cuda_runtime.h>
#include <yoke/kernel.h>

#include <cstdlib>
#include <cxxabi.h>
#include <map>
#include <string>

#define STAND_IN_KERNEL
#include "launch.hpp"

// The files' launchers come along, and are never called.
#define yk_fail(status, ...) (status)
#include "bench/peers/cuda_kernels.cuh"
#include "cuda/sweep.cuh"

// NOLINTBEGIN(bugprone-suspicious-include)
namespace of_advect
{
#include "cuda/advect.cu"
}
namespace of_himeno
{
#include "cuda/himeno.cu"
}
namespace of_nbody
{
#include "cuda/nbody.cu"
}
// NOLINTEND(bugprone-suspicious-include)

namespace
{

// By the addresses of their stubs. Libraries register them before this one's constructors run.
std::map<const void *, std::string> &mangled_names()
{
    static std::map<const void *, std::string> names;
    return names;
}

StandInKernel find_kernel(const void *stub)
{
    const std::pair<const char *, StandInKernel> known[] = {
        {"peer::jacobi(", STAND_IN_DESCRIBE(peer::jacobi, false)},
        {"peer::himeno(", STAND_IN_DESCRIBE(peer::himeno, true)},
        {"::advect(", STAND_IN_DESCRIBE(of_advect::advect, true)},
        {"::himeno(", STAND_IN_DESCRIBE(of_himeno::himeno, true)},
        {"::add_block_sums(", STAND_IN_DESCRIBE(of_himeno::add_block_sums, true)},
        {"::nbody(", STAND_IN_DESCRIBE(of_nbody::nbody, true)}};
    const std::string &mangled = mangled_names()[stub];
    char *plain = abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr);
    const std::string name = plain != nullptr ? plain : mangled;
    std::free(plain);
    for (const auto &[part, kernel] : known)
        if (name.find(part) != std::string::npos)
            return kernel;
    stand_in::require(false, ("there is no host copy of the kernel " + name).c_str());
    return {};
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

extern "C" void __cudaRegisterFunction(void ** /*binary*/, const char *stub, char * /*function*/,
                                       const char *name, int /*limit*/, uint3 * /*thread*/,
                                       uint3 * /*block*/, dim3 * /*size*/, dim3 * /*grid*/,
                                       int * /*warp*/)
{
    mangled_names()[stub] = name;
}

cudaError_t cudaLaunchKernel(const void *stub, dim3 blocks, dim3 threads, void **arguments,
                             size_t shared_bytes, cudaStream_t stream)
{
    const stand_in::Guard guard(stand_in::mutex);
    MAY_BE_REFUSED(cudaError_t);
    stand_in::launch(
        find_kernel(stub),
        {{blocks.x, blocks.y, blocks.z}, {threads.x, threads.y, threads.z}, shared_bytes}, stream,
        arguments);
    return cudaSuccess;
}

// Since CUDA 13, <<< >>> calls these two.
extern "C" cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *stub)
{
    *kernel = static_cast<cudaKernel_t>(const_cast<void *>(stub));
    return cudaSuccess;
}

extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 blocks, dim3 threads,
                                          void **arguments, size_t shared_bytes,
                                          cudaStream_t stream)
{
    return cudaLaunchKernel(static_cast<const void *>(kernel), blocks, threads, arguments,
                            shared_bytes, stream);
}

// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
