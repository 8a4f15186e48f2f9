#include "platform/gpu_sharing.h"

#include "base/numbers.h"
#include "base/status.h"
#include "platform/matching.h"

#include <stdlib.h>

typedef struct gpu {
    const yk_device *first; /* as the first rank that sees it does */
    int last_rank;          /* so far, of those that see it */
} gpu;

/* The distinct GPUs in a table. */
typedef struct inventory {
    const yk_device_table *table;
    int count;
    gpu *gpus;
    int *gpu_of_slot; /* or -1 */
    int *rank_of_gpu; /* where each is given to one rank */
    int *gpus_held;   /* by each rank, then */
    int *gpu_of_rank; /* where ranks share */
} inventory;

/* ---- Telling GPUs apart ---- */

/* A rank lists no GPU twice, so two of its devices that look alike are two GPUs. */
static int identify(inventory *all, const yk_device *device, int rank)
{
    int index = 0;
    while (index < all->count &&
           (all->gpus[index].last_rank == rank || !yk_are_one_gpu(all->gpus[index].first, device)))
        index++;
    if (index == all->count)
        all->gpus[all->count++].first = device;
    all->gpus[index].last_rank = rank;
    return index;
}

/* `kinds` has a bit for each kind that counts. */
static void list_gpus(inventory *all, unsigned kinds)
{
    const yk_device_table *table = all->table;
    all->count = 0;
    for (int slot = 0; slot < table->ranks * table->slots; slot++) {
        const yk_device *device = &table->devices[slot];
        all->gpu_of_slot[slot] =
            kinds >> device->info.kind & 1 ? identify(all, device, slot / table->slots) : -1;
    }
}

static void close_inventory(inventory *all)
{
    free(all->gpus);
    free(all->gpu_of_slot);
}

/* It must be closed even after a failure. */
static yk_status open_inventory(inventory *all, const yk_device_table *table)
{
    const size_t slots = (size_t)table->ranks * (size_t)table->slots;
    *all = (inventory){.table = table,
                       .gpus = calloc(slots, sizeof(gpu)),
                       .gpu_of_slot = calloc(4 * slots, sizeof(int))};
    if (!all->gpus || !all->gpu_of_slot)
        return YK_OUT_OF_MEMORY();
    all->rank_of_gpu = all->gpu_of_slot + slots;
    all->gpus_held = all->rank_of_gpu + slots;
    all->gpu_of_rank = all->gpus_held + slots;
    return YK_OK;
}

/* The GPU as that rank sees it, or NULL. */
static const yk_device *view_of(const inventory *all, int rank, int index)
{
    for (int slot = rank * all->table->slots; slot < (rank + 1) * all->table->slots; slot++)
        if (all->gpu_of_slot[slot] == index)
            return &all->table->devices[slot];
    return NULL;
}

/* ---- Giving them out ---- */

/* Among equal distances, the GPUs go to the ranks in order. */
static int64_t cost_of_owning(const void *context, int index, int rank)
{
    const inventory *all = context;
    const yk_device *view = view_of(all, rank, index);
    if (!view)
        return YK_FORBIDDEN;
    const int64_t scale = 1 << 11;
    const int64_t gap =
        scale * (2 * index + 1) / all->count - scale * (2 * rank + 1) / all->table->ranks;
    return ((int64_t)view->distance << 33) + gap * gap;
}

/* A rank that holds several GPUs keeps them: no rank that has none can see one of them. */
static int64_t cost_of_sharing(const void *context, int rank, int index)
{
    const inventory *all = context;
    return all->gpus_held[rank] > 1 || all->gpus_held[all->rank_of_gpu[index]] > 1
               ? YK_FORBIDDEN
               : cost_of_owning(all, index, rank);
}

/* First each GPU goes to a rank. Then the ranks with one or none are spread over their GPUs. */
static yk_status share_kind(inventory *all, yk_device_kind kind, yk_selection *own)
{
    const int rank = all->table->rank, ranks = all->table->ranks;
    list_gpus(all, 1U << kind);
    YK_TRY(
        yk_match(&(yk_matching_problem){all->count, ranks, cost_of_owning, all}, all->rank_of_gpu));
    for (int each = 0; each < ranks; each++)
        all->gpus_held[each] = 0;
    for (int index = 0; index < all->count; index++)
        all->gpus_held[all->rank_of_gpu[index]]++;
    YK_TRY(yk_match(&(yk_matching_problem){ranks, all->count, cost_of_sharing, all},
                    all->gpu_of_rank));
    for (int index = 0; index < all->count; index++)
        if (all->gpus_held[rank] > 1 ? all->rank_of_gpu[index] == rank
                                     : all->gpu_of_rank[rank] == index)
            own->accelerators[own->count++] = view_of(all, rank, index);
    return YK_OK;
}

yk_status yk_share_gpus(const yk_device_table *seen, yk_selection *own)
{
    inventory all;
    own->count = 0;
    yk_status status = open_inventory(&all, seen);
    if (status == YK_OK)
        status = share_kind(&all, YK_CUDA, own);
    if (status == YK_OK)
        status = share_kind(&all, YK_OPENCL, own);
    close_inventory(&all);
    return status;
}

/* ---- Memory ---- */

/* A context takes memory too. The rank that opened the GPU last found the least, and only its
 * figure allows for all the ranks' contexts. */
static void cut_memory(const inventory *all, int index, yk_device *device)
{
    int64_t least = (int64_t)device->info.memory_bytes, sharers = 0;
    for (int rank = 0; rank < all->table->ranks; rank++) {
        const yk_device *view = view_of(all, rank, index);
        sharers += view != NULL;
        least = view ? yk_min(least, (int64_t)view->info.memory_bytes) : least;
    }
    const int64_t part = least / yk_max(1, sharers);
    device->info.memory_bytes = (uint64_t)part;
    device->largest_buffer = (uint64_t)yk_min((int64_t)device->largest_buffer, part);
}

yk_status yk_share_gpu_memory(const yk_device_table *opened, yk_machine *machine)
{
    inventory all;
    const yk_status status = open_inventory(&all, opened);
    if (status == YK_OK) {
        list_gpus(&all, 1U << YK_CUDA | 1U << YK_OPENCL);
        int slot = opened->rank * opened->slots;
        for (int index = machine->core_count; index < machine->device_count; index++)
            if (!machine->devices[index].info.shares_the_cpu)
                cut_memory(&all, all.gpu_of_slot[slot++], &machine->devices[index]);
    }
    close_inventory(&all);
    return status;
}
