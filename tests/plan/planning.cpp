#include "plan/planning.hpp"

#include "plan/dependencies/order.h"
#include "plan/partition/observe.h"
#include "plan/validate/validate.h"

#include <algorithm>
#include <utility>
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

static yk_status allocate(void *context, int /*memory*/, int64_t bytes, void **buffer)
{
    Driver &driver = *static_cast<Driver *>(context);
    if (bytes > driver.limit - driver.bytes)
        return yk_fail(YK_ERROR_MEMORY, "the driver refuses");
    *buffer = new int64_t(bytes);
    driver.allocations++;
    driver.bytes += bytes;
    driver.most_bytes = std::max(driver.most_bytes, driver.bytes);
    return YK_OK;
}

static void deallocate(void *context, int /*memory*/, void *buffer)
{
    Driver &driver = *static_cast<Driver *>(context);
    const std::unique_ptr<int64_t> bytes(static_cast<int64_t *>(buffer));
    driver.frees++;
    driver.bytes -= *bytes;
}

Planning::Planning(std::unique_ptr<yk_machine> machine) : machine_(std::move(machine))
{
    planner_.machine = memories_.machine = machine_.get();
    memories_.allocator = {allocate, deallocate, &driver};
    static const yk_scheduler told = {sizeof told, "told",  "",      0,       0,      split_as_told,
                                      listen,      nullptr, nullptr, nullptr, nullptr};
    REQUIRE(yk_scheduler_register(&told) == YK_OK);
}

Planning::~Planning()
{
    retire_all();
    yk_histories_clear(&histories_);
    yk_array_free(planner_.labels);
    for (yk_array *array : arrays_) {
        yk_allocations_free(&memories_, array);
        yk_array_free(array);
    }
    CHECK(driver.bytes == 0);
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
            std::equal(kinds.begin(), kinds.end(), known.params.begin(), known.params.end(),
                       [](yk_param_kind kind, const yk_param &param) {
                           return kind == (param.reduction ? atomic : param.kind);
                       }))
            return &known.info;
    Kernel &kernel = kernels_.emplace_back();
    static const yk_reduction add = {nullptr, nullptr, YK_ATOMIC_MARK "yk_a + yk_b"};
    for (const yk_param_kind kind : kinds)
        kernel.params.push_back({names[kernel.params.size()],
                                 kind == atomic ? YK_PARAM_ARRAY_REDUCTION : kind, YK_F64,
                                 kind == atomic ? &add : nullptr});
    kernel.info.source = {
        sizeof(yk_kernel),    "made_up", rank,   false, {"i", "j", "k"}, int(kinds.size()),
        kernel.params.data(), 0,         nullptr};
    kernel.info.cpu = [](const yk_launch * /*launch*/) { return YK_OK; };
    kernel.info.body = "";
    kernel.info.value_words = int(kinds.size());
    return &kernel.info;
}

yk_status Planning::add_loop(const std::vector<yk_param_kind> &kinds, const yk_box &range,
                             const std::vector<yk_arg> &args, const yk_options &options)
{
    YK_TRY(yk_loop_create(kernel_for(kinds, range.rank), &range, int(args.size()), args.data(),
                          &options, &loops_.emplace_back()));
    YK_TRY(yk_loop_check(loops_.back()));
    return yk_history_find(&histories_, machine_.get(), loops_.back(), &history_);
}

yk_submission Planning::submission(const std::vector<yk_param_kind> &kinds, const yk_box &range,
                                   const std::vector<yk_arg> &args, const yk_options &options)
{
    if (add_loop(kinds, range, args, options) != YK_OK)
        FAIL(yk_error_message());
    return {loops_.back(), history_, nullptr, 0, YK_WHOLE_LOOP, 0};
}

yk_batch *Planning::add_batch()
{
    driver.allocations = driver.frees = 0;
    return &batches_.emplace_back(yk_batch{&planner_, {}});
}

// A copy waits only for earlier ones, so they can end in the order of planning.
void Planning::finish_copies(const yk_command *command, size_t *finished)
{
    for (; *finished < command->copies.count; ++*finished) {
        yk_command *copy = command->copies.items[*finished];
        REQUIRE(copy->awaited_copies == 0);
        copy->outcome = {true, 0, 1, 0, 0, 0};
        yk_coherence_finish_copy(&memories_, copy);
    }
    REQUIRE(command->awaited_copies == 0);
}

yk_status Planning::execute(yk_command *command)
{
    if (command->worker == YK_PLACED_LATE) {
        command->worker = task_worker_;
        command->run.memory = yk_memory_of(machine_.get(), task_worker_);
    }
    size_t finished = 0;
    for (bool has_room = !yk_command_is_on_device(command); !has_room;) {
        const size_t before = finished;
        const yk_status status = yk_allocations_reserve(&memories_, command, &has_room);
        finish_copies(command, &finished);
        YK_TRY(status);
        REQUIRE((has_room || finished > before)); // nothing else is in flight to wait for
    }
    if (yk_command_is_on_device(command) || !yk_coherence_is_needless(command))
        YK_TRY(yk_coherence_prepare(&memories_, command));
    finish_copies(command, &finished);
    command->outcome = {true, 0, 1, 0, 0, 0};
    return yk_coherence_must_finish(command) ? yk_coherence_finish(&memories_, command) : YK_OK;
}

yk_status Planning::execute_latest()
{
    YK_EACH(yk_command *, command, batches_.back().commands)
        YK_TRY(execute(*command));
    return YK_OK;
}

yk_status Planning::try_pass(const std::vector<yk_param_kind> &kinds, const yk_box &range,
                             const std::vector<yk_arg> &args, const std::vector<int64_t> &slices)
{
    yk_options options = yk_options_default("told", YK_DEFAULT_RATIO, 1);
    options.split_axis = 0;
    options.is_task = slices.empty();
    YK_TRY(add_loop(kinds, range, args, options));
    next_slices = slices;
    yk_pass pass;
    YK_TRY(yk_pass_begin(&planner_, loops_.back(), history_, &pass));
    YK_TRY(yk_pass_plan(&pass, add_batch()));
    REQUIRE(pass.finished);
    return execute_latest();
}

void Planning::pass(const std::vector<yk_param_kind> &kinds, const yk_box &range,
                    const std::vector<yk_arg> &args, const std::vector<int64_t> &slices)
{
    if (try_pass(kinds, range, args, slices) != YK_OK)
        FAIL(yk_error_message());
}

std::vector<const yk_command *> Planning::scheduled_pass(const yk_submission &submission,
                                                         double (*seconds)(const yk_run &))
{
    const double none_returned[YK_MAX_MEMORIES] = {};
    std::vector<const yk_command *> runs;
    std::vector<const yk_batch *> unobserved;
    yk_pass pass;
    submission.history->info.repeats = submission.history->passes > 0;
    REQUIRE(yk_pass_begin(&planner_, const_cast<yk_loop *>(submission.loop), submission.history,
                          &pass) == YK_OK);
    while (!pass.finished) {
        if (yk_pass_plan(&pass, add_batch()) != YK_OK)
            FAIL(yk_error_message());
        for (yk_command *command : commands(YK_COMMAND_RUN)) {
            command->outcome = {true, 0, seconds(command->run), 0, 0, 0};
            runs.push_back(command);
        }
        unobserved.push_back(&batches_.back());
        if (!pass.finished && !pass.await_any && !pass.await_timings)
            continue;
        for (const yk_batch *batch : std::exchange(unobserved, {}))
            yk_history_observe(submission.history, batch, none_returned, false);
    }
    return runs;
}

yk_command *Planning::task(const std::vector<yk_param_kind> &kinds, const std::vector<yk_arg> &args,
                           int worker)
{
    task_worker_ = worker;
    pass(kinds, YK_BOX({0, 1}), args, {});
    return commands(YK_COMMAND_RUN).at(0);
}

void Planning::acquire(yk_array *array, const yk_box &box, yk_mode mode)
{
    REQUIRE(yk_plan_host_use(add_batch(), array, &box, mode) == YK_OK);
    REQUIRE(execute_latest() == YK_OK);
}

std::vector<yk_command *> Planning::commands(yk_command_kind kind) const
{
    std::vector<yk_command *> found;
    YK_EACH(yk_command *, command, batches_.back().commands)
        if ((*command)->kind == kind)
            found.push_back(*command);
    return found;
}

std::vector<const yk_copy *> Planning::latest_copies() const
{
    std::vector<const yk_copy *> found;
    YK_EACH(yk_command *, command, batches_.back().commands)
        YK_EACH(yk_command *, copy, (*command)->copies)
            found.push_back(&(*copy)->copy);
    return found;
}

Copies Planning::copies() const
{
    Copies found;
    for (const yk_copy *copy : latest_copies())
        found.push_back(std::to_string(copy->from.memory) + ">" + std::to_string(copy->to.memory) +
                        " " + yk_box_format(&copy->to.view.box).text);
    std::sort(found.begin(), found.end());
    return found;
}

int64_t Planning::bytes_moved() const
{
    int64_t bytes = 0;
    for (const yk_copy *copy : latest_copies())
        if (!yk_copy_is_internal(copy))
            bytes += yk_box_volume(&copy->to.view.box) * copy->element_size;
    return bytes;
}

std::vector<double> Planning::timings(double returned_seconds)
{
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
