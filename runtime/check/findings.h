/* The check's error messages. Each yk_found function sets this thread's message, and returns
 * YK_ERROR_ACCESS. */
#ifndef YOKE_CHECK_FINDINGS_H
#define YOKE_CHECK_FINDINGS_H

#include "check/checked_run.h"
#include "check/trap.h"

/* One use of an element, by one iteration group, through one parameter. */
typedef struct yk_observed_use {
    const yk_binding *binding;
    int64_t group;
    yk_point point;
    yk_element_use use;
} yk_observed_use;

/* How far reads go beyond their iterations' own elements, on each axis. */
typedef struct yk_halo_need {
    int64_t before[YK_MAX_AXES], after[YK_MAX_AXES];
} yk_halo_need;

/* Widens `need` to cover a read, unless no halo could. */
void yk_halo_need_add(yk_halo_need *need, const yk_checked_run *run, const yk_observed_use *read);

/* `need` may be NULL if no other read outside the access is known. */
yk_status yk_found_outside(const yk_checked_run *run, const yk_observed_use *observed,
                           const yk_halo_need *need);
yk_status yk_found_dependence(const yk_checked_run *run, const yk_observed_use *observed,
                              int64_t other_group, yk_element_use other_use);
yk_status yk_found_early_read(const yk_checked_run *run, const yk_observed_use *read);
yk_status yk_found_undefined(const yk_checked_run *run, const yk_observed_use *read);
yk_status yk_found_unnamed_row(const yk_checked_run *run, const yk_observed_use *observed);
yk_status yk_found_signal(yk_checked_run *run, int64_t group, const yk_escape *escape);

/* Returns YK_OK if the shadow copy's `writers` cover all that the binding must write. */
yk_status yk_find_unwritten(yk_checked_run *run, const yk_binding *binding);

/* For each created array that nothing has written, records the loop's first read in the array's
 * provenance. Returns YK_OK or YK_ERROR_MEMORY. */
yk_status yk_keep_first_reads(yk_checked_run *run);

#endif
