#include "backend/build_thread.h"

#include "platform/topology.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    STACK_BYTES = 16 << 20, /* compilers recurse deeply */
    MOST_MILLISECONDS_AT_EXIT = 60000
};

static atomic_int builds;
static atomic_bool is_exiting;

static void *run_build(void *argument)
{
    const yk_build_thread *thread = argument;
    /* A worker may have started this thread, and is bound to a core that it keeps busy. */
    yk_cpu_mask of_first_thread;
    if (sched_getaffinity(getpid(), sizeof of_first_thread, of_first_thread.sets) == 0)
        sched_setaffinity(0, sizeof of_first_thread, of_first_thread.sets);
    thread->build(thread->argument);
    builds--;
    return NULL;
}

bool yk_build_thread_start(yk_build_thread *thread, void (*build)(void *argument), void *argument)
{
    *thread = (yk_build_thread){.build = build, .argument = argument};
    pthread_attr_t attributes;
    builds++;
    if (!is_exiting && pthread_attr_init(&attributes) == 0) {
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
        sigset_t all, old;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &old);
        thread->is_started = pthread_create(&thread->id, &attributes, run_build, thread) == 0;
        pthread_sigmask(SIG_SETMASK, &old, NULL);
        pthread_attr_destroy(&attributes);
    }
    builds -= !thread->is_started;
    return thread->is_started;
}

void yk_build_thread_join(yk_build_thread *thread)
{
    if (thread->is_started)
        pthread_join(thread->id, NULL);
    thread->is_started = false;
}

void yk_build_threads_finish_for_exit(void)
{
    is_exiting = true;
    for (int waited = 0; builds > 0 && waited < MOST_MILLISECONDS_AT_EXIT; waited++)
        usleep(1000);
}
