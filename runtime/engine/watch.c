#include "engine/watch.h"

#include "engine/crew.h"

static starpu_pthread_mutex_t lock = STARPU_PTHREAD_MUTEX_INITIALIZER;
static starpu_pthread_cond_t changed = STARPU_PTHREAD_COND_INITIALIZER;
static atomic_bool watching;

void yk_watch_notify(void)
{
    if (!watching)
        return;
    starpu_pthread_mutex_lock(&lock);
    starpu_pthread_mutex_unlock(&lock);
    starpu_pthread_cond_signal(&changed);
}

void yk_engine_wait_until(const yk_engine *engine, bool (*test)(void *context), void *context)
{
    if (engine->has_crew) {
        yk_crew_wait(NULL, test, context);
        return;
    }
    starpu_pthread_mutex_lock(&lock);
    watching = true;
    while (!test(context))
        starpu_pthread_cond_wait(&changed, &lock);
    watching = false;
    starpu_pthread_mutex_unlock(&lock);
}

bool yk_engine_timed(const yk_batch *batch)
{
    YK_EACH(yk_command *const, each, batch->commands) {
        const yk_command *command = *each;
        const yk_job *job = command->task;
        const bool counts = command->kind == YK_COMMAND_COPY ||
                            (command->kind == YK_COMMAND_RUN && !command->run.placement);
        if (counts && job && !job->executed)
            return false;
    }
    return true;
}
