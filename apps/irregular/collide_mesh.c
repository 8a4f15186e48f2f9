#include "irregular/collide_mesh.h"

#include <math.h>
#include <stdlib.h>

yk_status collide_mesh_allocate(collide_mesh *mesh, int32_t triangles)
{
    const int32_t nodes = 2 * ((triangles + COLLIDE_LEAF - 1) / COLLIDE_LEAF) - 1;
    *mesh = (collide_mesh){triangles, nodes, calloc((size_t)triangles, sizeof *mesh->triangles),
                           calloc((size_t)nodes, sizeof *mesh->nodes)};
    if (mesh->triangles == NULL || mesh->nodes == NULL)
        return yk_fail(YK_ERROR_MEMORY, "no memory for a mesh of %d triangles", triangles);
    return YK_OK;
}

void collide_mesh_free(collide_mesh *mesh)
{
    free(mesh->triangles);
    free(mesh->nodes);
}

/* ---- The tree ---- */

static int32_t less(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

static int32_t more(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

static collide_box widened(collide_box box, collide_point p)
{
    return (collide_box){{less(box.low.x, p.x), less(box.low.y, p.y), less(box.low.z, p.z)},
                         {more(box.high.x, p.x), more(box.high.y, p.y), more(box.high.z, p.z)}};
}

static int32_t coordinate(collide_point p, int axis)
{
    return (int32_t[]){p.x, p.y, p.z}[axis];
}

static int longest_axis(collide_box box)
{
    const collide_vector sides = collide_edge(box.low, box.high);
    if (sides.x >= sides.y && sides.x >= sides.z)
        return 0;
    return sides.y >= sides.z ? 1 : 2;
}

/* By their boxes' centres, and then by number, so that any qsort gives the same tree. */
static int compare_along(int axis, const collide_triangle *s, const collide_triangle *t)
{
    const int32_t order = coordinate(s->box.low, axis) + coordinate(s->box.high, axis) -
                          coordinate(t->box.low, axis) - coordinate(t->box.high, axis);
    return order != 0 ? order : s->number - t->number;
}

static int along_x(const void *s, const void *t)
{
    return compare_along(0, s, t);
}

static int along_y(const void *s, const void *t)
{
    return compare_along(1, s, t);
}

static int along_z(const void *s, const void *t)
{
    return compare_along(2, s, t);
}

/* Halves the triangles across their box's longest side. `next` is the first node not yet taken. */
static void build_node(const collide_mesh *mesh, collide_node *node, int32_t first, int32_t count,
                       int32_t *next)
{
    static int (*const orders[])(const void *, const void *) = {along_x, along_y, along_z};
    collide_triangle *triangles = &mesh->triangles[first];
    *node = (collide_node){triangles->box, count, first};
    for (int32_t at = 1; at < count; at++)
        node->box = widened(widened(node->box, triangles[at].box.low), triangles[at].box.high);
    if (collide_is_leaf(node))
        return;
    qsort(triangles, (size_t)count, sizeof *triangles, orders[longest_axis(node->box)]);
    const int32_t half = (count + COLLIDE_LEAF - 1) / COLLIDE_LEAF / 2 * COLLIDE_LEAF;
    node->first = *next;
    *next += 2;
    build_node(mesh, &mesh->nodes[node->first], first, half, next);
    build_node(mesh, &mesh->nodes[node->first + 1], first + half, count - half, next);
}

void collide_mesh_build_tree(collide_mesh *mesh)
{
    for (int32_t number = 0; number < mesh->triangle_count; number++) {
        collide_triangle *t = &mesh->triangles[number];
        t->number = number;
        t->box = widened(widened((collide_box){t->a, t->a}, t->b), t->c);
    }
    int32_t next = 1;
    build_node(mesh, mesh->nodes, 0, mesh->triangle_count, &next);
}

/* ---- The tori ---- */

typedef struct torus {
    int32_t rings, sides; /* of its grid, in which each cell has two triangles */
    double long_waves, short_waves, turn;
} torus;

static int32_t on_lattice(double coordinate)
{
    return (int32_t)lround((0.5 + coordinate / 3) * COLLIDE_EXTENT);
}

static collide_point point_of(const torus *t, int32_t ring, int32_t side)
{
    const double u = 2 * M_PI * (ring % t->rings) / t->rings + t->turn;
    const double v = 2 * M_PI * (side % t->sides) / t->sides + t->turn;
    const double tube = 0.4 + 0.02 * sin(t->long_waves * u + 1) * cos(t->short_waves * v + u);
    const double radius = 1 + tube * cos(v);
    return (collide_point){on_lattice(radius * cos(u)), on_lattice(radius * sin(u)),
                           on_lattice(tube * sin(v))};
}

/* A number of triangles that does not fill the grid leaves a gap in the torus. */
yk_status collide_mesh_torus(collide_mesh *mesh, int32_t triangles, int which)
{
    const int32_t sides = more(3, (int32_t)sqrt(triangles / (which == 0 ? 5.0 : 4.4)));
    const int32_t rings = more(3, (triangles + 2 * sides - 1) / (2 * sides));
    const torus t =
        which == 0 ? (torus){rings, sides, 23, 9, 0} : (torus){rings, sides, 17, 13, 0.3};
    YK_TRY(collide_mesh_allocate(mesh, triangles));
    for (int32_t number = 0; number < triangles; number++) {
        const int32_t ring = number / 2 / sides, side = number / 2 % sides, upper = number % 2;
        mesh->triangles[number].a = point_of(&t, ring, side);
        mesh->triangles[number].b = point_of(&t, ring + 1, side + 1);
        mesh->triangles[number].c = point_of(&t, ring + upper, side + 1 - upper);
    }
    collide_mesh_build_tree(mesh);
    return YK_OK;
}
