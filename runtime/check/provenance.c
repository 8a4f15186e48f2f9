#include "check/provenance.h"

#include "plan/distributed/distributed_array.h"
#include "region/set.h"

#include <stdio.h>

/* Running out of memory here only lets a mistake go unseen. */
static void note_failure(const yk_command *command, int index)
{
    const yk_operand *operand = &command->run.loop->operands[index];
    const bool combines = command->kind == YK_COMMAND_COMBINE;
    if (!(combines ? yk_param_reduces(operand->param) : yk_param_writes(operand->param)))
        return;
    const yk_box box = combines || operand->access.function
                           ? command->run.places[index].view.box
                           : yk_access_written(&operand->access, &command->run.range);
    /* An array is freed only after the commands that touch it have ended well or retired. */
    if (yk_box_is_empty(&box))
        return;
    /* Its owner may write a wrapped array at any wait, unseen. */
    yk_array *array = operand->array;
    if (!array->wrapped || array->persistent)
        yk_set_add(&array->provenance.undefined, &box);
}

/* With several ranks, a failure ends the runtime. */
void yk_provenance_note_failures(const yk_batch *batch)
{
    YK_EACH(yk_command *const, each, batch->commands) {
        const yk_command *command = *each;
        if (command->outcome.done ||
            (command->kind != YK_COMMAND_RUN && command->kind != YK_COMMAND_COMBINE) ||
            command->run.loop->on_blocks || !command->run.places)
            continue;
        for (int index = 0; index < command->run.loop->operand_count; index++)
            note_failure(command, index);
    }
}

void yk_provenance_warn(const yk_array *array)
{
    const yk_provenance *provenance = &array->provenance;
    if (provenance->first_read && !provenance->written &&
        (!array->distributed || array->distributed->rank == 0))
        fprintf(stderr,
                "yoke: warning: %s, but the array was never written, and holds only the zeros that "
                "it was created with\n",
                provenance->first_read);
}
