#include "variant.h"

#include "graphs/blas.h"

#include <yoke/codelets.h>

#include <string.h>

yk_status app_variant_of(app_variant *variant, const yk_kernel *plain, const char *name,
                         yk_version_function version)
{
    if (plain->part_count >= APP_VARIANT_PARTS)
        return yk_fail(YK_ERROR_KERNEL, "%s has too many parts to add one", plain->name);
    memcpy(variant->parts, plain->parts, (size_t)plain->part_count * sizeof *plain->parts);
    variant->parts[plain->part_count] = (yk_part){.kind = YK_PART_CPU, .function = version};
    variant->kernel = *plain;
    variant->kernel.name = name;
    variant->kernel.parts = variant->parts;
    variant->kernel.part_count++;
    return YK_OK;
}

static yk_status multiply_by_blas(const yk_launch *launch)
{
    yk_gemm_block block;
    YK_TRY(yk_gemm_block_of(launch, &block));
    blas_multiply((int)block.rows, (int)block.columns, (int)block.depth, block.alpha,
                  (blas_matrix){block.a.first, (int)block.a.pitch},
                  (blas_matrix){block.b.first, (int)block.b.pitch}, block.beta,
                  (blas_matrix){block.c.first, (int)block.c.pitch});
    return YK_OK;
}

yk_status app_variant_of_gemm(app_variant *variant)
{
    YK_TRY(blas_load());
    return app_variant_of(variant, yk_gemm_kernel(), "gemm_blas", multiply_by_blas);
}
