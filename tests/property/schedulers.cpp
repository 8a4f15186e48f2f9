#include "property/schedulers.hpp"

#include "support/random.hpp"

#include <yoke/scheduler.h>

#include <stdexcept>

namespace property
{

using test::Random;

namespace
{

Random splits(0), placings(0);
int64_t cached_passes = 0;

struct Cutter {
    const yk_loop_info *loop;
    yk_round *round;
    Random &random;
    bool may_place_late;

    yk_status add(const yk_box &box) const
    {
        const bool is_late = may_place_late && random.one_in(5);
        return yk_round_add(round, {box,
                                    is_late ? YK_PLACED_LATE : random.below(loop->worker_count),
                                    loop->host_allowed && random.one_in(10),
                                    {random.below(8), random.one_in(3) ? random.below(20) : 0}});
    }

    yk_status cut(yk_box box, int depth) const
    {
        const int axis = random.one_in(2) ? round->axis : random.below(box.rank);
        const yk_span span = box.axis[axis];
        if (depth == 0 || span.end - span.begin < 2)
            return add(box);
        yk_box rest = box;
        box.axis[axis].end = rest.axis[axis].begin = random.between(span.begin + 1, span.end - 1);
        YK_TRY(cut(box, random.below(depth)));
        return cut(rest, depth - 1);
    }
};

yk_status split_erratically(void * /*state*/, const yk_loop_info *loop, yk_round *round)
{
    yk_box slab = round->remaining;
    yk_span &slices = slab.axis[round->axis];
    if (splits.one_in(8))
        slices.end = splits.between(slices.begin + 1, slices.end);
    else if (splits.one_in(8))
        slices.begin = splits.between(slices.begin, slices.end - 1);
    round->await_timings = splits.one_in(8);
    return Cutter{loop, round, splits, true}.cut(slab, splits.below(4));
}

struct SteadyState {
    uint32_t seed; // of the present split
    int64_t next_pass;
};

yk_status split_steadily(void *state, const yk_loop_info *loop, yk_round *round)
{
    auto *own = static_cast<SteadyState *>(state);
    cached_passes += std::max<int64_t>(0, round->pass - own->next_pass);
    own->next_pass = round->pass + 1;
    if (own->seed == 0 || splits.one_in(3))
        own->seed = splits.bits();
    // A round that is not steady has the next pass ask again, and so lets the split change.
    round->steady = !splits.one_in(6);
    Random fixed(own->seed);
    return Cutter{loop, round, fixed, false}.cut(round->remaining, fixed.below(5));
}

// Scatters the tasks, which moves data about far more than any real scheduler would.
void place(void *state, const yk_pool *pool, yk_ready_task *task)
{
    int worker = placings.below(pool->worker_count);
    while (!yk_task_allows(task, worker))
        worker = (worker + 1) % pool->worker_count;
    yk_task_queue_push(static_cast<yk_task_queue *>(state) + worker, task);
}

yk_ready_task *take(void *state, const yk_pool * /*pool*/, int worker)
{
    return yk_task_queue_take(static_cast<yk_task_queue *>(state) + worker, worker);
}

const yk_task_policy tasks = {0, sizeof(yk_task_queue), place, take, nullptr, nullptr};

yk_scheduler scheduler_of(const char *name, size_t state_size, decltype(yk_scheduler::split) split)
{
    return {sizeof(yk_scheduler),
            name,
            "",
            state_size,
            0,
            split,
            nullptr,
            nullptr,
            &tasks,
            nullptr,
            nullptr};
}

} // namespace

void seed_schedulers(uint64_t seed)
{
    static const yk_scheduler erratic = scheduler_of(erratic_scheduler, 0, split_erratically),
                              steady = scheduler_of(steady_scheduler, sizeof(SteadyState),
                                                    split_steadily);
    splits = Random(seed);
    if (yk_scheduler_register(&erratic) != YK_OK || yk_scheduler_register(&steady) != YK_OK)
        throw std::runtime_error(yk_error_message());
}

int64_t cached_steady_passes()
{
    return cached_passes;
}

} // namespace property
