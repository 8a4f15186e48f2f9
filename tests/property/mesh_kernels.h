/* Kernels that go through index arrays, for random programs on meshes. Nodes and edges each have a
 * row of `width` numbers. An index that is negative names no node. */
#ifndef YOKE_TESTS_PROPERTY_MESH_KERNELS_H
#define YOKE_TESTS_PROPERTY_MESH_KERNELS_H

#include <yoke.h>

// clang-format off
YK_SHARED(extremes,
    typedef struct extreme { int64_t edge; uint32_t value; bool is_found; } extreme;

    static inline extreme lesser(extreme a, extreme b)
    {
        const bool is_less = a.value < b.value || (a.value == b.value && a.edge < b.edge);
        return !b.is_found || (a.is_found && is_less) ? a : b;
    }
)
// clang-format on

YK_BEGIN_DECLS

typedef struct mesh_kernels {
    const yk_kernel *smooth;      /* from nodes and their halo to other nodes */
    const yk_kernel *renumber;    /* makes two indices from the edges' numbers */
    const yk_kernel *gather;      /* from nodes, by two indices, to edges */
    const yk_kernel *gather_rows; /* the same, by the columns of a CSR matrix */
    const yk_kernel *accumulate;  /* from edges into a sum, a least and a greatest at the nodes */
    const yk_kernel *scatter;     /* from some edges to distinct nodes, an `out` */
    const yk_kernel *update;      /* the same, into an `inout` */
    const yk_kernel *collect;     /* hands out slots in a list to some edges */
    const yk_kernel *tally;       /* adds that list into the nodes, in any order */
    const yk_kernel *make_keys;   /* fills that list from the edges */
    const yk_kernel *find_least;  /* gives each edge a struct, and reduces those */
    const yk_kernel *use_least;   /* adds those structs, the result and a value into the edges */
} mesh_kernels;

extern const mesh_kernels on_mesh;

YK_END_DECLS

#endif
