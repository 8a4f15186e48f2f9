#include "check/access_checker.h"

#include "check/findings.h"
#include "model/callbacks.h"
#include "plan/validate/validate.h"

/* After a read outside an access, the loop continues with poison for such reads, to learn how wide
 * a halo it needs. A body may loop for as long as it reads poison, so the reads are limited. */
enum {
    MOST_STRAY_READS = 1 << 20,
    MOST_SAMPLED_USES = 1 << 14 /* since one iteration may be a whole tile */
};

typedef struct access_checker {
    yk_checked_run *run;
    int64_t group;
    bool bounds_only;
    int64_t uses, stray_reads;
    yk_observed_use first_stray;
    yk_halo_need need; /* of the first stray read's parameter */
} access_checker;

/* Global, since a kernel body passes no context to its hooks. */
static access_checker *active_checker;

static _Noreturn void stop(yk_status found)
{
    (void)found;
    yk_trap_escape();
}

/* ---- One use ---- */

static void note_stray_read(access_checker *checker, const yk_observed_use *read)
{
    if (checker->stray_reads++ == 0)
        checker->first_stray = *read;
    if (read->binding == checker->first_stray.binding)
        yk_halo_need_add(&checker->need, checker->run, read);
    if (checker->stray_reads == MOST_STRAY_READS)
        yk_trap_escape();
}

static void check_has_value(yk_checked_run *run, const yk_observed_use *read, bool was_written)
{
    const yk_shadow *shadow = read->binding->shadow;
    const bool undefined = yk_shadow_is_undefined(shadow, &read->point);
    if (!undefined &&
        (!read->binding->must_write || yk_checked_run_fetches(run, shadow, &read->point)))
        return;
    /* The body may have written the element through a pointer. Also, in `x = x + 1`, the write may
     * be reported before the read. */
    if (was_written || (shadow->is_exposed && shadow->is_shared))
        run->needs_probing |=
            yk_shadow_load(shadow, shadow->live, yk_shadow_position(shadow, &read->point)) ==
            yk_shadow_poison(shadow, 0);
    else if (read->binding->must_write)
        stop(yk_found_early_read(run, read));
    else
        stop(yk_found_undefined(run, read));
}

static void track_read(yk_checked_run *run, yk_observed_use read)
{
    const yk_shadow *shadow = read.binding->shadow;
    const int64_t writer = yk_shadow_writer(shadow, &read.point);
    read.use = YK_READS;
    if (writer && writer != read.group)
        stop(yk_found_dependence(run, &read, writer, YK_WRITES));
    check_has_value(run, &read, writer);
    if (!shadow->is_shared)
        return;
    const yk_point source = yk_shadow_source(shadow, &read.point);
    if (yk_box_has(&shadow->box, &source) && !shadow->readers[yk_shadow_position(shadow, &source)])
        shadow->readers[yk_shadow_position(shadow, &source)] = read.group;
}

static void track_write(const yk_checked_run *run, const yk_observed_use *write)
{
    const yk_shadow *shadow = write->binding->shadow;
    const int64_t position = yk_shadow_position(shadow, &write->point);
    const int64_t writer = shadow->writers[position], reader = shadow->readers[position];
    if (writer && writer != write->group)
        stop(yk_found_dependence(run, write, writer, YK_WRITES));
    if (reader && reader != write->group)
        stop(yk_found_dependence(run, write, reader, YK_READS));
    shadow->writers[position] = write->group;
}

static void track(yk_checked_run *run, yk_binding *binding, const yk_observed_use *observed)
{
    if (!binding->first_read_group) {
        binding->first_read_group = observed->group;
        binding->first_read = observed->point;
    }
    binding->latest_read = observed->point;
    if (observed->use & YK_READS)
        track_read(run, *observed);
    if (observed->use & YK_WRITES)
        track_write(run, observed);
}

/* Returns the position in the shadow copy that the body is to use. */
static int64_t check_use(access_checker *checker, yk_binding *binding,
                         const yk_observed_use *observed)
{
    const bool inside =
        (!(observed->use & YK_WRITES) && yk_allowed_to_read(&binding->allowed, &observed->point)) ||
        yk_box_has(&binding->allowed.written, &observed->point);
    const bool is_array = yk_param_is_array(binding->operand->param);
    if (binding->operand->is_indexed && observed->use != YK_POINTS &&
        !yk_iteration_names_row(checker->run, binding, observed->point.at[0]))
        stop(yk_found_unnamed_row(checker->run, observed));
    if (inside && is_array && !checker->bounds_only &&
        !yk_param_is_counter(binding->operand->param))
        track(checker->run, binding, observed);
    if (inside || observed->use == YK_POINTS)
        return yk_shadow_position(binding->shadow, &observed->point);
    if (observed->use != YK_READS || !is_array || checker->bounds_only)
        stop(yk_found_outside(checker->run, observed, NULL));
    note_stray_read(checker, observed);
    return 0;
}

static int64_t at4(int site, int param, int64_t i, int64_t j, int64_t k, int64_t l)
{
    if (active_checker->run->is_sample && ++active_checker->uses > MOST_SAMPLED_USES) {
        active_checker->run->is_cut_short = true;
        yk_trap_escape();
    }
    yk_binding *binding = &active_checker->run->bindings[param];
    yk_observed_use observed = {binding,
                                active_checker->group,
                                {{i, j, k, l}},
                                yk_element_use_at(&active_checker->run->uses, site)};
    for (int axis = 0; axis < YK_MAX_AXES; axis++)
        __builtin_add_overflow(observed.point.at[axis], binding->origin.at[axis],
                               &observed.point.at[axis]);
    return (int64_t)((uint64_t)check_use(active_checker, binding, &observed) -
                     (uint64_t)binding->shadow->corner);
}

static int64_t at3(int site, int param, int64_t i, int64_t j, int64_t k)
{
    return at4(site, param, i, j, k, 0);
}

static int64_t at2(int site, int param, int64_t i, int64_t j)
{
    return at4(site, param, i, j, 0, 0);
}

static int64_t at1(int site, int param, int64_t i)
{
    return at4(site, param, i, 0, 0, 0);
}

/* ---- Iterations ---- */

static void run_iterations(void *context)
{
    static const yk_checker hooks = {at1, at2, at3, at4};
    const access_checker *checker = context;
    yk_checked_run *run = checker->run;
    const yk_box numbers = yk_iteration_group_numbers(run, checker->group);
    yk_launch launch = {.step = {1, 1, 1}, .views = run->views, .checker = &hooks};
    YK_EACH_POINT(number, &numbers) {
        const yk_box one = yk_box_of_point(&number, numbers.rank);
        const yk_range range = yk_range_part(&run->range, &one);
        YK_EACH_BINDING(binding, run)
        if (binding->operand->param->kind != YK_PARAM_VALUE)
            yk_binding_find_allowed(binding, &range, &binding->allowed);
        launch.range = range.box;
        /* An exception is left to the real run to report. */
        if (yk_callback_version(run->loop->kernel->checked, &launch) != YK_OK) {
            run->is_cut_short = true;
            yk_trap_escape();
        }
    }
}

static yk_status run_group(access_checker *checker)
{
    active_checker = checker;
    const yk_escape escape = yk_trap_call(run_iterations, checker);
    active_checker = NULL;
    if (escape.signal)
        return yk_found_signal(checker->run, checker->group, &escape);
    return escape.happened ? YK_ERROR_ACCESS : YK_OK;
}

yk_status yk_check_bounds(yk_checked_run *run, int64_t group)
{
    return run_group(&(access_checker){.run = run, .group = group, .bounds_only = true});
}

/* A value in a scalar, and the target of yk_accumulate, are read outside the body. */
static yk_status check_implicit_reads(yk_checked_run *run)
{
    YK_EACH_BINDING(binding, run)
    {
        const yk_operand *operand = binding->operand;
        if (!operand->array ||
            (operand->param->kind != YK_PARAM_VALUE && !(operand->access.flags & YK_ACCUMULATE)))
            continue;
        binding->first_read_group = 1;
        binding->first_read = yk_box_corner(&binding->hull);
        YK_EACH(const yk_box, undefined, operand->array->provenance.undefined) {
            const yk_box common = yk_box_intersection(undefined, &binding->hull);
            if (!yk_box_is_empty(&common))
                return yk_found_undefined(
                    run, &(yk_observed_use){binding, 1, yk_box_corner(&common), YK_READS});
        }
    }
    return YK_OK;
}

static yk_status run_in_order(access_checker *checker)
{
    const yk_loop *loop = checker->run->loop;
    const int64_t groups = yk_iteration_group_count(checker->run);
    for (checker->group = 1; checker->group <= groups; checker->group++) {
        if (loop->has_function && !checker->run->is_sample)
            YK_TRY(yk_loop_check_chunks(
                loop, &(yk_chunk){.box = yk_iteration_group_numbers(checker->run, checker->group)},
                1));
        YK_TRY(run_group(checker));
    }
    return YK_OK;
}

yk_status yk_check_accesses_of_loop(yk_checked_run *run)
{
    access_checker checker = {.run = run};
    YK_TRY(check_implicit_reads(run));
    const yk_status status = run_in_order(&checker);
    if (checker.stray_reads > 0)
        return yk_found_outside(run, &checker.first_stray, &checker.need);
    if (run->is_cut_short)
        return YK_OK;
    YK_TRY(status);
    YK_EACH_BINDING(binding, run)
    if (!binding->shadow->is_exposed)
        YK_TRY(yk_find_unwritten(run, binding));
    return YK_OK;
}
