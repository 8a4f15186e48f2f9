/* Finds the loops of a window that are worth a chain. */
#ifndef YOKE_PLAN_TILING_FIND_CHAIN_H
#define YOKE_PLAN_TILING_FIND_CHAIN_H

#include "plan/tiling/chain.h"

YK_BEGIN_DECLS

/* Gives the chain that starts with the first of `count` submissions, or NULL. `*untiled` is how
 * many of them are known not to be worth tiling, before the call and after it. */
yk_status yk_chain_find(const yk_submission *first, size_t count, const yk_machine *machine,
                        size_t *untiled, yk_loop_chain **chain);

/* Why tiles would save a complete chain no traffic, as words for the summary; or NULL. */
const char *yk_chain_lacks_reuse(const yk_loop_chain *chain, const yk_machine *machine);

YK_END_DECLS

#endif
