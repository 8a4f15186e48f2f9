// What a steady loop costs the thread that submits it, among 120 cores and 8 devices. They are
// threads and OpenCL devices that share this machine's cores, so only that thread's processor time
// counts.
#include "command.hpp"
#include "jacobi.hpp"
#include "measure.hpp"

#include <cstdio>
#include <ctime>
#include <stdexcept>

namespace bench
{
namespace
{

double seconds_of_this_thread()
{
    timespec now = {};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

// Under `static`, every worker has a chunk of every sweep.
void print_cost(const Command &command)
{
    constexpr int sweeps = 1000;
    JacobiFields fields(512);
    fields.milliseconds_on(start_yoke("cpu:1"), sweeps);
    yk_config config = YK_CONFIG_INIT;
    config.devices = "cpu:120,opencl:8";
    config.scheduler = "static";
    config.ratio = 120.0 / 128;
    yk_runtime *started = nullptr;
    if (yk_init(&started, &config) != YK_OK) {
        std::fprintf(stderr, "The row of many workers is left out: %s\n", yk_error_message());
        return;
    }
    const Runtime runtime(started, yk_shutdown);
    const std::function<void()> work = fields.sweeps_on(runtime, sweeps);
    fields.milliseconds_for(work);
    std::vector<double> microseconds;
    for (int round = 0; round < (command.pairs + 2) / 3; round++)
        fields.milliseconds_for([&] {
            const double start = seconds_of_this_thread();
            work();
            microseconds.push_back(1e6 * (seconds_of_this_thread() - start) / sweeps);
        });
    for (int device = 0; device < yk_device_count(started); device++)
        if (yk_device_usage(started, device)->iterations == 0)
            throw std::runtime_error("a worker had no part in the sweeps");
    print_row("A steady loop's cost to its caller, on 120 cores and 8 devices", "under 10 µs",
              formatted("%.1f µs", median(microseconds)), median(microseconds) < 10);
}

} // namespace
} // namespace bench

int main(int argc, char **argv)
{
    return bench::run_command(argc, argv, {15, {"many-workers"}}, bench::print_cost);
}
