/* The file has each member's path and text, both ended by a zero, and then the checksum. */
#include "exec/starpu/archive.h"

#include "base/folder.h"
#include "base/hash.h"
#include "base/status.h"
#include "base/vector.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_BYTES = 64 << 20
};

typedef YK_VECTOR(char) bytes;

static uint64_t checksum_of(const bytes *content)
{
    uint64_t hash = YK_HASH_START;
    YK_EACH(const char, byte, *content)
        hash = yk_hash_byte(hash, (unsigned char)*byte);
    return hash;
}

static bool append(bytes *content, const void *data, size_t count)
{
    if (YK_RESERVE(*content, content->count + count) != YK_OK || !content->items)
        return false;
    memcpy(content->items + content->count, data, count);
    content->count += count;
    return true;
}

static bool append_file(bytes *content, const char *path)
{
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    char block[4096];
    ssize_t count = 0;
    do
        count = read(file, block, sizeof block);
    while (count > 0 && content->count < MOST_BYTES && append(content, block, (size_t)count));
    close(file);
    return count == 0;
}

static bool write_and_close(int file, const char *data, size_t count)
{
    const bool written = file >= 0 && write(file, data, count) == (ssize_t)count;
    return file >= 0 && close(file) == 0 && written;
}

static void make_folder_for(char *path)
{
    char *slash = strrchr(path, '/');
    *slash = '\0';
    yk_folder_make(path);
    *slash = '/';
}

/* ---- Unpacking ---- */

static bool read_sound(yk_archive *archive, bytes *content)
{
    if (!append_file(content, archive->path) || content->count <= sizeof archive->checksum)
        return false;
    content->count -= sizeof archive->checksum;
    memcpy(&archive->checksum, content->items + content->count, sizeof archive->checksum);
    return archive->checksum == checksum_of(content) && content->items[content->count - 1] == '\0';
}

static yk_status write_member(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    if (strstr(name, "../") || snprintf(path, sizeof path, "%s/%s", root, name) >= PATH_MAX)
        return YK_OK;
    make_folder_for(path);
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    errno = file >= 0 ? ENOSPC : errno; /* a short write sets none */
    return write_and_close(file, text, strlen(text))
               ? YK_OK
               : YK_FAIL(YK_ERROR_FILE, "cannot write '%s': %s", path, strerror(errno));
}

yk_status yk_archive_unpack(yk_archive *archive, const char *root)
{
    bytes content = {0};
    archive->found = read_sound(archive, &content);
    yk_status status = YK_OK;
    for (size_t name = 0; archive->found && status == YK_OK && name < content.count;) {
        const size_t text = name + strlen(content.items + name) + 1;
        if (text == content.count)
            break;
        status = write_member(root, content.items + name, content.items + text);
        name = text + strlen(content.items + text) + 1;
    }
    free(content.items);
    return status;
}

/* ---- Packing ---- */

/* `path` has room for PATH_MAX, and members are named by what follows `root_length` of it. */
static bool append_tree(bytes *content, char *path, size_t root_length)
{
    const size_t length = strlen(path);
    struct dirent **entries = NULL;
    const int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return errno == ENOTDIR && append(content, path + root_length, length - root_length + 1) &&
               append_file(content, path) && append(content, "", 1);
    bool whole = true;
    for (int index = 0; index < count; index++) {
        const char *name = entries[index]->d_name;
        if (whole && strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            whole = snprintf(path + length, PATH_MAX - length, "/%s", name) <
                        (int)(PATH_MAX - length) &&
                    append_tree(content, path, root_length);
        free(entries[index]);
    }
    free(entries);
    return whole;
}

static void replace(const yk_archive *archive, const bytes *content)
{
    char draft[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%s.XXXXXX", archive->path);
    make_folder_for(draft);
    const int file = mkostemp(draft, O_CLOEXEC);
    if (file >= 0 && (!write_and_close(file, content->items, content->count) ||
                      rename(draft, archive->path) != 0))
        unlink(draft);
}

void yk_archive_pack(yk_archive *archive, const char *root, const char *part)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, part);
    bytes content = {0};
    if (archive->path[0] && append_tree(&content, path, strlen(root) + 1) && content.count > 0) {
        const uint64_t checksum = checksum_of(&content);
        if ((!archive->found || checksum != archive->checksum) &&
            append(&content, &checksum, sizeof checksum))
            replace(archive, &content);
    }
    free(content.items);
}
