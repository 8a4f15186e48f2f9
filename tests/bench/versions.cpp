#include "versions.hpp"

#include <yoke.h>

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace bench
{
namespace
{

bool only_bodies = false, ran_version = false;

bool is_cpu_version(const yk_part &part)
{
    return part.kind == YK_PART_CPU;
}

struct Copy {
    std::string name;
    std::vector<yk_part> parts;
    yk_kernel kernel;
};

// The name must be new, since rates are remembered by it.
const yk_kernel *without_cpu_version(const yk_kernel *kernel)
{
    static std::map<const yk_kernel *, Copy> copies;
    Copy &copy = copies[kernel];
    if (copy.parts.empty()) {
        copy.name = std::string(kernel->name) + "_body";
        std::remove_copy_if(kernel->parts, kernel->parts + kernel->part_count,
                            std::back_inserter(copy.parts), is_cpu_version);
        copy.kernel = *kernel;
        copy.kernel.name = copy.name.c_str();
        copy.kernel.parts = copy.parts.data();
        copy.kernel.part_count = static_cast<int>(copy.parts.size());
    }
    return &copy.kernel;
}

const yk_kernel *kernel_to_run(const yk_kernel *kernel)
{
    if (std::none_of(kernel->parts, kernel->parts + kernel->part_count, is_cpu_version))
        return kernel;
    if (only_bodies)
        return without_cpu_version(kernel);
    ran_version = true;
    return kernel;
}

} // namespace

void watch_kernels(bool bodies_only)
{
    only_bodies = bodies_only;
    ran_version = false;
}

bool ran_hand_written_version()
{
    return ran_version;
}

} // namespace bench

yk_status yk_for(yk_runtime *runtime, const yk_kernel *kernel, yk_box range, int arg_count,
                 const yk_arg *args)
{
    static const auto submit = reinterpret_cast<decltype(yk_for) *>(dlsym(RTLD_NEXT, "yk_for"));
    return submit(runtime, bench::kernel_to_run(kernel), range, arg_count, args);
}
