#include "support/runtime.hpp"

#include <cstdlib>

namespace test
{

std::string outcome(yk_status status)
{
    const std::string text = yk_status_text(status);
    return status == YK_OK ? text : text + ": " + yk_error_message();
}

std::string suite_devices()
{
    const char *devices = std::getenv("TEST_DEVICES");
    return devices != nullptr ? devices : "cpu:2";
}

Runtime::Runtime(const char *scheduler, const std::string &devices)
{
    yk_config config = YK_CONFIG_INIT;
    config.devices = devices.c_str();
    config.scheduler = scheduler;
    REQUIRE_OK(yk_init(&runtime_, &config));
}

Runtime::Runtime(const yk_config &config)
{
    REQUIRE_OK(yk_init(&runtime_, &config));
}

Runtime::~Runtime()
{
    CHECK(outcome(yk_shutdown(runtime_)) == "success");
}

} // namespace test
