/* Finds what the machine has, and picks the devices to use. */
#ifndef YOKE_DEVICE_SURVEY_H
#define YOKE_DEVICE_SURVEY_H

#include "device/topology.h"

#include <yoke.h>

enum {
    YK_MAX_NOTES = 2
};

struct yk_survey {
    yk_topology *topology;
    yk_machine found;
    yk_span held_cores; /* where OpenCL devices that are really the CPU run */
    int note_count;
    char notes[YK_MAX_NOTES][256];
};

/* `devices` is a device list, or NULL for the default. */
yk_status yk_survey_select(const yk_survey *survey, const char *devices, yk_machine *machine);

/* The cores that the worker of one of `machine`'s devices should run on. */
yk_span yk_survey_cores_for(const yk_survey *survey, const yk_machine *machine, int device);

#endif
