#include "exec/queues/commands.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/host_memory.h"
#include "backend/cpu/tiles.h"
#include "backend/cpu/variants.h"
#include "backend/launch.h"
#include "base/clock.h"
#include "base/prefetch.h"
#include "exec/mpi/communicator.h"
#include "exec/queues/device.h"
#include "exec/queues/placement.h"
#include "exec/queues/workers.h"
#include "nested/host_task.h"
#include "trace/record/usage.h"

/* What has become ready through one event, and is dealt with in this order. Downloads for the cores
 * thus reach a device before its next kernel does. */
typedef struct release {
    yk_executor *executor;
    int waker;
    bool holds_turn;  /* the waker's, so one follower can skip its queue */
    yk_command *next; /* that follower */
    yk_runner runner;
    const yk_command *successor; /* of the command that has run */
    yk_command *claimed;         /* a follower that this thread has yet to unblock; see `claim` */
    yk_fifo immediate;           /* for any worker, and so for this thread */
    yk_fifo for_devices, for_policies;
    /* For the worker on a submitting thread's core, which may take that core once it is woken. */
    yk_fifo for_local;
    bool is_submission;
    int local;
    bool has_news; /* a policy's task has ended */
} release;

/* Between chunks of one size, a longer wait is rare or is lost in their time. */
static const double claim_seconds = 4e-6;

/* In place of a list of followers, once the command has reached that milestone. */
static yk_link closed;

/* ---- Becoming ready ---- */

yk_fifo yk_command_startable_copies(const yk_command *command, size_t first)
{
    yk_fifo startable = {0};
    for (size_t index = first; index < command->copies.count; index++) {
        yk_command *copy = command->copies.items[index];
        if (copy->awaited_copies == 0 && !yk_copy_is_internal(&copy->copy))
            yk_fifo_push(&startable, copy);
    }
    return startable;
}

/* Returns whether a command on the host can start at once. Otherwise its last copy resumes it. */
static bool prepare(yk_executor *executor, yk_command *command)
{
    if (!executor->has_accelerators || yk_coherence_is_needless(command))
        return true;
    yk_lock_memories(executor);
    const size_t first = command->copies.count;
    if (!yk_executor_cancels(executor, command))
        yk_executor_lose_data(executor, yk_coherence_prepare(&executor->memories, command));
    const bool waits = command->is_prepared = command->awaited_copies > 0;
    const yk_fifo copies = yk_command_startable_copies(command, first);
    yk_unlock_memories(executor);
    yk_commands_resume(executor, copies);
    return !waits;
}

static bool keep_as_next(release *ready, yk_command *command)
{
    if (!ready->holds_turn || ready->next)
        return false;
    ready->next = command;
    return true;
}

static void route(release *ready, yk_command *command)
{
    if (command->worker == YK_ANY_WORKER)
        yk_fifo_push(&ready->immediate, command);
    else if (ready->is_submission && command->worker == ready->local)
        yk_fifo_push(&ready->for_local, command);
    else if (command->worker != ready->waker || !keep_as_next(ready, command))
        yk_workers_push(ready->executor, command);
}

static void make_ready(release *ready, yk_command *command)
{
    if (command->state.task) {
        yk_fifo_push(&ready->for_policies, command);
    } else if (command->worker == YK_PLACED_LATE) {
        if (!keep_as_next(ready, command))
            yk_workers_push_unbound(ready->executor, command, ready->waker);
    } else if (yk_command_is_on_device(command)) {
        yk_fifo_push(&ready->for_devices, command);
    } else if (prepare(ready->executor, command)) {
        route(ready, command);
    }
}

static void unblock(release *ready, yk_command *command)
{
    yk_command_state *state = &command->state;
    if (state->blocker_count != 1 && __atomic_sub_fetch(&state->blockers, 1, __ATOMIC_ACQ_REL) > 0)
        return;
    if (state->blocker_count > 1)
        __atomic_store_n(&state->blockers, state->blocker_count, __ATOMIC_RELAXED);
    make_ready(ready, command);
}

/* The last predecessor to end passes a command on, which takes several transfers between caches if
 * another thread is to run the command or waits for it. So in a cached plan that thread holds its
 * own count back for a moment, and is the last. Only one thread ever wants a given command. */
static bool claim(release *ready, yk_command *command)
{
    if (!YK_MAY_SPIN || !ready->holds_turn || ready->runner == YK_THIEF || ready->claimed)
        return false;
    if (command != ready->successor &&
        !(ready->runner == YK_CALLER && command->worker == YK_ANY_WORKER))
        return false;
    ready->claimed = command->after.count > 1 ? command : NULL;
    return ready->claimed;
}

static void unblock_claimed(release *ready, double *now)
{
    yk_command *command = ready->claimed;
    const yk_command_state *state = &command->state;
    ready->claimed = NULL;
    for (const double limit = *now + claim_seconds; !ready->next && *now < limit;
         *now = yk_clock_seconds()) {
        yk_prefetch_to_write(state);
        if (state->blocker_count == 0 || __atomic_load_n(&state->blockers, __ATOMIC_RELAXED) == 1 ||
            !yk_workers_is_free(ready->executor, ready->waker, ready->waker))
            break;
        yk_pause();
    }
    unblock(ready, command);
}

/* ---- Ending ---- */

static yk_link *take_followers(yk_command *command, yk_milestone milestone)
{
    if (command->state.followers_stay)
        return command->state.followers[milestone];
    yk_link *newest =
        __atomic_exchange_n(&command->state.followers[milestone], &closed, __ATOMIC_ACQ_REL);
    yk_link *oldest = NULL;
    while (newest) {
        yk_link *link = newest;
        newest = link->next;
        link->next = oldest;
        oldest = link;
    }
    return oldest;
}

static void unblock_all(release *ready, yk_link *link)
{
    while (link) {
        yk_command *follower = link->follower;
        link = link->next;
        if (!claim(ready, follower))
            unblock(ready, follower);
    }
}

static void end(release *ready, yk_command *command)
{
    yk_executor *executor = ready->executor;
    if (executor->has_accelerators && yk_device_return_rows(executor, command))
        return;
    if (executor->has_accelerators && yk_coherence_must_finish(command)) {
        yk_lock_memories(executor);
        yk_executor_lose_data(executor, yk_coherence_finish(&executor->memories, command));
        yk_unlock_memories(executor);
    }
    if (command->state.task) {
        yk_placement_done(executor, command);
        ready->has_news = true;
    }
    const bool is_internal = command->state.followers_stay;
    if (is_internal && command->copies.count > 0 && !executor->has_trace) {
        yk_lock_memories(executor);
        yk_usage_record_copies(executor->copy_usage, command);
        yk_unlock_memories(executor);
        yk_command_free_copies(command);
    }
    unblock_all(ready, take_followers(command, YK_ENDED));
    if (is_internal)
        return;
    if (command->state.is_long)
        yk_workers_end_long(executor, command);
    __atomic_store_n(&command->state.finished, true, __ATOMIC_SEQ_CST);
    yk_workers_notify_caller(executor, command);
}

/* ---- Running on the host ---- */

void yk_command_count_flop(yk_command *command)
{
    const yk_run *run = &command->run;
    const yk_kernel_info *kernel = run->loop->kernel;
    const uint64_t *version = kernel->cost ? run->loop->values_version : NULL;
    if (version && (run->loop->reads_scalar || command->outcome.values_version != *version)) {
        command->outcome.values_version = *version;
        command->outcome.flop = 0;
    }
    if (command->outcome.flop == 0)
        command->outcome.flop = kernel->cost
                                    ? yk_launch_cost(run).flop
                                    : kernel->flop * (double)yk_box_volume(&run->chunk.box);
}

static yk_status run_kernel(yk_command *command)
{
    const yk_run *run = &command->run;
    yk_status status = YK_OK;
    yk_comm_note_core(1);
    if (run->launch)
        status = yk_cpu_call(run->loop, run->launch, false);
    else
        status = run->loop->options.is_call ? yk_host_task_run_root(command) : yk_cpu_run(run);
    yk_comm_note_core(-1);
    return status;
}

/* To a trace, its loops ran one after another. */
static void run_trapezoid(yk_executor *executor, yk_trapezoid *trapezoid, double *now)
{
    const yk_trapezoid_part *failed = NULL;
    const yk_command *first = trapezoid->parts[0].command;
    const bool runs = !yk_executor_cancels(executor, first);
    const yk_fp_mode own = yk_fp_mode_get();
    yk_fp_mode_set(first->run.loop->options.fp_mode);
    yk_comm_note_core(1);
    const yk_status status = runs ? yk_cpu_run_trapezoid(trapezoid, &failed) : YK_OK;
    yk_comm_note_core(-1);
    yk_fp_mode_set(own);
    for (size_t index = 0; index < trapezoid->part_count; index++) {
        yk_command *command = trapezoid->parts[index].command;
        command->outcome.done = runs && status == YK_OK;
        command->outcome.start = *now;
        command->outcome.end = *now += runs ? trapezoid->parts[index].seconds : 0;
        yk_command_count_flop(command);
    }
    *now = yk_clock_seconds();
    if (status != YK_OK)
        yk_executor_fail_command(executor, status, failed->command);
}

static void execute(yk_executor *executor, yk_command *command, double *now)
{
    if (command->kind == YK_COMMAND_RUN && command->run.trapezoid) {
        if (command == command->run.trapezoid->parts[0].command)
            run_trapezoid(executor, command->run.trapezoid, now);
        return;
    }
    command->outcome.done = false;
    if (yk_executor_cancels(executor, command))
        return;
    yk_status status = YK_OK;
    const bool computes = command->kind == YK_COMMAND_RUN || command->kind == YK_COMMAND_COMBINE;
    const yk_fp_mode own = yk_fp_mode_get(),
                     mode = computes ? command->run.loop->options.fp_mode : own;
    command->outcome.start = *now;
    if (mode != own)
        yk_fp_mode_set(mode);
    if (command->kind == YK_COMMAND_RUN) {
        yk_command_count_flop(command);
        status = run_kernel(command);
    } else if (command->kind == YK_COMMAND_COMBINE) {
        yk_host_combine(&command->run);
    } else if (command->kind == YK_COMMAND_MOVE) {
        yk_cpu_move(&command->message);
    }
    if (mode != own)
        yk_fp_mode_set(own);
    command->outcome.end = *now = yk_clock_seconds();
    command->outcome.done = status == YK_OK;
    if (status != YK_OK)
        yk_executor_fail_command(executor, status, command);
}

/* MPI may be done with a message before the call that starts it returns, even inside that call.
 * Whichever of the two comes last ends the command. */
static bool leave_message(yk_executor *executor, yk_command *command)
{
    if (__atomic_sub_fetch(&command->state.blockers, 1, __ATOMIC_ACQ_REL) > 0)
        return false;
    yk_workers_count_messages(executor, -1);
    return true;
}

static void run_immediately(release *ready, yk_command *command)
{
    if (command->kind == YK_COMMAND_SEND || command->kind == YK_COMMAND_RECEIVE) {
        __atomic_store_n(&command->state.blockers, 2, __ATOMIC_RELAXED);
        yk_workers_count_messages(ready->executor, 1);
        yk_comm_start_message(command);
        if (!leave_message(ready->executor, command))
            return;
    } else if (command->kind == YK_COMMAND_JOIN && !ready->executor->has_trace) {
        command->outcome.done = true;
    } else {
        double now = yk_clock_seconds();
        execute(ready->executor, command, &now);
    }
    if (command->kind == YK_COMMAND_JOIN && command->child)
        yk_host_task_unblock(command->child);
    end(ready, command);
}

static void finish_release(release *ready)
{
    for (yk_command *command = NULL; (command = yk_fifo_pop(&ready->immediate));)
        run_immediately(ready, command);
    for (yk_command *command = NULL; (command = yk_fifo_pop(&ready->for_devices));)
        yk_device_push(ready->executor, command);
    if (ready->for_policies.first || ready->has_news)
        yk_placement_update(ready->executor, ready->for_policies, ready->waker);
    ready->for_policies = (yk_fifo){0};
    ready->has_news = false;
    for (yk_command *command = NULL; (command = yk_fifo_pop(&ready->for_local));)
        yk_workers_push(ready->executor, command);
}

static const yk_command *second_after(const yk_command *command)
{
    const yk_command *next = command ? command->state.successor : NULL;
    return next ? next->state.successor : NULL;
}

/* The commands of a large graph do not fit the cache. So the fourth ahead is fetched, and what the
 * second ahead points to. */
__attribute__((always_inline)) static inline void fetch_ahead(const yk_command *command)
{
    const yk_command *second = second_after(command), *fourth = second_after(second);
    if (fourth)
        yk_prefetch(fourth, sizeof *fourth);
    if (!second || second->kind != YK_COMMAND_RUN)
        return;
    yk_prefetch(second->after.items, second->after.count * sizeof(yk_link));
    __builtin_prefetch(second->run.loop);
    yk_prefetch(second->run.launch, second->run.launch_bytes);
}

yk_command *yk_command_run(yk_executor *executor, yk_command *command, int worker, yk_runner runner,
                           double *now)
{
    if (command->worker == YK_PLACED_LATE) {
        command->worker = worker;
        if (!prepare(executor, command))
            return NULL;
    }
    if (command->state.followers_stay && command->state.followers[YK_ENQUEUED])
        yk_command_reach(executor, command, YK_ENQUEUED, worker);
    fetch_ahead(command);
    yk_run_tally *tally = command->kind == YK_COMMAND_RUN ? command->run.tally : NULL;
    if (tally)
        yk_prefetch_to_write(tally);
    execute(executor, command, now);
    if (command->state.successor)
        yk_prefetch_to_write(command->state.successor);
    if (tally)
        yk_run_tally_add(tally, command);
    release ready = {.executor = executor,
                     .waker = worker,
                     .holds_turn = true,
                     .runner = runner,
                     .successor = command->state.successor};
    end(&ready, command);
    finish_release(&ready);
    while (ready.claimed) {
        unblock_claimed(&ready, now);
        finish_release(&ready);
    }
    return ready.next;
}

void yk_command_reach(yk_executor *executor, yk_command *command, yk_milestone milestone, int waker)
{
    release ready = {.executor = executor, .waker = waker};
    if (milestone == YK_ENDED)
        end(&ready, command);
    else
        unblock_all(&ready, take_followers(command, milestone));
    finish_release(&ready);
}

void yk_command_end_message(yk_executor *executor, yk_command *command)
{
    if (leave_message(executor, command))
        yk_command_reach(executor, command, YK_ENDED, -1);
}

void yk_command_resume(yk_executor *executor, yk_command *command)
{
    if (command->kind == YK_COMMAND_COPY) {
        yk_device_push(executor, command);
        return;
    }
    release ready = {.executor = executor, .waker = -1};
    route(&ready, command);
    finish_release(&ready);
}

void yk_commands_resume(yk_executor *executor, yk_fifo commands)
{
    for (yk_command *command = NULL; (command = yk_fifo_pop(&commands));)
        yk_command_resume(executor, command);
}

void yk_command_assign(yk_executor *executor, yk_command *command, int worker)
{
    command->worker = worker;
    command->run.memory = yk_memory_of(executor->machine, worker);
    if (command->run.memory != YK_HOST)
        yk_device_push(executor, command);
    else if (prepare(executor, command))
        yk_workers_push(executor, command);
}

/* ---- Submitting ---- */

/* Returns false if the earlier command has reached the milestone already. */
static bool follow(yk_link *link)
{
    yk_link **list = &link->command->state.followers[yk_link_milestone(link)];
    link->next = __atomic_load_n(list, __ATOMIC_ACQUIRE);
    while (link->next != &closed)
        if (__atomic_compare_exchange_n(list, &link->next, link, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            return true;
    return false;
}

/* Each command is held until all are linked, and the last is let go first. So this call combines no
 * reduction. */
void yk_commands_start(yk_executor *executor, yk_command *const *commands, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        yk_command *command = commands[index];
        int passed = 0;
        command->state.blockers = (int)command->after.count + 1 + command->state.is_held;
        YK_EACH(yk_link, link, command->after)
            passed += !follow(link);
        if (passed > 0)
            __atomic_sub_fetch(&command->state.blockers, passed, __ATOMIC_ACQ_REL);
    }
    yk_fifo unblocked = {0};
    for (size_t index = count; index-- > 0;)
        if (__atomic_sub_fetch(&commands[index]->state.blockers, 1, __ATOMIC_ACQ_REL) == 0) {
            commands[index]->state.next = unblocked.first;
            unblocked.first = commands[index];
        }
    release ready = {.executor = executor,
                     .waker = -1,
                     .is_submission = true,
                     .local = yk_workers_local(executor)};
    for (yk_command *command = NULL; (command = yk_fifo_pop(&unblocked));)
        make_ready(&ready, command);
    finish_release(&ready);
}

void yk_executor_release(yk_executor *executor, yk_link *link)
{
    release ready = {.executor = executor, .waker = -1};
    if (!link->command || !follow(link))
        unblock(&ready, link->follower);
    finish_release(&ready);
}

void yk_executor_abandon(yk_batch *batch)
{
    YK_EACH(yk_command *, each, batch->commands) {
        (*each)->state.followers[YK_ENQUEUED] = (*each)->state.followers[YK_ENDED] = &closed;
        (*each)->state.finished = true;
    }
}
