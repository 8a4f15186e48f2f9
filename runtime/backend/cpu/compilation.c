#include "backend/cpu/compilation.h"

#include "backend/cpu/loader.h"
#include "base/status.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SOURCE_FILE "source"
#define LIBRARY_FILE "library.so"

enum {
    BACKGROUND_NICENESS = 19,
    BACKGROUND_SLOWDOWN = 70,
    MOST_LIBRARY_BYTES = 1 << 30
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* ---- A job in the cache ---- */

static yk_cache_key key_of(const yk_c_library *job)
{
    if (job->is_portable)
        return (yk_cache_key){job->text, "", "any", job->compiler->system.machine};
    return (yk_cache_key){job->text, job->flags, job->tool->identity, job->compiler->processor};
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
    job->stage = YK_JOB_QUEUED;
    job->deadline = 0;
}

/* A failure's reason is the thread's message. */
static void finish(yk_c_library *job, yk_status status)
{
    yk_c_compiler *compiler = job->compiler;
    if (status != YK_OK)
        job->failure = strdup(yk_error_message());
    if (job->stage == YK_JOB_RUNNING)
        stop_compiler(job);
    free(job->text);
    job->text = job->flags = NULL;
    job->stage = YK_JOB_DONE;
    pthread_mutex_lock(&compiler->lock);
    job->state = status == YK_OK ? YK_LIBRARY_LOADED : YK_LIBRARY_FAILED;
    pthread_cond_broadcast(&compiler->job_done);
    pthread_mutex_unlock(&compiler->lock);
}

static yk_status load(yk_c_library *job, const yk_bytes *code)
{
    yk_c_compiler *compiler = job->compiler;
    compiler->is_loading = true;
    const yk_status status =
        yk_load_library(code, compiler->toolchain.temporary_folder, &job->handle);
    compiler->is_loading = false;
    return status;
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
    const yk_cache_key key = key_of(job);
    if (status == YK_OK)
        yk_kernel_cache_store(&job->compiler->cache, &key, code.data, code.size);
    free(code.data);
    return status;
}

static yk_status fail_for_time(const yk_c_library *job)
{
    return YK_FAIL(YK_ERROR_BUILD, "%s did not end within its time; see YOKE_COMPILE_SECONDS",
                   job->tool->path);
}

void yk_compilation_check(yk_c_library *job)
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

/* The flags become all of the command's arguments, in one allocation with the text. */
yk_c_library *yk_compilation_create(yk_c_compiler *compiler, const yk_c_job *job)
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

void yk_compilation_look_up(yk_c_library *job)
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
    job->stage = YK_JOB_QUEUED;
    job->was_not_cached = !finish_from_cache(job);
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
    job->stage = YK_JOB_RUNNING;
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

bool yk_compilation_try_to_start(yk_c_library *job, bool urgently)
{
    yk_kernel_cache *cache = &job->compiler->cache;
    const bool is_first_try = job->deadline == 0 || job->runs_urgently != urgently;
    job->runs_urgently = urgently;
    if (is_first_try)
        job->deadline = deadline_of(job);
    if (!yk_kernel_cache_try_lock(cache, lock_of(job)) && now() < job->deadline)
        return false;
    if (!finish_from_cache(job)) {
        if (!is_first_try)
            yk_kernel_cache_unlock(cache, lock_of(job));
        job->deadline = deadline_of(job);
        const yk_status status = compile(job);
        if (status == YK_OK)
            return true;
        finish(job, status);
    }
    yk_kernel_cache_unlock(cache, lock_of(job));
    return true;
}

/* ---- Giving up ---- */

void yk_compilation_abandon(yk_c_library *job)
{
    finish(job, YK_FAIL(YK_ERROR_STATE, "the program ended before the compiler"));
}
