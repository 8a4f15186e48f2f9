/* Semi-matching: gives each item to one of the bins that may have it. The bins' loads are as even
 * as they can be, and among such choices the total cost is least. */
#ifndef YOKE_PLATFORM_MATCHING_H
#define YOKE_PLATFORM_MATCHING_H

#include <yoke/types.h>

YK_BEGIN_DECLS

#define YK_FORBIDDEN INT64_MAX

typedef struct yk_matching_problem {
    int items, bins;
    /* From 0 to 2^48, or YK_FORBIDDEN. */
    int64_t (*cost)(const void *context, int item, int bin);
    const void *context;
} yk_matching_problem;

/* Fills in each item's bin, or -1 if none may have it. */
yk_status yk_match(const yk_matching_problem *problem, int *bin_of);

YK_END_DECLS

#endif
