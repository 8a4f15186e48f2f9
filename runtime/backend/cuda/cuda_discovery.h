#ifndef YOKE_BACKEND_CUDA_CUDA_DISCOVERY_H
#define YOKE_BACKEND_CUDA_CUDA_DISCOVERY_H

#include "model/machine.h"

yk_status yk_cuda_discover(yk_machine *machine);

/* With the device's context current. */
yk_status yk_cuda_limit_memory(yk_device *device);

#endif
