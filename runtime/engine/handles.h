/* One StarPU handle per piece. StarPU allocates them on devices, and evicts them when a device is
 * full. The planner orders the commands box by box, so StarPU's own ordering, which is by whole
 * handles, is off. */
#ifndef YOKE_ENGINE_HANDLES_H
#define YOKE_ENGINE_HANDLES_H

#include "exec/state.h"

/* Does nothing for a piece that has its handle. */
void yk_handle_register(yk_engine *engine, yk_piece *piece);

/* A view of `place` in the calling worker's memory, or in a peer's. Its task must have the piece's
 * handle. */
yk_view yk_handle_view(const yk_place *place, int memory);

#endif
