#include "platform/process_state.h"

#include "base/status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- Signals ---- */

void yk_signals_save(yk_signals *signals)
{
    *signals = (yk_signals){0};
    for (int number = 1; number < YK_SAVED_SIGNALS; number++)
        sigaction(number, NULL, &signals->actions[number]);
    sigaltstack(NULL, &signals->stack);
}

void yk_signals_restore(const yk_signals *signals)
{
    for (int number = 1; number < YK_SAVED_SIGNALS; number++) {
        struct sigaction now;
        /* Setting an unchanged action is not harmless: it can discard a pending signal. */
        if (sigaction(number, NULL, &now) == 0 &&
            now.sa_handler != signals->actions[number].sa_handler)
            sigaction(number, &signals->actions[number], NULL);
    }
    sigaltstack(&signals->stack, NULL);
}

/* ---- The environment. The C library frees no entry, so an address identifies an entry ---- */

static size_t count_entries(char *const *entries)
{
    size_t count = 0;
    while (entries && entries[count])
        count++;
    return count;
}

static bool has_entry(char *const *entries, const char *entry)
{
    while (entries && *entries && *entries != entry)
        entries++;
    return entries && *entries;
}

yk_status yk_environment_save(char ***saved)
{
    const size_t count = count_entries(environ);
    *saved = calloc(count + 1, sizeof **saved);
    if (!*saved)
        return YK_OUT_OF_MEMORY();
    if (count > 0)
        memcpy(*saved, environ, count * sizeof **saved);
    return YK_OK;
}

void yk_environment_drop(const char *entry)
{
    char name[256];
    if (snprintf(name, sizeof name, "%.*s", (int)strcspn(entry, "="), entry) < (int)sizeof name)
        unsetenv(name);
}

void yk_environment_restore(char **saved)
{
    if (!saved)
        return;
    for (size_t index = count_entries(environ); index-- > 0;)
        if (environ[index] && !has_entry(saved, environ[index]))
            yk_environment_drop(environ[index]);
    for (char **entry = saved; *entry; entry++)
        if (!has_entry(environ, *entry))
            putenv(*entry);
    free(saved);
}

yk_status yk_environment_set(const char *name, const char *value, bool override)
{
    return setenv(name, value, override) == 0 ? YK_OK : YK_OUT_OF_MEMORY();
}

/* ---- The locale ---- */

locale_t yk_use_plain_locale(void)
{
    static _Thread_local locale_t plain;
    if (!plain)
        plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return uselocale(plain);
}
