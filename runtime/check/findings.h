/* What the check says. Each of these sets this thread's message, and returns ACCESS. */
#ifndef YOKE_CHECK_FINDINGS_H
#define YOKE_CHECK_FINDINGS_H

#include "check/checked_run.h"
#include "check/trap.h"

/* A turn's use of an element through a parameter. */
typedef struct yk_deed {
    const yk_role *role;
    int64_t turn;
    yk_point point;
    yk_element_use use;
} yk_deed;

/* How far reads go beyond their iterations' own elements, on each axis. */
typedef struct yk_halo_need {
    int64_t before[YK_MAX_AXES], after[YK_MAX_AXES];
} yk_halo_need;

/* Widens `need` to cover a read, unless no halo could. */
void yk_halo_need_add(yk_halo_need *need, const yk_checked_run *rehearsal, const yk_deed *read);

/* `need` may be NULL, if this is the only such read that is known. */
yk_status yk_found_outside(const yk_checked_run *rehearsal, const yk_deed *deed,
                           const yk_halo_need *need);
yk_status yk_found_dependence(const yk_checked_run *rehearsal, const yk_deed *deed,
                              int64_t other_turn, yk_element_use other_use);
yk_status yk_found_early_read(const yk_checked_run *rehearsal, const yk_deed *read);
yk_status yk_found_undefined(const yk_checked_run *rehearsal, const yk_deed *read);
yk_status yk_found_signal(yk_checked_run *rehearsal, int64_t turn, const yk_escape *escape);

/* Returns OK if the stage's `writers` cover all that the role must write. */
yk_status yk_find_unwritten(yk_checked_run *rehearsal, const yk_role *role);

/* Notes in each created array that nothing has written how the loop read it, and returns OK or
 * MEMORY. */
yk_status yk_keep_first_reads(yk_checked_run *rehearsal);

#endif
