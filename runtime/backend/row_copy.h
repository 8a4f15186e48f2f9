/* Moves the listed rows of a box between a device and a staging buffer, where they lie packed. A
 * kernel gathers or scatters them on the device. */
#ifndef YOKE_BACKEND_ROW_COPY_H
#define YOKE_BACKEND_ROW_COPY_H

#include "backend/backend.h"

typedef struct yk_row_transfer {
    yk_place device;
    yk_row_list rows;
    int64_t element_size;
    bool is_upload;
    char *packed;   /* in a staging buffer */
    uint32_t *list; /* room there for a word for each row */
} yk_row_transfer;

/* Before `begin`: builds the kernel, the first time. Without the kernel, rows are only slower. */
void yk_row_copier_prepare(yk_context *context);
/* Between `begin` and `end`. If the list has to travel too, the operation counts its bytes. */
yk_status yk_row_copier_enqueue(yk_context *context, yk_operation *operation,
                                const yk_row_transfer *transfer);
/* For an operation that is over. */
void yk_row_copier_note_end(yk_context *context, const yk_operation *operation, bool has_failed);
void yk_row_copier_clear(yk_context *context);

/* The same on the host, from and to a view's box. */
void yk_pack_rows(char *packed, const yk_view *from, const yk_row_list *rows, int64_t element_size);
void yk_unpack_rows(const yk_view *to, char *packed, const yk_row_list *rows, int64_t element_size);

#endif
