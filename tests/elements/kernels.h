/* The kernels of these tests, which are in C, and the types that they share with the tests. */
#ifndef TESTS_ELEMENTS_KERNELS_H
#define TESTS_ELEMENTS_KERNELS_H

#include <yoke.h>

/* clang-format off */
/* NOLINTBEGIN(modernize-use-using): C reads it too */
YK_SHARED(particles,
    typedef struct { double x[3]; float mass; int16_t kind; bool is_alive; } particle;
    typedef struct { int8_t kind; double dt; float pull[3]; } forces;
    typedef struct { double value; int32_t at, ties, spare; } place;
    struct __attribute__((aligned(32))) record { int64_t kept, kind; };

    static inline void advance(double *x, forces by)
    {
        for (int axis = 0; axis < 3; axis++)
            x[axis] -= by.dt * by.pull[axis];
    }

    static inline place lower(place a, place b)
    {
        place least = a.value < b.value || (a.value == b.value && a.at < b.at) ? a : b;
        least.ties = a.value == b.value ? a.ties + b.ties : least.ties;
        return least;
    }
)

YK_SHARED(colours,
    typedef struct { uint8_t red, green, blue; } colour;
)
/* NOLINTEND(modernize-use-using) */
/* clang-format on */

YK_BEGIN_DECLS

extern const yk_kernel *const tally_kernel, *const take_slots_kernel, *const push_kernel;
extern const yk_kernel *const blend_kernel, *const recolour_kernel, *const rotate_kernel;
extern const yk_kernel *const many_kernel, *const packed_kernel;

/* YK_VALUE, as C has it. The kernel is `rotate`, and `args` lacks its first. */
yk_status rotate_from_c(yk_runtime *runtime, int64_t count, float real, const yk_arg *args);

YK_END_DECLS

#endif
