// One loop under `auto`, in made-up time.
#pragma once

#include "builtin.h"
#include "nominal.h"
#include "support/catch.hpp"
#include "support/machine.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numeric>

namespace loop_test
{

using Shares = std::vector<double>;

// One loop, with the test in the runtime's place. A pass starts when the last has ended.
class Loop
{
  public:
    // `seconds` is what each worker would take for a whole pass.
    Loop(int cores, const std::vector<double> &whole, int64_t slices = 4000)
        : seconds(whole),
          machine_(test::made_up_machine(cores, std::vector<int>(whole.size() - cores, 8))),
          state_(yk_sched_auto.state_size), unfinished_(whole.size()), holder_(slices, -1)
    {
        capacity.assign(whole.size(), slices);
        for (int device = 0; device < machine_->device_count; device++) {
            machine_->devices[device].info.seconds_per_byte = seconds_per_byte;
            workers_.push_back(&machine_->devices[device].info);
        }
        info.kernel_name = "made up";
        info.worker_count = machine_->device_count;
        info.workers = workers_.data();
        info.cpu_lanes = machine_->cpu_lanes;
        info.host_allowed = cores > 0;
        info.ratio = -1;
        info.slices = info.iterations = slices;
        info.capacity = capacity.data();
        info.unfinished = unfinished_.data();
    }

    ~Loop()
    {
        yk_sched_auto.finish(state_.data());
    }

    Loop(const Loop &) = delete;
    Loop &operator=(const Loop &) = delete;

    // Gives the part of the slices that each worker's own device had.
    Shares pass()
    {
        const double start = info.now;
        std::vector<bool> handed_out(holder_.size());
        shares.assign(seconds.size(), 0);
        chunks.clear();
        for (int index = 0; std::count(handed_out.begin(), handed_out.end(), false) > 0;) {
            yk_round round = {
                YK_BOX({0, info.slices}), 0, passes_, index, false, nullptr, 0, 0, false};
            REQUIRE(yk_sched_auto.split(state_.data(), &info, &round) == YK_OK);
            for (int chunk = 0; chunk < round.chunk_count; chunk++)
                begin(round.chunks[chunk], handed_out);
            std::free(round.chunks);
            index += round.chunk_count > 0;
            if (round.chunk_count == 0)
                end_first();
        }
        while (!running_.empty())
            end_first();
        passes_++;
        took = info.now - start;
        return shares;
    }

    Shares after(int passes)
    {
        while (passes-- > 1)
            pass();
        return pass();
    }

    // If the work could be shared perfectly, and for nothing.
    double ideal() const
    {
        return 1 / std::accumulate(seconds.begin(), seconds.end(), 0.0,
                                   [](double sum, double each) { return sum + 1 / each; });
    }

    void reads_from(Loop &supplier, double slice_bytes)
    {
        supplier_ = {supplier.state_.data(), slice_bytes};
        info.suppliers = &supplier_;
        info.supplier_count = 1;
    }

    void reads_across(Loop &supplier, double bytes, bool whole = false)
    {
        cross_supplier_ = {supplier.state_.data(), bytes, whole};
        info.cross_suppliers = &cross_supplier_;
        info.cross_supplier_count = 1;
    }

    // Makes the accelerators so many times as fast as a core by their lanes, and declares a cost
    // that would take a core `core_seconds`.
    void declare(double core_seconds, double accelerator_speed)
    {
        for (int device = machine_->core_count; device < machine_->device_count; device++)
            machine_->devices[device].info.lanes = int(
                accelerator_speed * info.cpu_lanes * YK_CORE_FLOP_PER_LANE / YK_GPU_FLOP_PER_LANE);
        info.cost = {core_seconds * info.cpu_lanes * YK_CORE_FLOP_PER_LANE, 0, INFINITY};
        info.slice_cost = {info.cost.flop / double(info.slices), 0, INFINITY};
    }

    void remember(Loop &earlier)
    {
        std::vector<double> values(4096);
        values.resize(
            yk_sched_auto.save(earlier.state_.data(), &earlier.info, values.data(), values.size()));
        recall(values);
    }

    void recall(const std::vector<double> &values)
    {
        yk_sched_auto.restore(state_.data(), &info, values.data(), values.size());
    }

    static constexpr double seconds_per_byte = 1e-9;
    std::vector<double> seconds;
    std::vector<int64_t> capacity;
    std::function<double(double)> cost_before = [](double position) { return position; };
    std::function<double()> noise = [] { return 1.0; };
    double launch = 0, exchange = 0; // an accelerator's
    yk_loop_info info = {};
    // These are of the last pass.
    Shares shares;
    std::vector<yk_chunk> chunks;
    double took = 0;

  private:
    void begin(const yk_chunk &chunk, std::vector<bool> &handed_out)
    {
        const yk_span span = chunk.box.axis[0];
        const bool accelerated = workers_.at(chunk.worker)->kind != YK_CPU && !chunk.on_host;
        const auto slices = double(info.slices);
        yk_timing timing = {chunk,       0, accelerated ? exchange : 0, 0, 0, 0, passes_,
                            info.slices, {}};
        bool twice = false;
        for (int64_t slice = span.begin; slice < span.end; slice++) {
            twice = twice || handed_out.at(slice);
            handed_out.at(slice) = true;
            if (accelerated && holder_[slice] != chunk.worker)
                timing.moving_bytes += info.slice_bytes_read;
            holder_[slice] = accelerated ? chunk.worker : -1;
        }
        REQUIRE_FALSE(twice);
        timing.moving_seconds = timing.moving_bytes * seconds_per_byte;
        timing.seconds = noise() * seconds[chunk.on_host ? 0 : chunk.worker] *
                             (cost_before(double(span.end) / slices) -
                              cost_before(double(span.begin) / slices)) +
                         (accelerated ? launch + exchange : 0);
        double start = info.now;
        for (const auto &[end, other] : running_)
            start = other.chunk.worker == chunk.worker ? std::max(start, end) : start;
        running_.emplace_back(start + timing.seconds + timing.moving_seconds, timing);
        unfinished_[chunk.worker]++;
        shares[chunk.worker] += chunk.on_host ? 0 : double(span.end - span.begin) / slices;
        chunks.push_back(chunk);
    }

    void end_first()
    {
        REQUIRE_FALSE(running_.empty());
        const auto first =
            std::min_element(running_.begin(), running_.end(),
                             [](const auto &a, const auto &b) { return a.first < b.first; });
        info.now = first->first;
        unfinished_[first->second.chunk.worker]--;
        yk_sched_auto.observe(state_.data(), &info, &first->second, 1);
        running_.erase(first);
    }

    std::unique_ptr<yk_machine> machine_;
    std::vector<const yk_device_info *> workers_;
    std::vector<int64_t> state_;
    std::vector<int> unfinished_, holder_;
    std::vector<std::pair<double, yk_timing>> running_;
    yk_supplier supplier_ = {};
    yk_cross_supplier cross_supplier_ = {};
    int64_t passes_ = 0;
};

} // namespace loop_test
