/* CPU versions for x86-64 with AVX2 and FMA, or AVX-512, of the kernels whose bodies no compiler
 * vectorises well. Each does its body's operations in the body's order, and so gives its bits. */
#ifndef YOKE_CODELETS_X86_VERSIONS_H
#define YOKE_CODELETS_X86_VERSIONS_H

#include <yoke.h>

#ifdef YK_CODELETS_X86
#define IF_X86(version) version
#else
#define IF_X86(version) NULL
#endif

/* It is given no step and no aliased box, and passes on to `body` what else does not suit it. */
typedef yk_status x86_version(const yk_launch *launch, yk_version_function body);

x86_version corr_correlate_by_avx2, kmeans_assign_by_avx2;
x86_version corr_correlate_by_avx512;

/* Runs `version` if it is not NULL and suits the core and the launch, and else the kernel's body.
 */
yk_status avx2_or_body(x86_version *version, const yk_kernel *kernel, const yk_launch *launch);
/* The same for an AVX-512 version, which falls back on `narrower`. */
yk_status avx512_or(x86_version *version, yk_version_function narrower, const yk_launch *launch);

#endif
