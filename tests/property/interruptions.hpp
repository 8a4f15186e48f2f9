// Ways to cut the window that change no value.
#pragma once

#include "support/random.hpp"
#include "support/runtime.hpp"

#include <chrono>
#include <thread>

namespace property
{

inline yk_status clear_scalar(const yk_view *views, void * /*context*/)
{
    static_cast<uint32_t *>(views[0].data)[views[0].offset] = 0;
    return YK_OK;
}

// An idle worker flushes a window that has been left alone for some tens of microseconds. Pauses of
// about that length have the worker and the caller meet.
inline void pause_briefly(test::Random &random)
{
    using Clock = std::chrono::steady_clock;
    const auto end = Clock::now() + std::chrono::microseconds(random.between(10, 90));
    while (Clock::now() < end)
        continue;
}

inline void call_on_a_new_array(yk_runtime *runtime)
{
    yk_array *scalar = nullptr;
    REQUIRE_OK(yk_scalar_create(runtime, &scalar, YK_U32));
    REQUIRE_OK(YK_CALL(runtime, clear_scalar, nullptr, yk_out(yk_all(scalar))));
    REQUIRE_OK(yk_array_destroy(scalar));
}

inline void interrupt(yk_runtime *runtime, test::Random &random)
{
    switch (random.below(8)) {
    case 0:
        REQUIRE_OK(yk_wait_without_copying(runtime));
        break;
    case 1:
        call_on_a_new_array(runtime);
        break;
    case 2:
        REQUIRE_OK(random.one_in(4) ? yk_trace_pause(runtime) : yk_trace_resume(runtime));
        break;
    case 3:
        // The longest of these outlast the time for which a steady split holds.
        std::this_thread::sleep_for(std::chrono::microseconds(random.one_in(8) ? 5000 : 100));
        break;
    default:
        pause_briefly(random);
    }
}

} // namespace property
