#include "base/subprocess.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The C library's other name for clone, which ThreadSanitizer does not mistake for fork. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
extern int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

enum {
    SHELL_SOCKET = 3,
    LAUNCHER_STACK_BYTES = 64 * 1024,
    SHELL_PATIENCE_SECONDS = 10,
    REMOVAL_ATTEMPTS = 3
};

/* The shell gives its number, waits for a line, runs the command and gives its status. The socket
 * ends only if the program has died, since Yoke kills the shell before closing it. */
static const char script[] = "cd \"$0\" || exit\n"
                             "export TMPDIR=\"$0\"\n"
                             "trap : PIPE HUP INT TERM\n"
                             "if echo $$ >&3 && read -r line <&3; then\n"
                             "  { \"$@\" >" YK_SUBPROCESS_LOG " 2>&1 3>&-; echo $? >&3; } &\n"
                             "  read -r line <&3\n"
                             "fi\n"
                             "trap '' TERM\n"
                             "kill -s TERM 0\n"
                             "command -p rm -rf \"$0\"\n"
                             "kill -s KILL 0\n";

/* ---- The folder ---- */

bool yk_subprocess_open(yk_subprocess *process, const char *parent)
{
    *process = (yk_subprocess){.socket = -1};
    errno = ENAMETOOLONG;
    return snprintf(process->folder, PATH_MAX, "%s/yoke-compiler-XXXXXX", parent) < PATH_MAX &&
           mkdtemp(process->folder);
}

static int open_file(const yk_subprocess *process, const char *name, int flags)
{
    char path[PATH_MAX];
    errno = ENAMETOOLONG;
    return snprintf(path, sizeof path, "%s/%s", process->folder, name) < PATH_MAX
               ? open(path, flags | O_CLOEXEC | O_NONBLOCK, S_IRUSR | S_IWUSR)
               : -1;
}

bool yk_subprocess_write(const yk_subprocess *process, const char *name, const char *text)
{
    const int file = open_file(process, name, O_WRONLY | O_CREAT | O_EXCL);
    if (file < 0)
        return false;
    const bool written = yk_write_whole_file(file, text, strlen(text));
    return close(file) == 0 && written;
}

bool yk_subprocess_read(const yk_subprocess *process, const char *name, size_t most,
                        yk_bytes *bytes)
{
    *bytes = (yk_bytes){0};
    const int file = open_file(process, name, O_RDONLY);
    if (file < 0)
        return false;
    const bool is_read = yk_read_whole_file(file, most, bytes);
    close(file);
    return is_read;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file, (void)kind, (void)walk;
    remove(path);
    return 0;
}

/* A process that has just been killed may still finish making one file. */
static void remove_folder(const char *folder)
{
    for (int attempt = 0; attempt < REMOVAL_ATTEMPTS && access(folder, F_OK) == 0; attempt++)
        nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* ---- Starting ---- */

typedef struct launch {
    char **arguments;
    char *const *environment;
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
} launch;

static int close_other_descriptors(posix_spawn_file_actions_t *files)
{
#if __GLIBC_PREREQ(2, 34)
    return posix_spawn_file_actions_addclosefrom_np(files, SHELL_SOCKET + 1);
#else
    DIR *list = opendir("/proc/self/fd");
    int error = list ? 0 : errno;
    for (const struct dirent *entry; !error && (entry = readdir(list));)
        if (atoi(entry->d_name) > SHELL_SOCKET)
            error = posix_spawn_file_actions_addclose(files, atoi(entry->d_name));
    if (list)
        closedir(list);
    return error;
#endif
}

static int list_descriptors(posix_spawn_file_actions_t *files, int socket)
{
    int error = posix_spawn_file_actions_adddup2(files, socket, SHELL_SOCKET);
    for (int standard = 0; standard < SHELL_SOCKET && !error; standard++)
        error = posix_spawn_file_actions_addopen(files, standard, "/dev/null", O_RDWR, 0);
    return error ? error : close_other_descriptors(files);
}

/* A process group, and no session: Linux may share the cores equally between sessions, whatever
 * their niceness. */
static void set_attributes(posix_spawnattr_t *attributes)
{
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                             POSIX_SPAWN_SETPGROUP);
}

static int spawn_shell(void *context)
{
    const launch *own = context;
    pid_t shell = 0;
    return posix_spawn(&shell, own->arguments[0], &own->files, &own->attributes, own->arguments,
                       own->environment);
}

/* The shell's parent is a process that shares this one's memory, as posix_spawn's own child does,
 * and ends at once. It has no exit signal, which hides it from `wait` too. Returns an errno. */
static int spawn_orphan(launch *own)
{
    _Alignas(64) char stack[LAUNCHER_STACK_BYTES];
    /* It shares the program's memory, so it must run none of the program's handlers. */
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    const pid_t parent = __clone(spawn_shell, stack + sizeof stack, CLONE_VM | CLONE_VFORK, own);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    if (parent < 0)
        return errno;
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(parent, &status, __WALL));
    return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
}

static int start_shell(yk_subprocess *process, char *const *command, char *const *environment,
                       int socket)
{
    char *const shell[] = {"/bin/sh", "-c", (char *)script, process->folder};
    const size_t first = sizeof shell / sizeof shell[0];
    size_t count = 0;
    while (command[count])
        count++;
    launch own = {.arguments = calloc(first + count + 1, sizeof(char *)),
                  .environment = environment};
    if (!own.arguments)
        return ENOMEM;
    memcpy(own.arguments, shell, sizeof shell);
    memcpy(own.arguments + first, command, count * sizeof *command);
    posix_spawnattr_init(&own.attributes);
    set_attributes(&own.attributes);
    posix_spawn_file_actions_init(&own.files);
    int error = list_descriptors(&own.files, socket);
    if (!error)
        error = spawn_orphan(&own);
    posix_spawn_file_actions_destroy(&own.files);
    posix_spawnattr_destroy(&own.attributes);
    free(own.arguments);
    return error;
}

/* Returns the number in the shell's next line, or -1 with errno set. */
static int receive_number(int socket, int flags)
{
    char line[24] = "";
    const ssize_t length = TEMP_FAILURE_RETRY(recv(socket, line, sizeof line - 1, flags));
    if (length == 0)
        errno = EPIPE;
    return length > 0 ? (int)strtol(line, NULL, 10) : -1;
}

bool yk_subprocess_start(yk_subprocess *process, char *const *command, char *const *environment,
                         int niceness)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    process->socket = ends[0];
    const int error = start_shell(process, command, environment, ends[1]);
    close(ends[1]);
    errno = error;
    if (error)
        return false;
    const struct timeval patience = {.tv_sec = SHELL_PATIENCE_SECONDS};
    setsockopt(process->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const int group = receive_number(process->socket, 0);
    if (group <= 1)
        return false;
    process->group = group;
    if (niceness > 0) {
        setpriority(PRIO_PGRP, (id_t)group, getpriority(PRIO_PROCESS, 0) + niceness);
        /* A process that is only nice keeps a waking thread from its core for a time slice. */
        sched_setscheduler(group, SCHED_IDLE, &(struct sched_param){0});
    }
    return send(process->socket, "\n", 1, MSG_NOSIGNAL) == 1;
}

/* ---- Ending ---- */

bool yk_subprocess_has_ended(yk_subprocess *process, int *status)
{
    *status = receive_number(process->socket, MSG_DONTWAIT);
    if (*status >= 0)
        return true;
    if (errno == EAGAIN)
        return false;
    /* Somebody has killed the shell, so its number may be another process's by now. */
    process->group = 0;
    return true;
}

void yk_subprocess_close(yk_subprocess *process)
{
    int status = 0;
    if (process->group > 0)
        yk_subprocess_has_ended(process, &status);
    if (process->group > 0) {
        kill(-process->group, SIGKILL);
        /* The first process of a container adopts all orphans. */
        while (TEMP_FAILURE_RETRY(waitpid(-process->group, NULL, 0)) > 0)
            continue;
    }
    if (process->socket >= 0)
        close(process->socket);
    remove_folder(process->folder);
}
