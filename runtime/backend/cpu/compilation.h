/* The steps of one job of the run-time compiler, and the state that they share with its thread. */
#ifndef YOKE_BACKEND_CPU_COMPILATION_H
#define YOKE_BACKEND_CPU_COMPILATION_H

#include "backend/cpu/toolchain.h"
#include "backend/kernel_cache.h"
#include "base/subprocess.h"
#include "platform/topology.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/utsname.h>

typedef enum yk_job_stage {
    YK_JOB_NEW,
    YK_JOB_QUEUED,
    YK_JOB_RUNNING,
    YK_JOB_DONE
} yk_job_stage;

struct yk_c_library {
    yk_c_compiler *compiler;
    yk_c_library *_Atomic next;
    _Atomic yk_c_library_state state;
    atomic_bool is_urgent, was_not_cached;
    void *handle;
    char *failure;

    /* The rest is the thread's. */
    yk_tool *tool;
    char *text, *flags; /* until the job is done */
    bool is_portable;
    uint64_t hash;
    yk_job_stage stage;
    bool runs_urgently;
    double deadline; /* of the compiler, or of the wait for another process's; or 0 */
    yk_subprocess *process;
};

struct yk_c_compiler {
    yk_compile_mode mode;
    int64_t seconds; /* that an urgent job may take */
    yk_cpu_mask cores;
    pid_t owner;
    yk_c_compiler *next_started;

    pthread_mutex_t lock;
    pthread_cond_t job_done;
    yk_toolchain toolchain;
    yk_c_library *_Atomic first;
    yk_c_library *last;
    bool has_thread;
    pthread_t thread;
    int wakeup; /* an eventfd */
    atomic_bool is_stopping, is_loading;
    bool is_left_running; /* the thread, which then needs all of this */

    /* The rest is the thread's. */
    yk_kernel_cache cache;
    struct utsname system;
    bool knows_processor;
    char processor[YK_PROCESSOR_TEXT_SIZE];
    int running[2]; /* in the background, and urgently */
};

/* Copies the job. Gives NULL without memory. Only the compiler's thread calls the others. */
yk_c_library *yk_compilation_create(yk_c_compiler *compiler, const yk_c_job *job);

/* Finishes a new job from the cache, or queues it. */
void yk_compilation_look_up(yk_c_library *job);
/* For a queued job. Returns false if another process is compiling the same. */
bool yk_compilation_try_to_start(yk_c_library *job, bool urgently);
/* Finishes a running job if its compiler has ended or is overdue, and queues it again if it has
 * been hurried. */
void yk_compilation_check(yk_c_library *job);
/* Fails a job that is not done. */
void yk_compilation_abandon(yk_c_library *job);

#endif
