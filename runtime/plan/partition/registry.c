#include "plan/partition/registry.h"

#include "base/status.h"
#include "builtin.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <yoke.h>

enum {
    MAX_SCHEDULERS = 64
};

/* NULL after the last. */
static const yk_scheduler *schedulers[MAX_SCHEDULERS + 1] = {
    &yk_sched_static, &yk_sched_lp,     &yk_sched_lp_split, &yk_sched_lp_quick, &yk_sched_ws,
    &yk_sched_hpiww,  &yk_sched_icount, &yk_sched_box,      &yk_sched_auto,
};

/* StarPU's own policies that need no set-up by the application. They place the tasks themselves. */
#define STARPU(policy)                                                 \
    {                                                                  \
        .size = sizeof(yk_scheduler), .name = YK_STARPU_PREFIX #policy \
    }
static const yk_scheduler starpu_policies[] = {
    STARPU(eager), STARPU(prio),  STARPU(random), STARPU(ws),     STARPU(lws), STARPU(dm),
    STARPU(dmda),  STARPU(dmdar), STARPU(dmdas),  STARPU(dmdasd), {0}};

const char *yk_scheduler_starpu_name(const char *name)
{
    const size_t length = strlen(YK_STARPU_PREFIX);
    return strncmp(name, YK_STARPU_PREFIX, length) == 0 ? name + length : NULL;
}

static yk_status find_starpu_policy(const char *name, const yk_scheduler **scheduler)
{
    for (*scheduler = starpu_policies; (*scheduler)->name; ++*scheduler)
        if (strcmp((*scheduler)->name, name) == 0)
            return YK_OK;
    yk_fail(YK_ERROR_ARGUMENT, "unknown scheduler '%s'; StarPU's are", name);
    for (const yk_scheduler *policy = starpu_policies; policy->name; policy++)
        yk_fail(YK_ERROR_ARGUMENT, "%s%s %s", yk_error_message(),
                policy > starpu_policies ? "," : "", policy->name);
    return YK_ERROR_ARGUMENT;
}

/* Where that name is, or else the first free place. */
static int place_of(const char *name)
{
    int place = 0;
    while (schedulers[place] && strcmp(schedulers[place]->name, name) != 0)
        place++;
    return place;
}

yk_status yk_scheduler_find(const char *name, const yk_scheduler **scheduler)
{
    if (yk_scheduler_starpu_name(name))
        return find_starpu_policy(name, scheduler);
    *scheduler = schedulers[place_of(name)];
    if (*scheduler)
        return YK_OK;
    yk_fail(YK_ERROR_ARGUMENT, "unknown scheduler '%s'; the schedulers are", name);
    for (int place = 0; schedulers[place]; place++)
        yk_fail(YK_ERROR_ARGUMENT, "%s%s %s", yk_error_message(), place ? "," : "",
                schedulers[place]->name);
    return YK_FAIL(YK_ERROR_ARGUMENT, "%s, and " YK_STARPU_PREFIX "NAME", yk_error_message());
}

yk_status yk_scheduler_register(const yk_scheduler *scheduler)
{
    YK_ASSERT_ENDS_WITH(yk_scheduler, restore);
    if (!scheduler)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the scheduler is NULL");
    YK_TRY(yk_check_size("yk_scheduler", scheduler->size, sizeof *scheduler,
                         "set it to sizeof(yk_scheduler)"));
    if (!scheduler->name || yk_scheduler_starpu_name(scheduler->name))
        return YK_FAIL(YK_ERROR_ARGUMENT, "a scheduler needs a name that is not StarPU's");
    if (scheduler->tasks ? !scheduler->tasks->ready || !scheduler->tasks->next : !scheduler->split)
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "scheduler '%s' needs `split`, or `tasks` with `ready` and `next`",
                       scheduler->name);
    const int place = place_of(scheduler->name);
    if (schedulers[place] && schedulers[place] != scheduler)
        return YK_FAIL(YK_ERROR_ARGUMENT, "there is a scheduler named '%s' already",
                       scheduler->name);
    if (place == MAX_SCHEDULERS)
        return YK_FAIL(YK_ERROR_STATE, "there is room for %d schedulers only", MAX_SCHEDULERS);
    schedulers[place] = scheduler;
    return YK_OK;
}

yk_status yk_scheduler_load(const char *path)
{
    /* Without a slash, dlopen would search the system's folders and not this one. */
    char local[PATH_MAX];
    if (!path ||
        snprintf(local, sizeof local, "%s%s", strchr(path, '/') ? "" : "./", path) >= PATH_MAX)
        return YK_FAIL(YK_ERROR_ARGUMENT, "the scheduler's path is NULL or too long");
    void *library = dlopen(local, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return YK_FAIL(YK_ERROR_ARGUMENT, "%s", dlerror());
    const yk_scheduler *scheduler = dlsym(library, "yoke_scheduler");
    const yk_status status = scheduler
                                 ? yk_scheduler_register(scheduler)
                                 : YK_FAIL(YK_ERROR_ARGUMENT, "it exports no `yoke_scheduler`");
    if (status == YK_OK)
        return YK_OK;
    dlclose(library);
    return YK_FAIL(status, "%s: %s", path, yk_error_message());
}

const char *yk_scheduler_name(int index)
{
    return index >= 0 && index < MAX_SCHEDULERS && schedulers[index] ? schedulers[index]->name
                                                                     : NULL;
}

const char *yk_scheduler_summary(int index)
{
    if (!yk_scheduler_name(index))
        return NULL;
    return schedulers[index]->summary ? schedulers[index]->summary : "";
}
