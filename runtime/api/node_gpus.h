/* The two steps of starting at which a node's ranks compare their accelerators. Every rank takes
 * both, with how its start has gone, since the others wait for it. After a failure, the pointers
 * may be NULL. */
#ifndef YOKE_API_NODE_GPUS_H
#define YOKE_API_NODE_GPUS_H

#include "platform/discovery.h"

/* Leaves this rank's accelerators in the survey. `devices` is a device list, or NULL. */
yk_status yk_node_divide_gpus(yk_status so_far, yk_survey *survey, const char *devices);

/* Once they are open: leaves this rank its part of each one's memory. */
yk_status yk_node_divide_gpu_memory(yk_status so_far, yk_machine *machine);

#endif
