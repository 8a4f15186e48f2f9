/* Puts arrays' pages on NUMA nodes. A node is only preferred, so a full one spills over. Placement
 * only helps speed, and its failures are ignored. */
#ifndef YOKE_PLATFORM_PAGES_H
#define YOKE_PLATFORM_PAGES_H

#include "platform/page_layout.h"

typedef struct yk_pages yk_pages;

/* It outlasts `topology`. It is NULL, and places nothing, if the layout is empty. */
yk_status yk_pages_create(const yk_topology *topology, const yk_page_layout *layout,
                          yk_pages **pages);
/* Accepts NULL. */
void yk_pages_destroy(yk_pages *pages);

typedef struct yk_page_request {
    yk_span addresses;
    bool is_touched;  /* so some pages may have to move */
    bool interleaves; /* whatever the layout says */
} yk_page_request;

/* Returns whether it has set a policy. It sets none for a small array, or where the user has set
 * one for the memory or for the calling thread. */
bool yk_pages_place(yk_pages *pages, const yk_page_request *request);
/* Removes that policy. The pages stay where they are. */
void yk_pages_release(yk_pages *pages, yk_span addresses);

#endif
