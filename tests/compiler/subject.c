/* A program around the run-time compiler, for compiler.py. Each argument is one step. Job N's
 * function returns 7 N + 1. */
#include "backend/cpu/c_compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_JOBS = 32,
    INHERITABLE_DESCRIPTOR = 77
};

static yk_c_compiler *compiler;
static yk_c_library *libraries[MOST_JOBS];
static volatile sig_atomic_t signals_of_children;

static yk_c_library *request(int number, bool is_urgent)
{
    char text[64];
    snprintf(text, sizeof text, "int answer(void) { return 7 * %d + 1; }\n", number);
    const yk_c_job job = {.text = text,
                          .flags = "-O1",
                          .family = yk_c_compiler_has(compiler, YK_GCC, false) ? YK_GCC : YK_CLANG,
                          .is_urgent = is_urgent};
    if (!libraries[number])
        libraries[number] = yk_c_library_request(compiler, &job);
    return libraries[number];
}

static void print_result(const yk_c_library *library)
{
    while (yk_c_library_poll(library) == YK_LIBRARY_PENDING)
        usleep(1000);
    if (yk_c_library_poll(library) == YK_LIBRARY_FAILED)
        printf("failed: %s\n", yk_c_library_failure(library));
    else
        printf("%d\n", ((int (*)(void))yk_c_library_symbol(library, "answer"))());
}

static void count_signal(int signal)
{
    (void)signal;
    signals_of_children++;
}

/* The child leaves by exit, and so runs the library's destructors. */
static void fork_and_reap(void)
{
    const pid_t child = fork();
    if (child == 0)
        exit(5);
    int status = 0;
    const bool is_own = wait(&status) == child && WEXITSTATUS(status) == 5;
    puts(is_own && wait(NULL) < 0 && errno == ECHILD ? "one child" : "other children");
}

static void take_job_step(const char *step, int number)
{
    const bool waits = strncmp(step, "wait:", 5) == 0;
    yk_c_library *library = request(number, waits || strncmp(step, "urgent:", 7) == 0);
    if (waits)
        yk_c_library_wait(library);
    if (waits || strncmp(step, "poll:", 5) == 0)
        print_result(library);
}

static void take_step(const char *step)
{
    if (strchr(step, ':'))
        take_job_step(step, (int)strtol(strchr(step, ':') + 1, NULL, 10));
    else if (strcmp(step, "ignore") == 0)
        signal(SIGCHLD, SIG_IGN);
    else if (strcmp(step, "handle") == 0)
        signal(SIGCHLD, count_signal);
    else if (strcmp(step, "signals") == 0)
        printf("%d signals\n", (int)signals_of_children);
    else if (strcmp(step, "fork") == 0)
        fork_and_reap();
    else if (strcmp(step, "open") == 0)
        dup2(STDOUT_FILENO, INHERITABLE_DESCRIPTOR);
    else if (strcmp(step, "move") == 0)
        printf("%d\n", chdir("/") + clearenv());
    else if (strcmp(step, "pause") == 0)
        (void)getchar();
    else if (strcmp(step, "exit") == 0)
        exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (yk_c_compiler_create(&compiler) != YK_OK) {
        puts(yk_error_message());
        return EXIT_SUCCESS;
    }
    for (int index = 1; index < argc; index++)
        take_step(argv[index]);
    yk_c_compiler_destroy(compiler);
    return EXIT_SUCCESS;
}
