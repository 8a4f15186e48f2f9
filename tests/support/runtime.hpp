// A runtime for one test, on the devices that the suite forces.
#pragma once

#include "support/catch.hpp"

#include <yoke.h>

#include <string>
#include <vector>

// Requires success, and shows Yoke's message otherwise.
#define REQUIRE_OK(...) REQUIRE(test::outcome(__VA_ARGS__) == "success")

namespace test
{

std::string outcome(yk_status status);

// TEST_DEVICES, or two cores.
std::string suite_devices();

template <class T> constexpr yk_type type_of()
{
    return YK_TYPE_OF_(T);
}

// Declare it after the memory that it wraps: shutting down writes to that memory.
class Runtime
{
  public:
    explicit Runtime(const char *scheduler = nullptr, const std::string &devices = suite_devices());
    explicit Runtime(const yk_config &config);
    ~Runtime();
    Runtime(const Runtime &) = delete;
    Runtime &operator=(const Runtime &) = delete;

    operator yk_runtime *() const
    {
        return runtime_;
    }

    template <class T> yk_array *wrap(std::vector<T> &data, yk_shape shape)
    {
        yk_array *array = nullptr;
        REQUIRE_OK(yk_array_wrap(runtime_, &array, data.data(), type_of<T>(), shape));
        return array;
    }

    template <class T> yk_array *wrap(std::vector<T> &data)
    {
        return wrap(data, YK_SHAPE(data.size()));
    }

    template <class T> yk_array *scalar()
    {
        yk_array *array = nullptr;
        REQUIRE_OK(yk_scalar_create(runtime_, &array, type_of<T>()));
        return array;
    }

  private:
    yk_runtime *runtime_ = nullptr;
};

template <class T> T get(yk_array *scalar)
{
    T value{};
    REQUIRE(yk_array_type(scalar) == type_of<T>());
    REQUIRE_OK(yk_scalar_get(scalar, &value));
    return value;
}

} // namespace test
