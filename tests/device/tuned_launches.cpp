// Tuning on a real device, through the public calls.
#include "support/runtime.hpp"

#include <cstdlib>
#include <filesystem>
#include <set>
#include <utility>

namespace
{

// The generated program defines these two names, so on a device the body sees its group's shape.
int yk_local_size()
{
    return 0;
}

int yk_extent(int /*axis*/)
{
    return 0;
}

using Shape = std::pair<int32_t, int32_t>;
constexpr Shape default_shape = {2, 2}, fastest = {8, 2};
constexpr int64_t rows = 37, columns = 50;
constexpr int whole_contest = 1 + 3 * 3;

// Every shape but one has a hundred times the work.
YK_KERNEL(tell_shape, (i, j),
          ((out, uint32_t, noise), (max, int32_t, size), (max, int32_t, width),
           (sum, int64_t, checksum)),
          {
              uint32_t x = (uint32_t)j;
              const int trips = yk_local_size() == 8 && yk_extent(0) == 2 ? 50 : 5000;
              for (int n = 0; n < trips; n++)
                  x = x * x + 1U;
              YK_AT(noise, i, j) = x;
              YK_REDUCE(size, yk_local_size());
              YK_REDUCE(width, (int32_t)yk_extent(0));
              checksum += i * 1000 + j;
          })

// Two candidate sizes, and a history of its own.
struct Setting {
    std::filesystem::path cache;

    Setting()
    {
        std::string folder = std::filesystem::temp_directory_path() / "yoke-tuning-XXXXXX";
        REQUIRE(mkdtemp(folder.data()) != nullptr);
        cache = folder;
        setenv("XDG_CACHE_HOME", folder.c_str(), 1);
        setenv("YOKE_OPENCL_GROUP", "2,8", 1);
        setenv("YOKE_CUDA_GROUP", "2,8", 1);
        setenv("YOKE_HISTORY", "1", 1);
        setenv("YOKE_COMPILE", "off", 1); // so that there is one contest
        unsetenv("YOKE_REPRODUCIBLE");
    }

    ~Setting()
    {
        unsetenv("YOKE_COMPILE");
        std::error_code ignored;
        std::filesystem::remove_all(cache, ignored);
    }
};

// The shape of each launch in a runtime of its own.
std::vector<Shape> run(int launches)
{
    std::vector<uint32_t> data(rows * columns);
    test::Runtime runtime("static");
    yk_array *noise = runtime.wrap(data, YK_SHAPE(rows, columns));
    yk_array *size = runtime.scalar<int32_t>(), *width = runtime.scalar<int32_t>();
    yk_array *checksum = runtime.scalar<int64_t>();
    std::vector<Shape> shapes;
    for (int launch = 0; launch < launches; launch++) {
        REQUIRE_OK(YK_FOR(runtime, &tell_shape, YK_BOX({0, rows}, {0, columns}), yk_own(noise),
                          yk_all(size), yk_all(width), yk_all(checksum)));
        shapes.emplace_back(test::get<int32_t>(size), test::get<int32_t>(width));
        CHECK(test::get<int64_t>(checksum) ==
              rows * columns * ((rows - 1) * 1000 + columns - 1) / 2);
    }
    CHECK(yk_device_usage(runtime, 0)->builds == 1);
    return shapes;
}

} // namespace

TEST_CASE_METHOD(Setting, "a second runtime starts with the shape that the first found", "[tuned]")
{
    const std::vector<Shape> first = run(whole_contest + 2);
    CHECK(first.front() == default_shape);
    CHECK(std::set<Shape>(first.begin(), first.end()) == std::set<Shape>{{2, 2}, {8, 8}, {8, 2}});
    CHECK(first[whole_contest] == fastest);
    CHECK(first.back() == fastest);
    CHECK(run(3) == std::vector<Shape>(3, fastest));

    setenv("YOKE_HISTORY", "0", 1);
    CHECK(run(1).front() == default_shape);
}

TEST_CASE_METHOD(Setting, "a reproducible loop keeps the default shape", "[tuned]")
{
    REQUIRE(run(whole_contest + 1).back() == fastest);
    setenv("YOKE_REPRODUCIBLE", "1", 1);
    CHECK(run(4) == std::vector<Shape>(4, default_shape));
}

TEST_CASE_METHOD(Setting, "a bad list of group sizes is refused by its variable's name", "[tuned]")
{
    setenv("YOKE_OPENCL_GROUP", "4,6", 1);
    setenv("YOKE_CUDA_GROUP", "4,6", 1);
    const std::string devices = test::suite_devices();
    yk_config config = YK_CONFIG_INIT;
    config.devices = devices.c_str();
    yk_runtime *runtime = nullptr;
    CHECK(yk_init(&runtime, &config) == YK_ERROR_ARGUMENT);
    CHECK(std::string(yk_error_message()).find("_GROUP: '4,6'") != std::string::npos);
}
