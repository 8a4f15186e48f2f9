#include "plan/plan.h"

#include "base/status.h"
#include "plan/dependencies/order.h"
#include "plan/dependencies/schedule.h"
#include "plan/estimate.h"
#include "plan/reduce.h"
#include "plan/round.h"
#include "plan/tiling/find_chain.h"
#include "plan/tiling/trapezoids.h"

#include <math.h>
#include <stdlib.h>

/* Commands are to run in order of these, and then of their numbers, as far as they may. */
typedef struct preference {
    size_t group; /* the first submission of its chain, or else its own */
    size_t turn;  /* within the chain */
    yk_command *command;
} preference;

/* An array's uses by the work in flight, while the plan has a list of its own there. */
typedef struct set_aside {
    yk_array *array;
    yk_uses uses;
    yk_box read, written;
    bool is_discarded;
} set_aside;

typedef struct draft {
    yk_plan *plan;
    YK_VECTOR(set_aside) arrays;
    YK_VECTOR(preference) preferences; /* one for each command */
    YK_VECTOR(double) seconds;         /* likewise */
    yk_assignments chunks;             /* of the submission at hand */
    YK_VECTOR(const yk_loop *) kinds;  /* a loop and a task of each kernel, for the tallies */
    size_t values;                     /* used so far */
} draft;

/* ---- Arrays ---- */

static yk_status set_uses_aside(draft *work, yk_array *array)
{
    if (!array || array->draft_slot > 0)
        return YK_OK;
    const yk_box none = {.rank = array->info.shape.rank};
    YK_TRY(
        YK_PUSH(work->arrays, ((set_aside){array, array->uses, none, none, array->is_discarded})));
    array->uses = (yk_uses){0};
    array->draft_slot = work->arrays.count;
    return YK_OK;
}

static void restore_uses(const draft *work)
{
    YK_EACH(const set_aside, each, work->arrays) {
        yk_uses_free(&each->array->uses);
        each->array->uses = each->uses;
        each->array->is_discarded = each->is_discarded;
        each->array->draft_slot = 0;
    }
}

static yk_status sum_up_requirements(const draft *work)
{
    yk_plan *plan = work->plan;
    YK_EACH(yk_command *const, command, plan->batch.commands)
        YK_EACH(const yk_requirement, each, (*command)->requirements) {
            set_aside *own = &work->arrays.items[each->array->draft_slot - 1];
            yk_box *all = each->writes ? &own->written : &own->read;
            const yk_box *whole = &each->array->host.box;
            *all = yk_box_contains(whole, &each->box) ? yk_box_hull(all, &each->box) : *whole;
        }
    YK_EACH(const set_aside, each, work->arrays) {
        if (!yk_box_is_empty(&each->written))
            YK_TRY(YK_PUSH(plan->requirements,
                           ((yk_requirement){each->array, each->written, true, -1})));
        if (!yk_box_contains(&each->written, &each->read))
            YK_TRY(YK_PUSH(plan->requirements,
                           ((yk_requirement){each->array, each->read, false, -1})));
    }
    return YK_OK;
}

/* ---- Commands ---- */

static yk_status cut_as_split(draft *work, const yk_submission *submission)
{
    YK_EACH(const yk_assignment, chunk, *submission->split)
        if (submission->part == YK_WHOLE_LOOP ||
            (submission->part == YK_INTERIOR) ==
                yk_box_contains(&submission->loop->interior, &chunk->chunk.box))
            YK_TRY(YK_PUSH(work->chunks, *chunk));
    if (submission->loop->options.is_task) {
        work->plan->task_seconds += submission->seconds;
        work->plan->task_count++;
    }
    return YK_OK;
}

/* The plan has a copy of the loop, which owns the chunks' partial results. */
static yk_status copy_loop(draft *work, const yk_loop *original, yk_loop **loop)
{
    yk_plan *plan = work->plan;
    YK_TRY(YK_RESERVE(plan->loops, plan->loops.count + 1));
    YK_TRY(yk_loop_copy(original, loop));
    plan->loops.items[plan->loops.count++] = *loop;
    (*loop)->values_version = &plan->values_version;
    for (yk_operand *each = (*loop)->operands; each < (*loop)->operands + original->operand_count;
         each++) {
        YK_TRY(set_uses_aside(work, each->array));
        if (yk_operand_is_number(each)) {
            each->value = &plan->values[work->values];
            work->values += (size_t)yk_type_words(each->param->type);
        }
    }
    return YK_OK;
}

/* Describes the commands that have been added since the last call. */
static yk_status describe_commands(draft *work, int submission, preference preferred,
                                   double seconds)
{
    const yk_command_list *commands = &work->plan->batch.commands;
    while (work->preferences.count < commands->count) {
        yk_command *command = preferred.command = commands->items[work->preferences.count];
        const double own = command->kind == YK_COMMAND_RUN ? seconds : 0;
        command->submission = submission;
        command->state.is_long = own >= YK_SHORT_SECONDS || yk_command_is_on_device(command);
        work->plan->is_long |= command->state.is_long;
        YK_TRY(YK_PUSH(work->seconds, own));
        YK_TRY(YK_PUSH(work->preferences, preferred));
    }
    return YK_OK;
}

static yk_status plan_chunks(draft *work, const yk_submission *submission, yk_loop **loop)
{
    YK_TRY(copy_loop(work, submission->loop, loop));
    (*loop)->split_axis = submission->history->info.axis;
    YK_TRY(yk_plan_round(&work->plan->batch, *loop, &work->chunks, submission->history->passes,
                         &(yk_assignments){0}));
    work->chunks.count = 0;
    return YK_OK;
}

static yk_status plan_alone(draft *work, const yk_submission *submission, size_t number)
{
    yk_loop *loop = NULL;
    YK_TRY(cut_as_split(work, submission));
    YK_TRY(plan_chunks(work, submission, &loop));
    YK_TRY(yk_plan_combine(&work->plan->batch, loop));
    return describe_commands(work, (int)number, (preference){number, 0, NULL}, submission->seconds);
}

/* Its first command takes the time of all. */
static yk_status describe_trapezoid(draft *work, const yk_trapezoid *trapezoid, size_t group,
                                    double seconds)
{
    for (const yk_trapezoid_part *part = trapezoid->parts;
         part < trapezoid->parts + trapezoid->part_count; part++, seconds = 0) {
        part->command->state.is_long = seconds >= YK_SHORT_SECONDS;
        work->plan->is_long |= part->command->state.is_long;
        YK_TRY(YK_PUSH(work->seconds, seconds));
        YK_TRY(YK_PUSH(work->preferences,
                       ((preference){group, trapezoid->boundaries_before - 1, part->command})));
    }
    return YK_OK;
}

static yk_status plan_chain(draft *work, const yk_submission *submissions, size_t group,
                            yk_loop_chain *chain)
{
    double seconds = 0;
    for (size_t turn = 0; turn < chain->loops.count; turn++) {
        const yk_submission *submission = &submissions[group + turn];
        yk_chained_loop *entry = &chain->loops.items[turn];
        entry->submission = (int)(group + turn);
        seconds += submission->seconds;
        YK_TRY(yk_chain_boundary(chain, entry, submission->split, &work->chunks));
        YK_TRY(plan_chunks(work, submission, &entry->loop));
        YK_TRY(describe_commands(work, entry->submission, (preference){group, turn, NULL},
                                 submission->seconds));
    }
    YK_TRY(yk_plan_trapezoids(&work->plan->batch, chain));
    YK_EACH(yk_trapezoid *const, trapezoid, chain->trapezoids)
        YK_TRY(describe_trapezoid(work, *trapezoid, group, seconds));
    YK_EACH(const yk_chained_loop, entry, chain->loops) {
        YK_TRY(yk_plan_combine(&work->plan->batch, entry->loop));
        YK_TRY(describe_commands(work, entry->submission, (preference){group, SIZE_MAX, NULL}, 0));
    }
    return YK_OK;
}

static yk_status plan_submissions(draft *work, const yk_submission *submissions, size_t count)
{
    yk_plan *plan = work->plan;
    yk_command *opening = NULL;
    YK_TRY(yk_batch_add(&plan->batch, YK_COMMAND_JOIN, YK_ANY_WORKER, &opening));
    YK_TRY(describe_commands(work, -1, (preference){0}, 0));
    for (size_t next = 0, untiled = 0; next < count;) {
        yk_loop_chain *chain = NULL;
        YK_TRY(YK_RESERVE(plan->chains, plan->chains.count + 1));
        YK_TRY(yk_chain_find(&submissions[next], count - next, plan->planner.machine, &untiled,
                             &chain));
        if (chain)
            plan->chains.items[plan->chains.count++] = chain;
        YK_TRY(chain ? plan_chain(work, submissions, next, chain)
                     : plan_alone(work, &submissions[next], next));
        const size_t planned = chain ? chain->loops.count : 1;
        next += planned;
        untiled -= untiled < planned ? untiled : planned;
    }
    return YK_OK;
}

/* ---- Their order ---- */

static int compare_preferences(const void *one, const void *other)
{
    const preference *a = one, *b = other;
    if (a->group != b->group)
        return a->group < b->group ? -1 : 1;
    if (a->turn != b->turn)
        return a->turn < b->turn ? -1 : 1;
    return (a->command->number > b->command->number) - (a->command->number < b->command->number);
}

/* Earlier groups are all in the order already, so this goes no deeper than a group. */
static void append_after_predecessors(yk_command *command, bool *listed, yk_command_list *order)
{
    if (listed[command->number])
        return;
    listed[command->number] = true;
    YK_EACH(const yk_link, earlier, command->after)
        append_after_predecessors(earlier->command, listed, order);
    order->items[order->count++] = command;
}

/* The core of an accelerator's worker takes tasks too, unless the device has kernels to be fed. */
static int task_workers_of(const yk_plan *plan)
{
    const yk_machine *machine = plan->planner.machine;
    if (plan->task_seconds == 0 || machine->cores_are_taken)
        return plan->task_seconds == 0 ? 0 : machine->core_count;
    YK_EACH(yk_command *const, command, plan->batch.commands)
        if (yk_command_is_on_device(*command))
            return machine->core_count;
    return machine->device_count;
}

static yk_status schedule(const draft *work, bool *listed)
{
    const size_t count = work->preferences.count;
    yk_command_list order = {0};
    YK_TRY(YK_RESERVE(order, count));
    if (count > 0)
        qsort(work->preferences.items, count, sizeof(preference), compare_preferences);
    YK_EACH(const preference, each, work->preferences)
        append_after_predecessors(each->command, listed, &order);
    work->plan->usable_workers = task_workers_of(work->plan);
    const yk_status status = yk_schedule_make(&(yk_schedule){
        &work->plan->batch, order.items, work->seconds.items, work->plan->usable_workers});
    free(order.items);
    return status;
}

/* If one device runs all of the plan, the joins pass through its queue. The next launch can then be
 * enqueued behind this one. `is_last` starts all true. */
static yk_status enclose(yk_plan *plan, bool *is_last)
{
    yk_command_list *commands = &plan->batch.commands;
    yk_command *opening = commands->items[0], *closing = NULL;
    const size_t count = commands->count;
    opening->worker = commands->items[1]->worker;
    for (size_t index = 1; index < count; index++) {
        yk_command *command = commands->items[index];
        if (!yk_command_is_on_device(command) || command->worker != opening->worker)
            opening->worker = YK_ANY_WORKER;
        if (command->after.count == 0)
            YK_TRY(yk_command_follow(&plan->planner, command, opening, 0));
        YK_EACH(const yk_link, link, command->after)
            is_last[link->number] = false;
    }
    YK_TRY(yk_batch_add(&plan->batch, YK_COMMAND_JOIN, opening->worker, &closing));
    closing->submission = -1;
    for (size_t index = 1; index < count; index++)
        if (is_last[index])
            YK_TRY(yk_command_follow(&plan->planner, closing, commands->items[index], index));
    return YK_OK;
}

/* ---- Tallies ---- */

static yk_status place_of_kind(draft *work, const yk_loop *loop, size_t *place)
{
    for (*place = 0; *place < work->kinds.count; ++*place)
        if (work->kinds.items[*place]->kernel == loop->kernel &&
            work->kinds.items[*place]->options.is_task == loop->options.is_task)
            return YK_OK;
    return YK_PUSH(work->kinds, loop);
}

static yk_status give_tallies(draft *work)
{
    yk_plan *plan = work->plan;
    const size_t workers = (size_t)plan->planner.machine->device_count;
    size_t place = 0;
    YK_EACH(yk_loop *const, loop, plan->loops)
        YK_TRY(place_of_kind(work, *loop, &place));
    plan->tally_count = work->kinds.count * workers;
    plan->tallies = aligned_alloc(64, (plan->tally_count * sizeof(yk_run_tally) + 63) / 64 * 64);
    if (!plan->tallies)
        return YK_OUT_OF_MEMORY();
    for (size_t index = 0; index < plan->tally_count; index++)
        plan->tallies[index] =
            (yk_run_tally){.kernel = work->kinds.items[index / workers]->kernel,
                           .of_tasks = work->kinds.items[index / workers]->options.is_task,
                           .worker = (int)(index % workers)};
    YK_EACH(yk_command *const, each, plan->batch.commands) {
        yk_run *run = &(*each)->run;
        if ((*each)->kind != YK_COMMAND_RUN)
            continue;
        if (run->memory != YK_HOST) {
            YK_TRY(YK_PUSH(plan->device_runs, *each));
            continue;
        }
        YK_TRY(place_of_kind(work, run->loop, &place));
        if (run->loop->options.is_task)
            plan->task_workers = (int)yk_max(plan->task_workers, (*each)->worker + 1);
        run->tally = &plan->tallies[place * workers + (size_t)(*each)->worker];
    }
    return YK_OK;
}

/* ---- Plans ---- */

static yk_status fill_in(draft *work, const yk_submission *submissions, size_t count)
{
    YK_TRY(plan_submissions(work, submissions, count));
    YK_TRY(sum_up_requirements(work));
    bool *flags = calloc(work->preferences.count + 1, sizeof *flags);
    yk_status status = flags ? schedule(work, flags) : YK_OUT_OF_MEMORY();
    if (status == YK_OK)
        status = enclose(work->plan, flags);
    free(flags);
    return status == YK_OK ? give_tallies(work) : status;
}

yk_status yk_plan_create(const yk_machine *machine, const yk_submission *submissions, size_t count,
                         size_t value_count, yk_plan **plan)
{
    yk_plan *made = calloc(1, sizeof *made + value_count * sizeof(yk_value));
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->planner.machine = machine;
    made->batch.planner = &made->planner;
    made->values = (yk_value *)(made + 1);
    draft work = {.plan = made};
    const yk_status status = fill_in(&work, submissions, count);
    restore_uses(&work);
    free(work.arrays.items);
    free(work.preferences.items);
    free(work.seconds.items);
    free(work.chunks.items);
    free(work.kinds.items);
    if (status == YK_OK)
        *plan = made;
    else
        yk_plan_destroy(made);
    return status;
}

void yk_plan_destroy(yk_plan *plan)
{
    if (!plan)
        return;
    yk_batch_retire(&plan->batch);
    YK_EACH(yk_loop *, loop, plan->loops)
        yk_loop_destroy(*loop);
    YK_EACH(yk_loop_chain *, chain, plan->chains)
        yk_chain_destroy(*chain);
    free(plan->chains.items);
    free(plan->loops.items);
    free(plan->requirements.items);
    free(plan->tallies);
    free(plan->device_runs.items);
    free(plan);
}

yk_status yk_plan_enter(yk_plan *plan, yk_planner *planner)
{
    yk_command *opening = plan->batch.commands.items[0], *closing = yk_plan_closing(plan);
    opening->after.count = 0;
    opening->number = planner->planned;
    planner->planned += plan->batch.commands.count;
    closing->number = planner->planned - 1;
    YK_EACH(const yk_requirement, each, plan->requirements)
        YK_TRY(yk_order_await(planner, opening, each));
    /* An array may have been discarded since these writes were submitted. */
    YK_EACH(const yk_requirement, each, plan->requirements) {
        const bool is_discarded = each->array->is_discarded;
        YK_TRY(yk_order_record(closing, each));
        each->array->is_discarded = is_discarded;
    }
    return YK_OK;
}
