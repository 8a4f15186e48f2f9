/* Decides the device and the memory for each of a round's chunks. */
#ifndef YOKE_PLAN_PARTITION_ASSIGN_H
#define YOKE_PLAN_PARTITION_ASSIGN_H

#include "plan/partition/history.h"

YK_BEGIN_DECLS

/* Appends the chunks to the history's current ones, cut to fit their devices. `under_way` says that
 * part of the pass has been submitted, so that refusing the rest would leave it half done. */
yk_status yk_assign(const yk_machine *machine, const yk_loop *loop, yk_history *history,
                    const yk_round *round, bool under_way);

YK_END_DECLS

#endif
