// Plans loops on a made-up machine, and takes each command through the coherence protocol as the
// executor would. No kernel runs, arrays have no memory, and commands stay until they are retired.
#pragma once

#include "plan/memory/coherence.h"
#include "plan/partition/pass.h"
#include "plan/submission.h"
#include "support/catch.hpp"
#include "support/machine.hpp"

#include <list>

namespace test
{

constexpr yk_param_kind in = YK_PARAM_IN, out = YK_PARAM_OUT, inout = YK_PARAM_INOUT;
// Stands for an atomic_add parameter.
constexpr auto atomic = yk_param_kind(YK_PARAM_ARRAY_REDUCTION + 1);
using Copies = std::vector<std::string>;
using Slices = std::vector<int64_t>;

// Stands in for the accelerators' drivers, all together.
struct Driver {
    int64_t limit = INT64_MAX; // it refuses to hold more bytes
    int64_t bytes = 0, most_bytes = 0;
    int allocations = 0, frees = 0; // in the latest call
};

class Planning
{
  public:
    explicit Planning(std::unique_ptr<yk_machine> machine);
    ~Planning();
    Planning(const Planning &) = delete;
    Planning &operator=(const Planning &) = delete;

    // Of doubles, unless it is given 64-bit integers to hold.
    yk_array *array(yk_shape shape, int64_t *integers = nullptr);

    // A checked loop that is not planned, and is kept until `retire_all`.
    yk_submission submission(const std::vector<yk_param_kind> &kinds, const yk_box &range,
                             const std::vector<yk_arg> &args, const yk_options &options);

    // Plans one pass of a kernel with these kinds of parameter. Worker w gets slices[w] of the
    // split axis.
    yk_status try_pass(const std::vector<yk_param_kind> &kinds, const yk_box &range,
                       const std::vector<yk_arg> &args, const std::vector<int64_t> &slices);
    void pass(const std::vector<yk_param_kind> &kinds, const yk_box &range,
              const std::vector<yk_arg> &args, const std::vector<int64_t> &slices);
    // Plans every round of a pass under the loop's own scheduler, and reports to that scheduler
    // that each run took `seconds(run)`. Gives the runs.
    std::vector<const yk_command *> scheduled_pass(const yk_submission &submission,
                                                   double (*seconds)(const yk_run &));
    // Places the task on that worker, and gives its run command.
    yk_command *task(const std::vector<yk_param_kind> &kinds, const std::vector<yk_arg> &args,
                     int worker = 0);
    void acquire(yk_array *array, const yk_box &box, yk_mode mode);

    // These ask about the latest call.
    std::vector<yk_command *> commands(yk_command_kind kind) const;
    // Each as "from>to box", by memory, sorted.
    Copies copies() const;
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

    const yk_machine *machine() const
    {
        return machine_.get();
    }

    Driver driver;

  private:
    struct Kernel {
        std::vector<yk_param> params;
        yk_kernel_info info;
    };
    yk_kernel_info *kernel_for(const std::vector<yk_param_kind> &kinds, int rank);
    yk_status add_loop(const std::vector<yk_param_kind> &kinds, const yk_box &range,
                       const std::vector<yk_arg> &args, const yk_options &options);
    yk_batch *add_batch();
    yk_status execute(yk_command *command);
    yk_status execute_latest();
    void finish_copies(const yk_command *command, size_t *finished);
    std::vector<const yk_copy *> latest_copies() const;

    std::unique_ptr<yk_machine> machine_;
    yk_planner planner_ = {};
    yk_memories memories_ = {};
    int task_worker_ = 0;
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
