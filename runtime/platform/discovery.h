/* Finds what the machine has, and picks the devices to use. */
#ifndef YOKE_PLATFORM_DISCOVERY_H
#define YOKE_PLATFORM_DISCOVERY_H

#include "platform/quota.h"
#include "platform/selection.h"
#include "platform/topology.h"

#include <yoke.h>

enum {
    YK_MAX_NOTES = 3
};

/* This rank's position among the ranks of its node. */
typedef struct yk_sharers {
    yk_sharer of_cores; /* among the ranks whose affinity masks overlap this rank's */
    int on_node;
} yk_sharers;

#define YK_NO_SHARERS \
    {                 \
        {0, 1}, 1     \
    }

struct yk_survey {
    yk_topology *topology;
    yk_machine found;
    yk_absence absences[YK_DEVICE_KINDS];
    yk_span held_cores;  /* where OpenCL devices that are really the CPU run */
    int undivided_cores; /* before division among the ranks */
    bool owns_cores;     /* the launcher has reserved them all */
    int ranks_on_node;
    yk_quota quota;
    yk_span worker_cores[YK_MAX_WORKERS]; /* that each opened device's worker should run on */
    struct yk_context *contexts[YK_MAX_MEMORIES]; /* opened, and not yet taken */
    int note_count;
    char notes[YK_MAX_NOTES][320];
};

/* As yk_survey_create, for this rank's share of the cores. */
yk_status yk_survey_share(const yk_sharers *sharers, yk_survey **survey);

/* The real accelerators that `devices` may take, with their places in the machine. `devices` is a
 * device list, or NULL for the default. */
yk_selection yk_survey_locate(yk_survey *survey, const char *devices);

yk_status yk_survey_select(const yk_survey *survey, const char *devices, yk_machine *machine);

/* Opens the accelerators that were selected by `devices`. One that cannot be opened is struck from
 * the survey, and `machine` is selected again. It fails if the list then cannot be met. */
yk_status yk_survey_open(yk_survey *survey, const char *devices, yk_machine *machine);

/* After that: chooses the workers' cores, and so their NUMA nodes. */
void yk_survey_assign_cores(yk_survey *survey, yk_machine *machine);

/* Once StarPU runs: gives the caller an accelerator's context, to close. */
yk_status yk_survey_take_context(yk_survey *survey, yk_machine *machine, int device,
                                 struct yk_context **context);

/* Closes the contexts that have not been taken. */
void yk_survey_close(yk_survey *survey);

#endif
