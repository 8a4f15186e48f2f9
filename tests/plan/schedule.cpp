// Cached plans of random windows. Tiling, list scheduling and the removal of implied links must
// leave every pair of conflicting commands in order.
#include "plan/plan.h"
#include "plan/planning.hpp"
#include "plan/tiling/trapezoids.h"
#include "region/periodic.h"
#include "support/random.hpp"

#include <set>
#include <yoke.h>

using namespace test;

namespace
{

constexpr int64_t rows = 480, columns = 400;
using Plan = std::unique_ptr<yk_plan, decltype(&yk_plan_destroy)>;

class Window : public Planning
{
  public:
    Window(uint64_t seed, std::unique_ptr<yk_machine> machine)
        : Planning(std::move(machine)), random(seed)
    {
        for (int axis = 0; axis < 2; axis++)
            if (random.one_in(3))
                for (yk_array *each : arrays_)
                    REQUIRE(yk_array_make_periodic(each, axis) == YK_OK);
    }

    // A stencil from one array to another, which may also make a sum or read one.
    void add_loop(bool may_use_total)
    {
        const int from = random.below(3), to = (from + 1 + random.below(2)) % 3;
        const int halo = random.below(3);
        std::vector<yk_param_kind> kinds = {in, random.one_in(2) ? out : inout};
        std::vector<yk_arg> args = {yk_clipped(yk_halo(arrays_[from], halo)), yk_own(arrays_[to])};
        if (may_use_total && random.one_in(3)) {
            kinds.push_back(random.one_in(2) ? YK_PARAM_REDUCTION : YK_PARAM_VALUE);
            args.push_back(yk_all(total_));
        }
        const int64_t begin = random.below(5), count = rows - begin - random.below(5);
        const int workers = machine()->device_count;
        std::vector<yk_assignment> &split = splits_.emplace_back(workers);
        for (int worker = 0; worker < workers; worker++) {
            split[worker].chunk.box =
                YK_BOX({count * worker / workers, count * (worker + 1) / workers}, {0, columns});
            split[worker].chunk.worker = split[worker].device = worker;
            split[worker].memory = yk_memory_of(machine(), worker);
        }
        keep(submission(kinds, YK_BOX({begin, begin + count}, {0, columns}), args, options(false)),
             10e-6);
    }

    void add_task(double seconds, int64_t tile_rows)
    {
        const auto tile = [&] {
            const int64_t begin = random.between(0, rows - tile_rows);
            return yk_tile(arrays_[random.below(3)],
                           YK_BOX({begin, begin + tile_rows}, {random.below(2), columns}));
        };
        const yk_submission task =
            submission({in, inout}, YK_BOX({0, 1}), {tile(), tile()}, options(true));
        yk_assignment &only = splits_.emplace_back(1)[0];
        only.chunk.box = YK_BOX({0, 1});
        only.chunk.worker = only.device = YK_PLACED_LATE;
        only.placement = &task.history->on_cores;
        keep(task, seconds);
    }

    Plan plan() const
    {
        yk_plan *made = nullptr;
        REQUIRE(yk_plan_create(machine(), submissions.data(), submissions.size(), 0, &made) ==
                YK_OK);
        return {made, yk_plan_destroy};
    }

    Random random;
    std::vector<yk_submission> submissions;

  private:
    static yk_options options(bool is_task)
    {
        yk_options made = yk_options_default("auto", YK_DEFAULT_RATIO, 1);
        made.is_task = is_task;
        return made;
    }

    void keep(yk_submission made, double seconds)
    {
        std::vector<yk_assignment> &split = splits_.back();
        made.split = &views_.emplace_back(yk_assignments{split.data(), split.size(), split.size()});
        made.seconds = seconds;
        submissions.push_back(made);
    }

    const yk_shape shape_ = YK_SHAPE(rows, columns);
    yk_array *arrays_[3] = {array(shape_), array(shape_), array(shape_)};
    yk_array *total_ = array(YK_SHAPE(1));
    std::list<std::vector<yk_assignment>> splits_;
    std::list<yk_assignments> views_;
};

// Which commands are over when each one starts, by the plan's links alone.
class Order
{
  public:
    explicit Order(const yk_plan &plan)
        : commands(plan.batch.commands.items,
                   plan.batch.commands.items + plan.batch.commands.count),
          over_(commands.size()), is_known_(commands.size())
    {
        for (const yk_command *command : commands)
            visit(command);
    }

    bool follows(const yk_command *later, const yk_command *earlier) const
    {
        return over_[later->number][earlier->number];
    }

    std::vector<const yk_command *> commands;

  private:
    void visit(const yk_command *command)
    {
        std::vector<bool> &over = over_[command->number];
        if (!over.empty() && !is_known_[command->number])
            FAIL("the links form a cycle");
        if (!over.empty())
            return;
        over.resize(commands.size());
        YK_EACH(const yk_link, link, command->after) {
            visit(link->command);
            over[link->number] = true;
            for (size_t other = 0; other < over.size(); other++)
                over[other] = over[other] || over_[link->number][other];
        }
        is_known_[command->number] = true;
    }

    std::vector<std::vector<bool>> over_;
    std::vector<bool> is_known_;
};

// A trapezoid's first command has the requirements of all, so a run's come from its loop.
std::vector<yk_requirement> uses_of(const yk_command *command)
{
    if (command->kind != YK_COMMAND_RUN)
        return {command->requirements.items,
                command->requirements.items + command->requirements.count};
    std::vector<yk_requirement> uses;
    const yk_loop *loop = command->run.loop;
    for (const yk_operand *each = loop->operands; each < loop->operands + loop->operand_count;
         each++) {
        const yk_box box = yk_operand_hull(each, &command->run.range);
        for (yk_periodic_part part = yk_periodic_parts_of(&box, &each->array->info.shape);
             !yk_param_reduces(each->param) && yk_periodic_part_next(&part);)
            uses.push_back({each->array, part.source, yk_param_writes(each->param), -1});
    }
    return uses;
}

bool conflict(const std::vector<yk_requirement> &one, const std::vector<yk_requirement> &other)
{
    for (const yk_requirement &a : one)
        for (const yk_requirement &b : other)
            if (a.array == b.array && (a.writes || b.writes) && yk_box_overlaps(&a.box, &b.box))
                return true;
    return false;
}

bool must_follow(const yk_command *later, const yk_command *earlier)
{
    if (later->kind == YK_COMMAND_JOIN || earlier->kind == YK_COMMAND_JOIN)
        return later->number > earlier->number;
    if (later->submission == earlier->submission)
        return later->kind == YK_COMMAND_COMBINE && later != earlier;
    return later->submission > earlier->submission && conflict(uses_of(later), uses_of(earlier));
}

void check_order(const Order &order)
{
    for (const yk_command *later : order.commands)
        for (const yk_command *earlier : order.commands)
            if (!order.follows(later, earlier) && must_follow(later, earlier))
                FAIL("command " << later->number << " may start before " << earlier->number);
}

// The vector clocks know nothing of a command for any worker, so a link to one may be implied.
void check_no_link_is_implied(const Order &order)
{
    for (const yk_command *command : order.commands)
        YK_EACH(const yk_link, link, command->after)
            YK_EACH(const yk_link, other, command->after)
                if (link->command->worker >= 0 && order.follows(other->command, link->command))
                    FAIL("command " << command->number << " need not wait for " << link->number);
}

void check_cover(const Order &order, const std::vector<yk_submission> &submissions)
{
    std::vector<std::vector<yk_box>> boxes(submissions.size());
    for (const yk_command *command : order.commands)
        if (command->kind == YK_COMMAND_RUN)
            boxes[command->submission].push_back(command->run.range.box);
    for (size_t index = 0; index < submissions.size(); index++) {
        const yk_box &range = submissions[index].loop->range.box;
        int64_t covered = 0;
        bool is_sound = true;
        for (const yk_box &box : boxes[index]) {
            covered += yk_box_volume(&box);
            is_sound &= yk_box_contains(&range, &box);
            for (const yk_box &other : boxes[index])
                is_sound &= &box == &other || !yk_box_overlaps(&box, &other);
        }
        REQUIRE(is_sound);
        REQUIRE(covered == yk_box_volume(&range));
    }
}

// Gives the number of workers that run tiles.
size_t check_plan(const Window &window)
{
    const Plan plan = window.plan();
    const Order order(*plan);
    check_cover(order, window.submissions);
    check_order(order);
    check_no_link_is_implied(order);
    std::set<int> workers;
    for (const yk_command *command : order.commands)
        if (command->kind == YK_COMMAND_RUN && command->run.trapezoid != nullptr &&
            command->run.trapezoid->chain->is_tiled)
            workers.insert(command->worker);
    return workers.size();
}

std::unique_ptr<yk_machine> machine_with_small_cache(int cores, int accelerators)
{
    auto machine = made_up_machine(cores, std::vector<int>(accelerators, 8));
    machine->cache_bytes = machine->inner_cache_bytes = 10000;
    return machine;
}

} // namespace

TEST_CASE("a cached plan of loops and tasks orders all that conflict, with no implied link")
{
    const int seed = GENERATE(range(0, 60));
    CAPTURE(seed);
    Window window(seed, machine_with_small_cache(1 + seed % 5, seed % 4 == 3 ? 2 : 0));
    for (int count = 0; count < 40; count++)
        if (window.random.below(3) < seed % 3)
            window.add_task(1e-6 * double(window.random.between(1, 20)), 30);
        else
            window.add_loop(true);
    check_plan(window);
}

TEST_CASE("stencils that are too large for the cache are tiled, beside accelerators too")
{
    const int seed = GENERATE(range(0, 30));
    CAPTURE(seed);
    const int cores = seed % 5 == 4 ? 12 : 1 + seed % 5, loops = seed < 15 ? 6 : 12;
    Window window(seed, machine_with_small_cache(cores, seed % 3));
    for (int count = 0; count < loops; count++)
        window.add_loop(false);
    CHECK(check_plan(window) == size_t(cores));
}

TEST_CASE("tasks that take less time than a signal between cores stay on one core")
{
    const auto workers_used = [](int cores, double seconds) {
        Window window(1, made_up_machine(cores, {}));
        for (int count = 0; count < 120; count++)
            window.add_task(seconds, 12);
        const Plan plan = window.plan();
        std::set<int> workers;
        YK_EACH(yk_command *const, command, plan->batch.commands)
            if ((*command)->kind == YK_COMMAND_RUN)
                workers.insert((*command)->worker);
        return workers.size();
    };
    CHECK(workers_used(4, 1e-9) == 1);
    CHECK(workers_used(4, 5e-6) == 4);
}
