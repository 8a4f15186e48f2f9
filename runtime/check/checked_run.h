/* A loop that is being checked: a stage for each parameter, and what each iteration may touch.
 *
 * Iterations take *turns*, which are numbered from 1. A turn is one iteration, or a box of them
 * where probing each alone would take too long. */
#ifndef YOKE_CHECK_CHECKED_RUN_H
#define YOKE_CHECK_CHECKED_RUN_H

#include "check/parameter_uses.h"
#include "check/shadow.h"
#include "plan/loop.h"

/* What some iterations may touch through one parameter. */
typedef struct yk_window_boxes {
    yk_reads given; /* the elements that have values for them to read */
    yk_box written; /* perhaps empty */
} yk_window_boxes;

typedef struct yk_role {
    const yk_operand *operand;
    yk_shadow *stage;
    yk_box hull;             /* of the whole range */
    yk_point origin;         /* of the body's indices */
    bool gets_values;        /* the array's */
    bool must_write;         /* all of its box, and each element before it reads it */
    bool is_exposed;         /* see yk_shadow */
    yk_window_boxes window;  /* of the iteration that is running */
    int64_t first_read_turn; /* or 0 */
    yk_point first_read;
} yk_role;

typedef struct yk_checked_run {
    const yk_loop *loop;
    yk_element_uses uses;
    bool needs_probing;
    yk_box numbers; /* of the iterations */
    int64_t turn_size[YK_MAX_LOOP_AXES];
    int stage_count;
    yk_shadow stages[YK_MAX_PARAMS];
    yk_role roles[YK_MAX_PARAMS];
    yk_view views[YK_MAX_PARAMS];
} yk_checked_run;

/* NOLINTBEGIN(bugprone-macro-parentheses): the first arguments are declarators */
#define YK_EACH_SHADOW(stage, rehearsal)         \
    for (yk_shadow *stage = (rehearsal)->stages; \
         stage < (rehearsal)->stages + (rehearsal)->stage_count; stage++)
#define YK_EACH_ROLE(role, rehearsal)        \
    for (yk_role *role = (rehearsal)->roles; \
         role < (rehearsal)->roles + (rehearsal)->loop->operand_count; role++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Its stages have no memory yet, and its turns are single iterations. */
yk_status yk_checked_run_create(const yk_loop *loop, yk_checked_run **rehearsal);
void yk_checked_run_destroy(yk_checked_run *rehearsal);

void yk_take_single_turns(yk_checked_run *rehearsal);
int64_t yk_turn_count(const yk_checked_run *rehearsal);
yk_box yk_turn_numbers(const yk_checked_run *rehearsal, int64_t turn);
yk_range yk_turn_range(const yk_checked_run *rehearsal, int64_t turn);

void yk_role_find_window(const yk_role *role, const yk_range *range, yk_window_boxes *window);
bool yk_window_gives(const yk_window_boxes *window, const yk_point *point);
/* Whether some parameter has the array's old value of that element fetched. */
bool yk_checked_run_fetches(yk_checked_run *rehearsal, const yk_shadow *stage,
                            const yk_point *point);

#endif
