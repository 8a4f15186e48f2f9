/* Unless told otherwise, Open MPI's mpirun binds each of one or two ranks to one core, and each of
 * more ranks to one socket. */
#ifndef YOKE_PLATFORM_BINDING_H
#define YOKE_PLATFORM_BINDING_H

#include "platform/discovery.h"

/* Warns, once in a job, if that leaves cores idle which `devices` asks for. `devices` is a valid
 * device list, or NULL. Yoke does not take those cores itself: the rank's own thread would stay
 * bound among another rank's workers, and a site's settings cannot be told from the default. */
void yk_binding_warn(const yk_survey *survey, const char *devices);

#endif
