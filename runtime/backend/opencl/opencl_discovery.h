#ifndef YOKE_BACKEND_OPENCL_OPENCL_DISCOVERY_H
#define YOKE_BACKEND_OPENCL_OPENCL_DISCOVERY_H

#include "model/machine.h"

#include <CL/cl.h>

/* A property that the device will not tell reads as zero. */
#define YK_DEVICE_PROPERTY(id, name, variable) \
    clGetDeviceInfo(id, name, sizeof(variable), &(variable), NULL)

yk_status yk_opencl_discover(yk_machine *machine);
yk_status yk_opencl_check_drivers(void);

/* The driver's handle of a device that was discovered. */
yk_status yk_opencl_find_id(const yk_device *device, cl_device_id *id);
int yk_opencl_compute_units(cl_device_id id);

#endif
