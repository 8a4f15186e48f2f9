// Plans loops on a made-up machine. No command runs, and arrays have no memory.
#pragma once

#include "plan/partition/pass.h"
#include "support/catch.hpp"
#include "support/machine.hpp"

#include <list>

namespace test
{

class Planning
{
  public:
    explicit Planning(std::unique_ptr<yk_machine> machine);
    ~Planning();
    Planning(const Planning &) = delete;
    Planning &operator=(const Planning &) = delete;

    // Of doubles, unless it is given 64-bit integers to hold.
    yk_array *array(yk_shape shape, int64_t *integers = nullptr);

    // Plans one pass of a kernel with these kinds of parameter. Worker w gets slices[w] of the
    // split axis.
    yk_status try_pass(const std::vector<yk_param_kind> &kinds, const yk_box &range,
                       const std::vector<yk_arg> &args, const std::vector<int64_t> &slices);
    void pass(const std::vector<yk_param_kind> &kinds, const yk_box &range,
              const std::vector<yk_arg> &args, const std::vector<int64_t> &slices);
    // Gives its run command.
    yk_command *task(const std::vector<yk_param_kind> &kinds, const std::vector<yk_arg> &args);
    void acquire(yk_array *array, const yk_box &box, yk_mode mode);

    // These ask about the latest call.
    std::vector<yk_command *> commands(yk_command_kind kind) const;
    // Each as "from>to box", by memory, sorted.
    std::vector<std::string> copies() const;
    int64_t bytes_moved() const;
    // What the scheduler hears if every command takes a second.
    std::vector<double> timings(double returned_seconds = 0);
    const yk_loop_info &info() const
    {
        return history_->info;
    }

    // Of all tasks, oldest first.
    std::vector<double> paths() const;

    void retire_all();

  private:
    struct Kernel {
        std::vector<yk_param> params;
        yk_kernel_info info;
    };
    yk_kernel_info *kernel_for(const std::vector<yk_param_kind> &kinds, int rank);

    std::unique_ptr<yk_machine> machine_;
    yk_planner planner_;
    yk_histories histories_ = {};
    yk_history *history_ = nullptr;
    std::list<Kernel> kernels_;
    std::list<yk_batch> batches_;
    std::vector<yk_loop *> loops_;
    std::vector<yk_array *> arrays_;
};

// Directly or through other commands.
bool waits_for(const yk_command *command, const yk_command *earlier);

} // namespace test
