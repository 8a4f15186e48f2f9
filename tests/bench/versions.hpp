// Tells whether the kernels that are submitted have hand-written versions for cores, and can take
// those away. A program that links this has its own yk_for, which the codelets then call.
#pragma once

namespace bench
{

// Starts afresh. With `bodies_only`, a kernel runs without its version for cores.
void watch_kernels(bool bodies_only);
bool ran_hand_written_version();

} // namespace bench
