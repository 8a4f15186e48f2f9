/* A kernel with a CPU version that an option chooses. */
#ifndef YOKE_APPS_VARIANT_H
#define YOKE_APPS_VARIANT_H

#include <yoke.h>

YK_BEGIN_DECLS

enum {
    APP_VARIANT_PARTS = 16
};

/* It must stay in place for as long as a runtime knows its kernel. */
typedef struct app_variant {
    yk_kernel kernel;
    yk_part parts[APP_VARIANT_PARTS];
} app_variant;

/* `plain` with `version` for cores. The name must be new, since rates are remembered by it. */
yk_status app_variant_of(app_variant *variant, const yk_kernel *plain, const char *name,
                         yk_version_function version);

/* gemm, by OpenBLAS on cores. This loads it, as blas_load does. */
yk_status app_variant_of_gemm(app_variant *variant);

YK_END_DECLS

#endif
