/* Finds what the machine has, and picks the devices to use. */
#ifndef YOKE_PLATFORM_DISCOVERY_H
#define YOKE_PLATFORM_DISCOVERY_H

#include "platform/selection.h"
#include "platform/topology.h"

#include <yoke.h>

enum {
    YK_MAX_NOTES = 3
};

/* This rank's position among the ranks of its node. */
typedef struct yk_sharers {
    yk_sharer of_cores; /* among the ranks whose affinity masks overlap this rank's */
    yk_sharer of_devices;
} yk_sharers;

#define YK_NO_SHARERS \
    {                 \
        {0, 1},       \
        {             \
            0, 1      \
        }             \
    }

struct yk_survey {
    yk_topology *topology;
    yk_machine found;
    yk_absence absences[YK_DEVICE_KINDS];
    yk_span held_cores; /* where OpenCL devices that are really the CPU run */
    int undivided_cores, accelerators_on_node; /* before division among the ranks */
    int note_count;
    char notes[YK_MAX_NOTES][320];
};

/* As yk_survey_create, for this rank's share of the node. */
yk_status yk_survey_share(const yk_sharers *sharers, yk_survey **survey);

/* `devices` is a device list, or NULL for the default. */
yk_status yk_survey_select(const yk_survey *survey, const char *devices, yk_machine *machine);

/* The cores that the worker of one of `machine`'s devices should run on. */
yk_span yk_survey_cores_for(const yk_survey *survey, const yk_machine *machine, int device);

#endif
