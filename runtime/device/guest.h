/* StarPU and PoCL take their settings from the environment, and PoCL takes over signals. A guest in
 * the user's process puts both back afterwards. */
#ifndef YOKE_DEVICE_GUEST_H
#define YOKE_DEVICE_GUEST_H

#include <signal.h>
#include <yoke/types.h>

enum {
    YK_GUEST_SIGNALS = 32,
    YK_GUEST_VARIABLES = 8
};

typedef struct yk_guest {
    struct sigaction actions[YK_GUEST_SIGNALS];
    const char *variables[YK_GUEST_VARIABLES];
    int variable_count;
} yk_guest;

void yk_guest_enter(yk_guest *guest);
/* Sets a variable until yk_guest_leave, unless the user has set it. */
void yk_guest_suggest(yk_guest *guest, const char *name, const char *value);
void yk_guest_leave(yk_guest *guest);

#endif
