/* A thread that builds code for an accelerator. */
#ifndef YOKE_BACKEND_BUILD_THREAD_H
#define YOKE_BACKEND_BUILD_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* All zeros is one that has not been started. */
typedef struct yk_build_thread {
    bool is_started;
    pthread_t id;
    void (*build)(void *argument);
    void *argument;
} yk_build_thread;

/* Returns false if there is no thread to be had, or if the process is exiting. */
bool yk_build_thread_start(yk_build_thread *thread, void (*build)(void *argument), void *argument);
/* Does nothing to one that has not been started. */
void yk_build_thread_join(yk_build_thread *thread);

/* Waits for every build, and lets no more start: exit handlers will take the compilers apart. */
void yk_build_threads_finish_for_exit(void);

#endif
