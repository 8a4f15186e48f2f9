/* By successive shortest paths. An item may push an earlier one into another bin, which may push
 * another, and only the bin at the end of that path gains an item. */
#include "platform/matching.h"

#include "base/status.h"

#include <stdlib.h>

typedef struct bin {
    int load;
    int64_t distance; /* the cost of the cheapest path that ends here */
    int arrival;      /* the item that enters it on that path */
} bin;

/* `start` is the cost of the path up to where the item has left its bin. */
static bool relax(const yk_matching_problem *problem, bin *bins, int item, int64_t start)
{
    bool has_changed = false;
    for (int index = 0; index < problem->bins; index++) {
        const int64_t cost = problem->cost(problem->context, item, index);
        if (cost != YK_FORBIDDEN && start + cost < bins[index].distance) {
            bins[index].distance = start + cost;
            bins[index].arrival = item;
            has_changed = true;
        }
    }
    return has_changed;
}

/* Bellman and Ford's method. The items so far are matched at least cost, so no cycle is negative.
 */
static void find_paths(const yk_matching_problem *problem, bin *bins, const int *bin_of, int newest)
{
    for (int index = 0; index < problem->bins; index++)
        bins[index].distance = YK_FORBIDDEN;
    for (bool has_changed = relax(problem, bins, newest, 0); has_changed;) {
        has_changed = false;
        for (int item = 0; item < newest; item++) {
            const int from = bin_of[item];
            if (from >= 0 && bins[from].distance != YK_FORBIDDEN)
                has_changed |=
                    relax(problem, bins, item,
                          bins[from].distance - problem->cost(problem->context, item, from));
        }
    }
}

/* The least loaded that a path reaches, and among those the cheapest; or -1. */
static int choose_end(const bin *bins, int count)
{
    int best = -1;
    for (int index = 0; index < count; index++)
        if (bins[index].distance != YK_FORBIDDEN &&
            (best < 0 || bins[index].load < bins[best].load ||
             (bins[index].load == bins[best].load && bins[index].distance < bins[best].distance)))
            best = index;
    return best;
}

yk_status yk_match(const yk_matching_problem *problem, int *bin_of)
{
    bin *bins = calloc((size_t)problem->bins + 1, sizeof *bins);
    if (!bins)
        return YK_OUT_OF_MEMORY();
    for (int item = 0; item < problem->items; item++) {
        bin_of[item] = -1;
        find_paths(problem, bins, bin_of, item);
        int end = choose_end(bins, problem->bins);
        if (end >= 0)
            bins[end].load++;
        while (end >= 0) {
            const int moved = bins[end].arrival, left = bin_of[moved];
            bin_of[moved] = end;
            end = left;
        }
    }
    free(bins);
    return YK_OK;
}
