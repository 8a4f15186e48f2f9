/* One thread does everything but the compiling: it looks each new job up in the cache, starts
 * compilers, and sleeps until one ends or another job comes. */
#include "backend/cpu/c_compiler.h"

#include "backend/cpu/loader.h"
#include "backend/cpu/toolchain.h"
#include "backend/kernel_cache.h"
#include "base/subprocess.h"
#include "base/variables.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#define SOURCE_FILE "source"
#define LIBRARY_FILE "library.so"

enum {
    /* Linux gives such a process 29 parts of a core, to the program's 1024. */
    BACKGROUND_NICENESS = 16,
    BACKGROUND_SLOWDOWN = 36,
    DEFAULT_SECONDS = 60,
    MOST_URGENT_COMPILERS = 4,
    /* How often the thread looks at deadlines and other processes' locks. */
    PATIENT_MILLISECONDS = 250,
    URGENT_MILLISECONDS = 20,
    MOST_LIBRARY_BYTES = 1 << 30
};

typedef enum job_stage {
    JOB_NEW,
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_DONE
} job_stage;

struct yk_c_library {
    yk_c_compiler *compiler;
    yk_c_library *_Atomic next;
    _Atomic yk_c_library_state state;
    atomic_bool is_urgent;
    void *handle;
    char *failure;

    /* The rest is the thread's. */
    yk_tool *tool;
    char *text, *flags; /* until the job is done */
    bool is_portable;
    uint64_t hash;
    job_stage stage;
    uint32_t attempts; /* by earlier runs, which ended first */
    bool runs_urgently;
    double deadline; /* of the compiler, or of the wait for another process's; or 0 */
    yk_subprocess *process;
};

struct yk_c_compiler {
    yk_compile_mode mode;
    int64_t seconds; /* that an urgent job may take */
    cpu_set_t cores;
    pid_t owner;
    yk_c_compiler *next_started;

    pthread_mutex_t lock;
    pthread_cond_t job_done;
    yk_toolchain toolchain;
    yk_c_library *_Atomic first;
    yk_c_library *last;
    bool has_thread;
    pthread_t thread;
    int wakeup; /* an eventfd */
    atomic_bool is_stopping;

    /* The rest is the thread's. */
    yk_kernel_cache cache;
    struct utsname system;
    bool knows_processor;
    char processor[YK_PROCESSOR_TEXT_SIZE];
    int running[2]; /* in the background, and urgently */
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* ---- A job in the cache ---- */

static yk_cache_key portable_key_of(const yk_c_library *job)
{
    return (yk_cache_key){job->text, "", "any", job->compiler->system.machine};
}

static yk_cache_key key_of(const yk_c_library *job)
{
    if (!job->tool)
        return portable_key_of(job);
    return (yk_cache_key){job->text, job->flags, job->tool->identity, job->compiler->processor};
}

/* The entry that counts the runs which wanted a job and ended before it did. */
static yk_cache_key attempts_key_of(const yk_c_library *job, char name[32])
{
    snprintf(name, 32, "%" PRIx64, job->hash);
    return (yk_cache_key){name, "unfinished", "", ""};
}

/* A program that is too short for its compiler ever to end must not pay for it in every run. */
static bool deserves_urgency(uint32_t attempts)
{
    return attempts > 0 && (attempts < 4 || (attempts & (attempts - 1)) == 0);
}

static void read_attempts(yk_c_library *job)
{
    char name[32];
    const yk_cache_key key = attempts_key_of(job, name);
    yk_bytes count;
    if (yk_kernel_cache_load(&job->compiler->cache, &key, &count) &&
        count.size == sizeof job->attempts)
        memcpy(&job->attempts, count.data, count.size);
    free(count.data);
    if (deserves_urgency(job->attempts))
        job->is_urgent = true;
}

/* An urgent job whose turn never came has lost no attempt. */
static void count_attempt(const yk_c_library *job)
{
    char name[32];
    const yk_cache_key key = attempts_key_of(job, name);
    const uint32_t attempts = job->attempts + 1;
    if (job->stage == JOB_RUNNING || !deserves_urgency(job->attempts))
        yk_kernel_cache_store(&job->compiler->cache, &key, &attempts, sizeof attempts);
}

/* Urgent jobs have a lock of their own, so as not to wait for a compiler in the background. */
static uint64_t lock_of(const yk_c_library *job)
{
    return job->hash + job->runs_urgently;
}

/* ---- Ending a job ---- */

static void stop_compiler(yk_c_library *job)
{
    yk_subprocess_close(job->process);
    free(job->process);
    job->process = NULL;
    job->compiler->running[job->runs_urgently]--;
    yk_kernel_cache_unlock(&job->compiler->cache, lock_of(job));
    job->stage = JOB_QUEUED;
    job->deadline = 0;
}

/* A failure's reason is the thread's message. */
static void finish(yk_c_library *job, yk_status status)
{
    yk_c_compiler *compiler = job->compiler;
    if (status != YK_OK)
        job->failure = strdup(yk_error_message());
    if (job->stage == JOB_RUNNING)
        stop_compiler(job);
    if (job->attempts > 0) {
        char name[32];
        const yk_cache_key key = attempts_key_of(job, name);
        yk_kernel_cache_remove(&compiler->cache, &key);
    }
    free(job->text);
    job->text = job->flags = NULL;
    job->stage = JOB_DONE;
    pthread_mutex_lock(&compiler->lock);
    job->state = status == YK_OK ? YK_LIBRARY_LOADED : YK_LIBRARY_FAILED;
    pthread_cond_broadcast(&compiler->job_done);
    pthread_mutex_unlock(&compiler->lock);
}

static yk_status load(yk_c_library *job, const yk_bytes *code)
{
    return yk_load_library(code, job->compiler->toolchain.temporary_folder, &job->handle);
}

static bool finish_from_cache(yk_c_library *job)
{
    const yk_cache_key key = key_of(job);
    yk_bytes code;
    const bool is_loaded =
        yk_kernel_cache_load(&job->compiler->cache, &key, &code) && load(job, &code) == YK_OK;
    free(code.data);
    if (is_loaded)
        finish(job, YK_OK);
    return is_loaded;
}

static yk_status fail_with_log(const yk_c_library *job, int exit_status)
{
    yk_bytes log;
    yk_subprocess_read(job->process, YK_SUBPROCESS_LOG, YK_MESSAGE_SIZE, &log);
    yk_fail(YK_ERROR_BUILD, "%s made no library (status %d)%s%s", job->tool->path, exit_status,
            log.size > 0 ? ":\n" : "", log.size > 0 ? log.data : "");
    free(log.data);
    return YK_ERROR_BUILD;
}

static yk_status take_library(yk_c_library *job, int exit_status)
{
    yk_bytes code;
    if (exit_status != 0 ||
        !yk_subprocess_read(job->process, LIBRARY_FILE, MOST_LIBRARY_BYTES, &code))
        return fail_with_log(job, exit_status);
    const yk_status status = load(job, &code);
    const yk_cache_key key = key_of(job), portable = portable_key_of(job);
    if (status == YK_OK)
        yk_kernel_cache_store(&job->compiler->cache, &key, code.data, code.size);
    if (status == YK_OK && job->is_portable)
        yk_kernel_cache_store(&job->compiler->cache, &portable, code.data, code.size);
    free(code.data);
    return status;
}

static yk_status fail_for_time(const yk_c_library *job)
{
    return YK_FAIL(YK_ERROR_BUILD, "%s did not end within its time; see YOKE_COMPILE_SECONDS",
                   job->tool->path);
}

static void check_compiler(yk_c_library *job)
{
    int exit_status = 0;
    if (yk_subprocess_has_ended(job->process, &exit_status)) {
        finish(job, take_library(job, exit_status));
    } else if (job->is_urgent && !job->runs_urgently) {
        /* Only root may lower a niceness, so it starts again. */
        stop_compiler(job);
    } else if (now() > job->deadline) {
        job->tool->has_hung |= job->runs_urgently;
        finish(job, fail_for_time(job));
    }
}

/* ---- Starting a job ---- */

static void look_up(yk_c_library *job)
{
    if (!job->tool) {
        if (!job->is_portable || !finish_from_cache(job))
            finish(job, YK_FAIL(YK_ERROR_BUILD, "no such compiler was found"));
        return;
    }
    if (!job->compiler->knows_processor && strstr(job->flags, "=native")) {
        finish(job, YK_FAIL(YK_ERROR_BUILD, "the processor is unknown or emulated"));
        return;
    }
    const yk_cache_key key = key_of(job);
    job->hash = yk_cache_key_hash(&key);
    job->stage = JOB_QUEUED;
    if (!finish_from_cache(job))
        read_attempts(job);
}

/* One allocation holds the list and the words. */
static char **command_of(const yk_c_library *job)
{
    const size_t length = strlen(job->flags), most_words = length / 2 + 3;
    char **command = calloc(1, most_words * sizeof *command + length + 1);
    if (!command)
        return NULL;
    char **next = command, *rest = NULL;
    char *words = memcpy(command + most_words, job->flags, length);
    *next++ = job->tool->path;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        *next++ = word;
    return command;
}

static bool write_source(const yk_c_library *job, const char *folder)
{
    if (!folder[0] || !yk_subprocess_open(job->process, folder))
        return false;
    if (yk_subprocess_write(job->process, SOURCE_FILE, job->text))
        return true;
    yk_subprocess_close(job->process);
    return false;
}

static yk_status start_compiler(yk_c_library *job, char *const *command)
{
    yk_c_compiler *compiler = job->compiler;
    const char *temporary = compiler->toolchain.temporary_folder;
    if (!write_source(job, temporary) && !write_source(job, compiler->cache.folder))
        return YK_FAIL(YK_ERROR_BUILD, "the compiler's files cannot be written in %s", temporary);
    job->stage = JOB_RUNNING;
    compiler->running[job->runs_urgently]++;
    if (!yk_subprocess_start(job->process, command, compiler->toolchain.environment,
                             job->runs_urgently ? 0 : BACKGROUND_NICENESS))
        return YK_FAIL(YK_ERROR_BUILD, "%s cannot be started: %s", command[0], strerror(errno));
    return YK_OK;
}

static yk_status compile(yk_c_library *job)
{
    if (job->tool->has_hung)
        return fail_for_time(job);
    char **command = command_of(job);
    job->process = malloc(sizeof *job->process);
    const yk_status status =
        command && job->process ? start_compiler(job, command) : YK_OUT_OF_MEMORY();
    free(command);
    return status;
}

static double deadline_of(const yk_c_library *job)
{
    return now() + (double)job->compiler->seconds * (job->runs_urgently ? 1 : BACKGROUND_SLOWDOWN);
}

/* Returns false if another process is compiling the same. */
static bool try_to_start(yk_c_library *job, bool urgently)
{
    yk_kernel_cache *cache = &job->compiler->cache;
    const bool is_first_try = job->deadline == 0 || job->runs_urgently != urgently;
    job->runs_urgently = urgently;
    if (is_first_try)
        job->deadline = deadline_of(job);
    if (!yk_kernel_cache_try_lock(cache, lock_of(job)) && now() < job->deadline)
        return false;
    if (!finish_from_cache(job)) {
        job->deadline = deadline_of(job);
        const yk_status status = compile(job);
        if (status == YK_OK)
            return true;
        finish(job, status);
    }
    yk_kernel_cache_unlock(cache, lock_of(job));
    return true;
}

/* ---- The thread ---- */

/* While the program runs, one compiler is enough to take from it. */
static bool has_room(const yk_c_compiler *compiler, bool urgently)
{
    if (compiler->running[true] == 0)
        return urgently || compiler->running[false] == 0;
    return urgently && compiler->mode >= YK_COMPILE_AND_WAIT &&
           compiler->running[true] < MOST_URGENT_COMPILERS &&
           compiler->running[true] < CPU_COUNT(&compiler->cores);
}

/* Returns whether a job is waiting for another process. */
static bool start_jobs(yk_c_compiler *compiler, bool urgently)
{
    bool is_blocked = false;
    for (yk_c_library *job = compiler->first; job && !compiler->is_stopping; job = job->next)
        if (job->stage == JOB_QUEUED && job->is_urgent == urgently && has_room(compiler, urgently))
            is_blocked |= !try_to_start(job, urgently);
    return is_blocked;
}

static void sleep_until_needed(const yk_c_compiler *compiler, bool urgent_is_blocked,
                               bool other_is_blocked)
{
    struct pollfd watched[MOST_URGENT_COMPILERS + 2] = {{compiler->wakeup, POLLIN, 0}};
    nfds_t count = 1;
    for (const yk_c_library *job = compiler->first; job; job = job->next)
        if (job->stage == JOB_RUNNING)
            watched[count++] = (struct pollfd){job->process->socket, POLLIN, 0};
    const int otherwise = count > 1 || other_is_blocked ? PATIENT_MILLISECONDS : -1;
    poll(watched, count, urgent_is_blocked ? URGENT_MILLISECONDS : otherwise);
    eventfd_t wakeups = 0;
    eventfd_read(compiler->wakeup, &wakeups);
}

static void abandon(yk_c_library *job)
{
    if (job->stage == JOB_NEW && job->tool) {
        const yk_cache_key key = key_of(job);
        job->hash = yk_cache_key_hash(&key);
        read_attempts(job);
    }
    if (job->tool)
        count_attempt(job);
    job->attempts = 0;
    finish(job, YK_FAIL(YK_ERROR_STATE, "the program ended before the compiler"));
}

static void *serve(void *context)
{
    yk_c_compiler *compiler = context;
    /* The thread that asked first may be bound to one core. */
    sched_setaffinity(0, sizeof compiler->cores, &compiler->cores);
    pthread_setname_np(pthread_self(), "yoke-compiler");
    uname(&compiler->system);
    compiler->knows_processor = yk_describe_processor(compiler->processor);
    while (!compiler->is_stopping) {
        for (yk_c_library *job = compiler->first; job; job = job->next)
            if (job->stage == JOB_NEW)
                look_up(job);
            else if (job->stage == JOB_RUNNING)
                check_compiler(job);
        const bool urgent_is_blocked = start_jobs(compiler, true);
        sleep_until_needed(compiler, urgent_is_blocked, start_jobs(compiler, false));
    }
    for (yk_c_library *job = compiler->first; job; job = job->next) {
        if (job->stage == JOB_RUNNING)
            check_compiler(job);
        if (job->stage != JOB_DONE)
            abandon(job);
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

static void stop_thread(yk_c_compiler *compiler)
{
    pthread_mutex_lock(&compiler->lock);
    const bool must_join = compiler->has_thread && !compiler->is_stopping;
    compiler->is_stopping = true;
    pthread_mutex_unlock(&compiler->lock);
    if (!must_join)
        return;
    wake(compiler);
    pthread_join(compiler->thread, NULL);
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

static yk_status read_settings(yk_c_compiler *compiler)
{
    static const char *const names[] = {"off", "background", "wait", "always"};
    const char *text = yk_variable("YOKE_COMPILE", "background");
    while (strcmp(text, names[compiler->mode]) != 0)
        if (compiler->mode++ == YK_COMPILE_ALWAYS)
            return YK_FAIL(YK_ERROR_ARGUMENT,
                           "YOKE_COMPILE is '%s', not off, background, wait or always", text);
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
    yk_status status = read_settings(made);
    if (status == YK_OK)
        status = yk_toolchain_open(&made->toolchain);
    if (status != YK_OK) {
        yk_toolchain_close(&made->toolchain);
        free(made);
        return status;
    }
    sched_getaffinity(0, sizeof made->cores, &made->cores);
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

/* The flags become all of the command's arguments, in one allocation with the text. */
static yk_c_library *copy_job(yk_c_compiler *compiler, const yk_c_job *job)
{
    static const char format[] =
        "%s -shared -fPIC -pipe -x %s " SOURCE_FILE " -o " LIBRARY_FILE " -lm";
    const char *flags = job->flags ? job->flags : "", *language = job->is_cpp ? "c++" : "c";
    const size_t flags_size = sizeof format + strlen(flags);
    yk_c_library *library = calloc(1, sizeof *library);
    char *text = library ? malloc(strlen(job->text) + 1 + flags_size) : NULL;
    if (!text) {
        free(library);
        return NULL;
    }
    library->compiler = compiler;
    library->is_urgent = job->is_urgent;
    library->is_portable = job->is_portable;
    library->text = text;
    library->flags = stpcpy(text, job->text) + 1;
    snprintf(library->flags, flags_size, format, flags, language);
    return library;
}

yk_c_library *yk_c_library_request(yk_c_compiler *compiler, const yk_c_job *job)
{
    yk_c_library *library = copy_job(compiler, job);
    if (!library)
        return NULL;
    pthread_mutex_lock(&compiler->lock);
    library->tool = yk_toolchain_find(&compiler->toolchain, job->family, job->is_cpp);
    const bool is_taken =
        !compiler->is_stopping && (compiler->has_thread || start_thread(compiler));
    if (is_taken) {
        *(compiler->last ? &compiler->last->next : &compiler->first) = library;
        compiler->last = library;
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
