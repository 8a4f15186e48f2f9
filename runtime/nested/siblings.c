#include "nested/siblings.h"

#include "api/runtime.h"
#include "base/status.h"
#include "nested/host_task.h"

#include <stdlib.h>

/* In place of the list of followers, once a child has ended. */
static yk_sibling_link closed;

void yk_sibling_destroy(yk_host_task *child)
{
    if (child->links.after != child->links.few)
        free(child->links.after);
    free(child);
}

static void release(yk_host_task *child)
{
    if (child->links.references == 1 || --child->links.references == 0)
        yk_sibling_destroy(child);
}

bool yk_sibling_has_ended(const yk_host_task *child)
{
    return child->links.followers == &closed;
}

/* Returns false if the earlier child has ended. */
static bool follow(yk_host_task *earlier, yk_sibling_link *link)
{
    link->next = earlier->links.followers;
    while (link->next != &closed)
        if (atomic_compare_exchange_weak(&earlier->links.followers, &link->next, link))
            return true;
    return false;
}

static void release_join(const yk_host_task *child, yk_command *join)
{
    yk_executor_release(child->runtime->executor, &(yk_link){.follower = join});
}

void yk_sibling_hold(yk_host_task *child, yk_command *join)
{
    child->links.to_join.join = join;
    if (!follow(child, &child->links.to_join))
        release_join(child, join);
}

void yk_sibling_end(yk_host_task *child, int worker)
{
    yk_sibling_link *link =
        child->grants.count > 0 ? atomic_exchange(&child->links.followers, &closed) : NULL;
    while (link) {
        const yk_sibling_link own = *link;
        if (own.join)
            release_join(child, own.join);
        else if (--own.task->links.blockers == 0)
            yk_children_push(child->runtime->executor, worker, &own.task->node);
        link = own.next;
    }
    release(child);
}

/* ---- The parent's list ---- */

static bool conflicts(const yk_sibling_use *use, const yk_grant *grant)
{
    const yk_span rows = grant->box.axis[0];
    return use->handle == grant->handle && use->rows.begin < rows.end &&
           rows.begin < use->rows.end && (use->writes || grant->writes) &&
           yk_box_overlaps(&use->grant->box, &grant->box);
}

static void forget_ended(yk_siblings *siblings)
{
    size_t kept = 0;
    YK_EACH(const yk_sibling_use, use, *siblings)
        if (yk_sibling_has_ended(use->task))
            release(use->task);
        else
            siblings->items[kept++] = *use;
    siblings->count = kept;
}

yk_status yk_siblings_reserve(yk_siblings *siblings, yk_host_task *child)
{
    if (siblings->count + child->grants.count > siblings->capacity) {
        forget_ended(siblings);
        YK_TRY(YK_RESERVE(*siblings, 2 * (siblings->count + child->grants.count)));
    }
    size_t links = 0;
    YK_EACH(const yk_grant, grant, child->grants)
        YK_EACH(const yk_sibling_use, use, *siblings)
            links += conflicts(use, grant);
    if (links == 0)
        return YK_OK;
    child->links.after = links <= YK_INLINE_SIBLING_LINKS ? child->links.few
                                                          : malloc(links * sizeof(yk_sibling_link));
    return child->links.after ? YK_OK : YK_OUT_OF_MEMORY();
}

/* Whatever conflicts with a use that a write covers conflicts with the write too, so that use goes.
 * Returns the first link that is still free. */
static yk_sibling_link *follow_users(yk_siblings *siblings, yk_host_task *child,
                                     const yk_grant *grant, yk_sibling_link *link)
{
    size_t kept = 0;
    YK_EACH(const yk_sibling_use, use, *siblings) {
        const bool follows = conflicts(use, grant);
        if (follows) {
            *link = (yk_sibling_link){.task = child};
            child->links.blockers++;
            if (!follow(use->task, link++))
                child->links.blockers--;
        }
        if (follows && grant->writes && yk_box_contains(&grant->written, &use->grant->box))
            release(use->task);
        else
            siblings->items[kept++] = *use;
    }
    siblings->count = kept;
    return link;
}

void yk_siblings_add(yk_siblings *siblings, yk_host_task *child)
{
    yk_sibling_link *link = child->links.after;
    for (size_t index = 0; link && index < child->grants.count; index++)
        link = follow_users(siblings, child, &child->grants.items[index], link);
    atomic_store_explicit(&child->links.references, 1 + (int)child->grants.count,
                          memory_order_relaxed);
    YK_EACH(const yk_grant, grant, child->grants)
        siblings->items[siblings->count++] =
            (yk_sibling_use){grant->handle, grant->box.axis[0], grant->writes, grant, child};
}

void yk_siblings_forget(yk_siblings *siblings)
{
    while (siblings->count > 0)
        release(siblings->items[--siblings->count].task);
}

void yk_siblings_free(yk_siblings *siblings)
{
    yk_siblings_forget(siblings);
    free(siblings->items);
}
