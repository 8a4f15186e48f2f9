/* Divides a node's accelerators among its ranks. Every rank works from the same table, and so comes
 * to the same result. */
#ifndef YOKE_PLATFORM_GPU_SHARING_H
#define YOKE_PLATFORM_GPU_SHARING_H

#include "platform/selection.h"

YK_BEGIN_DECLS

/* Some accelerators of each rank on a node, as that rank sees them. */
typedef struct yk_device_table {
    int rank, ranks;    /* this rank's place among the node's */
    int slots;          /* for each rank; 0 if there is nothing to divide */
    yk_device *devices; /* rank by rank; an empty slot has the kind YK_CPU */
} yk_device_table;

/* Chooses this rank's part of the accelerators that it sees. Of each kind, every one is used, and
 * every rank that sees one gets one. The numbers are as even as what the ranks see allows, and then
 * the distances are least. `own` points into the table. */
yk_status yk_share_gpus(const yk_device_table *seen, yk_selection *own);

/* Cuts the memory of this rank's accelerators down to its part. Their slots in the table have the
 * order that they have in `machine`, without those that are really the CPU. */
yk_status yk_share_gpu_memory(const yk_device_table *opened, yk_machine *machine);

YK_END_DECLS

#endif
