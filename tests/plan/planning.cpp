#include "plan/planning.hpp"

#include "plan/memory/transfer.h"
#include "plan/partition/observe.h"
#include "plan/validate/validate.h"

#include <algorithm>
#include <yoke.h>

namespace test
{

static std::vector<int64_t> next_slices;
static std::vector<double> heard;

static yk_status split_as_told(void * /*state*/, const yk_loop_info * /*loop*/, yk_round *round)
{
    return yk_round_add_slabs(round, int(next_slices.size()), next_slices.data(), nullptr);
}

static void listen(void * /*state*/, const yk_loop_info * /*loop*/, const yk_timing *timings,
                   int count)
{
    heard.clear();
    for (int index = 0; index < count; index++)
        heard.push_back(timings[index].seconds);
}

Planning::Planning(std::unique_ptr<yk_machine> machine)
    : machine_(std::move(machine)), planner_{machine_.get(), 0, 0, 0, false, nullptr, {}}
{
    static const yk_scheduler told = {sizeof told, "told",  "",      0,       0,      split_as_told,
                                      listen,      nullptr, nullptr, nullptr, nullptr};
    REQUIRE(yk_scheduler_register(&told) == YK_OK);
}

Planning::~Planning()
{
    retire_all();
    yk_histories_clear(&histories_);
    yk_piece_destroy(planner_.labels);
    std::for_each(arrays_.begin(), arrays_.end(), yk_array_free);
}

void Planning::retire_all()
{
    for (yk_batch &batch : batches_)
        yk_batch_retire(&batch);
    std::for_each(loops_.begin(), loops_.end(), yk_loop_destroy);
    batches_.clear();
    loops_.clear();
}

yk_array *Planning::array(yk_shape shape, int64_t *integers)
{
    const yk_box box = yk_box_of_shape(&shape);
    const yk_view view = yk_view_dense(integers, &box);
    REQUIRE(yk_array_new(integers != nullptr ? YK_I64 : YK_F64, &view, &arrays_.emplace_back()) ==
            YK_OK);
    return arrays_.back();
}

yk_kernel_info *Planning::kernel_for(const std::vector<yk_param_kind> &kinds, int rank)
{
    static const char *const names[] = {"a", "b", "c", "d"};
    for (Kernel &known : kernels_)
        if (known.info.source.rank == rank &&
            std::equal(
                kinds.begin(), kinds.end(), known.params.begin(), known.params.end(),
                [](yk_param_kind kind, const yk_param &param) { return kind == param.kind; }))
            return &known.info;
    Kernel &kernel = kernels_.emplace_back();
    for (const yk_param_kind kind : kinds)
        kernel.params.push_back({names[kernel.params.size()], kind, YK_F64, nullptr});
    kernel.info.source = {
        sizeof(yk_kernel),    "made_up", rank,   false, {"i", "j", "k"}, int(kinds.size()),
        kernel.params.data(), 0,         nullptr};
    kernel.info.cpu = [](const yk_launch * /*launch*/) { return YK_OK; };
    kernel.info.body = "";
    return &kernel.info;
}

yk_status Planning::try_pass(const std::vector<yk_param_kind> &kinds, const yk_box &range,
                             const std::vector<yk_arg> &args, const std::vector<int64_t> &slices)
{
    yk_options options = yk_options_default("told", YK_DEFAULT_RATIO, 1);
    options.split_axis = 0;
    options.is_task = slices.empty();
    YK_TRY(yk_loop_create(kernel_for(kinds, range.rank), &range, int(args.size()), args.data(),
                          &options, &loops_.emplace_back()));
    YK_TRY(yk_loop_check(loops_.back()));
    YK_TRY(yk_history_find(&histories_, machine_.get(), loops_.back(), &history_));
    next_slices = slices;
    yk_pass pass;
    YK_TRY(yk_pass_begin(&planner_, loops_.back(), history_, &pass));
    YK_TRY(yk_pass_plan(&pass, &batches_.emplace_back(yk_batch{&planner_, {}})));
    REQUIRE(pass.finished);
    return YK_OK;
}

void Planning::pass(const std::vector<yk_param_kind> &kinds, const yk_box &range,
                    const std::vector<yk_arg> &args, const std::vector<int64_t> &slices)
{
    if (try_pass(kinds, range, args, slices) != YK_OK)
        FAIL(yk_error_message());
}

yk_command *Planning::task(const std::vector<yk_param_kind> &kinds, const std::vector<yk_arg> &args)
{
    pass(kinds, YK_BOX({0, 1}), args, {});
    return commands(YK_COMMAND_RUN).at(0);
}

void Planning::acquire(yk_array *array, const yk_box &box, yk_mode mode)
{
    REQUIRE(yk_plan_host_use(&batches_.emplace_back(yk_batch{&planner_, {}}), array, &box, mode) ==
            YK_OK);
}

std::vector<yk_command *> Planning::commands(yk_command_kind kind) const
{
    std::vector<yk_command *> found;
    YK_EACH(yk_command *, command, batches_.back().commands)
        if ((*command)->kind == kind)
            found.push_back(*command);
    return found;
}

static int memory_of(const yk_place &place)
{
    return place.piece != nullptr ? place.piece->memory : YK_HOST;
}

std::vector<std::string> Planning::copies() const
{
    std::vector<std::string> found;
    for (const yk_command *command : commands(YK_COMMAND_COPY))
        found.push_back(std::to_string(memory_of(command->copy.from)) + ">" +
                        std::to_string(memory_of(command->copy.to)) + " " +
                        yk_box_format(&command->copy.to.view.box).text);
    std::sort(found.begin(), found.end());
    return found;
}

int64_t Planning::bytes_moved() const
{
    int64_t bytes = 0;
    for (const yk_command *command : commands(YK_COMMAND_COPY))
        if (memory_of(command->copy.from) != memory_of(command->copy.to))
            bytes += yk_box_volume(&command->copy.to.view.box) * command->copy.element_size;
    return bytes;
}

std::vector<double> Planning::timings(double returned_seconds)
{
    YK_EACH(yk_command *, command, batches_.back().commands)
        (*command)->outcome = {true, 0, 1, 0, 0};
    yk_history_observe(history_, &batches_.back(),
                       std::vector<double>(YK_MAX_MEMORIES, returned_seconds).data(), false);
    return heard;
}

std::vector<double> Planning::paths() const
{
    static std::vector<double> found;
    found.clear();
    for (auto batch = batches_.rbegin(); batch != batches_.rend(); ++batch)
        yk_batch_trace_paths(&*batch, [](yk_command * /*command*/, yk_path path) {
            const double seconds = path.seconds;
            found.insert(found.begin(), seconds);
        });
    return found;
}

bool waits_for(const yk_command *command, const yk_command *earlier)
{
    YK_EACH(const yk_link, before, command->after)
        if (before->command == earlier || waits_for(before->command, earlier))
            return true;
    return false;
}

} // namespace test
