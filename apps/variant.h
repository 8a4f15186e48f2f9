/* A codelet's kernel with a CPU version that the user has asked for by an option. */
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

/* gemm, by OpenBLAS on cores. This loads it, as blas_load does. */
yk_status app_variant_of_gemm(app_variant *variant);

YK_END_DECLS

#endif
