/* Forward transforms by FFTW. It is under the GPL, so it is loaded when needed and never linked. */
#ifndef YOKE_APPS_IRREGULAR_FFT_FFTW_H
#define YOKE_APPS_IRREGULAR_FFT_FFTW_H

#include <yoke/types.h>

#include <complex.h>

/* Neighbouring lines: point n of line l is at first[l * spacing + n * stride]. */
typedef struct fft_lines {
    double complex *first;
    int64_t spacing, stride;
} fft_lines;

/* Loads FFTW, and plans for lines of that length. Call it while no transform runs. */
yk_status fft_fftw_prepare(int64_t length);
/* For a length that has been prepared. `from` and `to` may be the same. Any thread may call it. */
yk_status fft_fftw_lines(int64_t length, int64_t count, fft_lines from, fft_lines to);

/* FFTW's own 3-D transform of a dense array, in place. Call it while no other transform runs. */
yk_status fft_fftw_whole(const int64_t side[3], double complex *values);

#endif
