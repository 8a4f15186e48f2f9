/* A simulated node's accelerators. To StarPU they are CUDA devices, whatever their kind. */
#ifndef YOKE_BACKEND_SIMULATED_ACCELERATOR_H
#define YOKE_BACKEND_SIMULATED_ACCELERATOR_H

#include "backend/backend.h"

#include <simgrid/forward.h>

/* Blocks while bytes cross the links between two hosts. */
void yk_simulated_send(sg_host_t from, sg_host_t to, int64_t bytes);

#endif
