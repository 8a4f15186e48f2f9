// How a test reaches the stand-in's functions.
#pragma once

#include "counts.hpp"
#include "support/catch.hpp"

#include <dlfcn.h>

template <class Function> Function *find(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    REQUIRE(function != nullptr);
    return reinterpret_cast<Function *>(function);
}

inline StandInCounts counts()
{
    StandInCounts now{};
    find<decltype(stand_in_count)>("stand_in_count")(&now);
    return now;
}
