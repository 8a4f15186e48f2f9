/* A 3-D transform is three passes, each of which transforms every line along one axis. */
#ifndef YOKE_APPS_IRREGULAR_FFT_PASSES_H
#define YOKE_APPS_IRREGULAR_FFT_PASSES_H

#include "variant.h"

/* It must stay in place for as long as a runtime knows its kernel. */
typedef struct fft_pass {
    int axis;
    int64_t length;
    const yk_kernel *kernel;
    app_variant with_fftw;
    yk_runtime *runtime;
    yk_array *roots; /* of unity */
} fft_pass;

/* Without `uses_fftw`, cores run the body, as devices do. */
yk_status fft_pass_configure(fft_pass *pass, int axis, int64_t length, bool uses_fftw);
yk_status fft_pass_set_up(fft_pass *pass, yk_runtime *runtime);
/* `from` and `to` may be one array. A line is transformed on the rank that owns it in `to`. */
yk_status fft_pass_submit(const fft_pass *pass, yk_array *from, yk_array *to);

#endif
