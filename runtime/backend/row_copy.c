#include "backend/row_copy.h"

#include "backend/cpu/segment.h"
#include "backend/operation.h"
#include "base/status.h"
#include "plan/index/row_set.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A device's lists may take this much, or a 64th of its memory. */
    LEAST_LIST_BUDGET = 32 << 20,
    MEMORY_PER_LISTS = 64,
    MOST_LISTS = 1024
};

static const int64_t *first_of(const yk_row_list *rows)
{
    return &rows->set->rows[rows->listed.begin];
}

/* ---- On the host ---- */

static yk_segment segment_of(const yk_view *view, const yk_row_list *rows, int64_t element_size)
{
    return (yk_segment){.from = *view,
                        .to = *view,
                        .element_size = element_size,
                        .rows = rows->set,
                        .listed = rows->listed};
}

void yk_pack_rows(char *packed, const yk_view *from, const yk_row_list *rows, int64_t element_size)
{
    const yk_segment segment = segment_of(from, rows, element_size);
    yk_segment_pack(&segment, packed);
}

void yk_unpack_rows(const yk_view *to, char *packed, const yk_row_list *rows, int64_t element_size)
{
    const yk_segment segment = segment_of(to, rows, element_size);
    yk_segment_unpack(&segment, packed, false);
}

/* ---- The kernel ---- */

void yk_row_copier_prepare(yk_context *context)
{
    yk_row_copier *copier = &context->row_copier;
    if (copier->was_tried)
        return;
    copier->was_tried = true;
    const int size = context->group_sizes.items[0];
    const yk_arguments idle = {.group_size = size,
                               .groups = {1, 1, 1},
                               .word_count = YK_WORDS(sizeof(yk_row_table)),
                               .buffer_count = 2};
    char *text = NULL;
    if (yk_source_of_row_copier(context->backend->language, size, &text) == YK_OK)
        (void)yk_context_build_text(context, &(yk_build){.text = text, .idle = &idle}, text,
                                    &copier->code);
}

static int64_t packed_bytes(const yk_row_transfer *transfer)
{
    return yk_row_list_elements(&transfer->rows, &transfer->device.view.box) *
           transfer->element_size;
}

static yk_row_table table_of(const yk_row_transfer *transfer, const yk_kept_list *list)
{
    const yk_view *view = &transfer->device.view;
    const int last = view->box.rank - 1;
    const int64_t size = transfer->element_size, unit = yk_min(size & -size, 8);
    yk_row_table table = {.count = packed_bytes(transfer) / unit,
                          .unit = unit,
                          .start = yk_view_position(view, &view->box) * size,
                          .rows = yk_span_length(view->box.axis[0]),
                          .row_pitch = view->stride[0] * size,
                          .width =
                              size / unit * (last > 0 ? yk_span_length(view->box.axis[last]) : 1),
                          .height = 1,
                          .list = list->room,
                          .scatters = transfer->is_upload};
    table.per_row = table.count / yk_span_length(transfer->rows.listed);
    if (last > 1) {
        table.height = yk_span_length(view->box.axis[last - 1]);
        table.pitch = view->stride[last - 1] * size;
        table.plane_pitch = view->stride[1] * size;
    }
    return table;
}

static yk_status launch(yk_context *context, yk_operation *operation,
                        const yk_row_transfer *transfer, const yk_kept_list *list)
{
    const yk_code *code = &context->row_copier.code;
    const yk_row_table table = table_of(transfer, list);
    const int size = context->group_sizes.items[0];
    yk_arguments arguments = {
        .group_size = size,
        .groups = {yk_clamp(code->resident_items / size, 1, yk_ceil_div(table.count, size)), 1, 1},
        .word_count = YK_WORDS(sizeof table),
        .buffer_count = 2,
        .buffers = {transfer->device.view.data, list->buffer}};
    memcpy(arguments.words, &table, sizeof table);
    return context->backend->launch(context, operation, code->function, &arguments);
}

/* ---- Lists on the device ---- */

static void drop(yk_context *context, size_t index)
{
    yk_row_copier *copier = &context->row_copier;
    context->backend->deallocate(context, copier->lists.items[index].buffer);
    copier->bytes -= copier->lists.items[index].bytes;
    YK_REMOVE(copier->lists, index);
}

void yk_row_copier_clear(yk_context *context)
{
    yk_row_copier *copier = &context->row_copier;
    while (copier->lists.count > 0)
        drop(context, copier->lists.count - 1);
    free(copier->lists.items);
    context->backend->release(context, &copier->code);
}

/* Drops the least recently used of those that no unfinished operation has. */
static void make_room(yk_context *context, int64_t most_bytes)
{
    const yk_row_copier *copier = &context->row_copier;
    while (copier->bytes > most_bytes || copier->lists.count >= MOST_LISTS) {
        const yk_kept_list *oldest = NULL;
        YK_EACH(const yk_kept_list, each, copier->lists)
            if (each->last_use <= copier->ended[each->stream] &&
                (!oldest || each->last_use < oldest->last_use))
                oldest = each;
        if (!oldest)
            return;
        drop(context, (size_t)(oldest - copier->lists.items));
    }
}

/* NULL if there is no memory for it. */
static yk_kept_list *find_or_add(yk_context *context, yk_stream stream,
                                 const yk_row_transfer *transfer)
{
    yk_row_copier *copier = &context->row_copier;
    const yk_span listed = transfer->rows.listed;
    yk_kept_list made = {.set = transfer->rows.set->number,
                         .listed = listed,
                         .stream = stream,
                         .room = yk_ceil_div(packed_bytes(transfer), 8) * 8};
    YK_EACH(yk_kept_list, each, copier->lists)
        if (each->set == made.set && each->listed.begin == listed.begin &&
            each->listed.end == listed.end && each->stream == stream && each->room >= made.room)
            return each;
    made.bytes = made.room + yk_span_length(listed) * (int64_t)sizeof(uint32_t);
    const int64_t share = (int64_t)(context->device->info.memory_bytes / MEMORY_PER_LISTS);
    make_room(context, yk_max(LEAST_LIST_BUDGET, share) - made.bytes);
    if (YK_RESERVE(copier->lists, copier->lists.count + 1) != YK_OK)
        return NULL;
    if (context->backend->allocate(context, made.bytes, &made.buffer) != YK_OK) {
        make_room(context, 0);
        return NULL;
    }
    copier->bytes += made.bytes;
    copier->lists.items[copier->lists.count] = made;
    return &copier->lists.items[copier->lists.count++];
}

void yk_row_copier_note_end(yk_context *context, const yk_operation *operation, bool has_failed)
{
    yk_row_copier *copier = &context->row_copier;
    if (operation->list_use > copier->ended[operation->stream])
        copier->ended[operation->stream] = operation->list_use;
    for (size_t index = 0; has_failed && index < copier->lists.count; index++)
        copier->lists.items[index].sent_by = 0;
}

/* ---- Transfers ---- */

static yk_status move_view(yk_context *context, yk_operation *operation, yk_place device,
                           const yk_view *staged, int64_t element_size, bool is_upload)
{
    const yk_place host = {.memory = YK_HOST, .view = *staged};
    const yk_copy copy = {.from = is_upload ? host : device,
                          .to = is_upload ? device : host,
                          .element_size = element_size};
    return context->backend->enqueue_copy(context, operation, &copy);
}

static yk_status move_bytes(yk_context *context, yk_operation *operation, yk_place device,
                            void *staged, bool is_upload)
{
    const yk_view view = yk_view_dense(staged, &device.view.box);
    return move_view(context, operation, device, &view, 1, is_upload);
}

static yk_place place_in(const yk_kept_list *list, int memory, yk_span bytes)
{
    return (yk_place){.memory = memory,
                      .view = {.data = list->buffer, .stride = {1}, .box = {1, {bytes}}}};
}

/* A prefetch may fail with no harm done, so an upload counts on no list that is still on its way.
 */
static yk_status send_list(yk_context *context, yk_operation *operation,
                           const yk_row_transfer *transfer, yk_kept_list *list)
{
    if (list->sent_by > 0 &&
        (!transfer->is_upload || list->sent_by <= context->row_copier.ended[list->stream]))
        return YK_OK;
    const int64_t *first = first_of(&transfer->rows);
    for (int64_t at = 0; at < yk_span_length(list->listed); at++)
        transfer->list[at] = (uint32_t)(first[at] - *first);
    list->sent_by = list->last_use;
    operation->bytes_moved += (uint64_t)(list->bytes - list->room);
    return move_bytes(context, operation,
                      place_in(list, transfer->device.memory, (yk_span){list->room, list->bytes}),
                      transfer->list, true);
}

/* Each stretch of consecutive rows is a box. */
static yk_status move_stretches(yk_context *context, yk_operation *operation,
                                const yk_row_transfer *transfer)
{
    const int64_t *first = first_of(&transfer->rows), count = yk_span_length(transfer->rows.listed);
    for (yk_span at = {0, 1}; at.begin < count; at.end++) {
        if (at.end < count && first[at.end] == first[at.end - 1] + 1)
            continue;
        yk_place device = transfer->device;
        yk_span *span = &device.view.box.axis[0];
        span->begin += first[at.begin] - *first;
        span->end = span->begin + yk_span_length(at);
        yk_view dense = yk_view_dense(transfer->packed, &device.view.box);
        dense.offset += at.begin * dense.stride[0];
        YK_TRY(move_view(context, operation, device, &dense, transfer->element_size,
                         transfer->is_upload));
        at.begin = at.end;
    }
    return YK_OK;
}

yk_status yk_row_copier_enqueue(yk_context *context, yk_operation *operation,
                                const yk_row_transfer *transfer)
{
    yk_row_copier *copier = &context->row_copier;
    const bool has_gaps =
        yk_span_length(transfer->rows.listed) < yk_span_length(transfer->device.view.box.axis[0]);
    yk_kept_list *list = has_gaps && copier->code.function
                             ? find_or_add(context, operation->stream, transfer)
                             : NULL;
    if (!list)
        return move_stretches(context, operation, transfer);
    operation->list_use = list->last_use = ++copier->uses;
    YK_TRY(send_list(context, operation, transfer, list));
    const yk_place packed =
        place_in(list, transfer->device.memory, (yk_span){0, packed_bytes(transfer)});
    if (transfer->is_upload)
        YK_TRY(move_bytes(context, operation, packed, transfer->packed, true));
    YK_TRY(launch(context, operation, transfer, list));
    return transfer->is_upload ? YK_OK
                               : move_bytes(context, operation, packed, transfer->packed, false);
}
