#include "plan/memory/row_choice.h"

#include "base/status.h"
#include "plan/index/distinct_rows.h"
#include "plan/index/inspection.h"
#include "plan/memory/listed_rows.h"
#include "plan/partition/reduction_blocks.h"

#include <stdlib.h>

/* Of the rows of its box, at most. It reads no index. */
static double named_part(const yk_loop *loop, const yk_operand *indexed, const yk_range *range)
{
    int64_t count = 0;
    YK_EACH_INDEX(index, loop, indexed) {
        const yk_box box = yk_operand_hull(index, range);
        count = yk_saturating_sum(count, yk_box_volume(&box));
    }
    const int64_t span = yk_span_length(yk_operand_hull(indexed, range).axis[0]);
    return count < span ? (double)count / (double)span : 1;
}

double yk_named_bytes(const yk_loop *loop, const yk_operand *operand, const yk_range *range)
{
    const yk_box box = yk_access_written(&operand->access, range);
    return (double)yk_array_info_bytes(&operand->access.array, &box) *
           (operand->is_indexed ? named_part(loop, operand, range) : 1);
}

/* Some chunks of a round. */
typedef struct chunks {
    yk_box hull;
    int64_t iterations;
} chunks;

typedef struct choice {
    const yk_loop *loop;
    const yk_assignments *round;
    yk_command *const *runs;
    chunks all, in[YK_MAX_MEMORIES]; /* the latter are placed statically, and run together */
} choice;

static void add_chunk(chunks *some, const yk_box *box)
{
    some->hull = some->iterations > 0 ? yk_box_hull(&some->hull, box) : *box;
    some->iterations += yk_box_volume(box);
}

static bool has_memory(const yk_assignment *assigned)
{
    return !assigned->placement && !assigned->alone;
}

static yk_status give_rows(yk_run *run, int index, const yk_box *numbers)
{
    const yk_loop *loop = run->loop;
    yk_range range = yk_range_part(&loop->range, numbers);
    if (!(run->returned >> index & 1))
        range = yk_indexed_range_around(&loop->operands[index], &range);
    run->row_sets = loop->operand_count;
    if (!run->rows)
        run->rows = calloc((size_t)loop->operand_count, sizeof(yk_row_set *));
    return run->rows ? yk_indexed_rows(loop, &loop->operands[index], &range, &run->rows[index])
                     : YK_OUT_OF_MEMORY();
}

/* The chunks in one memory share a set, so a row that several of them read travels once. */
static yk_status choose_for_reads(const choice *work, int index)
{
    for (size_t chunk = 0; chunk < work->round->count; chunk++) {
        const yk_assignment *assigned = &work->round->items[chunk];
        const chunks *own = &work->in[assigned->memory];
        const bool shares = has_memory(assigned) && yk_box_volume(&own->hull) == own->iterations;
        YK_TRY(
            give_rows(&work->runs[chunk]->run, index, shares ? &own->hull : &assigned->chunk.box));
    }
    return YK_OK;
}

static yk_status choose_for_writes(const choice *work, int index)
{
    for (size_t chunk = 0; chunk < work->round->count; chunk++) {
        yk_run *run = &work->runs[chunk]->run;
        run->returned |= (uint64_t)1 << index;
        YK_TRY(give_rows(run, index, &run->chunk.box));
    }
    return YK_OK;
}

static yk_status choose_for_partial(yk_run *run, yk_partial *partial)
{
    if (yk_box_is_empty(&partial->view.box))
        return YK_OK;
    YK_TRY(give_rows(run, partial->operand, &run->chunk.box));
    partial->box_of_rows = partial->view.box;
    const yk_named_rows named = yk_rows_of_operand(run, partial->operand);
    const yk_row_list rows = yk_rows_in(&named, &partial->box_of_rows);
    const int64_t span = yk_span_length(partial->view.box.axis[0]);
    if (span <= YK_LONGEST_LIST &&
        !yk_fills_most((double)yk_span_length(rows.listed), (double)span))
        partial->rows = rows;
    return YK_OK;
}

/* A reproducible reduction has a result for each block, of which each would take a set. */
static yk_status choose_for_partials(const yk_machine *machine, const choice *work, int index)
{
    for (size_t chunk = 0; chunk < work->round->count; chunk++) {
        yk_run *run = &work->runs[chunk]->run;
        if (run->finishes_reductions || yk_loop_has_reduction_blocks(work->loop) ||
            yk_assignment_stays_on_host(machine, &work->round->items[chunk]))
            continue;
        for (yk_partial *each = run->partials; each < run->partials + run->partial_count; each++)
            if (each->operand == index)
                YK_TRY(choose_for_partial(run, each));
    }
    return YK_OK;
}

static bool is_written_otherwise(const yk_loop *loop, const yk_operand *operand)
{
    for (const yk_operand *other = loop->operands; other < loop->operands + loop->operand_count;
         other++)
        if (other != operand && other->array == operand->array &&
            (other->param->kind != YK_PARAM_IN || operand->param->kind != YK_PARAM_IN))
            return true;
    return false;
}

static yk_status choose_for_operand(const yk_machine *machine, const choice *work, int index)
{
    const yk_loop *loop = work->loop;
    const yk_operand *operand = &loop->operands[index];
    const bool is_one_run = work->round->count == 1;
    if (yk_param_reduces(operand->param) &&
        !(is_one_run && yk_run_updates(&work->runs[0]->run, index)))
        return choose_for_partials(machine, work, index);
    if (is_written_otherwise(loop, operand))
        return YK_OK;
    /* A round in one memory that names most of its span takes all of it, and keeps it there. But on
     * a rank's blocks, the ghosts keep coming. */
    const yk_range range = yk_range_part(&loop->range, &work->all.hull);
    const bool takes_all = yk_round_is_in_one_memory(machine, work->round) &&
                           yk_fills_most(named_part(loop, operand, &range), 1);
    if (operand->param->kind == YK_PARAM_IN)
        return takes_all && !loop->on_blocks ? YK_OK : choose_for_reads(work, index);
    if (takes_all)
        return YK_OK;
    return is_one_run || yk_needs_distinct_rows(loop, operand) ? choose_for_writes(work, index)
                                                               : YK_OK;
}

/* A lone accelerator ends up holding everything. A host function may submit work on its boxes. */
yk_status yk_choose_rows(const yk_machine *machine, const yk_assignments *round,
                         yk_command *const *runs)
{
    const yk_loop *loop = runs[0]->run.loop;
    if (!loop->has_function || yk_memory_count(machine) == 1 ||
        (machine->device_count == 1 && !loop->on_blocks) || loop->options.is_call)
        return YK_OK;
    choice work = {.loop = loop, .round = round, .runs = runs};
    YK_EACH(const yk_assignment, assigned, *round) {
        add_chunk(&work.all, &assigned->chunk.box);
        if (has_memory(assigned))
            add_chunk(&work.in[assigned->memory], &assigned->chunk.box);
    }
    for (int index = 0; index < loop->operand_count; index++)
        if (loop->operands[index].inspection)
            YK_TRY(choose_for_operand(machine, &work, index));
    return YK_OK;
}
