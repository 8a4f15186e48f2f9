#include "check/trap.h"

#include <fenv.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

enum {
    SIGNALS = 3
};

static const int signals[SIGNALS] = {SIGSEGV, SIGBUS, SIGFPE};
static struct sigaction saved_actions[SIGNALS];
static fenv_t saved_environment;
static pthread_t thread;
static volatile sig_atomic_t armed;
static sigjmp_buf return_point;
static yk_escape escape;

/* A program may recover from its own faults, so the trap stays installed while the program's
 * handler runs. Without a handler, the fault recurs on return and takes the default action. */
static void forward_signal(const struct sigaction *action, int signal, siginfo_t *info,
                           void *context)
{
    if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(signal, info, context);
    } else if (action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN) {
        action->sa_handler(signal);
    } else {
        sigaction(signal, action, NULL);
        if (info->si_code <= 0)
            raise(signal);
    }
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
    const bool was_sent = info->si_code <= 0;
    if (armed && !was_sent && pthread_equal(thread, pthread_self())) {
        escape = (yk_escape){true, signal, info->si_addr};
        siglongjmp(return_point, 1);
    }
    for (int index = 0; index < SIGNALS; index++)
        if (signals[index] == signal)
            forward_signal(&saved_actions[index], signal, info, context);
}

void yk_trap_open(void)
{
    /* The signal stays unblocked, so that no call needs to save the mask. */
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK};
    sigemptyset(&action.sa_mask);
    thread = pthread_self();
    for (int index = 0; index < SIGNALS; index++)
        sigaction(signals[index], &action, &saved_actions[index]);
    feholdexcept(&saved_environment);
}

void yk_trap_close(void)
{
    fesetenv(&saved_environment);
    for (int index = 0; index < SIGNALS; index++)
        sigaction(signals[index], &saved_actions[index], NULL);
}

yk_escape yk_trap_call(void (*function)(void *), void *context)
{
    escape = (yk_escape){0};
    if (sigsetjmp(return_point, 0) == 0) {
        armed = true;
        function(context);
    }
    armed = false;
    return escape;
}

void yk_trap_escape(void)
{
    escape.happened = true;
    siglongjmp(return_point, 1);
}
