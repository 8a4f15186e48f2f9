#include "plan/registry.h"

#include "base/status.h"
#include "builtin.h"

#include <string.h>
#include <yoke.h>

enum {
    MAX_SCHEDULERS = 64
};

/* NULL after the last. */
static const yk_scheduler *schedulers[MAX_SCHEDULERS + 1] = {
    &yk_sched_static, &yk_sched_lp, &yk_sched_lp_split, &yk_sched_lp_quick, &yk_sched_auto,
};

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
    *scheduler = schedulers[place_of(name)];
    if (*scheduler)
        return YK_OK;
    yk_fail(YK_ERROR_ARGUMENT, "unknown scheduler '%s'; the schedulers are", name);
    for (int place = 0; schedulers[place]; place++)
        yk_fail(YK_ERROR_ARGUMENT, "%s%s %s", yk_error_message(), place ? "," : "",
                schedulers[place]->name);
    return YK_ERROR_ARGUMENT;
}

yk_status yk_scheduler_register(const yk_scheduler *scheduler)
{
    if (!scheduler || scheduler->size != sizeof *scheduler || !scheduler->name || !scheduler->split)
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "a scheduler needs its size, a name and a split function");
    const int place = place_of(scheduler->name);
    if (schedulers[place] && schedulers[place] != scheduler)
        return YK_FAIL(YK_ERROR_ARGUMENT, "there is a scheduler named '%s' already",
                       scheduler->name);
    if (place == MAX_SCHEDULERS)
        return YK_FAIL(YK_ERROR_STATE, "there is room for %d schedulers only", MAX_SCHEDULERS);
    schedulers[place] = scheduler;
    return YK_OK;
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
