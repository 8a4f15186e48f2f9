/* The arithmetic of particle in cell, for kernels and for the host. The speed of light, the side of
 * a cell and the permittivity are 1, and an electron's charge over its mass is -1. */
#ifndef YOKE_APPS_IRREGULAR_PIC_METHOD_H
#define YOKE_APPS_IRREGULAR_PIC_METHOD_H

#include <yoke.h>

#include <math.h>

/* Below Courant's limit of 1 / sqrt(3). It also keeps each move under half a cell, so that a step
 * touches only the particle's nearest node and the nodes next to that. */
#define PIC_DT 0.5
#define PIC_PLASMA_FREQUENCY 0.25

/* clang-format off */
YK_SHARED(pic_particles,
    typedef struct pic_vector {
        double x, y, z;
    } pic_vector;

    /* The momentum is over the mass, and half a step older than the position. */
    typedef struct pic_particle {
        pic_vector position, momentum;
    } pic_particle;

    static inline pic_vector pic_vector_of(double x, double y, double z)
    {
        const pic_vector v = {x, y, z};
        return v;
    }

    /* a + factor * b */
    static inline pic_vector pic_add(pic_vector a, double factor, pic_vector b)
    {
        return pic_vector_of(a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z);
    }

    static inline pic_vector pic_cross(pic_vector a, pic_vector b)
    {
        return pic_vector_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
    }

    static inline double pic_square(pic_vector a)
    {
        return a.x * a.x + a.y * a.y + a.z * a.z;
    }

    static inline double pic_gamma(pic_vector momentum)
    {
        return sqrt(1 + pic_square(momentum));
    }

    /* Half of the electric impulse, a rotation about b, and the other half. */
    static inline pic_vector pic_boris(pic_vector momentum, pic_vector e, pic_vector b)
    {
        const pic_vector before = pic_add(momentum, -PIC_DT / 2, e);
        const double t = -PIC_DT / 2 / pic_gamma(before), s = 2 * t / (1 + t * t * pic_square(b));
        const pic_vector halfway = pic_add(before, t, pic_cross(before, b));
        return pic_add(pic_add(before, s, pic_cross(halfway, b)), -PIC_DT / 2, e);
    }

    static inline double pic_wrap(double position, int32_t side)
    {
        position += position < 0 ? side : 0;
        return position >= side ? position - side : position;
    }
)

/* Each of these is about one axis. */
YK_SHARED(pic_weights,
    /* The three nodes around a particle, and its distance from the nearest. */
    typedef struct pic_nodes {
        int32_t before, nearest, after;
        double offset;
    } pic_nodes;

    /* The two points that share a particle's cloud, and the weight of the second. */
    typedef struct pic_cloud {
        int32_t low, high;
        double weight;
    } pic_cloud;

    /* A straight move within one cell, and the cloud halfway along it. */
    typedef struct pic_leg {
        pic_cloud cloud;
        double length;
    } pic_leg;

    static inline int32_t pic_round(double position)
    {
        return (int32_t)(position + 0.5); /* NOLINT(bugprone-incorrect-roundings): not negative */
    }

    static inline pic_nodes pic_nodes_of(double position, int32_t before, int32_t nearest,
                                         int32_t after)
    {
        const pic_nodes nodes = {before, nearest, after, position - pic_round(position)};
        return nodes;
    }

    static inline pic_nodes pic_nodes_around(double position, int32_t side)
    {
        const int32_t nearest = pic_round(position) == side ? 0 : pic_round(position);
        return pic_nodes_of(position, nearest == 0 ? side - 1 : nearest - 1, nearest,
                            nearest == side - 1 ? 0 : nearest + 1);
    }

    /* For values at the nodes. The side that a particle is on is random, so this has no branch. */
    static inline pic_cloud pic_on_nodes(pic_nodes nodes, double offset)
    {
        const int32_t back = offset < 0;
        const pic_cloud cloud = {nodes.nearest + back * (nodes.before - nodes.nearest),
                                 nodes.after + back * (nodes.nearest - nodes.after), offset + back};
        return cloud;
    }

    /* For values half a cell past the nodes. */
    static inline pic_cloud pic_between_nodes(pic_nodes nodes)
    {
        const pic_cloud cloud = {nodes.before, nodes.nearest, nodes.offset + 0.5};
        return cloud;
    }

    static inline int32_t pic_point(pic_cloud cloud, int which)
    {
        return which == 0 ? cloud.low : cloud.high;
    }

    static inline double pic_weight(pic_cloud cloud, int which)
    {
        return which == 0 ? 1 - cloud.weight : cloud.weight;
    }

    static inline double pic_mix(pic_cloud cloud, double low, double high)
    {
        return low + cloud.weight * (high - low);
    }

    /* Whether the particle has changed its cell in coming that far. */
    static inline int pic_has_crossed(pic_nodes nodes, double move)
    {
        return (nodes.offset - move < 0) != (nodes.offset < 0);
    }

    /* The move that has brought a particle to `nodes`, as one leg or as Umeda's zigzag of two. They
     * meet on the face that it crosses, and halfway if it crosses none along this axis. */
    static inline pic_leg pic_leg_of(pic_nodes nodes, double move, int leg, int legs)
    {
        double from = nodes.offset - move, to = nodes.offset;
        if (legs == 2) {
            const double relay = pic_has_crossed(nodes, move) ? 0 : (from + to) / 2;
            from = leg == 0 ? from : relay;
            to = leg == 0 ? relay : to;
        }
        const pic_leg result = {pic_on_nodes(nodes, (from + to) / 2), to - from};
        return result;
    }

    /* Esirkepov's weight: the part of a cloud that passes along one edge of its cell. That edge is
     * at the points `u` and `v` of the two other axes. */
    static inline double pic_flux(pic_leg along, pic_leg first, int u, pic_leg second, int v)
    {
        return along.length * (pic_weight(first.cloud, u) * pic_weight(second.cloud, v) +
                               (u == v ? 1.0 : -1.0) / 12 * (first.length * second.length));
    }
)
/* clang-format on */

/* In a body: the nodes along x, from particle p's row of the index array `planes`. */
#define PIC_NODES_IN(planes, p, position) \
    pic_nodes_of(position, YK_AT(planes, p, 0), YK_AT(planes, p, 1), YK_AT(planes, p, 2))

#endif
