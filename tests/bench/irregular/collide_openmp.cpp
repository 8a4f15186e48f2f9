// No task waits for its children, and each tests its leaves' triangles as it comes to them.
#include "collide_openmp.hpp"

#include <omp.h>

namespace bench
{

namespace
{

struct Traversal {
    const collide_mesh &first, &second;
    int64_t cutoff;
    ThreadPairs *found;

    [[gnu::flatten]] void test_leaves(const collide_node &a, const collide_node &b,
                                      std::vector<collide_pair> &pairs) const
    {
        for (int i = 0; i < a.triangles; i++)
            for (int j = 0; j < b.triangles; j++) {
                const collide_triangle &s = first.triangles[a.first + i];
                const collide_triangle &t = second.triangles[b.first + j];
                if (collide_boxes_meet(s.box, t.box) && collide_triangles_meet(&s, &t))
                    pairs.push_back({s.number, t.number});
            }
    }

    template <class Visit>
    void open_larger(const collide_node &a, const collide_node &b, Visit visit) const
    {
        const bool opens_a = collide_opens_first(&a, &b);
        for (int child = 0; child < 2; child++) {
            const collide_node *x = opens_a ? &first.nodes[a.first + child] : &a;
            const collide_node *y = opens_a ? &b : &second.nodes[b.first + child];
            if (collide_boxes_meet(x->box, y->box))
                visit(x, y);
        }
    }

    void descend_serially(const collide_node &a, const collide_node &b,
                          std::vector<collide_pair> &pairs) const
    {
        if (collide_is_leaf(&a) && collide_is_leaf(&b))
            test_leaves(a, b, pairs);
        else
            open_larger(a, b, [&](auto *x, auto *y) { descend_serially(*x, *y, pairs); });
    }

    void spawn(const collide_node *a, const collide_node *b) const
    {
#pragma omp task firstprivate(a, b)
        descend(*a, *b);
    }

    void descend(const collide_node &a, const collide_node &b) const
    {
        if (a.triangles + b.triangles <= cutoff || (collide_is_leaf(&a) && collide_is_leaf(&b)))
            descend_serially(a, b, found[omp_get_thread_num()].pairs);
        else
            open_larger(a, b, [&](auto *x, auto *y) { spawn(x, y); });
    }
};

} // namespace

void openmp_collide(const collide_mesh &first, const collide_mesh &second, int64_t cutoff,
                    std::vector<ThreadPairs> &found)
{
    const Traversal traversal = {first, second, cutoff, found.data()};
    for (ThreadPairs &own : found)
        own.pairs.clear();
#pragma omp parallel
#pragma omp single nowait
    traversal.descend(first.nodes[0], second.nodes[0]);
}

} // namespace bench
