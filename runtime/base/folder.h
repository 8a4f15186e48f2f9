/* Yoke's directory in the user's cache folder. */
#ifndef YOKE_BASE_FOLDER_H
#define YOKE_BASE_FOLDER_H

#include <limits.h>
#include <stdbool.h>

/* Gives the path of `name` in that directory. Returns false if the user has no cache folder. */
bool yk_cache_path(const char *name, char path[PATH_MAX]);

/* Makes a folder and its parents, ignoring failures. Modifies `path` during the call only. */
void yk_folder_make(char *path);

/* Waits for an exclusive lock on a writable folder. Returns a descriptor, whose closing releases
 * the lock; or -1, with errno set. On a file system without locks it returns the descriptor
 * unlocked. */
int yk_folder_lock(const char *path);

#endif
