/* Has the system's compiler build C or C++ text into a library, and loads it. A thread of Yoke's
 * does the work, through the kernel cache. Any thread may call these, and none blocks unless it
 * says so. */
#ifndef YOKE_BACKEND_CPU_C_COMPILER_H
#define YOKE_BACKEND_CPU_C_COMPILER_H

#include <yoke/types.h>

YK_BEGIN_DECLS

typedef struct yk_c_compiler yk_c_compiler;
typedef struct yk_c_library yk_c_library;

/* YOKE_COMPILE. */
typedef enum yk_compile_mode {
    YK_COMPILE_OFF,
    YK_COMPILE_IN_BACKGROUND,
    YK_COMPILE_AND_WAIT, /* a loop waits for its variants, which are timed as usual */
    YK_COMPILE_ALWAYS    /* likewise, however short it is; and the variants take turns for good */
} yk_compile_mode;

/* Errors: ARGUMENT. */
yk_status yk_compile_mode_read(yk_compile_mode *mode);

typedef enum yk_compiler_family {
    YK_GCC,
    YK_CLANG,
    YK_COMPILER_FAMILIES
} yk_compiler_family;

typedef struct yk_c_job {
    const char *text;
    const char *flags; /* with blanks between them; those that make a library are added */
    yk_compiler_family family;
    bool is_cpp;
    bool is_urgent; /* else it gets only the time that the program leaves */
    /* Any compiler's code for it would do, on any processor of this architecture. So a system with
     * no working compiler may load what another has left in the cache. */
    bool is_portable;
} yk_c_job;

typedef enum yk_c_library_state {
    YK_LIBRARY_PENDING,
    YK_LIBRARY_LOADED,
    YK_LIBRARY_FAILED
} yk_c_library_state;

/* It starts no thread and no process yet. Errors: ARGUMENT for a bad variable; MEMORY. */
yk_status yk_c_compiler_create(yk_c_compiler **compiler);
/* Stops a compiler that is running, and unloads and frees all libraries. Accepts NULL. */
void yk_c_compiler_destroy(yk_c_compiler *compiler);

yk_compile_mode yk_c_compiler_mode(const yk_c_compiler *compiler);
/* Whether the system has one. The first call looks for them. */
bool yk_c_compiler_has(yk_c_compiler *compiler, yk_compiler_family family, bool is_cpp);

/* Copies the job. Gives NULL without memory or a thread, or once the process is exiting. */
yk_c_library *yk_c_library_request(yk_c_compiler *compiler, const yk_c_job *job);
/* The same, but the calling thread does the work, and so it may be in a library's constructor. For
 * a compiler that no other thread uses, and that has had no request. */
yk_c_library *yk_c_library_build(yk_c_compiler *compiler, const yk_c_job *job);
/* One atomic load. */
yk_c_library_state yk_c_library_poll(const yk_c_library *library);
/* Whether the cache has been searched for it in vain. */
bool yk_c_library_needs_compiler(const yk_c_library *library);
/* Makes a pending job urgent. A compiler that has it in the background starts again. */
void yk_c_library_hurry(yk_c_library *library);
/* Hurries it, and blocks until it is loaded or has failed. */
yk_c_library_state yk_c_library_wait(yk_c_library *library);
/* Of a loaded library; NULL if it has none of that name. */
void *yk_c_library_symbol(const yk_c_library *library, const char *name);
/* Gives a loaded library to the caller, as a handle for dlsym and dlclose. */
void *yk_c_library_detach(yk_c_library *library);
/* Why a library has failed, with what the compiler printed. */
const char *yk_c_library_failure(const yk_c_library *library);

YK_END_DECLS

#endif
