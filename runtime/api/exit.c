/* An exit has two steps. The first finishes the pending work before any exit handler runs, while
 * the drivers and the program's static objects are whole. The last, after all the program's
 * handlers, writes the trace and closes the communicator unless one of those has called
 * yk_shutdown.
 *
 * `exit` first runs the calling thread's destructors of thread-local objects. Yoke has one on each
 * thread that has called it, which registers the first step as the newest exit handler. */
#include "api/exit.h"

#include "api/dangling.h"
#include "backend/build_thread.h"
#include "base/clock.h"
#include "base/status.h"
#include "exec/mpi/communicator.h"
#include "platform/addresses.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the C library's, for C++ compilers */
extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
extern void *__dso_handle __attribute__((visibility("hidden")));
/* NOLINTEND(bugprone-reserved-identifier) */

#define PREFIX "yoke: error at exit: "

enum {
    /* A program that exits with an error may be giving up on work that never ends. */
    PATIENCE_SECONDS = 5,
    LOCK_ATTEMPTS = 20, /* a millisecond apart */
    /* Yoke's own frames keep this far from the program's. */
    STACK_MARGIN = 4096,
    FAULT_SIGNALS = 4
};

static struct {
    atomic_int process; /* that is exiting, or 0; a child inherits its parent's number */
    atomic_int status;
    atomic_bool abandoned; /* the runtime is not waited for */
    _Atomic yk_status failure;
    yk_kept_message message;
} ending;

static _Thread_local bool is_exiting_thread;
/* Of the first thread's calls: all that the program has given Yoke of that stack lies above. */
static uintptr_t deepest_frame = UINTPTR_MAX;

bool yk_exit_has_begun(void)
{
    return ending.process != 0 && ending.process == getpid();
}

bool yk_exit_has_failed(void)
{
    return yk_exit_has_begun() && (ending.status != 0 || ending.failure != YK_OK);
}

/* ---- Failures ---- */

/* Only the first is said, since the others follow from it. */
static void say(yk_status status)
{
    if (status == YK_OK || ending.failure != YK_OK)
        return;
    yk_message_keep(&ending.message);
    ending.failure = status;
    fprintf(stderr, PREFIX "%s\n", yk_error_message());
}

/* Unlike fflush, fcloseall does not wait for a thread that is reading. */
_Noreturn static void end_now(void)
{
    fcloseall();
    _exit(ending.status != 0 ? ending.status : EXIT_FAILURE);
}

static void end_if_dangling(yk_status status)
{
    say(status);
    if (status != YK_OK)
        end_now();
}

yk_status yk_exit_note_shutdown(yk_status status)
{
    if (!yk_exit_has_begun())
        return status;
    say(status);
    return ending.failure != YK_OK ? YK_FAIL(ending.failure, "%s", ending.message.text) : YK_OK;
}

static const int fault_signals[FAULT_SIGNALS] = {SIGSEGV, SIGBUS, SIGILL, SIGABRT};

static void on_fault(int signal)
{
    static const char text[] =
        PREFIX "the pending work crashed; if it uses memory that has been freed or has gone out of "
               "scope, call yk_wait or yk_shutdown while that memory is still there\n";
    (void)signal;
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    end_now();
}

/* The program's own handlers stay. */
static void replace_fault_handlers(void (*old)(int), void (*new)(int))
{
    for (int index = 0; index < FAULT_SIGNALS; index++) {
        struct sigaction action;
        if (sigaction(fault_signals[index], NULL, &action) == 0 && action.sa_handler == old)
            sigaction(fault_signals[index], &(struct sigaction){.sa_handler = new}, NULL);
    }
}

/* ---- Waiting ---- */

typedef struct step {
    yk_status (*function)(yk_runtime *runtime);
    yk_runtime *runtime;
} step;

static void *take_step(void *context)
{
    const step *own = context;
    say(own->function(own->runtime));
    return NULL;
}

/* No further kernel starts, since the program's destructors may free what it would use. */
static void abandon(const yk_runtime *runtime)
{
    ending.abandoned = true;
    yk_executor_cancel_kernels(runtime->executor);
    yk_runtime_close_to_thread();
}

/* Gives up the runtime if the step takes too long for a program that has failed. */
static void take_step_in_time(yk_status (*function)(yk_runtime *), yk_runtime *runtime)
{
    static step current; /* a thread that is given up may read it late */
    current = (step){function, runtime};
    pthread_t helper;
    if (ending.status == 0 || pthread_create(&helper, NULL, take_step, &current) != 0) {
        take_step(&current);
        return;
    }
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec += PATIENCE_SECONDS;
    if (pthread_timedjoin_np(helper, NULL, &limit) == 0)
        return;
    pthread_detach(helper);
    abandon(runtime);
    say(YK_FAIL(YK_ERROR_STATE,
                "pending work was dropped after %d s, since the exit status is %d; call yk_wait or "
                "yk_shutdown first to have it all",
                PATIENCE_SECONDS, ending.status));
}

/* A worker holds the lock for a moment. Another of the program's threads may hold it for good. */
static bool try_to_lock(const yk_runtime *runtime)
{
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        if (yk_lock_try(runtime->lock))
            return true;
        usleep(1000);
    }
    return false;
}

/* False for a kernel or a callback, and for a signal handler that has interrupted Yoke. */
static bool can_wait(void)
{
    return yk_runtime_is_open_to_thread() && !yk_is_worker_thread();
}

/* Two threads would share the exit handlers between them, and the faster would end the process. */
static void give_way_to_exiting_thread(void)
{
    while (yk_exit_has_begun() && !is_exiting_thread)
        pause();
}

/* ---- The first step ---- */

static void finish_pending_work(yk_runtime *runtime)
{
    if (runtime->ranks && ending.status != 0) {
        /* The other ranks may be waiting for this one anywhere. */
        yk_comm_abort(YK_FAIL(YK_ERROR_RANKS, "the process exited with status %d", ending.status));
        ending.abandoned = true;
        return;
    }
    replace_fault_handlers(SIG_DFL, on_fault);
    if (try_to_lock(runtime)) {
        end_if_dangling(yk_dangling_check_heap(runtime, yk_clock_seconds()));
        yk_lock_give(runtime->lock);
    }
    take_step_in_time(yk_runtime_finish_at_exit, runtime);
    replace_fault_handlers(on_fault, SIG_DFL);
}

static void begin_exit(int status, void *unused)
{
    (void)unused;
    yk_runtime *runtime = yk_runtime_running();
    const bool is_stuck = runtime && !ending.abandoned && !can_wait();
    if (is_exiting_thread)
        return;
    if (atomic_exchange(&ending.process, getpid()) == getpid() && !is_stuck)
        give_way_to_exiting_thread();
    is_exiting_thread = true;
    ending.status = status;
    if (is_stuck) {
        abandon(runtime);
        say(YK_FAIL(YK_ERROR_STATE,
                    "exit was called inside a task, a kernel or a call of Yoke's, so pending work "
                    "was dropped; return a status from there, and exit after the next wait"));
    } else if (runtime) {
        finish_pending_work(runtime);
    }
    if (runtime)
        yk_build_threads_finish_for_exit();
}

__attribute__((noinline)) static void check_first_stack(uintptr_t frame)
{
    yk_runtime *runtime = yk_runtime_running();
    if (!runtime || !can_wait() || !yk_is_on_first_stack(frame))
        return;
    const double seconds = yk_clock_seconds();
    if (!try_to_lock(runtime))
        return;
    replace_fault_handlers(SIG_DFL, on_fault);
    const uintptr_t above = yk_stack_above_exit();
    const yk_address_range dead = {deepest_frame, above ? above : frame + STACK_MARGIN, NULL};
    end_if_dangling(yk_dangling_check_stack(runtime, dead, seconds));
    replace_fault_handlers(on_fault, SIG_DFL);
    yk_lock_give(runtime->lock);
}

/* This frame lies where main's variables were, and a kernel may be writing those. So the work is
 * done further down. A thread that runs on some other stack is out of that reach anyway. */
static void first_thread_ends(void *unused)
{
    (void)unused;
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0), depth = frame - deepest_frame;
    const uintptr_t farthest = (uintptr_t)1 << 36;
    char *gap = alloca((depth < farthest ? depth : 0) + STACK_MARGIN);
    __asm__ volatile("" : : "r"(gap) : "memory");
    give_way_to_exiting_thread();
    check_first_stack(frame);
    on_exit(begin_exit, NULL);
}

static void other_thread_ends(void *unused)
{
    (void)unused;
    if (yk_runtime_running() && yk_stack_above_exit() != 0)
        on_exit(begin_exit, NULL);
}

uintptr_t yk_exit_note_frame(uintptr_t frame)
{
    static _Thread_local bool is_watched;
    if (yk_is_simulated())
        return 0;
    const bool is_first = yk_is_first_thread();
    if (!is_watched)
        __cxa_thread_atexit_impl(is_first ? first_thread_ends : other_thread_ends, NULL,
                                 &__dso_handle);
    is_watched = true;
    if (!is_first)
        return 0;
    /* A coroutine's stack tells nothing of main's. */
    if (frame < deepest_frame && yk_is_on_first_stack(frame))
        deepest_frame = frame;
    return frame;
}

/* The handler serves a thread that has never called Yoke. */
void yk_exit_watch(void)
{
    yk_exit_note_frame((uintptr_t)__builtin_frame_address(0));
    if (!yk_is_simulated())
        on_exit(begin_exit, NULL);
}

/* ---- The last step ---- */

void yk_exit_from_mpi(void)
{
    yk_runtime *runtime = yk_runtime_running();
    if (!runtime || !can_wait())
        return;
    yk_runtime_conclude(runtime);
    yk_comm_close();
}

/* The loader runs this after the destructors of the program and of the libraries that use Yoke. */
__attribute__((destructor)) static void end_exit(void)
{
    if (!yk_exit_has_begun())
        return;
    yk_runtime *runtime = yk_runtime_running();
    if (runtime && !ending.abandoned) {
        replace_fault_handlers(SIG_DFL, on_fault);
        take_step_in_time(yk_runtime_conclude_at_exit, runtime);
        replace_fault_handlers(on_fault, SIG_DFL);
        yk_runtime_close_to_thread();
        if (!ending.abandoned)
            yk_comm_close();
    }
    if (ending.failure != YK_OK && (ending.status == 0 || !is_exiting_thread))
        end_now();
}
