// The timed loops on OpenMP. A module exports a MakePeer named peer_NAME with the same loops as
// Yoke's, and for most one named peer_NAME_by_hand, which is tiled, blocked or fused. Make and run
// them while its team is bound. The caller owns the workload.
#pragma once

#include "problems.hpp"
#include "workload.hpp"

namespace bench
{

using MakePeer = Workload *(const Problem &problem);

} // namespace bench
