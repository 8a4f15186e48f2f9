/* Regains control from a kernel body that faults. There is one trap, for one thread. */
#ifndef YOKE_CHECK_TRAP_H
#define YOKE_CHECK_TRAP_H

#include <yoke/types.h>

/* Opening saves and replaces the program's handlers for SIGSEGV, SIGBUS and SIGFPE, and this
 * thread's floating-point environment. Closing restores them. */
void yk_trap_open(void);
void yk_trap_close(void);

typedef struct yk_escape {
    bool happened;
    int signal;          /* 0 after yk_trap_escape */
    const void *address; /* of the fault */
} yk_escape;

yk_escape yk_trap_call(void (*function)(void *), void *context);
/* Abandons the function that yk_trap_call is running. */
_Noreturn void yk_trap_escape(void);

#endif
