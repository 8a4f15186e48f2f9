#include "exec/queues/device_thread.h"

#include "exec/queues/worker_state.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

struct yk_device_thread {
    yk_executor *executor;
    int worker;
    sem_t requests;
    pthread_t id;
};

static _Thread_local bool is_device_thread;

static void *serve_requests(void *argument)
{
    yk_device_thread *thread = argument;
    yk_executor *executor = thread->executor;
    yk_context *context = executor->contexts[yk_memory_of(executor->machine, thread->worker)];
    is_device_thread = true;
    /* After a failure, the first command tries again and reports it. */
    if (context->backend->select)
        (void)context->backend->select(context);
    while (!executor->workers->dismissed)
        if (sem_wait(&thread->requests) == 0)
            yk_workers_serve(executor, thread->worker);
    return NULL;
}

yk_status yk_device_thread_start(yk_executor *executor, const yk_survey *survey, int worker,
                                 yk_device_thread **thread)
{
    yk_device_thread *made = calloc(1, sizeof *made);
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->executor = executor;
    made->worker = worker;
    sem_init(&made->requests, 0, 0);
    yk_topology_bind(survey->topology, survey->worker_cores[worker]);
    const int error = pthread_create(&made->id, NULL, serve_requests, made);
    yk_topology_unbind(survey->topology);
    if (error != 0) {
        yk_device_thread_destroy(made);
        return YK_FAIL(YK_ERROR_MEMORY, "no thread can be started for %s: %s",
                       executor->machine->devices[worker].name, strerror(error));
    }
    *thread = made;
    return YK_OK;
}

void yk_device_thread_wake(yk_device_thread *thread)
{
    sem_post(&thread->requests);
}

void yk_device_thread_join(yk_device_thread *thread)
{
    if (!thread)
        return;
    yk_device_thread_wake(thread);
    pthread_join(thread->id, NULL);
}

void yk_device_thread_destroy(yk_device_thread *thread)
{
    if (thread)
        sem_destroy(&thread->requests);
    free(thread);
}

bool yk_is_worker_thread(void)
{
    return is_device_thread || starpu_worker_get_id() >= 0;
}
