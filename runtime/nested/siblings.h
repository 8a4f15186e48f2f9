/* Orders the host tasks that have one parent, by their boxes and labels. Only the parent's thread
 * touches the list, so it needs no lock. */
#ifndef YOKE_NESTED_SIBLINGS_H
#define YOKE_NESTED_SIBLINGS_H

#include "nested/grants.h"

#include <stdatomic.h>

/* On the list of an earlier sibling. The follower is a host task, or else a held join. */
typedef struct yk_sibling_link {
    struct yk_sibling_link *next;
    yk_host_task *task;
    yk_command *join;
} yk_sibling_link;

enum {
    YK_INLINE_SIBLING_LINKS = 2
};

/* A child's part. */
typedef struct yk_sibling_links {
    yk_sibling_link *_Atomic followers;
    atomic_int blockers;
    atomic_int references;  /* its entries in the parent's list, and 1 until it has ended */
    yk_sibling_link *after; /* its own links, if there are too many for the next member */
    yk_sibling_link few[YK_INLINE_SIBLING_LINKS];
    yk_sibling_link to_join; /* see yk_sibling_hold */
} yk_sibling_links;

typedef struct yk_sibling_use {
    const yk_array *handle;
    yk_span rows; /* of the grant's box, so that a search need not read the task */
    bool writes;
    const yk_grant *grant;
    yk_host_task *task;
} yk_sibling_use;

/* Oldest first. All zeros is empty. */
typedef YK_VECTOR(yk_sibling_use) yk_siblings;

/* Makes room for a new child, and for its links. A failure changes nothing that matters. */
yk_status yk_siblings_reserve(yk_siblings *siblings, yk_host_task *child);
/* Next: gives the child a blocker for each earlier sibling that it must follow, and lists it. */
void yk_siblings_add(yk_siblings *siblings, yk_host_task *child);

/* Once no further child need follow those so far. */
void yk_siblings_forget(yk_siblings *siblings);
void yk_siblings_free(yk_siblings *siblings);

bool yk_sibling_has_ended(const yk_host_task *child);
/* Has a held join released when the child ends. A child takes only one. */
void yk_sibling_hold(yk_host_task *child, yk_command *join);

/* Lets the child's followers start, on `worker`. The child may then be gone. */
void yk_sibling_end(yk_host_task *child, int worker);

/* For a child that has not been added. */
void yk_sibling_destroy(yk_host_task *child);

#endif
