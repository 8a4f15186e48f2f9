#include "device/guest.h"

#include <stdlib.h>

void yk_guest_enter(yk_guest *guest)
{
    *guest = (yk_guest){0};
    for (int number = 1; number < YK_GUEST_SIGNALS; number++)
        sigaction(number, NULL, &guest->actions[number]);
}

void yk_guest_suggest(yk_guest *guest, const char *name, const char *value)
{
    if (!getenv(name) && guest->variable_count < YK_GUEST_VARIABLES && setenv(name, value, 0) == 0)
        guest->variables[guest->variable_count++] = name;
}

void yk_guest_leave(yk_guest *guest)
{
    while (guest->variable_count > 0)
        unsetenv(guest->variables[--guest->variable_count]);
    for (int number = 1; number < YK_GUEST_SIGNALS; number++) {
        struct sigaction now;
        /* Setting an unchanged action is not harmless: it can discard a pending signal. */
        if (sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != guest->actions[number].sa_handler)
            sigaction(number, &guest->actions[number], NULL);
    }
}
