/* The libraries under Yoke take their settings from the environment, add to it, take over signals
 * and follow the locale. Yoke runs in the user's process, so it restores all of that afterwards. */
#ifndef YOKE_PLATFORM_PROCESS_STATE_H
#define YOKE_PLATFORM_PROCESS_STATE_H

#include <locale.h>
#include <signal.h>
#include <yoke/types.h>

enum {
    YK_SAVED_SIGNALS = 32
};

typedef struct yk_signals {
    struct sigaction actions[YK_SAVED_SIGNALS];
    stack_t stack;
} yk_signals;

void yk_signals_save(yk_signals *signals);
void yk_signals_restore(const yk_signals *signals);

/* Restoring undoes whatever was set or unset since, and frees `saved`, which may be NULL. */
yk_status yk_environment_save(char ***saved);
void yk_environment_restore(char **saved);
/* Unsets the variable of an entry "NAME=value". */
void yk_environment_drop(const char *entry);
/* Without `override`, leaves a variable that is already set unchanged. */
yk_status yk_environment_set(const char *name, const char *value, bool override);

/* Gives the calling thread the "C" locale, and returns the previous locale, for uselocale. */
locale_t yk_use_plain_locale(void);

#endif
