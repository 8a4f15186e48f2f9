/* What the parts of unroll-and-jam share.
 *
 * A value is uniform if all the block's active lanes have the same, and else it varies. Control
 * flow diverges where lanes take different ways; each lane's `yk_off` is then 0 while it is active,
 * and otherwise names the place where it resumes. */
#ifndef YOKE_CODEGEN_JAM_BODY_H
#define YOKE_CODEGEN_JAM_BODY_H

#include "analysis/syntax.h"
#include "model/kernel.h"
#include "model/tokenizer.h"

#include <stdio.h>

typedef struct yk_jam_shape {
    int rows, lanes;
    bool packs;
    bool knows_last_lanes; /* the rows' length is a constant */
} yk_jam_shape;

/* A dense copy of a part of a matrix, by the place of the block's index in the elements. */
typedef enum yk_jam_panel {
    YK_LANES_FIRST, /* b(j, k) */
    YK_LANES_LAST,  /* b(k, j) */
    YK_ROWS_LAST,   /* a(k, i) */
    YK_NO_PANEL
} yk_jam_panel;

typedef struct yk_jam_variable {
    const yk_node *declaration; /* NULL unless the body declares it */
    int level;                  /* of divergence, up to which an assignment keeps it uniform */
    bool varies;
    bool in_memory; /* an array or a struct, or its address is taken */
    int subscripts; /* that follow every use of it; the lanes' subscripts come after these */
    /* Set when its declaration is written. */
    bool has_lanes;     /* it outlives its lane loop, in an array with an element for each lane */
    bool is_recomputed; /* in each lane loop, so that compilers see how it depends on the lane */
} yk_jam_variable;

typedef struct yk_jam_body {
    const yk_kernel *kernel;
    const yk_syntax *syntax;
    yk_jam_shape shape;
    yk_jam_variable *variables; /* for each symbol */
    bool *diverges;             /* for each node, if it is a loop */
    yk_token_list tokens;
    const yk_node **nodes; /* for each token: the name, declarator or element that starts there */
    bool declined;

    FILE *out;
    const char *rows, *lanes; /* the counts in the block that is being written */
    bool has_constant_lanes;
    int lane_loops;
    int64_t lane_bytes; /* that each lane has on the stack */
    /* For each parameter, a bit for each axis that is read at every value of the last index, or of
     * the one before, even where the body would not. */
    uint8_t read_by_lanes[YK_MAX_PARAMS], read_by_rows[YK_MAX_PARAMS];
    uint8_t panels[YK_MAX_PARAMS]; /* a bit for each yk_jam_panel that it can have */
} yk_jam_body;

static inline yk_jam_variable *yk_jam_variable_of(const yk_jam_body *body, const yk_symbol *symbol)
{
    return &body->variables[symbol - body->syntax->symbols];
}

static inline int yk_jam_number(const yk_jam_body *body, const yk_node *node)
{
    return (int)(node - body->syntax->nodes);
}

/* The last index, or with `from_last` 1 the one before; NULL if there is none. */
static inline const yk_symbol *yk_jam_index(const yk_jam_body *body, int from_last)
{
    const int axis = body->kernel->rank - 1 - from_last;
    return axis >= 0 ? &body->syntax->symbols[axis] : NULL;
}

static inline const yk_param *yk_jam_param(const yk_jam_body *body, const yk_symbol *symbol)
{
    return &body->kernel->params[symbol->position];
}

/* ---- jam_uniformity.c ---- */

/* Finds what varies and diverges, or declines. Free the body even after a failure. */
yk_status yk_jam_analyse(const yk_kernel_info *kernel, yk_jam_shape shape, yk_jam_body *body);
void yk_jam_free(yk_jam_body *body);

bool yk_jam_varies(const yk_jam_body *body, const yk_node *node);
bool yk_jam_is_declaration(const yk_node *statement);
/* Whether it has a `break` or `continue` of that kind for a loop around it. */
bool yk_jam_jumps(const yk_node *statement, yk_node_kind kind);
/* Whether it has a loop that stays outside the lane loops. */
bool yk_jam_has_loop(const yk_jam_body *body, const yk_node *node);
/* Whether its parts are jammed one by one. Otherwise it is uniform, or whole in a lane loop. */
bool yk_jam_is_split(const yk_jam_body *body, const yk_node *statement);
/* Whether some lanes may leave a loop that diverges before others. */
bool yk_jam_has_varying_exit(const yk_jam_body *body, const yk_node *loop);

/* ---- jam_speculation.c ---- */

/* Whether inactive lanes may run it too, if their results are dropped. */
bool yk_jam_may_speculate(const yk_jam_body *body, const yk_node *statement);
/* Notes the elements that they then read. */
void yk_jam_speculate(yk_jam_body *body, const yk_node *statement);
/* Whether it has the same value anywhere in the statements from `scope` on, at no risk. */
bool yk_jam_may_recompute(const yk_jam_body *body, const yk_node *value, const yk_node *scope);

/* ---- jam_text.c ---- */

/* Sets `tokens` and `nodes`, and each variable's `subscripts`. */
yk_status yk_jam_read_tokens(yk_jam_body *body, const char *text);
/* The panel that could stand for the element. */
yk_jam_panel yk_jam_panel_for(const yk_jam_body *body, const yk_node *element);
/* Copies it, with a name of its own for each local variable. */
void yk_jam_write_text(yk_jam_body *body, yk_excerpt text);
void yk_jam_write_name(yk_jam_body *body, const yk_symbol *symbol, const char *suffix);
/* As the body has it. */
void yk_jam_write_declaration(yk_jam_body *body, const yk_node *declaration);
/* Declares the variable's lanes. */
void yk_jam_write_lanes(yk_jam_body *body, const yk_node *declaration);
/* Gives this lane of such a variable its first value. */
void yk_jam_write_initialiser(yk_jam_body *body, const yk_node *declaration);

/* ---- jam_statements.c ---- */

/* Opens the loops over the block's rows and lanes, with one brace. Unrolled rows can stay in
 * registers, but take longer to compile. */
void yk_jam_open_lanes(yk_jam_body *body, bool unrolls);
void yk_jam_write_body(yk_jam_body *body, bool is_rare);

#endif
