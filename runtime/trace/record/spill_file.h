/* Bytes that are appended and read back. Beyond a small buffer, the bytes go to an unlinked
 * file. */
#ifndef YOKE_TRACE_RECORD_SPILL_FILE_H
#define YOKE_TRACE_RECORD_SPILL_FILE_H

#include "base/vector.h"

YK_BEGIN_DECLS

typedef struct yk_spill_file {
    const char *folder; /* for the file; if NULL or unwritable, the temporary folder is used */
    int file;           /* valid if `has_file` */
    bool has_file;
    uint64_t filed; /* the bytes in the file, which precede the buffer's */
    YK_VECTOR(char) buffer;
} yk_spill_file;

/* All zeros is an empty spill file. Clearing empties a spill file, and keeps its folder. */
void yk_spill_file_clear(yk_spill_file *spill);
/* Appends `size` bytes for the caller to fill at once. A failure keeps the earlier contents. */
yk_status yk_spill_file_claim(yk_spill_file *spill, size_t size, void **place);
yk_status yk_spill_file_read(const yk_spill_file *spill, uint64_t offset, size_t size, void *into);

static inline uint64_t yk_spill_file_size(const yk_spill_file *spill)
{
    return spill->filed + spill->buffer.count;
}

/* The start of a record of any length. */
typedef struct yk_frame {
    uint64_t size; /* of the whole record, and a multiple of 8 */
    uint64_t key[2];
} yk_frame;

/* Reads the records between two offsets. Set the first three members; free `window.items` after. */
typedef struct yk_cursor {
    const yk_spill_file *spill;
    uint64_t offset, end;
    YK_VECTOR(char) window;
    size_t used; /* of the window, which ends at `offset` */
} yk_cursor;

/* Gives NULL after the last record. A record lasts until the next call. */
yk_status yk_cursor_next(yk_cursor *cursor, const yk_frame **record);

YK_END_DECLS

#endif
