/* A loop that is being checked: a shadow copy for each parameter, and the elements that each
 * iteration may access.
 *
 * Iterations run in groups, which are numbered from 1. A group is one iteration, or a box of
 * iterations where probing each one alone would take too long. */
#ifndef YOKE_CHECK_CHECKED_RUN_H
#define YOKE_CHECK_CHECKED_RUN_H

#include "check/parameter_uses.h"
#include "check/shadow.h"
#include "plan/loop.h"

/* The elements that some iterations may access through one parameter. */
typedef struct yk_allowed_boxes {
    yk_reads readable; /* the elements whose values the iterations may read */
    yk_box written;    /* perhaps empty */
} yk_allowed_boxes;

typedef struct yk_binding {
    const yk_operand *operand;
    yk_shadow *shadow;
    yk_box hull;              /* of the whole range */
    yk_point origin;          /* of the body's indices */
    bool gets_values;         /* the shadow copy starts with the array's values */
    bool must_write;          /* the whole box, and each element before reading it */
    bool is_exposed;          /* see yk_shadow */
    yk_allowed_boxes allowed; /* of the iteration that is running */
    int64_t first_read_group; /* or 0 */
    yk_point first_read, latest_read;
} yk_binding;

typedef struct yk_checked_run {
    const yk_loop *loop;
    yk_range range; /* the loop's, or a sample of it */
    bool is_sample, is_cut_short;
    yk_element_uses uses;
    bool needs_probing;
    yk_box numbers; /* of the iterations */
    int64_t group_size[YK_MAX_LOOP_AXES];
    int shadow_count;
    yk_shadow shadows[YK_MAX_PARAMS];
    yk_binding bindings[YK_MAX_PARAMS];
    yk_view views[YK_MAX_PARAMS];
} yk_checked_run;

/* NOLINTBEGIN(bugprone-macro-parentheses): the first arguments are declarators */
#define YK_EACH_SHADOW(shadow, run)                                                         \
    for (yk_shadow *shadow = (run)->shadows; shadow < (run)->shadows + (run)->shadow_count; \
         shadow++)
#define YK_EACH_BINDING(binding, run)           \
    for (yk_binding *binding = (run)->bindings; \
         binding < (run)->bindings + (run)->loop->operand_count; binding++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* It has no shadow copy. Unless `is_strict`, an `out` is like an `inout`. */
yk_binding yk_binding_of(const yk_loop *loop, int index, bool is_strict);

/* `part` is NULL for the whole range. The shadow copies have no memory yet, and each group is a
 * single iteration. */
yk_status yk_checked_run_create(const yk_loop *loop, const yk_range *part, yk_checked_run **run);
void yk_checked_run_destroy(yk_checked_run *run);

void yk_use_single_iterations(yk_checked_run *run);
int64_t yk_iteration_group_count(const yk_checked_run *run);
yk_box yk_iteration_group_numbers(const yk_checked_run *run, int64_t group);
yk_range yk_iteration_group_range(const yk_checked_run *run, int64_t group);

void yk_binding_find_allowed(const yk_binding *binding, const yk_range *range,
                             yk_allowed_boxes *allowed);
bool yk_allowed_to_read(const yk_allowed_boxes *allowed, const yk_point *point);
/* An element of an index array, as it was before the loop. */
int64_t yk_binding_index_at(const yk_binding *index, const yk_point *point);
/* Whether an index that the running iteration may read has the value `row`. */
bool yk_iteration_names_row(const yk_checked_run *run, const yk_binding *indexed, int64_t row);
/* Whether the array's old value of an element is fetched for any parameter. */
bool yk_checked_run_fetches(yk_checked_run *run, const yk_shadow *shadow, const yk_point *point);

#endif
