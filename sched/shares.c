/* From speeds to shares, and from shares to slabs. */
#include <yoke/scheduler.h>

#include <math.h>

static void normalise(int count, double *shares)
{
    double total = 0;
    for (int worker = 0; worker < count; worker++)
        total += shares[worker];
    for (int worker = 0; worker < count; worker++)
        shares[worker] /= total;
}

/* The linear program minimises the differences between the workers' finishing times, with shares
 * that sum to one. Shares in proportion to speed make every difference zero, so they are the
 * optimum. */
void yk_shares_balance(int count, const double *seconds_per_iteration, double *shares)
{
    double fastest = INFINITY;
    for (int worker = 0; worker < count; worker++)
        fastest = fmin(fastest, seconds_per_iteration[worker]);
    for (int worker = 0; worker < count; worker++)
        shares[worker] = fastest / seconds_per_iteration[worker];
    normalise(count, shares);
}

static bool is_core(const yk_loop_info *loop, int worker)
{
    return loop->workers[worker]->kind == YK_CPU;
}

static double lanes_of(const yk_loop_info *loop, int worker)
{
    return fmax(1, loop->workers[worker]->lanes);
}

/* CoreTSAR's guess: the widest accelerator takes p = core's lanes / its lanes for an iteration, and
 * a core 1 - p. That is zero or less for an accelerator no wider than a core, so p stops at one
 * half, where the two are equal. */
static void shares_from_hardware(const yk_loop_info *loop, double *shares)
{
    double widest = 1;
    for (int worker = 0; worker < loop->worker_count; worker++)
        if (!is_core(loop, worker))
            widest = fmax(widest, lanes_of(loop, worker));
    const double p = fmin(0.5, fmax(1, loop->cpu_lanes) / widest);
    for (int worker = 0; worker < loop->worker_count; worker++)
        shares[worker] = is_core(loop, worker) ? 1 / (1 - p) : lanes_of(loop, worker) / widest / p;
    normalise(loop->worker_count, shares);
}

void yk_shares_initial(const yk_loop_info *loop, double *shares)
{
    shares_from_hardware(loop, shares);
    double cores = 0, accelerators = 0;
    for (int worker = 0; worker < loop->worker_count; worker++)
        *(is_core(loop, worker) ? &cores : &accelerators) += shares[worker];
    if (loop->ratio < 0 || cores == 0 || accelerators == 0)
        return;
    for (int worker = 0; worker < loop->worker_count; worker++)
        shares[worker] *=
            is_core(loop, worker) ? loop->ratio / cores : (1 - loop->ratio) / accelerators;
}

/* Lists the workers that have a share, largest first, and returns their number. */
static int order_by_share(int count, const double *shares, int *order)
{
    int listed = 0;
    for (int worker = 0; worker < count; worker++) {
        if (!(shares[worker] > 0))
            continue;
        int place = listed++;
        for (; place > 0 && shares[order[place - 1]] < shares[worker]; place--)
            order[place] = order[place - 1];
        order[place] = worker;
    }
    return listed;
}

void yk_shares_round(int count, const double *shares, int64_t slices, int64_t *counts)
{
    int64_t left = slices;
    for (int worker = 0; worker < count; worker++) {
        /* The small addend keeps 0.3 of 10 at 3, where the product falls just short of 3. */
        const double whole = floor(fmin(fmax(shares[worker], 0), 1) * (double)slices + 1e-9);
        counts[worker] = (int64_t)whole < left ? (int64_t)whole : left;
        left -= counts[worker];
    }
    int order[YK_MAX_WORKERS];
    const int listed = order_by_share(count, shares, order);
    for (int place = 0; place < listed; place++)
        counts[order[place]] += left / listed + (place < left % listed);
}

yk_status yk_round_add_slabs(yk_round *round, int count, const int64_t *counts, const bool *on_host)
{
    yk_chunk chunk = {.box = round->remaining};
    yk_span *slab = &chunk.box.axis[round->axis];
    for (int worker = 0; worker < count; worker++) {
        slab->end = slab->begin + counts[worker];
        chunk.worker = worker;
        chunk.on_host = on_host && on_host[worker];
        YK_TRY(yk_round_add(round, chunk));
        slab->begin = slab->end;
    }
    return YK_OK;
}
