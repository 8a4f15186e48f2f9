/* What is measured of a plasma: its waves' frequencies, its energy, and its conservation of charge.
 */
#ifndef YOKE_APPS_IRREGULAR_PIC_DIAGNOSTICS_H
#define YOKE_APPS_IRREGULAR_PIC_DIAGNOSTICS_H

#include "irregular/pic_plasma.h"

enum {
    PIC_PROBED_STEPS = 100 /* two periods */
};

YK_BEGIN_DECLS

typedef struct pic_diagnostics {
    const pic_plasma *plasma;
    yk_array *sines;         /* each wave's shape, by axis and cell */
    yk_array *amplitudes[3]; /* each wave's, after each of the first steps */
    yk_array *kinetic, *field, *residual;
} pic_diagnostics;

typedef struct pic_totals {
    double kinetic_energy, field_energy;
    double gauss_error; /* the largest |div E - density|, over the ions' density */
} pic_totals;

yk_status pic_diagnostics_create(pic_diagnostics *diagnostics, const pic_plasma *plasma);

/* Call it after each step, counting from 0. It does not wait. */
yk_status pic_probe(const pic_diagnostics *diagnostics, int64_t step);
/* Of the wave along `axis`, in radians. It is NaN before two steps. */
yk_status pic_measure_frequency(const pic_diagnostics *diagnostics, int64_t steps, int axis,
                                double *frequency);
yk_status pic_measure_totals(const pic_diagnostics *diagnostics, pic_totals *totals);

YK_END_DECLS

#endif
