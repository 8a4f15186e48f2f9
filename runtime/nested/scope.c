#include "nested/scope.h"

#include "base/invariant.h"
#include "base/status.h"
#include "plan/dependencies/order.h"
#include "plan/memory/coherence.h"
#include "plan/round.h"

#include <stdlib.h>
#include <string.h>

/* Host tasks' submissions and arrays are numbered from here, apart from those that all ranks make.
 */
static const uint64_t first_child_number = 1000000000;

/* What an array has for the task's order of submission, in place of the program's. */
typedef struct array_state {
    yk_array *array;
    bool is_written;
    yk_uses uses;
    yk_boxes acquired;
    uint64_t version;
    YK_VECTOR(yk_inspection *) inspections;
    bool known_sorted, is_discarded, borrowed;
    yk_view host; /* only for a handle whose elements are in blocks */
} array_state;

/* Each member that has a namesake in the runtime or its recorder changes places with that. */
struct yk_scope {
    yk_host_task *task;
    bool is_quiet; /* at its last call, it left no work in flight and no box acquired */
    yk_planner planner;
    yk_ranks *ranks;
    YK_VECTOR(yk_array *) arrays, borrowed;
    YK_VECTOR(yk_temporary) temporaries;
    yk_submission_window window;
    YK_VECTOR(yk_in_flight) in_flight;
    uint64_t retirements;
    int launches_in_flight;
    size_t tasks_without_paths;
    const void *submitter;
    yk_waiter *waiter;
    int history_submitter;
    bool records_accesses;
    int64_t called;
    yk_batch_note *open_note;
    uint64_t submissions;
    const yk_loop *submitting;
    size_t state_count;
    array_state states[];
};

/* Those of the tasks on this thread's stack. */
static _Thread_local int scope_count;

/* ---- Changing places ---- */

#define SWAP(one, other)                                                \
    do {                                                                \
        _Static_assert(sizeof(one) == sizeof(other), "they are alike"); \
        char kept[sizeof(one)];                                         \
        memcpy(kept, &(one), sizeof kept);                              \
        memcpy(&(one), &(other), sizeof kept);                          \
        memcpy(&(other), kept, sizeof kept);                            \
    } while (0)

/* NOLINTBEGIN(bugprone-sizeof-expression): some members are pointers */
static void swap_array(array_state *state)
{
    yk_array *array = state->array;
    SWAP(state->uses, array->uses);
    SWAP(state->acquired, array->acquired);
    SWAP(state->version, array->version);
    SWAP(state->inspections, array->inspections);
    SWAP(state->known_sorted, array->known_sorted);
    SWAP(state->is_discarded, array->is_discarded);
    SWAP(state->borrowed, array->borrowed);
    if (array->distributed)
        SWAP(state->host, array->host);
}

static void swap_recorder(yk_scope *scope, yk_recorder *recorder)
{
    SWAP(scope->records_accesses, recorder->records_accesses);
    SWAP(scope->called, recorder->called);
    SWAP(scope->open_note, recorder->open_note);
    SWAP(scope->submissions, recorder->submissions);
    SWAP(scope->submitting, recorder->submitting);
}

/* All commands take their numbers from one count, which a trace relies on. */
static void swap(yk_scope *scope, yk_runtime *runtime)
{
    scope->planner.planned = runtime->planner.planned;
    SWAP(scope->planner, runtime->planner);
    SWAP(scope->ranks, runtime->ranks);
    SWAP(scope->arrays, runtime->arrays);
    SWAP(scope->borrowed, runtime->borrowed);
    SWAP(runtime->other_arrays_made, runtime->arrays_made);
    SWAP(scope->temporaries, runtime->algorithms.temporaries);
    SWAP(scope->window, runtime->window);
    SWAP(scope->in_flight, runtime->in_flight);
    SWAP(scope->retirements, runtime->retirements);
    SWAP(scope->launches_in_flight, runtime->launches_in_flight);
    SWAP(scope->tasks_without_paths, runtime->tasks_without_paths);
    SWAP(scope->submitter, runtime->submitter);
    SWAP(scope->waiter, runtime->waiter);
    SWAP(scope->history_submitter, runtime->histories.submitter);
    for (size_t index = 0; index < scope->state_count; index++)
        swap_array(&scope->states[index]);
    if (runtime->recorder)
        swap_recorder(scope, runtime->recorder);
}
/* NOLINTEND(bugprone-sizeof-expression) */

static void take_lock(yk_scope *scope)
{
    yk_runtime *runtime = scope->task->runtime;
    yk_lock_take(runtime->lock);
    if (runtime->other_arrays_made == 0)
        runtime->other_arrays_made = first_child_number;
    swap(scope, runtime);
    runtime->scope = scope;
}

static void give_lock(yk_runtime *runtime)
{
    swap(runtime->scope, runtime);
    runtime->scope = NULL;
    yk_lock_give(runtime->lock);
}

void yk_scope_block(yk_runtime *runtime, bool (*test)(const void *context), const void *context)
{
    yk_scope *scope = runtime->scope;
    const yk_caller_leave leave = yk_caller_go(runtime->executor, false);
    give_lock(runtime);
    yk_host_task_help(scope->task, test, context);
    take_lock(scope);
    yk_caller_come_back(runtime->executor, leave);
}

/* ---- Host tasks among commands ---- */

/* A join that is ordered as the child is. It moves no data, since a host task fetches its own. */
static yk_status plan_join_for(yk_batch *batch, const yk_host_task *child, yk_command **join)
{
    yk_loop labelled = {0};
    yk_status status = YK_OK;
    YK_EACH(const yk_grant, grant, child->grants)
        if (!grant->handle && status == YK_OK)
            status =
                YK_PUSH(labelled.labels, ((yk_label){grant->box.axis[0].begin, grant->writes}));
    if (status == YK_OK)
        status = labelled.labels.count > 0
                     ? yk_plan_empty(batch, &labelled)
                     : yk_batch_add(batch, YK_COMMAND_JOIN, YK_ANY_WORKER, join);
    free(labelled.labels.items);
    YK_TRY(status);
    *join = batch->commands.items[0];
    YK_EACH(const yk_grant, grant, child->grants) {
        yk_requirement needs[2];
        for (int count = yk_grant_requirements(grant, needs); count-- > 0;)
            YK_TRY(yk_command_require(*join, needs[count]));
    }
    YK_TRY(yk_order_commands(batch->planner, join, 1));
    (*join)->requirements.count = 0;
    return YK_OK;
}

/* Later commands then follow the child. Its join is held until it has ended. */
static yk_status submit_join_after(yk_runtime *runtime, yk_host_task *child)
{
    yk_in_flight *work = NULL;
    yk_command *join = NULL;
    YK_TRY(yk_in_flight_begin(runtime, &work));
    const yk_status status = plan_join_for(&work->batch, child, &join);
    if (status == YK_OK)
        join->state.is_held = true;
    YK_TRY(yk_in_flight_submit(runtime, status));
    yk_sibling_hold(child, join);
    runtime->window.calls_end = runtime->planner.planned;
    return YK_OK;
}

static bool has_no_host_tasks(const void *task)
{
    return ((const yk_host_task *)task)->pending == 1;
}

/* After a failure, nothing may be freed that the children use. */
static void stand_in_for_host_tasks(yk_runtime *runtime, yk_host_task *task)
{
    yk_status status = YK_OK;
    YK_EACH(const yk_sibling_use, use, task->children)
        if (status == YK_OK && !use->task->links.to_join.join && !yk_sibling_has_ended(use->task))
            status = submit_join_after(runtime, use->task);
    if (yk_planner_guard(&runtime->planner, status) == YK_OK)
        return;
    yk_executor_fail(runtime->executor, status);
    yk_scope_block(runtime, has_no_host_tasks, task);
}

static yk_status check_not_acquired(const yk_grant *grant)
{
    YK_EACH(const yk_box, acquired, grant->handle->acquired)
        if (yk_box_overlaps(acquired, &grant->box))
            return YK_FAIL(YK_ERROR_STATE, "%s is acquired; release it first",
                           yk_box_format(acquired).text);
    return YK_OK;
}

yk_status yk_scope_order_child(yk_host_task *task, yk_host_task *child)
{
    if (!task->scope || task->scope->is_quiet)
        return YK_OK;
    yk_runtime *runtime = task->runtime;
    YK_ENTER(runtime);
    YK_EACH(const yk_grant, grant, child->grants)
        if (grant->handle)
            YK_TRY(check_not_acquired(grant));
    yk_in_flight_limit(runtime);
    yk_in_flight *work = NULL;
    yk_command *join = NULL;
    YK_TRY(yk_in_flight_begin(runtime, &work));
    const yk_status status =
        yk_planner_guard(&runtime->planner, plan_join_for(&work->batch, child, &join));
    if (status == YK_OK) {
        join->child = &child->node;
        child->links.blockers++;
    }
    return yk_in_flight_submit(runtime, status);
}

/* ---- Entering ---- */

static void add_state(yk_scope *scope, yk_array *array, bool is_written)
{
    array_state *state = scope->states;
    while (state < scope->states + scope->state_count && state->array != array)
        state++;
    scope->state_count += !state->array;
    state->array = array;
    state->is_written |= is_written;
    state->borrowed = true;
    state->host.box = yk_box_of_shape(&array->info.shape);
}

static yk_status create(yk_host_task *task)
{
    const yk_machine *machine = &task->runtime->machine;
    yk_scope *scope = calloc(1, sizeof *scope + 2 * task->grants.count * sizeof(array_state));
    if (!scope)
        return YK_OUT_OF_MEMORY();
    scope->task = task;
    scope->planner.machine = machine;
    scope->history_submitter = 1 + task->worker + machine->device_count * scope_count++;
    YK_EACH(const yk_grant, grant, task->grants)
        if (grant->handle) {
            add_state(scope, grant->handle, grant->writes);
            add_state(scope, grant->storage, grant->writes);
        }
    task->scope = scope;
    return YK_OK;
}

/* The task and its host children write through views, unseen. */
static void allow_for_host_writes(const yk_scope *scope, yk_runtime *runtime)
{
    for (const array_state *each = scope->states; each < scope->states + scope->state_count; each++)
        if (each->is_written)
            yk_array_note_change(each->array);
    for (size_t index = 0; scope->task->has_children && index < runtime->arrays.count; index++) {
        yk_array *made = runtime->arrays.items[index];
        yk_array_borrow(made);
        yk_array_note_change(made);
        made->is_discarded = false;
        made->provenance.written = true;
    }
}

yk_status yk_scope_enter(yk_host_task *task)
{
    if (!task->scope)
        YK_TRY(create(task));
    yk_host_task_set_current(NULL);
    take_lock(task->scope);
    allow_for_host_writes(task->scope, task->runtime);
    if (task->runtime->recorder)
        yk_recorder_enter(task->runtime->recorder);
    stand_in_for_host_tasks(task->runtime, task);
    return YK_OK;
}

void yk_scope_leave(yk_runtime *runtime)
{
    yk_scope *scope = runtime->scope;
    scope->is_quiet = runtime->in_flight.count == 0;
    for (size_t index = 0; index < scope->state_count; index++)
        scope->is_quiet &= scope->states[index].array->acquired.count == 0;
    YK_EACH(yk_array *const, made, runtime->arrays)
        scope->is_quiet &= (*made)->acquired.count == 0;
    if (runtime->recorder)
        yk_recorder_leave(runtime->recorder);
    give_lock(runtime);
    yk_host_task_set_current(scope->task);
}

/* ---- Grants ---- */

static bool is_temporary(const yk_runtime *runtime, const yk_array *array)
{
    YK_EACH(const yk_temporary, each, runtime->algorithms.temporaries)
        if (each->array == array)
            return true;
    return false;
}

/* A task that is not the current one is calling from inside the runtime. */
bool yk_scope_has_made(const yk_host_task *task, const yk_array *array)
{
    YK_INVARIANT(task);
    if (task != yk_host_task_current())
        return yk_runtime_has_array(task->runtime, array) || is_temporary(task->runtime, array);
    for (size_t index = 0; task->scope && index < task->scope->arrays.count; index++)
        if (task->scope->arrays.items[index] == array)
            return true;
    return false;
}

yk_status yk_scope_wait_for_box(const yk_runtime *runtime, yk_array *array, const yk_box *box)
{
    YK_TRY(yk_array_settle(array, box, YK_IN));
    YK_EACH(const yk_grant, grant, runtime->scope->task->grants)
        if (grant->handle == array && grant->writes && yk_box_overlaps(&grant->written, box)) {
            const yk_box written = yk_box_intersection(&grant->written, box);
            YK_TRY(yk_array_settle(array, &written, YK_INOUT));
        }
    return YK_OK;
}

yk_status yk_scope_locate(yk_runtime *runtime, yk_array **array, yk_box *box, yk_mode mode)
{
    yk_grant wanted = {.handle = *array, .writes = mode & YK_OUT, .box = *box, .written = *box};
    if (yk_box_is_empty(box))
        return YK_OK;
    YK_TRY(yk_grants_locate(runtime->scope->task, &wanted));
    if (wanted.storage == wanted.handle)
        return YK_OK;
    wanted.handle->host = yk_grant_view(&wanted);
    wanted.handle->host.box = yk_box_of_shape(&wanted.handle->info.shape);
    wanted.storage->runtime = runtime;
    *array = wanted.storage;
    *box = yk_grant_local(&wanted, box);
    return YK_OK;
}

static yk_status adopt_row_starts(yk_runtime *runtime, yk_operand *operand)
{
    yk_box whole = yk_box_of_shape(&operand->row_starts->info.shape);
    yk_array *storage = operand->row_starts;
    const yk_status status = yk_scope_locate(runtime, &storage, &whole, YK_IN);
    if (status != YK_OK)
        return YK_FAIL(status, "its row starts: %s", yk_error_message());
    operand->access.context = operand->row_starts = storage;
    return YK_OK;
}

static yk_status adopt_operand(yk_runtime *runtime, yk_loop *loop, yk_operand *operand)
{
    const yk_param *param = operand->param;
    yk_grant wanted = {.handle = operand->array,
                       .writes = yk_param_writes(param) || yk_param_reduces(param),
                       .box = yk_operand_hull(operand, &loop->range),
                       .written = yk_access_written(&operand->access, &loop->range)};
    if (operand->row_starts)
        YK_TRY(adopt_row_starts(runtime, operand));
    if (yk_box_is_empty(&wanted.box) ||
        (yk_box_is_empty(&loop->range.box) && !yk_param_reduces(param)))
        return YK_OK;
    wanted.writes &= !yk_box_is_empty(&wanted.written);
    YK_TRY(yk_grants_locate(runtime->scope->task, &wanted));
    if (wanted.storage == wanted.handle)
        return YK_OK;
    loop->on_blocks = true;
    operand->array = wanted.storage;
    operand->access.array = wanted.storage->info;
    memcpy(operand->access.origin, wanted.origin, sizeof operand->access.origin);
    return YK_OK;
}

static void borrow_if_made(yk_runtime *runtime, yk_array *array)
{
    if (array && yk_runtime_has_array(runtime, array))
        yk_array_borrow(array);
}

yk_status yk_scope_adopt(yk_runtime *runtime, yk_loop *loop)
{
    for (yk_operand *each = loop->operands; each < loop->operands + loop->operand_count; each++) {
        const yk_status status = each->array ? adopt_operand(runtime, loop, each) : YK_OK;
        if (status != YK_OK)
            return yk_operand_blame(each, status);
        borrow_if_made(runtime, each->array);
        borrow_if_made(runtime, each->row_starts);
    }
    loop->interior = (yk_box){.rank = loop->range.box.rank};
    return YK_OK;
}

void yk_scope_mark_child(yk_runtime *runtime, yk_options *options)
{
    options->is_child = true;
    if (runtime->recorder)
        runtime->recorder->submissions = first_child_number + runtime->child_submissions++;
}

/* ---- Waiting ---- */

yk_status yk_scope_finish(yk_host_task *task, bool returns_wrapped_arrays)
{
    YK_ENTER_EVEN_IF_BROKEN(task->runtime);
    return yk_runtime_finish(task->runtime, returns_wrapped_arrays);
}

static bool is_on_host(const yk_grant *grant)
{
    yk_requirement needs[2];
    const size_t count = (size_t)yk_grant_requirements(grant, needs);
    return yk_coherence_is_needless(
        &(yk_command){.kind = YK_COMMAND_JOIN, .requirements = {.items = needs, .count = count}});
}

static yk_status fetch(yk_host_task *task, bool is_start)
{
    YK_ENTER(task->runtime);
    YK_EACH(const yk_grant, grant, task->grants)
        if (!(is_start && grant->is_overwritten) && !is_on_host(grant))
            YK_TRY(yk_array_await(grant->handle, &grant->box, YK_IN));
    YK_EACH(const yk_grant, grant, task->grants)
        if (grant->writes && !is_on_host(grant))
            YK_TRY(yk_array_await(grant->handle, &grant->written, YK_OUT));
    return YK_OK;
}

yk_status yk_scope_fetch_grants(yk_host_task *task, bool is_start)
{
    const yk_machine *machine = &task->runtime->machine;
    for (size_t index = 0;
         machine->device_count > machine->core_count && index < task->grants.count; index++)
        if (!is_on_host(&task->grants.items[index]))
            return fetch(task, is_start);
    return YK_OK;
}

/* ---- Ending ---- */

yk_status yk_scope_forget_addresses(yk_host_task *task)
{
    yk_runtime *runtime = task->runtime;
    bool has_wrapped = false;
    for (size_t index = 0; index < task->scope->arrays.count; index++)
        has_wrapped |= task->scope->arrays.items[index]->wrapped;
    if (!has_wrapped)
        return YK_OK;
    YK_ENTER_EVEN_IF_BROKEN(runtime);
    YK_EACH(yk_array *const, made, runtime->arrays)
        if ((*made)->wrapped)
            yk_address_ranges_remove(&runtime->addresses, &(*made)->addresses);
    return YK_OK;
}

/* With nothing in flight. */
static yk_status free_what_planning_kept(yk_scope *scope)
{
    yk_runtime *runtime = scope->task->runtime;
    YK_ENTER_EVEN_IF_BROKEN(runtime);
    yk_temporaries_free(runtime, NULL);
    memset(&runtime->algorithms.temporaries, 0, sizeof runtime->algorithms.temporaries);
    for (size_t index = 0; index < scope->state_count; index++)
        yk_array_drop_inspections(scope->states[index].array);
    return YK_OK;
}

static void clear(yk_host_task *task)
{
    yk_scope *scope = task->scope;
    yk_status status = yk_scope_finish(task, false);
    while (scope->arrays.count > 0) {
        const yk_status destroyed = yk_array_destroy(scope->arrays.items[scope->arrays.count - 1]);
        status = status == YK_OK ? destroyed : status;
    }
    if (status != YK_OK)
        yk_executor_fail(task->runtime->executor, status);
    free_what_planning_kept(scope);
}

void yk_scope_destroy(yk_host_task *task)
{
    yk_scope *scope = task->scope;
    clear(task);
    for (size_t index = 0; index < scope->state_count; index++) {
        yk_uses_free(&scope->states[index].uses);
        free(scope->states[index].acquired.items);
        free(scope->states[index].inspections.items);
    }
    yk_array_free(scope->planner.labels);
    free(scope->arrays.items);
    free(scope->borrowed.items);
    free(scope->in_flight.items);
    free(scope);
    task->scope = NULL;
    scope_count--;
}
