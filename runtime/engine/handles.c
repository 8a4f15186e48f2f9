/* A device's piece is a block of bytes with no home. A roaming piece has an interface of its own:
 * strided at home and dense on a device. StarPU's block interface would move it row by row, with
 * 32-bit sizes. */
#include "engine/handles.h"

#include "engine/policy.h"

#include <errno.h>
#include <starpu.h>

typedef struct replica {
    enum starpu_data_interface_id id;
    yk_engine *engine;
    yk_piece *piece;
    uintptr_t buffer; /* on a device */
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

static starpu_ssize_t allocate(void *interface, unsigned node)
{
    replica *own = interface;
    own->buffer = starpu_malloc_on_node(node, (size_t)own->piece->bytes);
    return own->buffer ? own->piece->bytes : -ENOMEM;
}

static void deallocate(void *interface, unsigned node)
{
    replica *own = interface;
    starpu_free_on_node(node, own->buffer, (size_t)own->piece->bytes);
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

static void *as_pointer(uintptr_t buffer)
{
    return (void *)buffer; /* NOLINT(performance-no-int-to-ptr) */
}

#ifdef YK_HAVE_OPENCL
/* Runs on the device's worker. With no place for an event, it blocks. */
static int transfer(const replica *on_device, bool upload, cl_event *event)
{
    yk_engine *engine = on_device->engine;
    yk_piece *piece = on_device->piece;
    const int device = engine->devices_of_workers[starpu_worker_get_id()];
    const yk_place home = {.view = piece->view};
    const yk_place away = {.piece = piece,
                           .view = yk_view_dense(as_pointer(on_device->buffer), &piece->view.box)};
    const yk_copy copy = {.from = upload ? home : away,
                          .to = upload ? away : home,
                          .element_size = piece->bytes / yk_box_volume(&piece->view.box)};
    void *pending = NULL;
    yk_policy_note_activity();
    const yk_status status = yk_engine_backend(engine, device)
                                 ->transfer(engine->contexts[yk_memory_of(engine->machine, device)],
                                            &copy, event ? &pending : NULL);
    if (status != YK_OK)
        yk_engine_fail_copy(engine, status, &piece->view.box, device);
    if (!pending)
        return 0;
    *event = pending;
    return -EAGAIN;
}

static int start_upload(void *from, unsigned from_node, void *to, unsigned to_node, cl_event *event)
{
    (void)from, (void)from_node, (void)to_node;
    return transfer(to, true, event);
}

static int start_download(void *from, unsigned from_node, void *to, unsigned to_node,
                          cl_event *event)
{
    (void)to, (void)from_node, (void)to_node;
    return transfer(from, false, event);
}

static int upload(void *from, unsigned from_node, void *to, unsigned to_node)
{
    return start_upload(from, from_node, to, to_node, NULL);
}

static int download(void *from, unsigned from_node, void *to, unsigned to_node)
{
    return start_download(from, from_node, to, to_node, NULL);
}

static const struct starpu_data_copy_methods copy_methods = {
    .ram_to_opencl = upload,
    .opencl_to_ram = download,
    .ram_to_opencl_async = start_upload,
    .opencl_to_ram_async = start_download,
};
#else
static const struct starpu_data_copy_methods copy_methods = {0};
#endif

/* Neither kind is cached: StarPU would keep a freed buffer for a later one of its size, which
 * seldom comes. */
static struct starpu_data_interface_ops roaming_ops = {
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
    .name = "yoke_roaming",
};

static starpu_data_handle_t register_roaming(yk_engine *engine, yk_piece *piece)
{
    if (roaming_ops.interfaceid == STARPU_UNKNOWN_INTERFACE_ID)
        roaming_ops.interfaceid = starpu_data_interface_get_next_id();
    replica home = {.id = roaming_ops.interfaceid, .engine = engine, .piece = piece};
    starpu_data_handle_t handle = NULL;
    starpu_data_register(&handle, STARPU_MAIN_RAM, &home, &roaming_ops);
    return handle;
}

static starpu_data_handle_t register_homeless(const yk_piece *piece)
{
    static struct starpu_data_interface_ops uncached;
    if (!uncached.dontcache) {
        uncached = starpu_interface_variable_ops;
        uncached.dontcache = 1;
    }
    struct starpu_variable_interface variable = {.id = STARPU_VARIABLE_INTERFACE_ID,
                                                 .elemsize = (size_t)piece->bytes};
    starpu_data_handle_t handle = NULL;
    starpu_data_register(&handle, -1, &variable, &uncached);
    return handle;
}

void yk_handle_register(yk_engine *engine, yk_piece *piece)
{
    if (piece->handle)
        return;
    piece->handle =
        piece->memory == YK_ROAMING ? register_roaming(engine, piece) : register_homeless(piece);
    starpu_data_set_sequential_consistency_flag(piece->handle, 0);
}

void yk_engine_release_piece(yk_piece *piece)
{
    if (piece && piece->handle) {
        starpu_data_unregister_no_coherency(piece->handle);
        piece->handle = NULL;
    }
}

yk_view yk_handle_view(const yk_place *place, int memory)
{
    yk_view view = place->view;
    if (!place->piece || memory == YK_HOST)
        return view;
    const void *local = starpu_data_get_interface_on_node(place->piece->handle,
                                                          starpu_worker_get_local_memory_node());
    if (place->piece->memory != YK_ROAMING) {
        view.data = as_pointer(STARPU_VARIABLE_GET_PTR(local));
        return view;
    }
    view = yk_view_dense(as_pointer(((const replica *)local)->buffer), &place->piece->view.box);
    view.box = place->view.box;
    return view;
}
