/* Heat spreads over an unstructured mesh of a ring. An edge loop works out each edge's flux and
 * adds it into the edge's two nodes, and a node loop then steps the temperatures. */
#include <math.h>
#include <stdio.h>
#include <yoke.h>

#define SPOKES 150
#define NODES 6000 /* where 40 circles meet the spokes */
enum {
    EDGES = 3 * NODES - 2 * SPOKES,
    STEPS = 300,
    OUTPUT_INTERVAL = 100
};
static const double time_step = 0.1;

/* A program would read these from a mesh generator's file. Any numbering is right, and one that
 * keeps neighbours close moves the least data. */
static int edge_ends[EDGES][2];
static double edge_conductance[EDGES];

// clang-format off
YK_KERNEL(heat_one_side, (n), ((out, double, u)), {
    YK_AT(u, n) = n % SPOKES < SPOKES / 10 ? 1.0 + (double)n / NODES : 0.0;
})

YK_KERNEL(edge_fluxes, (e),
          ((in, int, ends), (in, double, conductance), (in, double, u), (atomic_add, double, gain)), {
    const int a = YK_AT(ends, e, 0), b = YK_AT(ends, e, 1);
    const double flux = YK_AT(conductance, e) * (YK_AT(u, a) - YK_AT(u, b));
    YK_ATOMIC_ADD(gain, (a), -flux);
    YK_ATOMIC_ADD(gain, (b), flux);
})

YK_KERNEL(advance, (n), ((inout, double, u), (inout, double, gain), (value, double, dt)), {
    YK_AT(u, n) += dt * YK_AT(gain, n);
    YK_AT(gain, n) = 0;
})

YK_KERNEL(measure, (n), ((in, double, u), (sum, double, heat), (max, double, hottest)), {
    heat += YK_AT(u, n);
    YK_REDUCE(hottest, YK_AT(u, n));
})
// clang-format on

static void add_edge(int *count, int from, int to)
{
    edge_ends[*count][0] = from;
    edge_ends[*count][1] = to;
    edge_conductance[*count] = 1 + 0.5 * sin(*count);
    ++*count;
}

/* Each cell between two circles and two spokes is cut along one diagonal or the other. */
static void make_mesh(void)
{
    int count = 0;
    for (int node = 0; node < NODES; node++) {
        const int next = node - node % SPOKES + (node + 1) % SPOKES;
        add_edge(&count, node, next);
        if (node + SPOKES >= NODES)
            continue;
        add_edge(&count, node, node + SPOKES);
        if (node * node % 7 < 2)
            add_edge(&count, node, next + SPOKES);
        else
            add_edge(&count, next, node + SPOKES);
    }
}

static yk_status print_measures(const yk_view *views, void *unused)
{
    (void)unused;
    printf("step %d: heat %.6f, hottest %.6f\n", (int)*(const int64_t *)views[0].data,
           YK_VIEW_AT(double, views[1], 0), YK_VIEW_AT(double, views[2], 0));
    return YK_OK;
}

static yk_status simulate(yk_runtime *rt)
{
    yk_array *ends, *conductance, *u, *gain, *heat, *hottest;
    YK_TRY(yk_array_wrap(rt, &ends, edge_ends, YK_I32, YK_SHAPE(EDGES, 2)));
    YK_TRY(yk_array_wrap(rt, &conductance, edge_conductance, YK_F64, YK_SHAPE(EDGES)));
    YK_TRY(yk_array_create(rt, &u, YK_F64, YK_SHAPE(NODES)));
    YK_TRY(yk_array_create(rt, &gain, YK_F64, YK_SHAPE(NODES)));
    YK_TRY(yk_scalar_create(rt, &heat, YK_F64));
    YK_TRY(yk_scalar_create(rt, &hottest, YK_F64));

    const yk_box nodes = YK_BOX({0, NODES}), edges = YK_BOX({0, EDGES});
    YK_TRY(YK_FOR(rt, &heat_one_side, nodes, yk_own(u)));
    for (int step = 1; step <= STEPS; step++) {
        YK_TRY(YK_FOR(rt, &edge_fluxes, edges, yk_own(ends), yk_own(conductance),
                      YK_INDEXED(u, ends), YK_INDEXED(gain, ends)));
        YK_TRY(YK_FOR(rt, &advance, nodes, yk_own(u), yk_own(gain), yk_real(time_step)));
        if (step % OUTPUT_INTERVAL > 0)
            continue;
        YK_TRY(YK_FOR(rt, &measure, nodes, yk_own(u), yk_all(heat), yk_all(hottest)));
        YK_TRY(YK_CALL(rt, print_measures, NULL, yk_int(step), yk_in(yk_all(heat)),
                       yk_in(yk_all(hottest)), yk_depend(YK_INOUT, stdout)));
    }
    return YK_OK;
}

int main(void)
{
    make_mesh();
    yk_runtime *rt = NULL;
    const bool failed = yk_init(&rt, NULL) || simulate(rt);
    if (yk_shutdown(rt) || failed) {
        fprintf(stderr, "%s\n", yk_error_message());
        return 1;
    }
    return 0;
}
