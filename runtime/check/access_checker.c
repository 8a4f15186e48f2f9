#include "check/access_checker.h"

#include "check/findings.h"
#include "plan/validate/validate.h"

/* After a read outside an access the loop goes on, with poison for such reads, to learn how wide a
 * halo it needs. A body may loop for as long as it gets poison, hence a limit. */
enum {
    MOST_STRAY_READS = 1 << 20
};

typedef struct watch {
    yk_checked_run *rehearsal;
    int64_t turn;
    bool bounds_only;
    int64_t stray_reads;
    yk_deed first_stray;
    yk_halo_need need; /* of the first stray's parameter */
} watch;

/* A body passes no context. */
static watch *watching;

static _Noreturn void stop(yk_status found)
{
    (void)found;
    yk_trap_escape();
}

/* ---- One use ---- */

static void note_stray_read(watch *now, const yk_deed *read)
{
    if (now->stray_reads++ == 0)
        now->first_stray = *read;
    if (read->role == now->first_stray.role)
        yk_halo_need_add(&now->need, now->rehearsal, read);
    if (now->stray_reads == MOST_STRAY_READS)
        yk_trap_escape();
}

static void check_has_value(yk_checked_run *rehearsal, const yk_deed *read, bool was_written)
{
    const yk_shadow *stage = read->role->stage;
    const bool undefined = yk_shadow_is_undefined(stage, &read->point);
    if (!undefined &&
        (!read->role->must_write || yk_checked_run_fetches(rehearsal, stage, &read->point)))
        return;
    /* A pointer may have written it. And in `x = x + 1`, the write may be announced first. */
    if (was_written || (stage->is_exposed && stage->is_shared))
        rehearsal->needs_probing |=
            yk_shadow_load(stage, stage->live, yk_shadow_position(stage, &read->point)) ==
            yk_shadow_poison(stage, 0);
    else if (read->role->must_write)
        stop(yk_found_early_read(rehearsal, read));
    else
        stop(yk_found_undefined(rehearsal, read));
}

static void track_read(yk_checked_run *rehearsal, yk_deed read)
{
    const yk_shadow *stage = read.role->stage;
    const int64_t writer = yk_shadow_writer(stage, &read.point);
    read.use = YK_READS;
    if (writer && writer != read.turn)
        stop(yk_found_dependence(rehearsal, &read, writer, YK_WRITES));
    check_has_value(rehearsal, &read, writer);
    if (!stage->is_shared)
        return;
    const yk_point source = yk_shadow_source(stage, &read.point);
    if (yk_box_has(&stage->box, &source) && !stage->readers[yk_shadow_position(stage, &source)])
        stage->readers[yk_shadow_position(stage, &source)] = read.turn;
}

static void track_write(const yk_checked_run *rehearsal, const yk_deed *write)
{
    const yk_shadow *stage = write->role->stage;
    const int64_t position = yk_shadow_position(stage, &write->point);
    const int64_t writer = stage->writers[position], reader = stage->readers[position];
    if (writer && writer != write->turn)
        stop(yk_found_dependence(rehearsal, write, writer, YK_WRITES));
    if (reader && reader != write->turn)
        stop(yk_found_dependence(rehearsal, write, reader, YK_READS));
    stage->writers[position] = write->turn;
}

static void track(yk_checked_run *rehearsal, yk_role *role, const yk_deed *deed)
{
    if (!role->first_read_turn) {
        role->first_read_turn = deed->turn;
        role->first_read = deed->point;
    }
    if (deed->use & YK_READS)
        track_read(rehearsal, *deed);
    if (deed->use & YK_WRITES)
        track_write(rehearsal, deed);
}

/* Gives the position that the body is to use. */
static int64_t judge(watch *now, yk_role *role, const yk_deed *deed)
{
    const bool inside =
        (!(deed->use & YK_WRITES) && yk_window_gives(&role->window, &deed->point)) ||
        yk_box_has(&role->window.written, &deed->point);
    const bool is_array = yk_param_is_array(role->operand->param);
    if (inside && is_array && !now->bounds_only)
        track(now->rehearsal, role, deed);
    if (inside || deed->use == YK_POINTS)
        return yk_shadow_position(role->stage, &deed->point);
    if (deed->use != YK_READS || !is_array || now->bounds_only)
        stop(yk_found_outside(now->rehearsal, deed, NULL));
    note_stray_read(now, deed);
    return 0;
}

static int64_t at4(int site, int param, int64_t i, int64_t j, int64_t k, int64_t l)
{
    yk_role *role = &watching->rehearsal->roles[param];
    yk_deed deed = {
        role, watching->turn, {{i, j, k, l}}, yk_element_use_at(&watching->rehearsal->uses, site)};
    for (int axis = 0; axis < YK_MAX_AXES; axis++)
        __builtin_add_overflow(deed.point.at[axis], role->origin.at[axis], &deed.point.at[axis]);
    return (int64_t)((uint64_t)judge(watching, role, &deed) - (uint64_t)role->stage->corner);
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
    static const yk_checker checker = {at1, at2, at3, at4};
    const watch *now = context;
    yk_checked_run *rehearsal = now->rehearsal;
    const yk_box numbers = yk_turn_numbers(rehearsal, now->turn);
    yk_launch launch = {.step = {1, 1, 1}, .views = rehearsal->views, .checker = &checker};
    YK_EACH_POINT(number, &numbers) {
        yk_box one = numbers;
        for (int axis = 0; axis < one.rank; axis++)
            one.axis[axis] = (yk_span){number.at[axis], number.at[axis] + 1};
        const yk_range range = yk_range_part(&rehearsal->loop->range, &one);
        YK_EACH_ROLE(role, rehearsal)
            if (role->operand->param->kind != YK_PARAM_VALUE)
                yk_role_find_window(role, &range, &role->window);
        launch.range = range.box;
        rehearsal->loop->kernel->checked(&launch);
    }
}

static yk_status run_turn(watch *now)
{
    watching = now;
    const yk_escape escape = yk_trap_call(run_iterations, now);
    watching = NULL;
    if (escape.signal)
        return yk_found_signal(now->rehearsal, now->turn, &escape);
    return escape.happened ? YK_ERROR_ACCESS : YK_OK;
}

yk_status yk_check_bounds(yk_checked_run *rehearsal, int64_t turn)
{
    return run_turn(&(watch){.rehearsal = rehearsal, .turn = turn, .bounds_only = true});
}

/* A value in a scalar, and the target of yk_accumulate, are read outside the body. */
static yk_status check_implicit_reads(yk_checked_run *rehearsal)
{
    YK_EACH_ROLE(role, rehearsal) {
        const yk_operand *operand = role->operand;
        if (!operand->array ||
            (operand->param->kind != YK_PARAM_VALUE && !(operand->access.flags & YK_ACCUMULATE)))
            continue;
        role->first_read_turn = 1;
        role->first_read = yk_box_corner(&role->hull);
        YK_EACH(const yk_box, undefined, operand->array->provenance.undefined) {
            const yk_box common = yk_box_intersection(undefined, &role->hull);
            if (!yk_box_is_empty(&common))
                return yk_found_undefined(rehearsal,
                                          &(yk_deed){role, 1, yk_box_corner(&common), YK_READS});
        }
    }
    return YK_OK;
}

static yk_status run_in_order(watch *now)
{
    const yk_loop *loop = now->rehearsal->loop;
    const int64_t turns = yk_turn_count(now->rehearsal);
    for (now->turn = 1; now->turn <= turns; now->turn++) {
        if (loop->has_function)
            YK_TRY(yk_loop_check_chunks(
                loop, &(yk_chunk){.box = yk_turn_numbers(now->rehearsal, now->turn)}, 1));
        YK_TRY(run_turn(now));
    }
    return YK_OK;
}

yk_status yk_check_accesses_of_loop(yk_checked_run *rehearsal)
{
    watch now = {.rehearsal = rehearsal};
    YK_TRY(check_implicit_reads(rehearsal));
    const yk_status status = run_in_order(&now);
    if (now.stray_reads > 0)
        return yk_found_outside(rehearsal, &now.first_stray, &now.need);
    YK_TRY(status);
    YK_EACH_ROLE(role, rehearsal)
        if (!role->stage->is_exposed)
            YK_TRY(yk_find_unwritten(rehearsal, role));
    return YK_OK;
}
