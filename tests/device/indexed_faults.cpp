// Copies of rows on a driver that fails.
#include "device/indexed.hpp"
#include "faults/faulty_driver.h"

using namespace indexed;

namespace
{

yk_status step(Mesh &mesh)
{
    const yk_arg thirds = yk_ratio(0.3);
    yk_status status = mesh.stir(thirds);
    status = status == YK_OK ? mesh.gather(thirds) : status;
    status = status == YK_OK ? mesh.scatter(thirds) : status;
    status = status == YK_OK ? mesh.accumulate(thirds) : status;
    const yk_status waited = yk_wait(mesh.runtime);
    return status == YK_OK ? waited : status;
}

} // namespace

TEST_CASE("a failure among copies of rows is reported, or does no harm", "[driver]")
{
    const fault_kind kind = GENERATE(FAULT_CALL, FAULT_COMMAND);
    int failures = 0;
    // Two devices' calls interleave by chance, and Yoke survives those that allocate. After such a
    // call the very next is tried, so that each stretch of 17 has a copy or a kernel struck.
    for (int64_t number = 0, stride = 0; number < 160; number += stride) {
        CAPTURE(kind, number);
        Mesh mesh(600, 120);
        const std::string devices = core_and(2);
        yk_config config = YK_CONFIG_INIT;
        config.devices = devices.c_str();
        config.scheduler = "static";
        yk_runtime *runtime = nullptr;
        REQUIRE_OK(yk_init(&runtime, &config));
        mesh.wrap(runtime);
        REQUIRE_OK(step(mesh));
        fault_arm(kind, number);
        const yk_status status = step(mesh);
        const bool has_struck = fault_victim() != nullptr;
        fault_arm(FAULT_NONE, 0);
        CHECK((status == YK_OK ? mesh.got == mesh.expected : has_struck));
        failures += status != YK_OK;
        stride = has_struck && status == YK_OK ? 1 : 17;
        const yk_status ended = yk_shutdown(runtime);
        CHECK((ended == YK_OK || status != YK_OK));
    }
    CHECK(failures > 3);
}

TEST_CASE("rows travel one by one when a device has no room for their list", "[driver]")
{
    Mesh mesh(600, 120);
    test::Runtime runtime("static", core_and(1));
    mesh.wrap(runtime);
    const std::string device = accelerators(1);
    REQUIRE_OK(mesh.scatter(yk_devices("cpu")));
    REQUIRE_OK(mesh.stir(yk_devices(device.c_str())));
    REQUIRE_OK(yk_wait_without_copying(runtime));
    const uint64_t before = yk_device_usage(runtime, 1)->bytes_moved;
    fault_arm(FAULT_MEMORY, 0);
    REQUIRE_OK(mesh.scatter(yk_devices("cpu")));
    REQUIRE_OK(yk_wait_without_copying(runtime));
    fault_arm(FAULT_NONE, 0);
    CHECK(yk_device_usage(runtime, 1)->bytes_moved - before == 2 * sizeof(uint64_t) * 120);
    mesh.verify();
}
