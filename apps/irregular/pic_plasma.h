/* Electrons and their fields in a periodic box, over a uniform background of fixed ions. */
#ifndef YOKE_APPS_IRREGULAR_PIC_PLASMA_H
#define YOKE_APPS_IRREGULAR_PIC_PLASMA_H

#include <yoke.h>

/* The deviation of each component of the electrons' momenta, and the height of each wave in them.
 */
#define PIC_THERMAL_SPEED 0.04
#define PIC_WAVE_SPEED 0.02

YK_BEGIN_DECLS

typedef struct pic_plasma {
    int64_t side[3], per_cell;
    yk_runtime *runtime;
    /* A row for each particle: a pic_particle, the three planes of constant x that it touches, its
     * cell's row-major number, and a rank to go to. */
    yk_array *particles, *planes, *cells, *ranks;
    /* Yee's grid, with the components last. E and J lie halfway along the edge that leaves a node
     * in their own direction, and B in the middle of the face across its own. */
    yk_array *electric, *magnetic, *current;
    yk_array *density; /* of the electrons' charge, at the nodes */
} pic_plasma;

int64_t pic_particle_count(const pic_plasma *plasma);
/* Of one particle. */
double pic_charge(const pic_plasma *plasma);
yk_box pic_grid_box(const pic_plasma *plasma);

/* Given `side` and `per_cell`, makes the arrays and builds the kernels. The fields are zero, and
 * the electrons are evenly spread, with one period of a sine wave in their momenta along each axis.
 */
yk_status pic_create(pic_plasma *plasma, yk_runtime *runtime);

/* Sets `planes` and `cells` from the positions. */
yk_status pic_locate(const pic_plasma *plasma);
/* Sends the particles to the ranks that have their cells, and puts them in the cells' order. */
yk_status pic_sort(const pic_plasma *plasma);

/* The three parts of a time step. The last leaves the current zero. */
yk_status pic_push(const pic_plasma *plasma);
yk_status pic_deposit(const pic_plasma *plasma);
yk_status pic_advance_fields(const pic_plasma *plasma);

/* The access of a loop over the particles to a grid. */
yk_arg pic_reach(const pic_plasma *plasma, yk_array *grid);

YK_END_DECLS

#endif
