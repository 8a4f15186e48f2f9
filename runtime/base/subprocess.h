/* Runs a command in a temporary folder, unseen by the user's program. The command is no child of
 * the program's, so it raises no SIGCHLD there and `wait` never returns it. It gets none of the
 * program's descriptors or signal settings. If the program dies, the command is killed and the
 * folder is removed. */
#ifndef YOKE_BASE_SUBPROCESS_H
#define YOKE_BASE_SUBPROCESS_H

#include "base/whole_file.h"

#include <limits.h>
#include <sys/types.h>

/* The file in the folder that gets the command's standard output and error. */
#define YK_SUBPROCESS_LOG "log"

typedef struct yk_subprocess {
    char folder[PATH_MAX];
    pid_t group;
    int socket; /* readable once the command has ended */
} yk_subprocess;

/* Makes the folder, in `parent`. After a success, call yk_subprocess_close. These three set errno
 * if they return false. */
bool yk_subprocess_open(yk_subprocess *process, const char *parent);
bool yk_subprocess_write(const yk_subprocess *process, const char *name, const char *text);
/* Both lists end with NULL, and `niceness` is added to the caller's. With any, it runs only when a
 * core is idle. */
bool yk_subprocess_start(yk_subprocess *process, char *const *command, char *const *environment,
                         int niceness);

/* Does not block. `*status` is as a shell gives it, or -1 if the command was lost. */
bool yk_subprocess_has_ended(yk_subprocess *process, int *status);
bool yk_subprocess_read(const yk_subprocess *process, const char *name, size_t most,
                        yk_bytes *bytes);

/* Kills what still runs, and removes the folder. */
void yk_subprocess_close(yk_subprocess *process);

#endif
