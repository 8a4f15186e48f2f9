/* Hands batches and cached plans to the workers. */
#include "backend/cpu/tiles.h"
#include "backend/launch.h"
#include "exec/queues/commands.h"
#include "exec/queues/placement.h"
#include "exec/queues/workers.h"
#include "exec/simulated/hooks.h"
#include "plan/estimate.h"

#include <stdlib.h>

enum {
    FAN_OUT = 6
};

/* Beside a longer chunk, it costs nothing to wake the worker and then the caller. */
static const double longest_for_caller = 20e-3;

/* A short task costs less than a policy's decision on it. So it goes to the deque of the worker
 * that makes it ready, unless its inputs are on a device. */
static bool skips_policy(const yk_executor *executor, const yk_command *command, double seconds)
{
    const yk_run *run = &command->run;
    return !executor->starpu_places && yk_task_is_tiny(run->placement, run->loop, seconds) &&
           (!executor->has_accelerators || yk_coherence_host_has_inputs(command));
}

static yk_status admit(yk_executor *executor, yk_command *command)
{
    if (command->kind != YK_COMMAND_RUN)
        return YK_OK;
    const yk_run *run = &command->run;
    const double seconds = yk_estimate_on_host(run);
    const bool needs_policy = run->placement && !skips_policy(executor, command, seconds);
    command->state.is_long =
        !(seconds < YK_SHORT_SECONDS) || run->memory != YK_HOST || run->trapezoid ||
        (needs_policy && (executor->has_accelerators || executor->starpu_places));
    command->state.suits_caller = !run->placement && !run->loop->options.is_task &&
                                  run->memory == YK_HOST && !run->trapezoid &&
                                  seconds < longest_for_caller;
    return needs_policy ? yk_placement_admit(executor, command) : YK_OK;
}

yk_status yk_executor_submit(yk_executor *executor, yk_batch *batch)
{
    int long_commands = 0, unsuited_commands = 0;
    YK_EACH(yk_command *, each, batch->commands) {
        yk_simulated_spend_on_command();
        YK_TRY(admit(executor, *each));
        long_commands += (*each)->state.is_long;
        unsuited_commands += (*each)->state.is_long && !(*each)->state.suits_caller;
    }
    yk_workers_submit(executor, batch->commands.items, batch->commands.count, long_commands,
                      unsuited_commands);
    return YK_OK;
}

/* ---- Cached plans ---- */

/* The launch's views follow it in memory. */
static yk_status prepare_launch(yk_run *run)
{
    run->launch_bytes = sizeof(yk_launch) + (size_t)run->loop->operand_count * sizeof(yk_view);
    yk_launch *launch = malloc(run->launch_bytes);
    if (!launch)
        return YK_OUT_OF_MEMORY();
    yk_view *views = (yk_view *)(launch + 1);
    yk_launch_views(run, NULL, 0, views);
    yk_launch_restore_indices(run->loop, views);
    *launch = yk_launch_make(run->loop, &run->range, views);
    run->launch = launch;
    return YK_OK;
}

static bool can_relay(const yk_command *command)
{
    return command->worker >= 0 && command->after.count == 1 && !command->state.is_long;
}

/* One thread would take long to reach many cores. So a join or a combine command passes on only the
 * first few of the short commands that wait for nothing else. Each of those passes on a few more as
 * it starts. */
static void fan_out(yk_command *root)
{
    yk_command *tree[YK_MAX_WORKERS];
    size_t count = 0;
    for (yk_link **place = &root->state.followers[YK_ENDED]; *place && count < YK_MAX_WORKERS;) {
        yk_link *link = *place;
        const bool is_in_tree = can_relay(link->follower);
        if (is_in_tree && count >= FAN_OUT) {
            yk_link **list = &tree[count / FAN_OUT - 1]->state.followers[YK_ENQUEUED];
            *place = link->next;
            link->next = *list;
            *list = link;
        } else {
            place = &link->next;
        }
        if (is_in_tree)
            tree[count++] = link->follower;
    }
}

yk_status yk_executor_bind(yk_batch *plan)
{
    const size_t count = plan->commands.count;
    yk_command_state *closing = &plan->commands.items[count - 1]->state;
    closing->suits_caller = true;
    /* Backwards, so that each list of followers is in the plan's order. */
    for (size_t index = count; index-- > 0;) {
        yk_command *command = plan->commands.items[index];
        command->state.followers_stay = index + 1 < count;
        command->state.blockers = command->state.blocker_count = (int)command->after.count;
        closing->suits_caller &= !yk_command_is_on_device(command);
        YK_EACH(yk_link, link, command->after) {
            yk_link **list = &link->command->state.followers[yk_link_milestone(link)];
            link->next = *list;
            *list = link;
        }
        if (command->kind == YK_COMMAND_RUN && command->run.memory == YK_HOST &&
            !command->run.trapezoid && yk_launch_is_plain(&command->run) && !yk_is_simulated())
            YK_TRY(prepare_launch(&command->run));
    }
    YK_EACH(yk_command *, each, plan->commands)
        if (YK_MAY_SPIN && closing->suits_caller && (*each)->worker == YK_ANY_WORKER)
            fan_out(*each);
    return YK_OK;
}

void yk_executor_bind_chain(yk_loop_chain *chain)
{
    yk_cpu_find_fusions(chain);
}

void yk_executor_launch(yk_executor *executor, yk_batch *plan, bool is_long)
{
    yk_command_state *last = &plan->commands.items[plan->commands.count - 1]->state;
    last->followers[YK_ENQUEUED] = last->followers[YK_ENDED] = NULL;
    last->finished = false;
    last->is_long = is_long;
    yk_simulated_spend_on_command();
    yk_workers_submit(executor, plan->commands.items, 1, is_long, is_long && !last->suits_caller);
}
