/* Compiles CUDA text with NVRTC. This needs neither a GPU nor a driver. */
#ifndef YOKE_BACKEND_CUDA_CUDA_COMPILER_H
#define YOKE_BACKEND_CUDA_CUDA_COMPILER_H

#include "backend/backend.h"

/* By default. A larger size would leave a thread fewer than its 255 registers. */
extern const yk_group_sizes yk_cuda_group_sizes;

/* Fails if the toolkit has dropped that compute capability. */
yk_status yk_cuda_require_support(int capability);

/* Gives a cubin for that compute capability, such as 80, or PTX if the GPU is newer than NVRTC. The
 * caller frees `*image`. */
yk_status yk_cuda_compile(yk_kernel_cache cache, const char *text, int capability, bool allows_fma,
                          char **image);

/* Compiles a kernel's body and throws the result away. `target` is a compute capability. */
yk_status yk_cuda_check_kernel(const yk_kernel_info *kernel, const char *target);

#endif
