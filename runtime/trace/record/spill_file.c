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

void yk_spill_file_clear(yk_spill_file *spool)
{
    if (spool->has_file)
        close(spool->file);
    free(spool->buffer.items);
    *spool = (yk_spill_file){.folder = spool->folder};
}

static bool open_in(yk_spill_file *spool, const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/.yoke-trace-XXXXXX", folder);
    spool->file = mkostemp(path, O_CLOEXEC);
    spool->has_file = spool->file >= 0;
    if (spool->has_file)
        unlink(path);
    return spool->has_file;
}

static yk_status open_file(yk_spill_file *spool)
{
    const char *temporary = getenv("TMPDIR");
    temporary = temporary && *temporary ? temporary : "/tmp";
    if ((spool->folder && open_in(spool, spool->folder)) || open_in(spool, temporary))
        return YK_OK;
    return YK_FAIL(YK_ERROR_FILE, "cannot make a scratch file in %s: %s", temporary,
                   strerror(errno));
}

static yk_status empty_buffer(yk_spill_file *spool)
{
    if (!spool->has_file)
        YK_TRY(open_file(spool));
    for (size_t done = 0; done < spool->buffer.count;) {
        const ssize_t written = pwrite(spool->file, spool->buffer.items + done,
                                       spool->buffer.count - done, (off_t)(spool->filed + done));
        if (written < 0 && errno != EINTR)
            return YK_FAIL(YK_ERROR_FILE, "cannot write a scratch file: %s", strerror(errno));
        done += written > 0 ? (size_t)written : 0;
    }
    spool->filed += spool->buffer.count;
    spool->buffer.count = 0;
    return YK_OK;
}

yk_status yk_spill_file_claim(yk_spill_file *spool, size_t size, void **place)
{
    if (spool->buffer.count > 0 && spool->buffer.count + size > BUFFER_BYTES)
        YK_TRY(empty_buffer(spool));
    YK_TRY(YK_RESERVE(spool->buffer, size > BUFFER_BYTES ? size : BUFFER_BYTES));
    *place = spool->buffer.items + spool->buffer.count;
    spool->buffer.count += size;
    return YK_OK;
}

yk_status yk_spill_file_read(const yk_spill_file *spool, uint64_t offset, size_t size, void *into)
{
    char *next = into;
    while (size > 0 && offset < spool->filed) {
        const size_t wanted = spool->filed - offset < size ? spool->filed - offset : size;
        const ssize_t got = pread(spool->file, next, wanted, (off_t)offset);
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
        memcpy(next, spool->buffer.items + (offset - spool->filed), size);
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
    YK_TRY(yk_spill_file_read(cursor->spool, cursor->offset, more, cursor->window.items + kept));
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
