/* Runs one iteration of a body without its data. It follows integers and pointers; an element's
 * value is unknown, and where a condition is unknown it takes both branches. It takes a bounded
 * time and has no effect on the program, whatever the body does.
 *
 * With constant indices it samples: it runs short loops whole, and the ends of long ones. With the
 * indices as unknowns it proves: it runs a loop's body once, with the counter as a further unknown.
 */
#ifndef YOKE_ANALYSIS_INTERPRETER_H
#define YOKE_ANALYSIS_INTERPRETER_H

#include "analysis/syntax.h"
#include "analysis/write_set.h"

typedef enum yk_abstract_kind {
    YK_ABSTRACT_UNKNOWN,
    YK_ABSTRACT_INTEGER, /* at[0] */
    YK_ABSTRACT_POINTER, /* to an element */
    YK_ABSTRACT_TABLE    /* a constant array */
} yk_abstract_kind;

typedef struct yk_abstract {
    yk_abstract_kind kind;
    bool is_unsigned; /* an integer of a type that wraps */
    bool is_in_part;  /* a pointer to one member of the element */
    int param, rank;
    unsigned unknown_axes; /* a bit for each */
    const yk_node *list;   /* a table's initialisers */
    yk_affine_form at[YK_MAX_AXES];
} yk_abstract;

static inline yk_abstract yk_abstract_integer(int64_t number)
{
    return (yk_abstract){.kind = YK_ABSTRACT_INTEGER, .at = {{.constant = number}}};
}

static inline bool yk_abstract_is_constant(const yk_abstract *value)
{
    return value->kind == YK_ABSTRACT_INTEGER && yk_form_is_constant(&value->at[0]);
}

/* The paths that have reached a point of the body. */
typedef struct yk_paths {
    bool exist;
    const yk_write_set *written; /* on all of them */
} yk_paths;

typedef struct yk_interpreter yk_interpreter;

struct yk_interpreter {
    const yk_kernel *kernel;
    const yk_syntax *syntax;
    yk_abstract *values; /* of each symbol */
    /* Hears of each access to an element. */
    void (*on_access)(yk_interpreter *self, const yk_abstract *element, yk_element_use use,
                      bool through_pointer);
    void *context;
    yk_write_pool *pool; /* NULL if it samples */
    int64_t steps_left;
    bool is_certain; /* the iteration comes here whatever the data */
    bool gave_up;
    yk_paths paths;

    struct yk_jump_target *at_break, *at_continue, *at_return;
    int depth, loop_depth, jumps;
};

/* Set the members up to `steps_left`, and the values of the indices and parameters. Afterwards,
 * `paths` has the ways to the iteration's end. */
void yk_interpret(yk_interpreter *self);

/* ---- Between the statements and the expressions ---- */

yk_abstract yk_evaluate(yk_interpreter *self, const yk_node *expression);
void yk_execute(yk_interpreter *self, const yk_node *statement);
/* Takes one branch, or both. Either may be NULL. Returns the value of the one that it took. */
yk_abstract yk_branch(yk_interpreter *self, const yk_abstract *condition, const yk_node *then,
                      const yk_node *otherwise);
/* Once its parameters have their values. */
yk_abstract yk_execute_function(yk_interpreter *self, const yk_node *function);
void yk_set_variable(yk_interpreter *self, const yk_symbol *variable, yk_abstract value);

#endif
