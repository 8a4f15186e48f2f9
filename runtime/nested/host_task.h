/* A host task from its start to the end of its last child.
 *
 * One that the program has submitted is a command, and the root of a tree. The host tasks below it
 * are no commands: they pass through the workers' deques, and need neither the planner nor the
 * runtime's lock. For everything else a host task enters the runtime with a scope; see scope.h. */
#ifndef YOKE_NESTED_HOST_TASK_H
#define YOKE_NESTED_HOST_TASK_H

#include "exec/queues/children.h"
#include "nested/grants.h"
#include "nested/siblings.h"

#include <stdatomic.h>

typedef struct yk_scope yk_scope;

struct yk_host_task {
    yk_child node; /* first, so that it leads to the rest */
    yk_runtime *runtime;
    yk_host_function function;
    void *context;
    const yk_view *views;
    yk_grants grants;
    yk_fp_mode fp_mode;
    char name[32];
    int worker;         /* once it has started */
    bool has_called;    /* the runtime */
    bool has_children;  /* that are host tasks, or has had some */
    bool is_staged;     /* its views are of copies, as it reads past a periodic end */
    atomic_int pending; /* its children that have not ended, and 1 until its function returns */
    yk_sibling_links links;
    yk_siblings children;
    yk_scope *scope; /* NULL until it first enters the runtime */
};

extern atomic_int yk_running_roots;
yk_host_task *yk_host_task_of_thread(void);

/* The task whose function is calling, or NULL: the program is, or a kernel or a callback. Every
 * public call asks, and the count is quicker to read than a thread-local variable. */
static inline yk_host_task *yk_host_task_current(void)
{
    return atomic_load_explicit(&yk_running_roots, memory_order_relaxed) > 0
               ? yk_host_task_of_thread()
               : NULL;
}

void yk_host_task_set_current(yk_host_task *task);

/* Begins a public call that the task makes. */
yk_status yk_host_task_admit(yk_host_task *task, const yk_runtime *runtime);

/* Lets a new child start once its blockers are gone. It may first run others, to make room. */
void yk_host_task_start(yk_host_task *child);

/* What yk_wait and yk_wait_without_copying do in a task. */
yk_status yk_host_task_wait(yk_host_task *task, bool brings_data);
/* The part of that for the children that are host tasks. */
void yk_host_task_wait_for_host_tasks(yk_host_task *task);

/* Runs kernels and the task's descendants until the test passes. The test is repeated whenever a
 * command or the last child has ended. */
void yk_host_task_help(yk_host_task *task, bool (*test)(const void *context), const void *context);

/* ---- For the workers ---- */

/* Returns once all its descendants have ended. */
yk_status yk_host_task_run_root(yk_command *command);

/* `is_first` if the thread has not come straight from another host task. */
void yk_host_task_run_child(yk_child *child, int worker, bool is_first);

/* Takes away one of a child's blockers. */
void yk_host_task_unblock(yk_child *child);

#endif
