#include "plan/tiling/find_chain.h"

#include "base/status.h"
#include "plan/tiling/fusion.h"
#include "plan/tiling/notes.h"

/* Its loops must touch their arrays this often on average. */
static const double least_reuse = 1.25;

/* A stencil in three dimensions reuses planes, which tiles can keep in the cache for one loop. */
static bool outgrows_cache_by_planes(const yk_loop_chain *chain, const yk_machine *machine)
{
    const int64_t halo = chain->geometry.halo[0];
    return chain->whole.rank == 3 && halo > 0 &&
           (double)chain->largest_bytes * (double)(2 * halo + 1) >
               (double)machine->inner_cache_bytes * (double)yk_span_length(chain->whole.axis[0]);
}

const char *yk_chain_lacks_reuse(const yk_loop_chain *chain, const yk_machine *machine)
{
    if ((double)chain->all_bytes >= least_reuse * (double)yk_chain_bytes(chain) ||
        outgrows_cache_by_planes(chain, machine))
        return NULL;
    return chain->loops.count > 1 ? "it shares too little with the loops beside it"
                                  : "a wait or other work comes between its passes";
}

static void note_all(const yk_loop_chain *chain, const char *obstacle)
{
    YK_EACH(const yk_chained_loop, each, chain->loops)
        yk_kernel_note_obstacle(each->loop->kernel, YK_TILED, obstacle);
}

static size_t count_eligible(const yk_submission *first, size_t count)
{
    size_t eligible = 0;
    while (eligible < count && eligible < YK_MOST_CHAINED_LOOPS &&
           first[eligible].part == YK_WHOLE_LOOP && !yk_chain_obstacle(&first[eligible]))
        eligible++;
    return eligible;
}

static yk_status gather(const yk_submission *first, size_t count, const yk_submission *largest,
                        const yk_machine *machine, yk_loop_chain **chain, const char **refusal)
{
    *refusal = NULL;
    YK_TRY(yk_chain_create(largest, machine, chain));
    for (size_t index = 0; !*refusal && index < count; index++)
        YK_TRY(yk_chain_add(*chain, &first[index], refusal));
    return YK_OK;
}

static void give_up(yk_loop_chain **chain)
{
    yk_chain_destroy(*chain);
    *chain = NULL;
}

static yk_status find_tiled(const yk_submission *first, size_t count, const yk_machine *machine,
                            size_t *untiled, yk_loop_chain **chain)
{
    const yk_submission *largest = NULL;
    for (const yk_submission *each = first; each < first + count; each++)
        if (!yk_tiling_obstacle(each, machine) &&
            (!largest || yk_loop_bytes(each->loop) > yk_loop_bytes(largest->loop)))
            largest = each;
    *untiled = count;
    if (!largest)
        return YK_OK;
    const char *refusal = NULL;
    YK_TRY(gather(first, count, largest, machine, chain, &refusal));
    const bool is_large =
        yk_chain_bytes(*chain) / (*chain)->worker_count >= machine->inner_cache_bytes;
    const char *obstacle =
        is_large ? yk_chain_lacks_reuse(*chain, machine) : "its arrays fit the cores' caches";
    (*chain)->is_tiled = !obstacle;
    *untiled = obstacle ? (*chain)->loops.count : 0;
    if (obstacle) {
        note_all(*chain, refusal && is_large ? refusal : obstacle);
        give_up(chain);
    }
    return YK_OK;
}

static yk_status find_fused(const yk_submission *first, size_t count, const yk_machine *machine,
                            yk_loop_chain **chain)
{
    const yk_loop *loops[YK_MOST_FUSED_LOOPS + 1] = {first->loop};
    const char *obstacle = NULL;
    size_t fused = 1;
    for (; fused < count && !(obstacle = yk_fusion_obstacle(loops, (int)fused, first[fused].loop));
         fused++)
        loops[fused] = first[fused].loop;
    if (fused == 1) {
        yk_kernel_note_obstacle(first->loop->kernel, YK_FUSED, obstacle);
        return YK_OK;
    }
    YK_TRY(gather(first, fused, first, machine, chain, &obstacle));
    if ((*chain)->loops.count < 2)
        give_up(chain);
    return YK_OK;
}

yk_status yk_chain_find(const yk_submission *first, size_t count, const yk_machine *machine,
                        size_t *untiled, yk_loop_chain **chain)
{
    *chain = NULL;
    count = machine->cache_bytes > 0 ? count_eligible(first, count) : 0;
    yk_status status = YK_OK;
    if (count > 0 && *untiled == 0)
        status = find_tiled(first, count, machine, untiled, chain);
    if (count > 0 && status == YK_OK && !*chain)
        status = find_fused(first, count, machine, chain);
    if (status != YK_OK)
        give_up(chain);
    return status;
}
