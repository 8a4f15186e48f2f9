/* Lets a submitting thread wait for whichever command runs first, which StarPU has no call for. */
#ifndef YOKE_ENGINE_WATCH_H
#define YOKE_ENGINE_WATCH_H

/* A command has run. */
void yk_watch_notify(void);

#endif
