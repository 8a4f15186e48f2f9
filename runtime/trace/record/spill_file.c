#include "trace/record/spill_file.h"

#include "base/status.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 256 << 10,
    WINDOW_BYTES = 64 << 10
};

void yk_spill_file_clear(yk_spill_file *spill)
{
    if (spill->has_file)
        close(spill->file);
    free(spill->buffer.items);
    *spill = (yk_spill_file){.folder = spill->folder};
}

static bool open_in(yk_spill_file *spill, const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.yoke-trace-XXXXXX", folder);
    spill->file = mkostemp(path, O_CLOEXEC);
    spill->has_file = spill->file >= 0;
    if (spill->has_file)
        unlink(path);
    return spill->has_file;
}

static yk_status open_file(yk_spill_file *spill)
{
    const char *temporary = getenv("TMPDIR");
    temporary = temporary && *temporary ? temporary : "/tmp";
    if ((spill->folder && open_in(spill, spill->folder)) || open_in(spill, temporary))
        return YK_OK;
    return YK_FAIL(YK_ERROR_FILE, "cannot make a scratch file in %s: %s", temporary,
                   strerror(errno));
}

static yk_status empty_buffer(yk_spill_file *spill)
{
    if (!spill->has_file)
        YK_TRY(open_file(spill));
    for (size_t done = 0; done < spill->buffer.count;) {
        const ssize_t written = pwrite(spill->file, spill->buffer.items + done,
                                       spill->buffer.count - done, (off_t)(spill->filed + done));
        if (written < 0 && errno != EINTR)
            return YK_FAIL(YK_ERROR_FILE, "cannot write a scratch file: %s", strerror(errno));
        done += written > 0 ? (size_t)written : 0;
    }
    spill->filed += spill->buffer.count;
    spill->buffer.count = 0;
    return YK_OK;
}

yk_status yk_spill_file_claim(yk_spill_file *spill, size_t size, void **place)
{
    if (spill->buffer.count > 0 && spill->buffer.count + size > BUFFER_BYTES)
        YK_TRY(empty_buffer(spill));
    YK_TRY(YK_RESERVE(spill->buffer, size > BUFFER_BYTES ? size : BUFFER_BYTES));
    *place = spill->buffer.items + spill->buffer.count;
    spill->buffer.count += size;
    return YK_OK;
}

yk_status yk_spill_file_read(const yk_spill_file *spill, uint64_t offset, size_t size, void *into)
{
    char *next = into;
    while (size > 0 && offset < spill->filed) {
        const size_t wanted = spill->filed - offset < size ? spill->filed - offset : size;
        const ssize_t got = pread(spill->file, next, wanted, (off_t)offset);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return YK_FAIL(YK_ERROR_FILE, "cannot read a scratch file: %s",
                           strerror(got < 0 ? errno : EIO));
        next += got;
        offset += (uint64_t)got;
        size -= (size_t)got;
    }
    if (size > 0)
        memcpy(next, spill->buffer.items + (offset - spill->filed), size);
    return YK_OK;
}

static yk_status fail_damaged(void)
{
    return YK_FAIL(YK_ERROR_FILE, "a scratch file is damaged");
}

/* Makes the cursor's buffer hold at least `size` unread bytes. */
static yk_status look_ahead(yk_cursor *cursor, size_t size)
{
    const size_t kept = cursor->window.count - cursor->used;
    const uint64_t unread = cursor->end - cursor->offset;
    if (kept >= size)
        return YK_OK;
    if (kept + unread < size)
        return fail_damaged();
    YK_TRY(YK_RESERVE(cursor->window, size > WINDOW_BYTES ? size : WINDOW_BYTES));
    memmove(cursor->window.items, cursor->window.items + cursor->used, kept);
    const size_t room = cursor->window.capacity - kept, more = unread < room ? unread : room;
    YK_TRY(yk_spill_file_read(cursor->spill, cursor->offset, more, cursor->window.items + kept));
    cursor->offset += more;
    cursor->window.count = kept + more;
    cursor->used = 0;
    return YK_OK;
}

yk_status yk_cursor_next(yk_cursor *cursor, const yk_frame **record)
{
    *record = NULL;
    if (cursor->used == cursor->window.count && cursor->offset == cursor->end)
        return YK_OK;
    YK_TRY(look_ahead(cursor, sizeof(yk_frame)));
    const uint64_t size = ((const yk_frame *)(cursor->window.items + cursor->used))->size;
    if (size < sizeof(yk_frame))
        return fail_damaged();
    YK_TRY(look_ahead(cursor, size));
    *record = (const yk_frame *)(cursor->window.items + cursor->used);
    cursor->used += size;
    return YK_OK;
}
