/* Schedulers that go wrong as one may that is being written. */
#include <yoke/scheduler.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static void enqueue(void *queue, const yk_pool *pool, yk_ready_task *task)
{
    (void)pool;
    yk_task_queue_push(queue, task);
}

static yk_ready_task *dequeue(void *queue, const yk_pool *pool, int worker)
{
    (void)pool;
    return yk_task_queue_take(queue, worker);
}

static void chatter(void *queue, const yk_pool *pool, yk_ready_task *task)
{
    printf("{queued} ");
    fputs("a task is ready\n", stderr);
    enqueue(queue, pool, task);
}

static void crash(void *queue, const yk_pool *pool, yk_ready_task *task)
{
    (void)queue, (void)pool, (void)task;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    fputs("the <queue> is \"broken\", again\n", stderr);
    abort();
}

/* It leaves a second process, and writes both their numbers to the file TEST_LOG. */
static void hang(void *queue, const yk_pool *pool, yk_ready_task *task)
{
    (void)queue, (void)pool, (void)task;
    const pid_t second = fork();
    const char *path = getenv("TEST_LOG");
    FILE *log = second > 0 && path != NULL ? fopen(path, "a") : NULL;
    if (log != NULL) {
        fprintf(log, "%d %d\n", (int)getpid(), (int)second);
        fclose(log);
    }
    sleep(100);
    _exit(EXIT_FAILURE);
}

#define SCHEDULER(its_name, its_ready)                                            \
    {                                                                             \
        .size = sizeof(yk_scheduler), .name = (its_name), .summary = "for tests", \
        .tasks = &(const yk_task_policy)                                          \
        {                                                                         \
            sizeof(yk_task_queue), 0, its_ready, dequeue, NULL, NULL              \
        }                                                                         \
    }

const yk_scheduler yoke_scheduler = SCHEDULER("chatters", chatter);
static const yk_scheduler crashes = SCHEDULER("crashes", crash), hangs = SCHEDULER("hangs", hang);

/* One that works, under the name in TEST_NAME. */
static yk_scheduler named = SCHEDULER(NULL, enqueue);

__attribute__((constructor)) static void register_the_others(void)
{
    if (yk_scheduler_register(&crashes) != YK_OK || yk_scheduler_register(&hangs) != YK_OK)
        abort();
    named.name = getenv("TEST_NAME");
    if (named.name != NULL && yk_scheduler_register(&named) != YK_OK)
        abort();
}
