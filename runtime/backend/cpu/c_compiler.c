/* One thread does everything but the compiling: it looks each new job up in the cache, starts
 * compilers, and sleeps until one ends or another job comes. */
#include "backend/cpu/c_compiler.h"

#include "backend/cpu/compilation.h"
#include "base/variables.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    DEFAULT_SECONDS = 60,
    MOST_URGENT_COMPILERS = 4,
    /* How often the thread looks at deadlines and other processes' locks. */
    PATIENT_MILLISECONDS = 250,
    URGENT_MILLISECONDS = 20
};

/* ---- The thread ---- */

/* While the program runs, one compiler is enough to take from it. */
static bool has_room(const yk_c_compiler *compiler, bool urgently)
{
    if (compiler->running[true] == 0)
        return urgently || compiler->running[false] == 0;
    return urgently && compiler->mode >= YK_COMPILE_AND_WAIT &&
           compiler->running[true] < MOST_URGENT_COMPILERS &&
           compiler->running[true] < CPU_COUNT_S(sizeof compiler->cores, compiler->cores.sets);
}

/* Returns whether a job is waiting for another process. */
static bool start_jobs(yk_c_compiler *compiler, bool urgently)
{
    bool is_blocked = false;
    for (yk_c_library *job = compiler->first; job && !compiler->is_stopping; job = job->next)
        if (job->stage == YK_JOB_QUEUED && job->is_urgent == urgently &&
            has_room(compiler, urgently))
            is_blocked |= !yk_compilation_try_to_start(job, urgently);
    return is_blocked;
}

static void sleep_until_needed(const yk_c_compiler *compiler, bool urgent_is_blocked,
                               bool other_is_blocked)
{
    struct pollfd watched[MOST_URGENT_COMPILERS + 2] = {{compiler->wakeup, POLLIN, 0}};
    nfds_t count = 1;
    for (const yk_c_library *job = compiler->first; job; job = job->next)
        if (job->stage == YK_JOB_RUNNING)
            watched[count++] = (struct pollfd){job->process->socket, POLLIN, 0};
    const int otherwise = count > 1 || other_is_blocked ? PATIENT_MILLISECONDS : -1;
    poll(watched, count, urgent_is_blocked ? URGENT_MILLISECONDS : otherwise);
    eventfd_t wakeups = 0;
    eventfd_read(compiler->wakeup, &wakeups);
}

static void describe_system(yk_c_compiler *compiler)
{
    uname(&compiler->system);
    compiler->knows_processor = yk_describe_processor(compiler->processor);
}

/* Takes every job as far as it can go now. Then it sleeps, unless `wanted` is done. */
static void advance(yk_c_compiler *compiler, const yk_c_library *wanted)
{
    for (yk_c_library *job = compiler->first; job; job = job->next)
        if (job->stage == YK_JOB_NEW)
            yk_compilation_look_up(job);
        else if (job->stage == YK_JOB_RUNNING)
            yk_compilation_check(job);
    const bool urgent_is_blocked = start_jobs(compiler, true);
    const bool other_is_blocked = start_jobs(compiler, false);
    if (!wanted || wanted->stage != YK_JOB_DONE)
        sleep_until_needed(compiler, urgent_is_blocked, other_is_blocked);
}

static void *serve(void *context)
{
    yk_c_compiler *compiler = context;
    /* The thread that asked first may be bound to one core. */
    sched_setaffinity(0, sizeof compiler->cores, compiler->cores.sets);
    pthread_setname_np(pthread_self(), "yoke-compiler");
    describe_system(compiler);
    while (!compiler->is_stopping)
        advance(compiler, NULL);
    for (yk_c_library *job = compiler->first; job; job = job->next) {
        if (job->stage == YK_JOB_RUNNING)
            yk_compilation_check(job);
        if (job->stage != YK_JOB_DONE)
            yk_compilation_abandon(job);
    }
    return NULL;
}

/* ---- Starting and stopping the thread ---- */

/* The compilers that have a thread, for a program that exits without destroying them. */
static struct {
    pthread_mutex_t lock;
    yk_c_compiler *first;
    _Atomic pid_t process; /* a forked child has none of the threads */
} started = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void wake(const yk_c_compiler *compiler)
{
    eventfd_write(compiler->wakeup, 1);
}

static bool start_thread(yk_c_compiler *compiler)
{
    compiler->wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (compiler->wakeup < 0)
        return false;
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    compiler->has_thread = pthread_create(&compiler->thread, NULL, serve, compiler) == 0;
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    if (!compiler->has_thread)
        close(compiler->wakeup);
    return compiler->has_thread;
}

/* In a library's constructor or destructor the caller has the lock that dlopen waits for. */
static void join_unless_stuck(yk_c_compiler *compiler)
{
    for (;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec++;
        if (pthread_timedjoin_np(compiler->thread, NULL, &deadline) != ETIMEDOUT)
            return;
        if (compiler->is_loading) {
            compiler->is_left_running = true;
            pthread_detach(compiler->thread);
            return;
        }
    }
}

static void stop_thread(yk_c_compiler *compiler)
{
    pthread_mutex_lock(&compiler->lock);
    const bool must_join = compiler->has_thread && !compiler->is_stopping;
    compiler->is_stopping = true;
    pthread_mutex_unlock(&compiler->lock);
    if (!must_join)
        return;
    wake(compiler);
    join_unless_stuck(compiler);
}

/* It runs after Yoke's other destructor, which may still finish the program's work. A signal
 * handler may have called exit with a lock held, and then the compiler's shell cleans up. */
__attribute__((destructor(101))) static void stop_at_exit(void)
{
    if (started.process != getpid() || pthread_mutex_trylock(&started.lock) != 0)
        return;
    for (yk_c_compiler *compiler = started.first; compiler; compiler = compiler->next_started)
        if (compiler->owner == getpid() && pthread_mutex_trylock(&compiler->lock) == 0) {
            pthread_mutex_unlock(&compiler->lock);
            stop_thread(compiler);
        }
    pthread_mutex_unlock(&started.lock);
}

/* ---- The interface ---- */

yk_status yk_compile_mode_read(yk_compile_mode *mode)
{
    static const char *const names[] = {"off", "background", "wait", "always"};
    const char *text = yk_variable("YOKE_COMPILE", "background");
    for (*mode = YK_COMPILE_OFF; strcmp(text, names[*mode]) != 0; ++*mode)
        if (*mode == YK_COMPILE_ALWAYS)
            return YK_FAIL(YK_ERROR_ARGUMENT,
                           "YOKE_COMPILE is '%s', not off, background, wait or always", text);
    return YK_OK;
}

static yk_status read_settings(yk_c_compiler *compiler)
{
    YK_TRY(yk_compile_mode_read(&compiler->mode));
#ifdef YK_SIMULATED
    compiler->mode = YK_COMPILE_OFF;
#endif
    int64_t bytes = 0;
    YK_TRY(yk_kernel_cache_read_limit(&bytes));
    return yk_variable_integer("YOKE_COMPILE_SECONDS", 1, INT32_MAX, &compiler->seconds);
}

yk_status yk_c_compiler_create(yk_c_compiler **compiler)
{
    yk_c_compiler *made = calloc(1, sizeof *made);
    *compiler = NULL;
    if (!made)
        return YK_OUT_OF_MEMORY();
    made->seconds = DEFAULT_SECONDS;
    made->owner = getpid();
    made->wakeup = -1;
    yk_status status = read_settings(made);
    if (status == YK_OK)
        status = yk_toolchain_open(&made->toolchain);
    if (status != YK_OK) {
        yk_toolchain_close(&made->toolchain);
        free(made);
        return status;
    }
    sched_getaffinity(0, sizeof made->cores, made->cores.sets);
    yk_kernel_cache_open(&made->cache);
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->job_done, NULL);
    pthread_mutex_lock(&started.lock);
    made->next_started = started.first;
    started.first = made;
    started.process = made->owner;
    pthread_mutex_unlock(&started.lock);
    *compiler = made;
    return YK_OK;
}

void yk_c_compiler_destroy(yk_c_compiler *compiler)
{
    if (!compiler || compiler->owner != getpid())
        return;
    pthread_mutex_lock(&started.lock);
    yk_c_compiler **link = &started.first;
    while (*link != compiler)
        link = &(*link)->next_started;
    *link = compiler->next_started;
    pthread_mutex_unlock(&started.lock);
    stop_thread(compiler);
    if (compiler->is_left_running)
        return;
    for (yk_c_library *library = compiler->first, *next; library; library = next) {
        next = library->next;
        if (library->handle)
            dlclose(library->handle);
        free(library->process);
        free(library->failure);
        free(library);
    }
    if (compiler->has_thread)
        close(compiler->wakeup);
    yk_kernel_cache_close(&compiler->cache);
    yk_toolchain_close(&compiler->toolchain);
    pthread_cond_destroy(&compiler->job_done);
    pthread_mutex_destroy(&compiler->lock);
    free(compiler);
}

yk_compile_mode yk_c_compiler_mode(const yk_c_compiler *compiler)
{
    return compiler->mode;
}

bool yk_c_compiler_has(yk_c_compiler *compiler, yk_compiler_family family, bool is_cpp)
{
    pthread_mutex_lock(&compiler->lock);
    const bool has = yk_toolchain_find(&compiler->toolchain, family, is_cpp) != NULL;
    pthread_mutex_unlock(&compiler->lock);
    return has;
}

static void append(yk_c_compiler *compiler, yk_c_library *library)
{
    *(compiler->last ? &compiler->last->next : &compiler->first) = library;
    compiler->last = library;
}

yk_c_library *yk_c_library_build(yk_c_compiler *compiler, const yk_c_job *job)
{
    yk_c_library *library = yk_compilation_create(compiler, job);
    if (!library)
        return NULL;
    library->tool = yk_toolchain_find(&compiler->toolchain, job->family, job->is_cpp);
    append(compiler, library);
    describe_system(compiler);
    while (library->stage != YK_JOB_DONE)
        advance(compiler, library);
    return library;
}

yk_c_library *yk_c_library_request(yk_c_compiler *compiler, const yk_c_job *job)
{
    yk_c_library *library = yk_compilation_create(compiler, job);
    if (!library)
        return NULL;
    pthread_mutex_lock(&compiler->lock);
    library->tool = yk_toolchain_find(&compiler->toolchain, job->family, job->is_cpp);
    const bool is_taken =
        !compiler->is_stopping && (compiler->has_thread || start_thread(compiler));
    if (is_taken) {
        append(compiler, library);
        wake(compiler);
    }
    pthread_mutex_unlock(&compiler->lock);
    if (is_taken)
        return library;
    free(library->text);
    free(library);
    return NULL;
}

yk_c_library_state yk_c_library_poll(const yk_c_library *library)
{
    return atomic_load_explicit(&library->state, memory_order_acquire);
}

bool yk_c_library_needs_compiler(const yk_c_library *library)
{
    return library->was_not_cached;
}

void yk_c_library_hurry(yk_c_library *library)
{
    if (library->state == YK_LIBRARY_PENDING && !atomic_exchange(&library->is_urgent, true))
        wake(library->compiler);
}

yk_c_library_state yk_c_library_wait(yk_c_library *library)
{
    yk_c_compiler *compiler = library->compiler;
    yk_c_library_hurry(library);
    pthread_mutex_lock(&compiler->lock);
    while (library->state == YK_LIBRARY_PENDING)
        pthread_cond_wait(&compiler->job_done, &compiler->lock);
    pthread_mutex_unlock(&compiler->lock);
    return library->state;
}

void *yk_c_library_symbol(const yk_c_library *library, const char *name)
{
    return library->handle ? dlsym(library->handle, name) : NULL;
}

void *yk_c_library_detach(yk_c_library *library)
{
    void *handle = library->handle;
    library->handle = NULL;
    return handle;
}

const char *yk_c_library_failure(const yk_c_library *library)
{
    return library->failure ? library->failure : "out of host memory";
}
