/* Calls the user's code so that no C++ exception unwinds through Yoke or ends a worker. The try
 * blocks come from the user's own files; see yoke/detail/exceptions.h. */
#ifndef YOKE_BASE_EXCEPTIONS_H
#define YOKE_BASE_EXCEPTIONS_H

#include <yoke/types.h>

/* The catcher for the code at `function`. NULL for Yoke's own code, and in a program without C++.
 */
yk_catcher_ yk_catcher_for(uintptr_t function);

/* Calls `call(context)`, through `catcher` unless that is NULL. After an exception it returns
 * `failure`, with the exception's text in the message. */
yk_status yk_catch(yk_catcher_ catcher, void (*call)(void *), void *context, yk_status failure);

/* Where failures go that no call can return. `report` reads the thread's message, and may be NULL.
 * No callback may be running. */
void yk_defer_failures_to(void (*report)(void *context, yk_status status), void *context);
void yk_defer_failure(yk_status status);

#endif
