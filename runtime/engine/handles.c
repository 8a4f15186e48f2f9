/* Pieces have a StarPU interface of their own. A device's piece is a block of bytes with no home. A
 * roaming piece is strided at home and dense on a device. StarPU's interfaces would move that row
 * by row, with 32-bit sizes, and abort on any error. */
#include "engine/handles.h"

#include "exec/mpi/communicator.h"
#include "exec/starpu/policy.h"

#include <errno.h>
#include <inttypes.h>
#include <starpu.h>

typedef struct replica {
    enum starpu_data_interface_id id;
    yk_engine *engine;
    yk_piece *piece;
    uintptr_t buffer; /* away from home */
} replica;

#if STARPU_MAJOR_VERSION == 1 && STARPU_MINOR_VERSION < 4
typedef unsigned node_number;
#else
typedef int node_number;
#endif

static void copy_to_all_nodes(starpu_data_handle_t handle, node_number home, void *interface)
{
    (void)home;
    for (unsigned node = 0; node < STARPU_MAXNODES; node++)
        *(replica *)starpu_data_get_interface_on_node(handle, node) = *(const replica *)interface;
}

static void *as_pointer(uintptr_t buffer)
{
    return (void *)buffer; /* NOLINT(performance-no-int-to-ptr) */
}

static int memory_at(const yk_engine *engine, unsigned node)
{
    const yk_machine *machine = engine->machine;
    for (int device = machine->core_count; device < machine->device_count; device++)
        if (starpu_worker_get_memory_node((unsigned)engine->starpu_workers[device]) == node)
            return yk_memory_of(machine, device);
    return YK_HOST;
}

/* The context whose back end allocates on that node; NULL if StarPU does. */
static yk_context *allocator_at(const yk_engine *engine, unsigned node)
{
    yk_context *context = engine->contexts[memory_at(engine, node)];
    return context && context->backend->allocate ? context : NULL;
}

/* StarPU knows no failure but "try again". So after one the piece goes on without a buffer, which
 * the driver refuses to copy and no kernel gets to see. */
static starpu_ssize_t allocate_through(yk_context *context, replica *own, unsigned node)
{
    const int64_t bytes = own->piece->bytes;
    void *buffer = NULL;
    if (starpu_memory_allocate(node, (size_t)bytes, 0) != 0)
        return -ENOMEM;
    const yk_status status = context->backend->allocate(context, bytes, &buffer);
    own->buffer = (uintptr_t)buffer;
    if (!buffer)
        starpu_memory_deallocate(node, (size_t)bytes);
    if (status == YK_OK)
        return buffer ? bytes : -ENOMEM;
    own->engine->lost_data = true;
    yk_comm_abort(
        yk_engine_fail(own->engine, YK_FAIL(status, "allocating %" PRId64 " bytes on %s: %s", bytes,
                                            context->device->name, yk_error_message())));
    return bytes;
}

static starpu_ssize_t allocate(void *interface, unsigned node)
{
    replica *own = interface;
    yk_context *context = allocator_at(own->engine, node);
    if (context)
        return allocate_through(context, own, node);
    own->buffer = starpu_malloc_on_node(node, (size_t)own->piece->bytes);
    return own->buffer ? own->piece->bytes : -ENOMEM;
}

static void deallocate(void *interface, unsigned node)
{
    const replica *own = interface;
    const yk_context *context = allocator_at(own->engine, node);
    if (!context) {
        starpu_free_on_node(node, own->buffer, (size_t)own->piece->bytes);
    } else if (own->buffer) {
        context->backend->deallocate(as_pointer(own->buffer));
        starpu_memory_deallocate(node, (size_t)own->piece->bytes);
    }
}

static size_t size_of(starpu_data_handle_t handle)
{
    return (size_t)((const replica *)starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM))
        ->piece->bytes;
}

static uint32_t footprint_of(starpu_data_handle_t handle)
{
    return starpu_hash_crc32c_be((uint32_t)size_of(handle), 0);
}

/* StarPU asks in order to hand one handle's buffer to another, together with the rest of its
 * replica. */
static int can_swap_buffers(void *one, void *other)
{
    (void)one;
    (void)other;
    return 0;
}

#if defined(YK_HAVE_OPENCL) || defined(YK_HAVE_CUDA)
static yk_place place_of(const replica *own, unsigned node)
{
    const bool on_host = starpu_node_get_kind(node) == STARPU_CPU_RAM;
    if (own->piece->memory != YK_ROAMING) {
        const yk_box bytes = {1, {{0, own->piece->bytes}}};
        return (yk_place){.piece = on_host ? NULL : own->piece,
                          .view = yk_view_dense(as_pointer(own->buffer), &bytes)};
    }
    if (on_host)
        return (yk_place){.view = own->piece->view};
    return (yk_place){.piece = own->piece,
                      .view = yk_view_dense(as_pointer(own->buffer), &own->piece->view.box)};
}

static void fail_transfer(void *source, yk_status status)
{
    const replica *from = source;
    yk_comm_abort(yk_engine_fail_copy(from->engine, status, &from->piece->view.box,
                                      from->engine->devices_of_workers[starpu_worker_get_id()]));
}

/* Runs on the device's worker; between two GPUs, on the receiver's. `pending` is the back end's.
 * A device's own piece moves only to be evicted or restored, and the worker waits for that. */
static void transfer(replica *from, unsigned from_node, const replica *to, unsigned to_node,
                     void **pending)
{
    yk_engine *engine = from->engine;
    const yk_piece *piece = from->piece;
    const bool roams = piece->memory == YK_ROAMING;
    const int device = engine->devices_of_workers[starpu_worker_get_id()];
    const yk_copy copy = {.from = place_of(from, from_node),
                          .to = place_of(to, to_node),
                          .element_size =
                              roams ? piece->bytes / yk_box_volume(&piece->view.box) : 1};
    yk_context *context = yk_engine_begin_errand(engine, yk_memory_of(engine->machine, device),
                                                 (yk_errand){fail_transfer, from});
    yk_policy_note_activity();
    if (roams && context->meter.recorder)
        yk_meter_announce(&context->meter, device, piece->number, memory_at(engine, from_node),
                          memory_at(engine, to_node));
    const yk_status status = roams ? context->backend->transfer(context, &copy, pending)
                                   : context->backend->copy(context, &copy);
    if (status != YK_OK)
        fail_transfer(from, status);
}

static int transfer_now(void *from, unsigned from_node, void *to, unsigned to_node)
{
    transfer(from, from_node, to, to_node, NULL);
    return 0;
}
#endif

#ifdef YK_HAVE_OPENCL
static int start_on_opencl(void *from, unsigned from_node, void *to, unsigned to_node,
                           cl_event *event)
{
    void *pending = NULL;
    transfer(from, from_node, to, to_node, &pending);
    if (!pending)
        return 0;
    *event = pending;
    return -EAGAIN;
}
#endif

#ifdef YK_HAVE_CUDA
/* StarPU has made an event for the stream, and destroys it only if it is left to wait for it. */
static int start_on_cuda(void *from, unsigned from_node, void *to, unsigned to_node,
                         cudaStream_t stream)
{
    void *pending = stream;
    transfer(from, from_node, to, to_node, &pending);
    return -EAGAIN;
}
#endif

static const struct starpu_data_copy_methods copy_methods = {
    .can_copy = NULL,
#ifdef YK_HAVE_OPENCL
    .ram_to_opencl = transfer_now,
    .opencl_to_ram = transfer_now,
    .ram_to_opencl_async = start_on_opencl,
    .opencl_to_ram_async = start_on_opencl,
#endif
#ifdef YK_HAVE_CUDA
    .ram_to_cuda = transfer_now,
    .cuda_to_ram = transfer_now,
    .cuda_to_cuda = transfer_now,
    .ram_to_cuda_async = start_on_cuda,
    .cuda_to_ram_async = start_on_cuda,
    .cuda_to_cuda_async = start_on_cuda,
#endif
};

/* Nothing is cached: StarPU would keep a freed buffer for a later one of its size, which
 * seldom comes. */
static struct starpu_data_interface_ops piece_ops = {
    .register_data_handle = copy_to_all_nodes,
    .allocate_data_on_node = allocate,
    .free_data_on_node = deallocate,
    .copy_methods = &copy_methods,
    .get_size = size_of,
    .footprint = footprint_of,
    .compare = can_swap_buffers,
    .interfaceid = STARPU_UNKNOWN_INTERFACE_ID,
    .interface_size = sizeof(replica),
    .dontcache = 1,
    .name = "yoke_piece",
};

void yk_handle_register(yk_engine *engine, yk_piece *piece)
{
    if (piece->handle)
        return;
    if (piece_ops.interfaceid == STARPU_UNKNOWN_INTERFACE_ID)
        piece_ops.interfaceid = starpu_data_interface_get_next_id();
    replica first = {.id = piece_ops.interfaceid, .engine = engine, .piece = piece};
    starpu_data_handle_t handle = NULL;
    starpu_data_register(&handle, piece->memory == YK_ROAMING ? STARPU_MAIN_RAM : -1, &first,
                         &piece_ops);
    starpu_data_set_sequential_consistency_flag(handle, 0);
    piece->handle = handle;
}

void yk_engine_pin(yk_engine *engine, void *data, int64_t bytes)
{
    const yk_machine *machine = engine->machine;
    for (int device = machine->core_count; device < machine->device_count; device++) {
        const yk_backend *backend = yk_engine_backend(engine, device);
        if (backend->pin) {
            backend->pin(engine->contexts[yk_memory_of(machine, device)], data, bytes);
            return;
        }
    }
}

void yk_engine_release_piece(yk_piece *piece)
{
    const yk_backend *cuda = yk_backend_for(YK_CUDA);
    if (cuda && cuda->unpin && piece && piece->memory == YK_HOST)
        cuda->unpin(piece->view.data);
    if (piece && piece->handle) {
        /* If that task ran elsewhere, the prefetch may still be waiting for room, and unregistering
         * would wait for it for ever. This makes StarPU see it through. */
        if (piece->prefetched)
            starpu_data_invalidate(piece->handle);
        starpu_data_unregister_no_coherency(piece->handle);
        piece->handle = NULL;
    }
}

yk_view yk_handle_view(const yk_place *place, int memory)
{
    yk_view view = place->view;
    if (!place->piece || memory == YK_HOST)
        return view;
    /* A piece that is on a peer is the source of a copy. */
    const bool on_peer = place->piece->memory != memory && place->piece->memory != YK_ROAMING;
    const unsigned node = on_peer ? (unsigned)starpu_task_get_current_data_node(0)
                                  : starpu_worker_get_local_memory_node();
    const replica *local = starpu_data_get_interface_on_node(place->piece->handle, node);
    if (place->piece->memory == YK_ROAMING)
        view = yk_view_dense(NULL, &place->piece->view.box);
    view.data = as_pointer(local->buffer);
    view.box = place->view.box;
    return view;
}
