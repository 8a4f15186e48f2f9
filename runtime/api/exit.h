/* The end of a process, or of its MPI, while the runtime is running. */
#ifndef YOKE_API_EXIT_H
#define YOKE_API_EXIT_H

#include <yoke/types.h>

/* A destructor of this priority runs after the one that ends the runtime. */
#define YK_AFTER_EXIT_PRIORITY 101

/* ---- From exit.c ---- */

/* Once the runtime has started, and so the drivers have registered their own exit handlers. */
void yk_exit_watch(void);

/* For a thread's first call, and each from deeper in its stack than this last returned. */
uintptr_t yk_exit_note_frame(uintptr_t frame);

bool yk_exit_has_begun(void);
/* Whether it has, with a status other than 0 or with a failure of pending work. */
bool yk_exit_has_failed(void);

/* Passes on yk_shutdown's status. During an exit it says a failure, and returns any earlier one. */
yk_status yk_exit_note_shutdown(yk_status status);

/* The program is about to finalise the MPI that the runtime uses. */
void yk_exit_from_mpi(void);

/* ---- From runtime.c ---- */

/* NULL if there is none, as in a forked child. */
yk_runtime *yk_runtime_running(void);

/* False inside a kernel or a call of Yoke's, and once the runtime has been closed to the thread. */
bool yk_runtime_is_open_to_thread(void);
void yk_runtime_close_to_thread(void);

/* Finishes the pending work, and leaves the runtime to the program's exit handlers. */
yk_status yk_runtime_finish_at_exit(yk_runtime *runtime);

/* What yk_shutdown does before it closes the communicator and frees the runtime. */
yk_status yk_runtime_conclude(yk_runtime *runtime);

/* The same, but it returns no array, and keeps the lock: other threads wait for the process's end.
 */
yk_status yk_runtime_conclude_at_exit(yk_runtime *runtime);

#endif
