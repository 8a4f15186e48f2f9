/* Tells the summary what became of a kernel's loops. */
#ifndef YOKE_PLAN_TILING_NOTES_H
#define YOKE_PLAN_TILING_NOTES_H

#include "model/kernel.h"

#include <string.h>

static inline void yk_kernel_note(yk_kernel_info *kernel, yk_optimisation_kind kind, bool applied,
                                  const char *detail)
{
    yk_optimisation *note = &kernel->optimisations[kind];
    const size_t length = strnlen(detail, sizeof note->detail - 1);
    note->applied = applied;
    memcpy(note->detail, detail, length);
    note->detail[length] = '\0';
}

/* It does not count against an optimisation that has been applied. Accepts NULL. */
static inline void yk_kernel_note_obstacle(yk_kernel_info *kernel, yk_optimisation_kind kind,
                                           const char *obstacle)
{
    if (obstacle && !kernel->optimisations[kind].applied)
        yk_kernel_note(kernel, kind, false, obstacle);
}

#endif
