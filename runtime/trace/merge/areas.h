/* The boxes of one array that kernels have used, each with its users. A search costs about O(log n)
 * for each box that it finds. No box may be empty. */
#ifndef YOKE_TRACE_MERGE_AREAS_H
#define YOKE_TRACE_MERGE_AREAS_H

#include "base/vector.h"

typedef struct yk_area_user {
    uint64_t id, submission;
} yk_area_user;

typedef YK_VECTOR(uint64_t) yk_user_ids;

/* All zeros is empty. */
typedef struct yk_areas {
    struct yk_area *root;
    size_t bytes;
} yk_areas;

yk_status yk_areas_add(yk_areas *areas, const yk_box *box, yk_area_user user);
/* Appends the users of every box that overlaps `box`. */
yk_status yk_areas_find(const yk_areas *areas, const yk_box *box, yk_user_ids *ids);
yk_status yk_areas_cut_out(yk_areas *areas, const yk_box *hole);
/* Drops the users of earlier submissions. UINT64_MAX frees everything. */
void yk_areas_forget_before(yk_areas *areas, uint64_t submission);

#endif
