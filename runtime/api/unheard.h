/* A failure cancels the work of all threads, but only one wait returns it. Each other thread that
 * has work under way must hear of it too. The runtime's lock guards all of this. */
#ifndef YOKE_API_UNHEARD_H
#define YOKE_API_UNHEARD_H

#include <yoke/types.h>

/* The calling thread's wait is about to return this failure. */
void yk_unheard_add(yk_status status, const char *message);

/* Returns, once, a failure that another thread's wait has taken from the calling thread. */
yk_status yk_unheard_take(void);

#endif
