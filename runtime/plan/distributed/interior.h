/* The iterations of a rank's share that need no message, and so can run while the halos travel. */
#ifndef YOKE_PLAN_DISTRIBUTED_INTERIOR_H
#define YOKE_PLAN_DISTRIBUTED_INTERIOR_H

#include "plan/distributed/share.h"

YK_BEGIN_DECLS

/* Returns the interior in the share's iteration numbers, or an empty box if separating it would not
 * help. `awaiting` has a bit for each operand that waits for a message. */
yk_box yk_interior_of(const yk_share *share, uint64_t awaiting);

YK_END_DECLS

#endif
