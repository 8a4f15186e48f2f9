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

/* Whether two accelerators are the same hardware, as one process or two on a node see it. */
bool yk_are_one_gpu(const yk_device *a, const yk_device *b);

/* Of a GPU that several OpenCL platforms show, keeps the first device, or the first with fp64. */
void yk_drop_duplicates(yk_machine *found);

/* The real accelerators that a list may take, each once. `wanted` is NULL for the default. */
yk_selection yk_select_candidates(const yk_machine *found, const yk_device_list *wanted);

/* Drops the real accelerators that are not in `own`, which is a part of a copy of the candidates.
 * A CUDA device's OpenCL twin goes with it. */
void yk_keep_only(yk_machine *found, const yk_selection *own);

/* Every real accelerator. A GPU that both CUDA and OpenCL show is taken once, through CUDA. */
yk_selection yk_select_default(const yk_machine *found);

/* `absences` has an entry for each kind. */
yk_status yk_select(const yk_machine *found, const yk_absence *absences,
                    const yk_device_list *wanted, yk_selection *chosen);

YK_END_DECLS

#endif
