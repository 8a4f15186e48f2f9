/* What the public calls have in common. Each lists its arrays, so that a sequence can record it. */
#ifndef YOKE_ALGORITHMS_CALLS_H
#define YOKE_ALGORITHMS_CALLS_H

#include "algorithms/job.h"
#include "api/sequences.h"

/* Enters the runtime of head[0], and makes the call with the arrays of `head` and then those of
 * each list. A failure's message gets the call's name. */
typedef struct yk_call_arrays {
    yk_array *head[3];
    int head_count;
    yk_array *const *lists[2];
    int list_count, count; /* of the lists, and of each one's arrays */
} yk_call_arrays;
yk_status yk_make_call(const char *name, yk_library_call call, const yk_call_arrays *arrays);

/* Once its arrays have been checked: records the call, or runs its steps. */
yk_status yk_run_or_record(const char *name, yk_library_call call, yk_job_steps steps,
                           yk_array *const *arrays, int count);

typedef enum yk_element_rule {
    YK_ANY_ROWS, /* the others ask for one axis */
    YK_NUMBERS,
    YK_INTEGERS,
    YK_FLAGS
} yk_element_rule;

/* Refuses NULL, an acquired array, one of other elements or of another length than `lead`, and a
 * discarded one that is to be read. `lead` is NULL for a scalar. */
yk_status yk_check_array(const yk_array *array, const char *parameter, int index, yk_mode mode,
                         yk_element_rule rule, const yk_array *lead);
/* Refuses a wrapped array. */
yk_status yk_check_created(const yk_array *array);
/* Refuses an array that is among the first `count` of a list. */
yk_status yk_check_not_among(const yk_array *array, yk_array *const *others, int count);

static inline bool yk_type_is_signed_integer(yk_type type)
{
    return type <= YK_I64;
}

/* The value of an integer's bits. */
static inline int64_t yk_widen_integer(uint64_t bits, yk_type type)
{
    const uint64_t sign =
        yk_type_is_signed_integer(type) ? (uint64_t)1 << (8 * yk_type_size(type) - 1) : 0;
    return (int64_t)((bits ^ sign) - sign);
}

/* Refuses an array of integers that cannot hold `most`. */
yk_status yk_check_holds(const yk_array *array, const char *parameter, int64_t most);

#endif
