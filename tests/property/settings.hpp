// What the environment and the tests may change about a run of random programs.
#pragma once

#include <yoke.h>

#include <cstdlib>
#include <string>

namespace property
{

inline uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = std::getenv(name);
    return text != nullptr ? std::stoull(text) : otherwise;
}

// Before a runtime starts. The tests' `main` has cleared YOKE_TRACE, so TEST_TRACE names the file.
inline void trace_if_asked()
{
    if (const char *path = std::getenv("TEST_TRACE"))
        setenv("YOKE_TRACE", path, 1);
}

// StarPU's own limit counts in megabytes, and the tests' arrays are far smaller. No array may
// exist.
inline void set_device_bytes(yk_runtime *runtime, uint64_t bytes)
{
    for (int device = 0; device < yk_device_count(runtime); device++) {
        auto *info = const_cast<yk_device_info *>(yk_device_describe(runtime, device));
        if (info->kind != YK_CPU)
            info->memory_bytes = bytes;
    }
}

} // namespace property
