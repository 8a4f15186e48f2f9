/* Readies the host memory of arrays and of ranks' blocks: places its pages on NUMA nodes, and then
 * pins them. In the other order, pinning would put them all on the caller's node for good. */
#ifndef YOKE_API_ARRAY_MEMORY_H
#define YOKE_API_ARRAY_MEMORY_H

#include "plan/array.h"
#include "platform/discovery.h"

typedef struct yk_prepared_array {
    const yk_array *array;
    yk_span addresses;
    bool is_placed, is_pinned;
} yk_prepared_array;

/* All zeros is valid for yk_array_memory_stop. */
typedef struct yk_array_memory {
    struct yk_pages *pages; /* or NULL */
    double largest_bytes;   /* of an array that a control group leaves room for */
    int64_t pin_room;       /* the bytes that may still be pinned */
    YK_VECTOR(yk_prepared_array) prepared;
} yk_array_memory;

/* Once the runtime has its defaults, and its workers their cores. */
yk_status yk_array_memory_start(yk_runtime *runtime, const yk_survey *survey);
void yk_array_memory_stop(yk_array_memory *memory);

/* Refuses new memory whose use would get the process killed. */
yk_status yk_array_memory_check(const yk_runtime *runtime, int64_t bytes);

/* The array has `bytes` of host memory, which no command uses yet. */
yk_status yk_array_memory_prepare(yk_runtime *runtime, const yk_array *array, int64_t bytes);
/* Before the array is freed. Accepts one that was never prepared. */
void yk_array_memory_release(yk_runtime *runtime, const yk_array *array);

#endif
