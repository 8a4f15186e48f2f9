/* Carries a history from one run to the next, through the store, which may be NULL. */
#ifndef YOKE_PLAN_PARTITION_STORED_HISTORY_H
#define YOKE_PLAN_PARTITION_STORED_HISTORY_H

#include "plan/partition/history.h"

YK_BEGIN_DECLS

/* `loop` is the history's first submission. */
void yk_history_restore(yk_history *history, const yk_loop *loop, const yk_store *store);
void yk_history_save(yk_history *history, yk_store *store);

YK_END_DECLS

#endif
