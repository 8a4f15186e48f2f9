// One rank's time to plan a pass, among 27 ranks and among 4,096. Nothing runs, and there is no
// MPI.
#include "command.hpp"
#include "measure.hpp"

#include "../support/machine.hpp"
#include "plan/distributed/distributed_array.h"
#include "plan/distributed/share.h"
#include "plan/partition/pass.h"
#include "plan/validate/validate.h"

#include <cstdio>
#include <stdexcept>

namespace
{

/* clang-format off */
YK_KERNEL(sweep, (i, j, k), ((out, double, next), (in, double, u), (sum, double, change)), {
    YK_AT(next, i, j, k) = YK_AT(u, i + 1, j - 1, k + 1);
    change += YK_AT(u, i, j, k);
})
/* clang-format on */

void require(yk_status status)
{
    if (status != YK_OK)
        throw std::runtime_error(yk_error_message());
}

// The middle rank of a cube of them, each with 64^3 points. Its memory lasts as long as the
// process.
class Rank
{
  public:
    explicit Rank(int side) : extent_(64 * int64_t{side})
    {
        require(yk_ranks_create(side / 2 * (side * side + side + 1), side * side * side, &ranks_));
        require(yk_grid_rule_parse("0x0x0", ranks_->count, &ranks_->grid));
        require(yk_kernel_describe(&sweep, &kernel_));
        for (yk_array *&field : fields_)
            field = array(YK_SHAPE(extent_, extent_, extent_));
        change_ = array(YK_SHAPE(1));
        const yk_box one = YK_BOX({0, 1});
        yk_block *home = nullptr;
        require(yk_block_create(change_, &one, &home));
        require(yk_distributed_replicate(change_->distributed, home));
    }

    // Returns the number of commands.
    size_t plan_pass()
    {
        const yk_box range = YK_BOX({1, extent_ - 1}, {1, extent_ - 1}, {1, extent_ - 1});
        const yk_arg args[] = {yk_own(fields_[0]), yk_halo(fields_[1], 1), yk_all(change_)};
        const yk_options options = yk_options_default("static", YK_DEFAULT_RATIO, 1);
        yk_loop *loop = nullptr, *local = nullptr;
        yk_batch batch = {&planner_, {}};
        yk_exchange exchange = {&batch, ranks_, {}, nullptr, nullptr};
        yk_share share;
        require(yk_loop_create(&kernel_, &range, 3, args, &options, &loop));
        require(yk_loop_check(loop));
        require(yk_share_begin(ranks_, loop, &share));
        require(yk_share_plan_before(&share, &exchange, &local));
        plan_own(local, &batch);
        require(yk_share_plan_after(&share, &exchange));
        const size_t commands = batch.commands.count;
        free(exchange.items.items);
        yk_batch_retire(&batch);
        yk_loop_destroy(local);
        yk_loop_destroy(loop);
        std::swap(fields_[0], fields_[1]);
        return commands;
    }

  private:
    yk_array *array(yk_shape shape)
    {
        const yk_box box = yk_box_of_shape(&shape);
        const yk_view view = yk_view_dense(nullptr, &box);
        yk_array *made = nullptr;
        require(yk_array_new(YK_F64, &view, &made));
        require(yk_distributed_create(made, ranks_, arrays_made_++));
        return made;
    }

    void plan_own(yk_loop *local, yk_batch *batch)
    {
        yk_history *history = nullptr;
        yk_pass pass;
        require(yk_history_find(&histories_, machine_.get(), local, &history));
        require(yk_pass_begin(&planner_, local, history, &pass));
        while (!pass.finished)
            require(yk_pass_plan(&pass, batch));
    }

    int64_t extent_;
    std::unique_ptr<yk_machine> machine_ = test::made_up_machine(4, {});
    yk_planner planner_ = {machine_.get(), 0, 0, false, nullptr};
    yk_histories histories_ = {};
    yk_ranks *ranks_ = nullptr;
    yk_kernel_info kernel_ = {};
    yk_array *fields_[2] = {}, *change_ = nullptr;
    uint64_t arrays_made_ = 0;
};

double microseconds_a_pass(Rank &rank, int passes)
{
    return 1e6 / passes * bench::seconds_for([&] {
               for (int pass = 0; pass < passes; pass++)
                   rank.plan_pass();
           });
}

void compare(const bench::Command &command)
{
    Rank few(3), many(16);
    const double first_of_few = microseconds_a_pass(few, 2),
                 first_of_many = microseconds_a_pass(many, 2);
    std::vector<double> of_few, of_many, ratios;
    for (int pair = 0; pair < command.pairs; pair++) {
        of_few.push_back(microseconds_a_pass(few, 100));
        of_many.push_back(microseconds_a_pass(many, 100));
        ratios.push_back(of_few.back() / of_many.back());
    }
    std::printf("A 27-point stencil with a sum, on four cores: microseconds to plan a pass.\n");
    std::printf("  27 ranks: %.0f for %zu commands, and %.0f in each of the first two passes\n",
                bench::median(of_few), few.plan_pass(), first_of_few);
    std::printf("  4,096 ranks: %.0f for %zu commands, and %.0f in each of the first two passes\n",
                bench::median(of_many), many.plan_pass(), first_of_many);
    std::printf("  speed at 4,096 over that at 27     %s\n",
                bench::describe_ratios(ratios, 0.5).c_str());
}

} // namespace

int main(int argc, char **argv)
{
    return bench::run_command(argc, argv, {21, {}}, compare);
}
