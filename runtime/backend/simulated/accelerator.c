/* Each of a device's streams is a SimGrid actor, which spends the time of one operation after
 * another. Actors give way to each other only inside SimGrid's calls, so the lists need no lock. */
#include "backend/simulated/accelerator.h"

#include "backend/program.h"
#include "backend/simulated/node.h"
#include "backend/strides.h"
#include "base/clock.h"
#include "base/status.h"

#include <simgrid/host.h>
#include <simgrid/semaphore.h>
#include <starpu.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GROUP_SIZE = 256,
    STREAM_STACK_KIB = 128,
    POLLS_PER_MICROSECOND = 64
};

struct yk_operation {
    yk_operation *next;
    sg_host_t from, to;    /* of a copy between two memories; else NULL */
    double kernel_seconds; /* if nothing slows the device */
    double other_seconds;  /* of a readback, or of a copy within the device */
    yk_outcome outcome;
    double polled_at;
    int polls; /* at that time */
    void (*wake)(void *argument);
    void *argument;
};

typedef struct accelerator accelerator;

typedef struct stream {
    const accelerator *device;
    starpu_pthread_t actor;
    sg_sem_t work; /* posted for a list that was empty, and to end the actor */
    yk_operation *first, *last;
} stream;

struct accelerator {
    yk_context base;
    const yk_machine *machine;
    bool is_closing;
    stream streams[YK_STREAMS];
};

static const yk_simulated_device *description_of(const yk_context *context)
{
    return &yk_this_node.machine->accelerators[context->device->ordinal];
}

void yk_simulated_send(sg_host_t from, sg_host_t to, int64_t bytes)
{
    /* SimGrid takes no bytes for no message. */
    sg_host_sendto(from, to, (double)yk_max(bytes, 1));
}

/* ---- Streams ---- */

static void spend_time(const yk_device *device, yk_operation *operation)
{
    yk_outcome *outcome = &operation->outcome;
    outcome->start = yk_clock_seconds();
    if (operation->from)
        yk_simulated_send(operation->from, operation->to, (int64_t)outcome->bytes_moved);
    else
        yk_node_sleep_until(yk_node_finish(device->info.kind, device->ordinal, outcome->start,
                                           operation->kernel_seconds) +
                            operation->other_seconds);
    outcome->end = yk_clock_seconds();
}

/* The worker may free an operation as soon as it is done. */
static void *serve(void *argument)
{
    stream *queue = argument;
    while (!queue->device->is_closing) {
        sg_sem_acquire(queue->work);
        while (queue->first) {
            yk_operation *operation = queue->first;
            spend_time(queue->device->base.device, operation);
            queue->first = operation->next;
            operation->outcome.done = true;
            if (operation->wake)
                operation->wake(operation->argument);
        }
    }
    return NULL;
}

static yk_status enqueue(yk_context *context, yk_stream which, yk_operation described,
                         yk_operation **operation)
{
    stream *queue = &((accelerator *)context)->streams[which];
    yk_operation *made = malloc(sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    *made = described;
    const bool was_empty = !queue->first;
    *(was_empty ? &queue->first : &queue->last->next) = made;
    *operation = queue->last = made;
    if (was_empty)
        sg_sem_release(queue->work);
    return YK_OK;
}

static void flush(yk_context *context)
{
    (void)context;
}

/* A worker that spins on an operation must let time pass, as it would on a real machine. */
static void spend_on_poll(yk_operation *operation)
{
    const double now = yk_clock_seconds();
    operation->polls = now == operation->polled_at ? operation->polls + 1 : 0;
    operation->polled_at = now;
    if (operation->polls == POLLS_PER_MICROSECOND)
        yk_node_sleep_until(now + 1e-6);
}

static bool test(yk_context *context, yk_operation *operation, yk_outcome *outcome,
                 yk_status *status)
{
    (void)context;
    spend_on_poll(operation);
    if (!operation->outcome.done)
        return false;
    outcome->start = operation->outcome.start;
    outcome->end = operation->outcome.end;
    outcome->bytes_moved = operation->outcome.bytes_moved;
    *status = YK_OK;
    free(operation);
    return true;
}

static bool notify(yk_context *context, yk_operation *operation, void (*wake)(void *argument),
                   void *argument)
{
    (void)context;
    operation->wake = wake;
    operation->argument = argument;
    if (operation->outcome.done)
        wake(argument);
    return true;
}

/* ---- The back end ---- */

static yk_status discover(yk_machine *machine)
{
    const yk_simulated_machine *described = yk_this_node.machine;
    for (int ordinal = 0; ordinal < described->accelerator_count; ordinal++) {
        const yk_simulated_device *each = &described->accelerators[ordinal];
        yk_device device = {.info = {.kind = described->accelerator_kind,
                                     .lanes = each->lanes,
                                     .memory_bytes = (uint64_t)each->memory_bytes,
                                     .shares_the_cpu = each->shares_the_cpu},
                            .ordinal = ordinal,
                            .largest_buffer = (uint64_t)each->memory_bytes,
                            .has_copier = !each->shares_the_cpu,
                            .has_atomics = !each->shares_the_cpu,
                            .group_size = each->shares_the_cpu ? 1 : GROUP_SIZE};
        snprintf(device.model, sizeof device.model, "%s", each->model);
        yk_machine_add(machine, &device);
    }
    return YK_OK;
}

static void start_stream(const accelerator *device, stream *queue)
{
    *queue = (stream){.device = device, .work = sg_sem_init(0)};
    starpu_pthread_attr_t small;
    starpu_pthread_attr_init(&small);
    starpu_pthread_attr_setstacksize(&small, STREAM_STACK_KIB);
    starpu_pthread_create(&queue->actor, &small, serve, queue);
}

static yk_status open_device(const yk_machine *machine, yk_device *device, yk_context **context)
{
    accelerator *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->base = (yk_context){.backend = yk_backend_for(device->info.kind), .device = device};
    made->machine = machine;
    for (int which = 0; which < YK_STREAMS; which++)
        start_stream(made, &made->streams[which]);
    for (int other = machine->core_count; other < machine->device_count; other++)
        if (yk_this_node.machine->peers.bandwidth > 0 && &machine->devices[other] != device)
            device->peer_memories |= 1U << yk_memory_of(machine, other);
    *context = &made->base;
    return YK_OK;
}

static void close_device(yk_context *context)
{
    accelerator *device = (accelerator *)context;
    if (!device)
        return;
    device->is_closing = true;
    for (stream *queue = device->streams; queue < device->streams + YK_STREAMS; queue++) {
        sg_sem_release(queue->work);
        starpu_pthread_join(queue->actor, NULL);
        sg_sem_destroy(queue->work);
    }
    free(device);
}

static yk_status allocate(yk_context *context, int64_t bytes, void **buffer)
{
    (void)bytes;
    *buffer = context;
    return YK_OK;
}

static void deallocate(yk_context *context, void *buffer)
{
    (void)context, (void)buffer;
}

static yk_status run_kernel(yk_context *context, const yk_program *program, const yk_run *run,
                            yk_operation **operation)
{
    (void)program;
    const yk_device *device = context->device;
    yk_operation made = {.kernel_seconds =
                             yk_node_start_blocks(run, device->info.kind, device->ordinal)};
    for (size_t index = 0; index < run->partial_count && !run->finishes_reductions; index++) {
        const yk_partial *partial = &run->partials[index];
        made.outcome.bytes_moved +=
            (uint64_t)(yk_partial_elements(partial) *
                       yk_type_size(run->loop->operands[partial->operand].param->type));
    }
    const yk_simulated_link *link = &description_of(context)->link;
    if (made.outcome.bytes_moved > 0)
        made.other_seconds = link->latency + (double)made.outcome.bytes_moved / link->bandwidth;
    return enqueue(context, YK_COMPUTE, made, operation);
}

static sg_host_t host_of(const yk_machine *machine, int memory)
{
    return yk_node_host(
        yk_this_node.rank,
        memory == YK_HOST ? -1 : machine->devices[yk_device_of(machine, memory)].ordinal);
}

static yk_status copy_box(yk_context *context, const yk_copy *copy, yk_operation **operation)
{
    const yk_machine *machine = ((accelerator *)context)->machine;
    const yk_simulated_device *described = description_of(context);
    const int64_t bytes = yk_copy_bytes(copy);
    const yk_operation within = {.other_seconds = described->launch_seconds +
                                                  2 * (double)bytes / described->bandwidth};
    const yk_operation across = {.from = host_of(machine, copy->from.memory),
                                 .to = host_of(machine, copy->to.memory),
                                 .outcome.bytes_moved = (uint64_t)bytes};
    const yk_stream which = yk_stream_of(copy);
    return enqueue(context, which, which == YK_COMPUTE ? within : across, operation);
}

const yk_backend *yk_simulated_backend_for(yk_device_kind kind)
{
    static const yk_backend backend = {.discover = discover,
                                       .open = open_device,
                                       .close = close_device,
                                       .allocate = allocate,
                                       .deallocate = deallocate,
                                       .run = run_kernel,
                                       .copy = copy_box,
                                       .flush = flush,
                                       .test = test,
                                       .notify = notify};
    const yk_simulated_machine *machine = yk_this_node.machine;
    return machine->accelerator_count > 0 && kind == machine->accelerator_kind ? &backend : NULL;
}

/* ---- Programs. There is nothing to compile. ---- */

yk_status yk_program_build(yk_context *context, const yk_kernel_info *kernel, unsigned variant,
                           const yk_program *twin, const yk_store *store, yk_program **program)
{
    (void)context, (void)kernel, (void)variant, (void)twin, (void)store;
    static yk_program any;
    *program = &any;
    return YK_OK;
}

void yk_program_release(yk_program *program, yk_store *store)
{
    (void)program, (void)store;
}
