// Random stretches of sweeps, repeated with changing values, must give what a serial run gives. The
// kernels are so short that most run from cached plans, and the cache is said to be so small that
// many are tiled. TEST_PROGRAMS and TEST_SEED choose how many programs and which.
#include "property/interruptions.hpp"
#include "property/schedulers.hpp"
#include "property/settings.hpp"
#include "property/sweep.hpp"
#include "property/twin.hpp"

#include <memory>
#include <utility>

using namespace property;
using test::Random;

namespace
{

constexpr int cache_bytes = 1500;

// What a stretch is made of.
enum class Style {
    PLAIN,     // stencil loops under `auto`, which may be tiled
    TASKS,     // tiny tasks, with a few loops among them
    SCATTERED, // small boxes all over the fields, each written in some memory
    MIXED
};

class Program
{
  public:
    // `may_refuse` says that the devices may be too small for a submission.
    Program(test::Runtime &runtime, uint64_t seed, bool may_refuse)
        : runtime_(runtime), random_(seed), may_refuse_(may_refuse), rows_(random_.between(5, 200)),
          columns_(random_.one_in(4) ? random_.between(1, 30) : 5), periodic_(random_.one_in(3))
    {
        seed_schedulers(seed);
        for (int index = 0; index <= grids; index++) {
            Field &field = values_.fields.at(index);
            field.box =
                index < grids ? YK_BOX({0, rows_}, {0, columns_}) : YK_BOX({0, 2 * rows_ + 2});
            field.periodic = {periodic_ && index < grids};
            field.values.resize(yk_box_volume(&field.box));
            create_twin(index);
        }
        for (yk_array *&total : arrays_.totals)
            total = runtime.scalar<uint32_t>();
        values_.starts.resize(rows_ + 1);
        REQUIRE_OK(yk_array_create(runtime, &arrays_.starts, YK_I32, YK_SHAPE(rows_ + 1)));
        submit(random_sweep(Kind::NEW_STARTS, Style::MIXED));
    }

    // Gives the number of sweeps that ran.
    uint64_t run(Style usual, int most_sweeps)
    {
        std::array<std::vector<Sweep>, 2> stretches = {
            random_stretch(usual, most_sweeps),
            random_stretch(random_.one_in(2) ? usual : Style(random_.below(4)), most_sweeps)};
        for (int phase = 0; phase < 4; phase++) {
            std::vector<Sweep> &stretch = stretches.at(random_.below(2));
            const int64_t passes = random_.between(2, 4 + 150 / int64_t(stretch.size()));
            if (!may_refuse_ && random_.one_in(5))
                replay(stretch, passes);
            else
                repeat(stretch, passes);
        }
        catch_up();
        for (int index = 0; index <= grids; index++)
            twins_.at(index).destroy(random_, values_.fields.at(index));
        compare_totals();
        for (yk_array *array : {arrays_.totals[0], arrays_.totals[1], arrays_.starts})
            REQUIRE_OK(yk_array_destroy(array));
        return sweeps_run_;
    }

  private:
    // ---- Making sweeps ----

    const char *random_scheduler(Style style, bool as_task)
    {
        const std::array<const char *, 8> all = {
            steady_scheduler, steady_scheduler, steady_scheduler, "auto", "static", "lp", "box",
            erratic_scheduler};
        if (style == Style::SCATTERED)
            return steady_scheduler;
        if (style == Style::PLAIN || (as_task && (style == Style::TASKS || random_.one_in(2))))
            return "auto";
        return all.at(random_.below(style == Style::TASKS ? 5 : int(all.size())));
    }

    yk_box random_range(const Sweep &sweep, Style style)
    {
        if (sweep.kind == Kind::NEW_STARTS)
            return YK_BOX({0, rows_ + 1});
        yk_box range = YK_BOX(
            {periodic_ ? 0 : sweep.above, periodic_ ? rows_ : rows_ - sweep.below}, {0, columns_});
        if (sweep.as_task || style == Style::SCATTERED || random_.one_in(4))
            range = random_.box_within(range);
        for (int axis = 0; style == Style::SCATTERED && axis < range.rank; axis++)
            range.axis[axis].end = std::min(range.axis[axis].end, range.axis[axis].begin + 3);
        if (style == Style::MIXED && random_.one_in(20))
            range.axis[0].end = range.axis[0].begin;
        return range;
    }

    Sweep random_sweep(Kind kind, Style style)
    {
        Sweep sweep = {};
        sweep.kind = kind;
        sweep.from = random_.below(grids);
        sweep.to = (sweep.from + 1 + random_.below(grids - 1)) % grids;
        sweep.above = random_.below(3);
        sweep.below = random_.below(3);
        sweep.as_task = kind == Kind::STENCIL &&
                        (style == Style::TASKS ? !random_.one_in(8)
                                               : style == Style::MIXED && random_.one_in(3));
        sweep.sum_scalar = random_.one_in(3) ? random_.below(scalars) : no_scalar;
        sweep.accumulates = random_.one_in(3);
        sweep.salt_scalar =
            random_.one_in(style == Style::PLAIN ? 12 : 3) ? random_.below(scalars) : no_scalar;
        sweep.scheduler = random_scheduler(style, sweep.as_task);
        sweep.range = random_range(sweep, style);
        sweep.delay = style == Style::PLAIN ? 5 * (yk_device_count(runtime_) - 1) : 0;
        return sweep;
    }

    Kind random_kind(Style style)
    {
        if (style != Style::MIXED || !random_.one_in(3))
            return Kind::STENCIL;
        return random_.one_in(3) ? (random_.one_in(2) ? Kind::CALL : Kind::NEW_STARTS)
                                 : Kind::SPARSE;
    }

    std::vector<Sweep> random_stretch(Style style, int most_sweeps)
    {
        const int usual = style == Style::SCATTERED ? 120 : random_.one_in(2) ? 5 : 40;
        std::vector<Sweep> stretch(random_.between(1, random_.one_in(20) ? most_sweeps : usual));
        for (Sweep &sweep : stretch)
            sweep = random_sweep(random_kind(style), style);
        return stretch;
    }

    // ---- Submitting ----

    void submit(Sweep sweep)
    {
        sweep.salt = random_.bits();
        const yk_status status = property::submit(runtime_, sweep, arrays_);
        if (status == YK_ERROR_MEMORY && may_refuse_)
            return;
        REQUIRE_OK(status);
        accepted_.push_back(sweep);
    }

    void repeat(const std::vector<Sweep> &stretch, int64_t passes)
    {
        const int patience = random_.one_in(2) ? 200 : int(random_.between(3, 40));
        for (; passes > 0; passes--)
            for (const Sweep &sweep : stretch) {
                submit(sweep);
                if (random_.one_in(patience))
                    cut_window(true);
            }
    }

    void replay(const std::vector<Sweep> &stretch, int64_t passes)
    {
        yk_sequence *sequence = nullptr;
        catch_up();
        REQUIRE_OK(yk_record_begin(runtime_));
        for (const Sweep &sweep : stretch)
            submit(sweep);
        REQUIRE_OK(yk_record_end(runtime_, &sequence));
        const std::vector<Sweep> recorded = std::exchange(accepted_, {});
        for (; passes > 0; passes--) {
            REQUIRE_OK(yk_replay(sequence));
            accepted_.insert(accepted_.end(), recorded.begin(), recorded.end());
            if (random_.one_in(4))
                cut_window(false);
        }
        REQUIRE_OK(yk_sequence_destroy(sequence));
    }

    // ---- The host's part ----

    // The serial run lags behind, since it would leave the window alone for too long.
    void catch_up()
    {
        for (const Sweep &sweep : accepted_)
            run_serially(sweep, values_);
        sweeps_run_ += accepted_.size();
        accepted_.clear();
    }

    void create_twin(int index)
    {
        twins_.at(index).create(runtime_, random_, values_.fields.at(index));
        arrays_.fields.at(index) = twins_.at(index).array();
    }

    void compare_totals()
    {
        for (int index = 0; index < scalars; index++)
            REQUIRE(test::get<uint32_t>(arrays_.totals.at(index)) == values_.totals.at(index));
    }

    void cut_window(bool may_destroy)
    {
        if (random_.one_in(2))
            interrupt(runtime_, random_);
        else if (random_.one_in(3))
            submit(random_sweep(Kind(random_.below(4)), Style::MIXED));
        else
            visit_from_host(may_destroy);
    }

    void visit_from_host(bool may_destroy)
    {
        catch_up();
        const int index = random_.below(grids + 1), scalar = random_.below(scalars);
        Twin &twin = twins_.at(index);
        Field &field = values_.fields.at(index);
        const yk_box box = random_.box_within(field.box);
        switch (random_.below(may_destroy ? 7 : 6)) {
        case 0:
            compare_totals();
            break;
        case 1:
            values_.totals.at(scalar) = random_.bits();
            REQUIRE_OK(yk_scalar_set(arrays_.totals.at(scalar), &values_.totals.at(scalar)));
            break;
        case 2:
            REQUIRE_OK(yk_wait(runtime_));
            twin.use_returned_memory(random_, field, field.box);
            break;
        case 3:
            REQUIRE_OK(yk_wait_for_box(twin.array(), box));
            twin.use_returned_memory(random_, field, box);
            break;
        case 6:
            twin.destroy(random_, field);
            create_twin(index);
            break;
        default:
            twin.acquire(random_, field, box, yk_mode(random_.between(YK_IN, YK_INOUT)));
        }
    }

    test::Runtime &runtime_;
    Random random_;
    bool may_refuse_;
    int64_t rows_, columns_;
    bool periodic_;
    uint64_t sweeps_run_ = 0;
    std::vector<Sweep> accepted_; // and not yet run serially
    SweptValues values_ = {};
    SweptArrays arrays_ = {};
    std::array<Twin, grids + 1> twins_;
};

// Gives the launches for each sweep.
double run_programs(const std::string &devices, uint64_t count)
{
    std::unique_ptr<Program> program; // outlives the runtime, which writes to its memory
    trace_if_asked();
    setenv("YOKE_CACHE_BYTES", std::to_string(cache_bytes).c_str(), 1);
    test::Runtime runtime(nullptr, devices);
    unsetenv("YOKE_CACHE_BYTES");
    const yk_device_info last = *yk_device_describe(runtime, yk_device_count(runtime) - 1);
    // A rank that is refused for want of memory ends the run.
    const bool may_shrink = last.kind != YK_CPU && yk_rank_count(runtime) == 1;
    uint64_t sweeps = 0, launches = 0;
    for (uint64_t seed = setting("TEST_SEED", 0); count-- > 0; seed++) {
        CAPTURE(devices, seed);
        const bool shrinks = may_shrink && seed % 3 == 2;
        set_device_bytes(runtime, shrinks ? Random(~seed).between(1000, 12000) : last.memory_bytes);
        program = std::make_unique<Program>(runtime, seed, shrinks);
        sweeps += program->run(Style(seed % 4), 200);
        REQUIRE_OK(yk_wait(runtime));
    }
    for (int device = 0; device < yk_device_count(runtime); device++)
        launches += yk_device_usage(runtime, device)->launches;
    // With several ranks, every pass is planned by itself.
    if (yk_rank_count(runtime) == 1)
        CHECK(cached_steady_passes() > 0);
    return double(launches) / double(sweeps);
}

} // namespace

TEST_CASE("repeated sweeps match a serial run on the suite's devices", "[repeats]")
{
    CHECK(run_programs(test::suite_devices(), setting("TEST_PROGRAMS", 60)) > 0);
}
