#include "engine/cast.h"

#include "backend/launch.h"
#include "base/status.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_one_call(const yk_command *command)
{
    return command->kind == YK_COMMAND_RUN && yk_launch_is_plain(&command->run);
}

static size_t bytes_of_line(const yk_command *command, const yk_cue *turn)
{
    const size_t views = is_one_call(command) ? (size_t)command->run.loop->operand_count : 0;
    return sizeof(yk_line) + views * (sizeof(yk_view) + sizeof(yk_value)) +
           (size_t)turn->await_count * sizeof(yk_await);
}

static void prepare_launch(yk_line *own)
{
    const yk_run *run = &own->command->run;
    const yk_loop *loop = run->loop;
    yk_view *views = (yk_view *)(own + 1);
    yk_value *values = (yk_value *)(views + loop->operand_count);
    for (int index = 0; index < loop->operand_count; index++)
        views[index] = run->places[index].view;
    yk_launch_complete_views(loop, views);
    for (int index = 0; index < loop->operand_count; index++)
        if (!loop->operands[index].array) {
            *values = loop->operands[index].value;
            views[index].data = values++;
        }
    own->launch = yk_launch_make(loop, &run->range, views);
    own->kernel = loop->kernel->cpu;
}

static void append_line(yk_role *own, yk_command *command, const yk_cue *turn,
                        const yk_strands *strands)
{
    yk_line *added = (yk_line *)(own->lines + own->bytes);
    const size_t bytes = bytes_of_line(command, turn);
    own->bytes += bytes;
    yk_await *awaits = (yk_await *)(own->lines + own->bytes) - turn->await_count;
    for (int index = 0; index < turn->await_count; index++)
        awaits[index] = strands->awaits.items[turn->first_await + (size_t)index];
    *added = (yk_line){.bytes = (uint32_t)bytes,
                       .number = turn->number,
                       .await_count = turn->await_count,
                       .awaited = turn->awaited,
                       .awaits = awaits,
                       .command = command};
    if (is_one_call(command))
        prepare_launch(added);
}

static yk_status add_to_tallies(yk_role *own, const yk_run *run, double seconds)
{
    size_t slot = 0;
    while (slot < own->tallies.count && own->tallies.items[slot].kernel != run->loop->kernel)
        slot++;
    if (slot == own->tallies.count)
        YK_TRY(YK_PUSH(own->tallies, ((yk_kernel_tally){.kernel = run->loop->kernel})));
    yk_kernel_tally *sum = &own->tallies.items[slot];
    sum->launches++;
    sum->iterations += (uint64_t)yk_box_volume(&run->chunk.box);
    sum->flop += yk_launch_cost(run).flop;
    sum->seconds += seconds;
    own->seconds += seconds;
    return YK_OK;
}

static yk_status allocate_roles(const yk_script *script, yk_cast *cast)
{
    const size_t bytes = (size_t)cast->core_count * sizeof(yk_role);
    cast->roles = aligned_alloc(_Alignof(yk_role), bytes);
    if (!cast->roles)
        return YK_OUT_OF_MEMORY();
    memset(cast->roles, 0, bytes);
    const yk_cue *turn = cast->strands.turns;
    YK_EACH(yk_command *const, command, script->batch.commands) {
        cast->roles[turn->worker].bytes += bytes_of_line(*command, turn);
        turn++;
    }
    for (yk_role *own = cast->roles; own < cast->roles + cast->core_count; own++) {
        own->lines = malloc(own->bytes + 1);
        own->bytes = 0;
        if (!own->lines)
            return YK_OUT_OF_MEMORY();
    }
    return YK_OK;
}

yk_status yk_cast_make(const yk_script *script, const double *seconds, int most_workers,
                       yk_cast *cast)
{
    *cast = (yk_cast){.core_count = script->planner.machine->core_count,
                      .seconds = {INFINITY, INFINITY}};
    YK_TRY(yk_strands_make(script, seconds, most_workers, &cast->strands));
    YK_TRY(allocate_roles(script, cast));
    for (size_t place = 0; place < script->batch.commands.count; place++) {
        yk_command *command = script->order[place];
        const size_t index = yk_script_index(script, command->number);
        const yk_cue *turn = &cast->strands.turns[index];
        append_line(&cast->roles[turn->worker], command, turn, &cast->strands);
        if (command->kind == YK_COMMAND_RUN)
            YK_TRY(add_to_tallies(&cast->roles[turn->worker], &command->run, seconds[index]));
    }
    return YK_OK;
}

void yk_cast_clear(yk_cast *cast)
{
    for (int core = 0; cast->roles && core < cast->core_count; core++) {
        free(cast->roles[core].lines);
        free(cast->roles[core].tallies.items);
    }
    free(cast->roles);
    cast->roles = NULL;
    yk_strands_clear(&cast->strands);
}
