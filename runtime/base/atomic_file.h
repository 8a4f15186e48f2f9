/* Writes a file so that its path has either the old contents or all of the new ones, even if the
 * process is killed or the disk fills up. The new contents go to a temporary file, which is then
 * renamed. Symbolic links are followed, and the old file's permissions are kept.
 *
 * A pipe or a device is written directly. A file that may be written but not replaced, such as one
 * in a read-only folder, is overwritten once the temporary file is complete. */
#ifndef YOKE_BASE_ATOMIC_FILE_H
#define YOKE_BASE_ATOMIC_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

typedef enum yk_atomic_method {
    YK_ATOMIC_RENAME,
    YK_ATOMIC_COPY,
    YK_ATOMIC_DIRECT
} yk_atomic_method;

/* All zeros is a closed file. */
typedef struct yk_atomic_file {
    FILE *stream;
    yk_atomic_method method;
    bool replaces;
    char target[PATH_MAX];
    char temporary[PATH_MAX]; /* empty while the temporary file has no name */
} yk_atomic_file;

/* These two set errno if they return false, and change nothing at `path`. */
bool yk_atomic_file_is_writable(const char *path);
bool yk_atomic_file_open(yk_atomic_file *file, const char *path);

/* Puts a set of open files in place, last to first, but none until all are complete. Returns NULL,
 * or the file that failed, with errno set. */
const yk_atomic_file *yk_atomic_files_commit(yk_atomic_file *files, int count);

/* Discards whatever was not committed. Keeps errno. */
void yk_atomic_file_close(yk_atomic_file *file);

#endif
