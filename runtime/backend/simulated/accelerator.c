#include "backend/simulated/accelerator.h"

#include "backend/program.h"
#include "backend/simulated/node.h"
#include "base/clock.h"
#include "base/status.h"

#include <math.h>
#include <simgrid/host.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GROUP_SIZE = 256
};

typedef struct accelerator {
    yk_context base;
    const yk_machine *machine;
    sg_host_t host;
    double free_at, background_seconds;
} accelerator;

static accelerator *opened[YK_MOST_SIMULATED_ACCELERATORS];
static sg_host_t ram;

static const yk_simulated_device *description_of(const accelerator *own)
{
    return &yk_this_node.machine->accelerators[own->base.device->ordinal];
}

/* ---- Metering ---- */

typedef struct period {
    double start, end;
} period;

/* Without memory, the work goes untimed. */
static period *period_create(double start, double end)
{
    period *made = malloc(sizeof *made);
    if (made)
        *made = (period){start, end};
    return made;
}

static bool read_marks(const yk_meter *meter, yk_marks marks, yk_interval *time)
{
    (void)meter;
    const period *spent = marks.first;
    if (spent->end > yk_clock_seconds() + 1e-8)
        return false;
    *time = (yk_interval){llround(spent->start * 1e9), llround(spent->end * 1e9)};
    return true;
}

static void release_marks(yk_marks marks)
{
    free(marks.first);
}

static const yk_mark_reader mark_reader = {read_marks, release_marks};

static accelerator *accelerator_at(const_sg_host_t host)
{
    for (int ordinal = 0; ordinal < YK_MOST_SIMULATED_ACCELERATORS; ordinal++)
        if (opened[ordinal] && opened[ordinal]->host == host)
            return opened[ordinal];
    return NULL;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void __real_sg_host_sendto(sg_host_t from, sg_host_t to, double bytes);

/* In simulation StarPU calls no copy method, so the linker sends its transfers through here. */
void __wrap_sg_host_sendto(sg_host_t from, sg_host_t to, double bytes)
{
    accelerator *receiver = accelerator_at(to), *own = receiver ? receiver : accelerator_at(from);
    period *spent = own ? period_create(yk_clock_seconds(), INFINITY) : NULL;
    if (own)
        yk_meter_add_transfer(&own->base.meter, (yk_marks){spent, NULL}, own == receiver,
                              (uint64_t)bytes);
    __real_sg_host_sendto(from, to, bytes);
    if (spent)
        spent->end = yk_clock_seconds();
}

void yk_simulated_send(sg_host_t from, sg_host_t to, int64_t bytes)
{
    /* SimGrid takes no bytes for no message. */
    __real_sg_host_sendto(from, to, (double)yk_max(bytes, 1));
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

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
                            .group_size = each->shares_the_cpu ? 1 : GROUP_SIZE};
        snprintf(device.model, sizeof device.model, "%s", each->model);
        yk_machine_add(machine, &device);
    }
    return YK_OK;
}

static yk_status open_device(const yk_machine *machine, yk_device *device, yk_context **context)
{
    accelerator *own = calloc(1, sizeof *own);
    if (!own)
        return YK_OUT_OF_MEMORY();
    *own = (accelerator){.base = {.backend = yk_backend_for(device->info.kind), .device = device},
                         .machine = machine,
                         .host = yk_node_host(yk_this_node.rank, device->ordinal)};
    ram = yk_node_host(yk_this_node.rank, -1);
    opened[device->ordinal] = own;
    *context = &own->base;
    for (int other = machine->core_count; other < machine->device_count; other++)
        if (yk_this_node.machine->peers.bandwidth > 0 && &machine->devices[other] != device)
            device->peer_memories |= 1U << yk_memory_of(machine, other);
    return yk_meter_start(&own->base.meter, &mark_reader);
}

static void close_device(yk_context *context)
{
    if (!context)
        return;
    opened[context->device->ordinal] = NULL;
    yk_meter_stop(&context->meter);
    free(context);
}

static void collect(yk_context *context, yk_usage *usage)
{
    yk_meter_collect(&context->meter, usage);
}

static yk_status run_kernel(yk_context *context, const yk_program *program, const yk_run *run,
                            const yk_view *views, bool in_background, uint64_t *bytes_moved)
{
    (void)program;
    accelerator *own = (accelerator *)context;
    const yk_device_kind kind = context->device->info.kind;
    const int ordinal = context->device->ordinal;
    const yk_kernel *kernel = &run->loop->kernel->source;
    for (int index = 0; index < kernel->param_count; index++)
        if (yk_param_reduces(&kernel->params[index]))
            *bytes_moved += (uint64_t)(yk_box_volume(&views[index].box) *
                                       yk_type_size(kernel->params[index].type));
    const yk_simulated_link *link = &description_of(own)->link;
    const double readback =
        *bytes_moved > 0 ? link->latency + (double)*bytes_moved / link->bandwidth : 0;
    const double start = fmax(yk_clock_seconds(), own->free_at);
    own->free_at =
        yk_node_finish(kind, ordinal, start, yk_node_run_seconds(run, kind, ordinal)) + readback;
    own->background_seconds = own->free_at - start;
    if (run->placement)
        yk_meter_add_kernel(&context->meter, (yk_marks){period_create(start, own->free_at), NULL});
    if (!in_background)
        yk_node_sleep_until(own->free_at);
    return YK_OK;
}

double yk_simulated_background_seconds(const yk_context *context)
{
    return ((const accelerator *)context)->background_seconds;
}

static sg_host_t host_of(const accelerator *own, const yk_place *place)
{
    if (!place->piece)
        return ram;
    const int device = yk_device_of(own->machine, place->piece->memory);
    return opened[own->machine->devices[device].ordinal]->host;
}

static yk_status copy_box(yk_context *context, const yk_copy *copy)
{
    const accelerator *own = (accelerator *)context;
    const yk_simulated_device *described = description_of(own);
    const int64_t bytes = yk_box_volume(&copy->to.view.box) * copy->element_size;
    sg_host_t from = host_of(own, &copy->from), to = host_of(own, &copy->to);
    if (from != to)
        yk_simulated_send(from, to, bytes);
    else
        yk_node_sleep_until(yk_clock_seconds() + described->launch_seconds +
                            2 * (double)bytes / described->bandwidth);
    return YK_OK;
}

const yk_backend *yk_simulated_backend_for(yk_device_kind kind)
{
    static const yk_backend backend = {.discover = discover,
                                       .open = open_device,
                                       .close = close_device,
                                       .collect = collect,
                                       .run = run_kernel,
                                       .copy = copy_box};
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
