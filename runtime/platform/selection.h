/* Picks the accelerators that a device list asks for, among the devices found. */
#ifndef YOKE_PLATFORM_SELECTION_H
#define YOKE_PLATFORM_SELECTION_H

#include "base/device_list.h"
#include "model/machine.h"

YK_BEGIN_DECLS

typedef struct yk_selection {
    int count;
    const yk_device *accelerators[YK_MAX_MEMORIES];
} yk_selection;

/* Why a kind has no devices; may be empty. */
typedef struct yk_absence {
    char reason[160];
} yk_absence;

/* Every real accelerator. A GPU that both CUDA and OpenCL show is taken once, through CUDA. */
yk_selection yk_select_default(const yk_machine *found);

/* `absences` has an entry for each kind. */
yk_status yk_select(const yk_machine *found, const yk_absence *absences,
                    const yk_device_list *wanted, yk_selection *chosen);

YK_END_DECLS

#endif
