/* Messages between simulated ranks outside the program's commands. They take no time. */
#include "backend/simulated/node.h"
#include "exec/mpi/communicator.h"

#include "base/status.h"

#include <simgrid/semaphore.h>
#include <stdlib.h>
#include <string.h>

typedef struct yk_simulated_note {
    struct yk_simulated_note *next;
    int from;
    char data[];
} note;

yk_status yk_comm_send(int rank, const void *data, size_t bytes)
{
    yk_simulated_inbox *inbox = &yk_this_node.simulation->inboxes[rank];
    note *made = malloc(sizeof *made + bytes), **end = &inbox->notes;
    if (!made)
        return YK_OUT_OF_MEMORY();
    *made = (note){.from = yk_this_node.rank};
    memcpy(made->data, data, bytes);
    while (*end)
        end = &(*end)->next;
    *end = made;
    if (inbox->wake_semaphore)
        sg_sem_release(inbox->wake_semaphore);
    return YK_OK;
}

yk_status yk_comm_receive(int rank, void *data, size_t bytes, bool patient)
{
    (void)patient;
    yk_simulated_inbox *inbox = &yk_this_node.simulation->inboxes[yk_this_node.rank];
    if (!inbox->wake_semaphore)
        inbox->wake_semaphore = sg_sem_init(0);
    for (;; sg_sem_acquire(inbox->wake_semaphore))
        for (note **link = &inbox->notes; *link; link = &(*link)->next) {
            note *found = *link;
            if (found->from != rank)
                continue;
            memcpy(data, found->data, bytes);
            *link = found->next;
            free(found);
            return YK_OK;
        }
}
