#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_LINKS = 40,
    LOCK_ATTEMPTS = 1000,
    MICROSECONDS_BETWEEN_ATTEMPTS = 1000
};

static bool fail_with(int error)
{
    errno = error;
    return false;
}

/* ---- Paths ---- */

/* The path of `name` in the folder of the file `path`. */
static bool path_beside(const char *path, const char *name, char result[PATH_MAX])
{
    const char *slash = strrchr(path, '/');
    const int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - path) : 0;
    if (snprintf(result, PATH_MAX, "%.*s%s", folder_length, path, name) < PATH_MAX)
        return true;
    result[0] = '\0';
    return fail_with(ENAMETOOLONG);
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static bool follow_links(char path[PATH_MAX])
{
    char link[PATH_MAX], next[PATH_MAX];
    for (int count = 0; count < MOST_LINKS; count++) {
        const ssize_t length = readlink(path, link, sizeof link - 1);
        if (length < 0)
            return true;
        link[length] = '\0';
        if (!path_beside(path, link, next))
            return false;
        memcpy(path, next, strlen(next) + 1);
    }
    return fail_with(ELOOP);
}

/* Fills in all but the stream and the temporary name. `old` is the file that is replaced, if any.
 */
static bool find_target(yk_atomic_file *file, const char *path, struct stat *old)
{
    *file = (yk_atomic_file){.replaces = stat(path, old) == 0};
    if (!file->replaces && (errno != ENOENT || path[0] == '\0'))
        return false;
    if (!path_beside("", path, file->target))
        return false;
    if (!file->replaces)
        return follow_links(file->target);
    if (S_ISDIR(old->st_mode))
        return fail_with(EISDIR);
    /* A link in /proc may lead to a file that has no name. */
    struct stat named;
    if (!S_ISREG(old->st_mode) || !follow_links(file->target) || stat(file->target, &named) != 0 ||
        named.st_dev != old->st_dev || named.st_ino != old->st_ino) {
        file->method = S_ISREG(old->st_mode) ? YK_ATOMIC_COPY : YK_ATOMIC_DIRECT;
        path_beside("", path, file->target);
    }
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

/* ---- The temporary file ---- */

typedef struct descriptor_path {
    char text[32];
} descriptor_path;

static descriptor_path path_of(int descriptor)
{
    descriptor_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

/* Gives a hidden name to the file `unnamed`, or to a new file if that is -1. Returns the file's
 * descriptor, or -1. */
static int name_temporary(yk_atomic_file *file, int unnamed)
{
    int descriptor = -1;
    unsigned attempt = 0;
    do {
        char name[48];
        snprintf(name, sizeof name, ".yoke-%ld-%u.tmp", (long)getpid(), attempt++);
        if (!path_beside(file->target, name, file->temporary))
            return -1;
        if (unnamed < 0)
            descriptor = open(file->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        else if (linkat(AT_FDCWD, path_of(unnamed).text, AT_FDCWD, file->temporary,
                        AT_SYMLINK_FOLLOW) == 0)
            descriptor = unnamed;
    } while (descriptor < 0 && errno == EEXIST);
    if (descriptor < 0)
        file->temporary[0] = '\0';
    return descriptor;
}

/* A killed process leaves nothing of a file with no name, but not every file system has those. */
static int create_temporary(yk_atomic_file *file)
{
    char folder[PATH_MAX];
    if (!path_beside(file->target, ".", folder))
        return -1;
    const int unnamed = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (unnamed >= 0 && access(path_of(unnamed).text, F_OK) == 0)
        return unnamed;
    if (unnamed >= 0)
        close(unnamed);
    return name_temporary(file, -1);
}

/* Only root can give a file away, and only a member can give it to a group. */
static void keep_permissions(int descriptor, const struct stat *old)
{
    const bool same_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                            fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    fchmod(descriptor, old->st_mode & (S_IRWXU | S_IRWXO | (same_group ? S_IRWXG : 0)));
}

static bool forbids_renaming(int error)
{
    return error == EACCES || error == EPERM || error == EROFS || error == EBUSY;
}

static FILE *open_stream(yk_atomic_file *file, const struct stat *old)
{
    if (file->method == YK_ATOMIC_DIRECT)
        return fopen(file->target, "we");
    const int descriptor = file->method == YK_ATOMIC_RENAME ? create_temporary(file) : -1;
    if (descriptor < 0 && file->replaces && forbids_renaming(errno))
        file->method = YK_ATOMIC_COPY;
    if (descriptor < 0)
        return file->method == YK_ATOMIC_COPY ? tmpfile() : NULL;
    if (file->replaces)
        keep_permissions(descriptor, old);
    FILE *stream = fdopen(descriptor, "w");
    if (!stream)
        close(descriptor);
    return stream;
}

bool yk_atomic_file_open(yk_atomic_file *file, const char *path)
{
    struct stat old;
    if (find_target(file, path, &old))
        file->stream = open_stream(file, &old);
    if (!file->stream)
        yk_atomic_file_close(file);
    return file->stream != NULL;
}

/* A pipe is not opened, since its reader would take the closing for the end of the file. */
bool yk_atomic_file_is_writable(const char *path)
{
    yk_atomic_file file;
    struct stat old;
    if (!find_target(&file, path, &old))
        return false;
    if (file.method == YK_ATOMIC_DIRECT)
        return true;
    const bool opened = yk_atomic_file_open(&file, path);
    yk_atomic_file_close(&file);
    return opened;
}

void yk_atomic_file_close(yk_atomic_file *file)
{
    const int error = errno;
    if (file->stream)
        fclose(file->stream);
    if (file->temporary[0])
        unlink(file->temporary);
    file->stream = NULL;
    file->temporary[0] = '\0';
    errno = error;
}

/* ---- Committing ---- */

/* A network file system may tell of a full disk only when a descriptor is closed. */
static bool flush(const yk_atomic_file *file)
{
    const int earlier = errno != 0 ? errno : EIO;
    if (fflush(file->stream) != 0)
        return false;
    if (ferror(file->stream))
        return fail_with(earlier);
    const int duplicate = fcntl(fileno(file->stream), F_DUPFD_CLOEXEC, 0);
    return duplicate >= 0 && close(duplicate) == 0;
}

static bool has_name_if_needed(yk_atomic_file *file)
{
    return file->method != YK_ATOMIC_RENAME || file->temporary[0] ||
           name_temporary(file, fileno(file->stream)) >= 0;
}

/* The space is reserved first, so that a full disk leaves the old contents. */
static bool copy_contents(int from, int to)
{
    char block[8192];
    const off_t size = lseek(from, 0, SEEK_END);
    if (size > 0 && fallocate(to, FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP)
        return false;
    for (off_t done = 0; done < size;) {
        const ssize_t got = pread(from, block, sizeof block, done);
        const ssize_t put = got > 0 ? pwrite(to, block, (size_t)got, done) : -1;
        if (put <= 0)
            return false;
        done += put;
    }
    return ftruncate(to, size) == 0;
}

static bool overwrite_target(const yk_atomic_file *file)
{
    const int target = open(file->target, O_WRONLY | O_CLOEXEC);
    if (target < 0)
        return false;
    const bool copied = copy_contents(fileno(file->stream), target);
    return close(target) == 0 && copied;
}

static bool put_in_place(yk_atomic_file *file)
{
    if (file->method != YK_ATOMIC_RENAME)
        return file->method == YK_ATOMIC_DIRECT || overwrite_target(file);
    if (rename(file->temporary, file->target) != 0)
        return file->replaces && forbids_renaming(errno) && overwrite_target(file);
    file->temporary[0] = '\0';
    return true;
}

/* Keeps apart the sets of processes that share a path. Any program may hold a folder's lock for
 * ever, so this gives up after a second. Returns a descriptor to close, or -1. */
static int lock_folder(const yk_atomic_file *file)
{
    char folder[PATH_MAX];
    const int lock = path_beside(file->target, ".", folder)
                         ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
                         : -1;
    for (int attempt = 0; lock >= 0 && attempt < LOCK_ATTEMPTS; attempt++) {
        if (flock(lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            break;
        usleep(MICROSECONDS_BETWEEN_ATTEMPTS);
    }
    return lock;
}

static const yk_atomic_file *put_all_in_place(yk_atomic_file *files, int count)
{
    for (int index = 0; index < count; index++)
        if (!has_name_if_needed(&files[index]))
            return &files[index];
    for (int index = count; index-- > 0;)
        if (!put_in_place(&files[index]))
            return &files[index];
    return NULL;
}

const yk_atomic_file *yk_atomic_files_commit(yk_atomic_file *files, int count)
{
    for (int index = 0; index < count; index++)
        if (!flush(&files[index]))
            return &files[index];
    const int lock = count > 1 ? lock_folder(files) : -1;
    const yk_atomic_file *failed = put_all_in_place(files, count);
    if (lock >= 0)
        close(lock);
    return failed;
}
