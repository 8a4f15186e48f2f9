// A random program, submitted to the runtime and run serially side by side.
#pragma once

#include "property/generator.hpp"
#include "property/interruptions.hpp"
#include "property/schedulers.hpp"
#include "property/settings.hpp"
#include "property/twin.hpp"

namespace property
{

using test::Random;

struct Callback {
    const Access *access;
    const Field *field;
};

inline yk_box box_by_callback(const yk_box *range, void *context)
{
    const auto *callback = static_cast<const Callback *>(context);
    Index first = {}, last = {};
    for (int axis = 0; axis < range->rank; axis++) {
        first.at(axis) = range->axis[axis].begin;
        last.at(axis) = range->axis[axis].end - 1;
    }
    return window_of(*callback->access, *callback->field, first, last);
}

// A loop with its arguments, which can be submitted again with another salt.
struct Submission {
    Loop loop;
    bool as_task, salt_in_scalar;
    bool valid;
    std::array<Callback, ARRAY_PARAMS> callbacks;
    std::vector<yk_arg> args;
};

class Program
{
  public:
    Program(test::Runtime &runtime, uint64_t seed)
        : runtime_(runtime), random_(seed), family_(property_families[seed % PROPERTY_FAMILIES]),
          sum_(runtime.scalar<uint32_t>()), highest_(runtime.scalar<uint32_t>())
    {
        seed_schedulers(seed);
        for (Twin &twin : twins_) {
            fields_.push_back(random_field(random_, family_.array_rank));
            twin.create(runtime_, random_, fields_.back());
        }
    }

    // Returns whether the runtime took it.
    bool submit_at_random()
    {
        // An earlier loop finds its data where the last time left it.
        const bool again = !earlier_.empty() && random_.one_in(3), as_task = random_.one_in(2);
        Submission submission;
        describe(submission,
                 again ? earlier_[random_.below(int(earlier_.size()))]
                       : random_loop(random_, family_.loop_rank, fields_),
                 as_task, false);
        std::vector<Field> scratch = fields_;
        submission.valid = again || run_serially(submission.loop, scratch).valid;
        // The runtime takes a task's iterations on trust, unless it is checking.
        if ((as_task && !submission.valid && setting("YOKE_CHECK", 0) == 0) || !submit(submission))
            return false;
        earlier_.push_back(submission.loop);
        return true;
    }

    // Repeats a few earlier loops, so that they come to be launched from cached plans.
    void repeat_a_stretch()
    {
        if (earlier_.empty())
            return;
        std::vector<Submission> stretch(random_.between(1, 4));
        const bool has_tasks = random_.one_in(2);
        for (Submission &each : stretch)
            describe(each, earlier_[random_.below(int(earlier_.size()))],
                     has_tasks && random_.one_in(2), true);
        const int patience = int(random_.between(4, 60));
        for (int64_t passes = random_.between(5, 60 / int64_t(stretch.size())); passes > 0;
             passes--)
            for (Submission &each : stretch) {
                submit(each);
                if (random_.one_in(patience))
                    cut_window();
            }
    }

    void visit_from_host()
    {
        catch_up();
        const int index = random_.below(int(twins_.size()));
        Twin &twin = twins_.at(index);
        Field &field = fields_[index];
        const std::array<yk_mode, 3> modes = {YK_IN, YK_OUT, YK_INOUT};
        const yk_box box = random_.box_within(field.box);
        switch (random_.below(4)) {
        case 0:
            twin.acquire(random_, field, box, modes.at(random_.below(3)));
            break;
        case 1:
            REQUIRE(test::get<uint32_t>(sum_) == totals_.sum);
            REQUIRE(test::get<uint32_t>(highest_) == totals_.highest);
            break;
        case 2:
            REQUIRE_OK(yk_wait_for_box(twin.array(), box));
            twin.use_returned_memory(random_, field, box);
            break;
        default:
            REQUIRE_OK(yk_wait(runtime_));
            twin.use_returned_memory(random_, field, field.box);
        }
    }

    void finish()
    {
        catch_up();
        for (size_t index = 0; index < twins_.size(); index++)
            twins_.at(index).destroy(random_, fields_[index]);
        REQUIRE(test::get<uint32_t>(sum_) == totals_.sum);
        tables_.insert(tables_.end(), {sum_, highest_});
        for (yk_array *array : tables_)
            REQUIRE_OK(yk_array_destroy(array));
    }

  private:
    struct Accepted {
        Loop loop;
        bool salt_in_scalar;
    };

    // The serial run lags behind, since it would leave the window alone for too long.
    void catch_up()
    {
        for (Accepted &each : accepted_) {
            each.loop.salt = each.salt_in_scalar ? totals_.sum : each.loop.salt;
            totals_ = run_serially(each.loop, fields_);
        }
        accepted_.clear();
    }

    void cut_window()
    {
        if (random_.one_in(2))
            interrupt(runtime_, random_);
        else if (random_.one_in(2))
            visit_from_host();
        else
            submit_at_random();
    }

    // StarPU's own policies place all tasks, so the others can then only split loops.
    const char *pick_scheduler(bool as_task, bool to_be_cached)
    {
        const std::array<const char *, 8> built_in = {"static", "lp", "lp-split", "lp-quick",
                                                      "auto",   "ws", "hpiww",    "icount"};
        const char *ours = to_be_cached ? steady_scheduler : erratic_scheduler;
        const std::string own = yk_runtime_scheduler(runtime_);
        if (own.rfind("starpu:", 0) == 0)
            return as_task || random_.one_in(2) ? nullptr : ours;
        if (to_be_cached && (as_task || random_.one_in(4)))
            return as_task || random_.one_in(2) ? "auto" : "static";
        return random_.one_in(to_be_cached ? 8 : 2) ? built_in.at(random_.below(built_in.size()))
                                                    : ours;
    }

    // No plan is cached for an access function, or for a task with a priority.
    void describe(Submission &made, const Loop &loop, bool as_task, bool to_be_cached)
    {
        made = {loop, as_task, random_.one_in(3), true, {}, {}};
        for (int param = 0; param < ARRAY_PARAMS; param++)
            made.args.push_back(argument_for(made.loop, param, made.callbacks.at(param),
                                             random_.one_in(to_be_cached ? 20 : 2)));
        made.args.insert(made.args.end(),
                         {yk_all(table_for(loop)), yk_all(sum_), yk_int(loop.colour),
                          yk_int(loop.updating), yk_scratch(1), yk_all(sum_), yk_all(highest_),
                          yk_steps(loop.steps), yk_split_axis(random_.below(family_.loop_rank)),
                          yk_sched(pick_scheduler(as_task, to_be_cached)),
                          yk_priority(to_be_cached ? 0 : random_.below(3)),
                          yk_target(random_.one_in(2) ? YK_CPU : YK_OPENCL)});
    }

    // Returns whether the runtime took it.
    bool submit(Submission &submission)
    {
        constexpr int salt_arg = ARRAY_PARAMS + 1;
        Loop &loop = submission.loop;
        loop.salt = random_.bits();
        if (!submission.salt_in_scalar)
            submission.args[salt_arg] = yk_uint(loop.salt);
        const yk_status status = (submission.as_task ? yk_task : yk_for)(
            runtime_, loop.updating ? family_.updating : family_.overwriting, loop.range,
            int(submission.args.size()), submission.args.data());
        const std::string refusal = status == YK_OK ? "" : yk_error_message();
        // A loop's accesses may get it refused though it is valid, but its checked run must not.
        if (status == YK_ERROR_ACCESS && submission.valid)
            REQUIRE_THAT(refusal, !Mentions("iteration (") && !Mentions("one of the") &&
                                      !Mentions("unwritten"));
        if (status == YK_ERROR_ACCESS ||
            (status == YK_ERROR_MEMORY && setting("TEST_DEVICE_BYTES", 0) != 0))
            return false;
        REQUIRE_OK(status);
        REQUIRE(submission.valid);
        accepted_.push_back({loop, submission.salt_in_scalar});
        if (setting("TEST_LOCKSTEP", 0) != 0)
            REQUIRE_OK(yk_wait_without_copying(runtime_));
        return true;
    }

    yk_arg argument_for(const Loop &loop, int param, Callback &callback, bool wants_callback)
    {
        const Access &access = loop.accesses.at(param);
        const Field &field = fields_[access.field];
        yk_arg arg = yk_map(twins_.at(access.field).array(), field.box.rank, access.axes.data());
        // A callback's box has no halo and no images. It is checked only where the split cuts, so
        // it serves for the output only in loops that are safe whatever their split.
        bool plain = yk_box_volume(&loop.range) > 0 &&
                     (loop.colour != NO_COLOUR ? param != OUTPUT
                                               : access.field != loop.accesses[OUTPUT].field);
        for (int axis = 0; axis < field.box.rank; axis++)
            plain = plain && !field.periodic.at(axis) && !access.axes.at(axis).halo_before &&
                    !access.axes.at(axis).halo_after;
        callback = {&access, &field};
        if (plain && wants_callback)
            arg = yk_custom(arg.array, box_by_callback, &callback);
        arg.flags = access.flags;
        return arg;
    }

    yk_array *table_for(const Loop &loop)
    {
        yk_array *table = nullptr;
        yk_view view;
        REQUIRE_OK(yk_array_create(runtime_, &table, YK_I64,
                                   YK_SHAPE(ARRAY_PARAMS, family_.array_rank, COLUMNS)));
        REQUIRE_OK(yk_array_acquire(table, nullptr, YK_OUT, &view));
        auto *row = static_cast<int64_t *>(view.data);
        for (const Access &access : loop.accesses)
            for (int axis = 0; axis < family_.array_rank; axis++) {
                const Field &field = fields_[access.field];
                const yk_axis &map = access.axes.at(axis);
                const yk_span span = window_of(access, field, {}, {}).axis[axis];
                const bool follows = map.kind == YK_AXIS_FOLLOW;
                const std::array<int64_t, COLUMNS> columns = {map.loop_axis,
                                                              map.scale,
                                                              follows ? map.low : span.begin,
                                                              follows ? map.high : span.end - 1,
                                                              follows ? map.divisor : 1,
                                                              map.halo_before,
                                                              map.halo_after,
                                                              field.box.axis[axis].end,
                                                              field.periodic.at(axis),
                                                              !(access.flags & YK_WITHOUT_CORNERS)};
                row = std::copy(columns.begin(), columns.end(), row);
            }
        REQUIRE_OK(yk_array_release(table, &view));
        tables_.push_back(table);
        return table;
    }

    test::Runtime &runtime_;
    Random random_;
    const property_family &family_;
    yk_array *sum_, *highest_;
    Totals totals_ = {0, 0, true};
    std::vector<Loop> earlier_;
    std::vector<Accepted> accepted_; // and not yet run serially
    std::vector<Field> fields_;
    std::array<Twin, 5> twins_;
    std::vector<yk_array *> tables_;
};

constexpr int submissions_per_program = 30;

// Gives the number of submissions that the runtime took, repeats aside. The seed picks the kernels,
// modulo their number. The program is left in `program`, since a failure leaves its memory with the
// runtime.
inline uint64_t run_program(test::Runtime &runtime, uint64_t seed,
                            std::unique_ptr<Program> &program)
{
    CAPTURE(seed);
    program = std::make_unique<Program>(runtime, seed);
    Random pace(seed);
    uint64_t accepted = 0;
    for (int submission = 0; submission < submissions_per_program; submission++) {
        CAPTURE(submission);
        accepted += program->submit_at_random();
        if (pace.one_in(submissions_per_program))
            program->repeat_a_stretch();
        if (pace.one_in(5))
            program->visit_from_host();
    }
    program->finish();
    return accepted;
}

} // namespace property
