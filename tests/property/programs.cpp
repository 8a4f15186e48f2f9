// Random programs of loops and tasks on integers must give what a serial run gives, bit for bit.
// TEST_PROGRAMS and TEST_SEED choose how many and which. TEST_LOCKSTEP waits after each.
// TEST_DEVICE_BYTES shrinks the accelerators' memories, so that shares are capped or run in parts.
// TEST_TRACE names a file for a trace.
#include "property/program.hpp"

using namespace property;

namespace
{

constexpr uint64_t usual_programs = 120;

uint64_t run_programs(const char *scheduler, uint64_t count, uint64_t seed_step)
{
    std::unique_ptr<Program> program; // outlives the runtime, which writes to its memory
    trace_if_asked();
    test::Runtime runtime(scheduler);
    if (setting("TEST_DEVICE_BYTES", 0) != 0)
        set_device_bytes(runtime, setting("TEST_DEVICE_BYTES", 0));
    uint64_t accepted = 0;
    CAPTURE(scheduler);
    for (uint64_t seed = setting("TEST_SEED", 0); count-- > 0; seed += seed_step)
        accepted += run_program(runtime, seed, program);
    REQUIRE_OK(yk_wait(runtime));
    for (int device = 0; device < yk_device_count(runtime); device++)
        CHECK(yk_device_usage(runtime, device)->launches > accepted / 20 / yk_rank_count(runtime));
    return accepted;
}

} // namespace

TEST_CASE("random programs match a serial run")
{
    const uint64_t programs = setting("TEST_PROGRAMS", usual_programs),
                   accepted = run_programs("auto", programs, 1);
    CHECK(accepted > programs * submissions_per_program / 4);
    CHECK(accepted < programs * submissions_per_program);
}

TEST_CASE("they do under StarPU's own policies too", "[starpu]")
{
    const std::string policy =
        GENERATE("eager", "prio", "random", "ws", "lws", "dm", "dmda", "dmdar", "dmdas", "dmdasd");
    // One program alone may leave a device out by chance.
    const uint64_t programs = std::max<uint64_t>(3, setting("TEST_PROGRAMS", usual_programs) / 20);
    CHECK(run_programs(("starpu:" + policy).c_str(), programs, PROPERTY_FAMILIES) > 0);
}
