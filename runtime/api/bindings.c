/* Exported functions for what the headers do with macros and inline functions. */
#define yk_task_allows yk_task_allows_inline
#define yk_task_seconds yk_task_seconds_inline
#include <yoke/scheduler.h>
#undef yk_task_allows
#undef yk_task_seconds

#include "model/type.h"

/* A C program keeps the inline functions of these names. */
YK_API bool yk_task_allows(const yk_ready_task *task, int worker);
YK_API double yk_task_seconds(const yk_pool *pool, const yk_ready_task *task, int worker);

bool yk_task_allows(const yk_ready_task *task, int worker)
{
    return yk_task_allows_inline(task, worker);
}

double yk_task_seconds(const yk_pool *pool, const yk_ready_task *task, int worker)
{
    return yk_task_seconds_inline(pool, task, worker);
}

void *yk_view_at(const yk_view *view, yk_type type, const int64_t *indices)
{
    if (!view || !view->data || !indices || !yk_type_is_valid(type) || view->box.rank > YK_MAX_AXES)
        return NULL;
    int64_t index = view->offset;
    for (int axis = 0; axis < view->box.rank; axis++) {
        if (indices[axis] < view->box.axis[axis].begin || indices[axis] >= view->box.axis[axis].end)
            return NULL;
        index += indices[axis] * view->stride[axis];
    }
    return (char *)view->data + index * yk_type_size(type);
}
