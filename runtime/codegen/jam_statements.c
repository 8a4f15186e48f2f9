/* Writes a body's statements for a block of iterations. */
#include "codegen/jam_body.h"

#include "model/type.h"

/* Where an inactive lane resumes, for each `if` and loop. */
enum {
    AT_END = 1,
    AT_NEXT = 2 /* the `else`, or the loop's next trip */
};
enum {
    MOST_LANE_LOOPS = 150, /* gcc takes seconds over more */
    MOST_STACK_BYTES = 1 << 18
};

typedef struct context {
    const yk_node *loop; /* the innermost, or NULL */
    bool is_masked;      /* some lanes may be inactive, though never all */
    bool is_slow_path;   /* it seldom runs, so it is kept short */
} context;

static int resumption(const yk_jam_body *body, const yk_node *statement, int place)
{
    return statement ? 2 * yk_jam_number(body, statement) + place : -1;
}

/* ---- Lane loops ---- */

/* The statements of one lane loop, or else one expression. */
typedef struct lane_loop {
    const yk_node *first, *end;
    int if_true, if_false; /* for a condition: what the lanes' `yk_off` becomes */
} lane_loop;

static bool uses(lane_loop loop, const yk_symbol *symbol, unsigned how)
{
    for (const yk_node *node = loop.first; node != loop.end; node = node->next)
        if (yk_node_uses(node, symbol, how))
            return true;
    return false;
}

static bool declares(lane_loop loop, const yk_node *declaration)
{
    for (const yk_node *node = loop.first; node != loop.end; node = node->next)
        YK_EACH_CHILD(child, node)
    if (child == declaration)
        return true;
    return false;
}

void yk_jam_open_lanes(yk_jam_body *body, bool unrolls)
{
    body->declined |= ++body->lane_loops > MOST_LANE_LOOPS;
    fprintf(body->out, "_Pragma(\"GCC unroll %d\") for (int64_t yk_r = 0; yk_r < %s; yk_r++) ",
            unrolls && body->has_constant_lanes ? body->shape.rows : 1, body->rows);
    /* gcc would write out every trip that a short count may have. */
    fputs(body->has_constant_lanes ? "" : "_Pragma(\"GCC unroll 1\") ", body->out);
    fprintf(body->out, "for (int64_t yk_l = 0; yk_l < %s; yk_l++) {\n", body->lanes);
}

static void write_indices(yk_jam_body *body)
{
    fputs("const int64_t ", body->out);
    yk_jam_write_name(body, yk_jam_index(body, 0),
                      " = yk_inner.begin + (yk_column + yk_l) * yk_inner.step;\n");
    if (body->shape.rows == 1)
        return;
    fputs("const int64_t ", body->out);
    yk_jam_write_name(body, yk_jam_index(body, 1),
                      " = yk_middle.begin + (yk_row + yk_r) * yk_middle.step;\n");
}

/* A lane works on copies, so that what it stores does not depend on its branches. */
static void write_load(yk_jam_body *body, lane_loop loop, const yk_symbol *symbol)
{
    const yk_jam_variable *variable = yk_jam_variable_of(body, symbol);
    const bool is_new = declares(loop, variable->declaration);
    if (variable->is_recomputed)
        yk_jam_write_declaration(body, variable->declaration);
    if (!variable->has_lanes || !(is_new || uses(loop, symbol, ~0U)))
        return;
    if (!variable->in_memory) {
        fputs("__typeof__(", body->out);
        yk_jam_write_name(body, symbol, "_yk_lanes[0][0]) ");
        yk_jam_write_name(body, symbol, " = ");
        if (is_new)
            fputs(body->kernel->overloaded_math ? "{};\n" : "0;\n", body->out);
        else
            yk_jam_write_name(body, symbol, "_yk_lanes[yk_r][yk_l];\n");
    } else if (symbol->kind == YK_SYMBOL_PARAM && variable->subscripts == 0) {
        const yk_param *scratch = yk_jam_param(body, symbol);
        fprintf(body->out,
                "%s *const %s = &%s_yk_lanes[0][0][0] + (yk_r * %d + yk_l) * %s_yk_count%d;\n",
                yk_type_name(scratch->type), scratch->name, scratch->name, body->shape.lanes,
                scratch->name, YK_NO_PANEL);
    }
}

static void write_store(yk_jam_body *body, lane_loop loop, const yk_symbol *symbol,
                        bool is_speculative)
{
    const yk_jam_variable *variable = yk_jam_variable_of(body, symbol);
    const bool is_new = declares(loop, variable->declaration);
    if (!variable->has_lanes || variable->in_memory || !(is_new || uses(loop, symbol, YK_WRITES)))
        return;
    if (is_speculative && !is_new) {
        fputs("{ const __typeof__(", body->out);
        yk_jam_write_name(body, symbol, ") yk_old = ");
        yk_jam_write_name(body, symbol, "_yk_lanes[yk_r][yk_l]; ");
        yk_jam_write_name(body, symbol, " = yk_was_off ? yk_old : ");
        yk_jam_write_name(body, symbol, "; } ");
    }
    yk_jam_write_name(body, symbol, "_yk_lanes[yk_r][yk_l] = ");
    yk_jam_write_name(body, symbol, ";\n");
}

static void write_in_lane(yk_jam_body *body, const yk_node *statement)
{
    if (!yk_jam_is_declaration(statement)) {
        yk_jam_write_text(body, statement->text);
        fputs(";\n", body->out);
        return;
    }
    YK_EACH_CHILD(child, statement)
    {
        const yk_jam_variable *variable =
            child->kind == YK_NODE_DECLARATION ? yk_jam_variable_of(body, child->symbol) : NULL;
        if (variable && variable->has_lanes)
            yk_jam_write_initialiser(body, child);
        else if (variable && variable->varies && !variable->is_recomputed)
            yk_jam_write_declaration(body, child);
    }
}

static bool speculate(yk_jam_body *body, lane_loop loop)
{
    for (const yk_node *node = loop.first; node != loop.end; node = node->next)
        if (!yk_jam_may_speculate(body, node))
            return false;
    for (const yk_node *node = loop.first; node != loop.end; node = node->next)
        yk_jam_speculate(body, node);
    return true;
}

static void write_lane_loop(yk_jam_body *body, lane_loop loop, context at)
{
    const yk_symbol *symbols = body->syntax->symbols, *end = symbols + body->syntax->symbol_count;
    const bool is_condition = loop.if_true != loop.if_false;
    const bool is_speculative = at.is_masked && speculate(body, loop);
    yk_jam_open_lanes(body, !at.is_slow_path && !is_condition);
    write_indices(body);
    fprintf(body->out, "const int32_t yk_was_off = %s; int32_t yk_now_off = 0;\n",
            at.is_masked ? "yk_off[yk_r][yk_l]" : "0");
    for (const yk_symbol *symbol = symbols; symbol < end; symbol++)
        write_load(body, loop, symbol);
    fputs(at.is_masked && !is_speculative ? "if (!yk_was_off) {\n" : "{\n", body->out);
    if (is_condition) {
        fputs("yk_now_off = (", body->out);
        yk_jam_write_text(body, loop.first->text);
        fprintf(body->out, ") ? %d : %d;\n", loop.if_true, loop.if_false);
    }
    for (const yk_node *node = loop.first; !is_condition && node != loop.end; node = node->next)
        write_in_lane(body, node);
    fputs("}\n", body->out);
    for (const yk_symbol *symbol = symbols; symbol < end; symbol++)
        write_store(body, loop, symbol, is_speculative);
    if (is_condition)
        fputs("yk_off[yk_r][yk_l] = yk_was_off ? yk_was_off : yk_now_off;\n", body->out);
    fputs("}\n", body->out);
}

/* ---- Masks ---- */

static void write_condition(yk_jam_body *body, const yk_node *condition, int if_true, int if_false,
                            context at)
{
    write_lane_loop(body, (lane_loop){condition, condition->next, if_true, if_false}, at);
}

static void write_mask_change(yk_jam_body *body, int from, int to)
{
    yk_jam_open_lanes(body, false);
    fprintf(body->out,
            "const int32_t yk_was_off = yk_off[yk_r][yk_l]; "
            "yk_off[yk_r][yk_l] = yk_was_off == %d ? %d : yk_was_off; }\n",
            from, to);
}

/* Opens a block, in which `yk_active` is their number. */
static void count_active_lanes(yk_jam_body *body)
{
    fputs("{ int32_t yk_active = 0;\n", body->out);
    yk_jam_open_lanes(body, false);
    fputs("yk_active += yk_off[yk_r][yk_l] == 0; }\n", body->out);
}

static void write_sequence(yk_jam_body *body, const yk_node *first, const yk_node *end, context at);

static bool gains_without_mask(const yk_jam_body *body, const yk_node *node)
{
    YK_EACH_CHILD(child, node)
    if (gains_without_mask(body, child))
        return true;
    return node->kind == YK_NODE_LOOP || node->kind == YK_NODE_ELEMENT ||
           !yk_jam_may_speculate(body, node);
}

static bool has_varying_exit(const yk_jam_body *body, const yk_node *node)
{
    YK_EACH_CHILD(child, node)
    if (has_varying_exit(body, child))
        return true;
    return node->kind == YK_NODE_LOOP && yk_jam_has_varying_exit(body, node);
}

/* Writes statements for the active lanes, and what to do if there is none. */
static void write_guarded(yk_jam_body *body, const yk_node *first, const yk_node *end, context at,
                          const char *otherwise)
{
    bool gains = false, needs_mask = false;
    for (const yk_node *node = first; node != end; node = node->next) {
        gains |= gains_without_mask(body, node);
        needs_mask |= has_varying_exit(body, node);
    }
    gains &= !needs_mask;
    count_active_lanes(body);
    if (gains && !at.is_slow_path) {
        fprintf(body->out, "if (yk_active == %s * %s) ", body->rows, body->lanes);
        write_sequence(body, first, end, (context){.loop = at.loop});
        fputs("else ", body->out);
    }
    fputs("if (yk_active) ", body->out);
    write_sequence(body, first, end, (context){at.loop, true, at.is_slow_path || gains});
    fprintf(body->out, "else %s; }\n", otherwise);
}

/* ---- Control flow ---- */

static bool jumps_by_mask(const yk_jam_body *body, context at)
{
    return !at.loop || body->diverges[yk_jam_number(body, at.loop)];
}

static int target_of(const yk_jam_body *body, const yk_node *jump, context at)
{
    return resumption(body, at.loop, jump->kind == YK_NODE_BREAK ? AT_END : AT_NEXT);
}

static void write_uniform_test(yk_jam_body *body, const char *before, const yk_node *condition,
                               const char *after)
{
    fputs(before, body->out);
    if (condition->text.begin)
        yk_jam_write_text(body, condition->text);
    else
        fputs("1", body->out);
    fputs(after, body->out);
}

static void write_if(yk_jam_body *body, const yk_node *statement, context at)
{
    const yk_node *condition = statement->child, *then = condition->next, *otherwise = then->next;
    const int end = resumption(body, statement, AT_END),
              next = resumption(body, statement, AT_NEXT);
    const bool has_else = otherwise->kind != YK_NODE_EMPTY;
    if (!yk_jam_varies(body, condition)) {
        write_uniform_test(body, "if (", condition, ") ");
        write_sequence(body, then, otherwise, at);
        fputs("else ", body->out);
        write_sequence(body, otherwise, NULL, at);
        return;
    }
    const yk_node *only =
        then->kind == YK_NODE_BLOCK && then->child && !then->child->next ? then->child : then;
    if (!has_else && (only->kind == YK_NODE_BREAK || only->kind == YK_NODE_CONTINUE)) {
        write_condition(body, condition, target_of(body, only, at), 0, at);
        return;
    }
    write_condition(body, condition, 0, has_else ? next : end, at);
    write_guarded(body, then, otherwise, at, "");
    if (has_else) {
        write_mask_change(body, 0, end);
        write_mask_change(body, next, 0);
        write_guarded(body, otherwise, NULL, at, "");
    }
    write_mask_change(body, end, 0);
}

static void write_uniform_loop(yk_jam_body *body, const yk_node *loop, context at)
{
    const yk_node *condition = loop->child, *step = condition->next;
    if (loop->is_postfix) {
        fputs("do ", body->out);
    } else {
        write_uniform_test(body, "for (; ", condition, "; ");
        yk_jam_write_text(body, step->text);
        fputs(") ", body->out);
    }
    write_sequence(body, step->next, NULL, at);
    if (loop->is_postfix)
        write_uniform_test(body, "while (", condition, ");\n");
}

static void write_loop_test(yk_jam_body *body, const yk_node *loop, context at)
{
    if (yk_jam_varies(body, loop->child))
        write_condition(body, loop->child, 0, resumption(body, loop, AT_END), at);
    else
        write_uniform_test(body, "if (!(", loop->child, ")) break;\n");
}

static void write_divergent_loop(yk_jam_body *body, const yk_node *loop, context at)
{
    const yk_node *condition = loop->child, *step = condition->next, *inside = step->next;
    const bool has_exit = yk_jam_has_varying_exit(body, loop);
    at.is_masked |= has_exit;
    fputs("for (;;) {\n", body->out);
    if (!loop->is_postfix)
        write_loop_test(body, loop, at);
    if (has_exit)
        write_guarded(body, inside, NULL, at, "break");
    else
        write_sequence(body, inside, NULL, at);
    if (yk_jam_jumps(inside, YK_NODE_CONTINUE))
        write_mask_change(body, resumption(body, loop, AT_NEXT), 0);
    if (yk_jam_jumps(inside, YK_NODE_BREAK)) {
        count_active_lanes(body);
        fputs("if (!yk_active) break; }\n", body->out);
    }
    write_sequence(body, step, inside, at);
    if (loop->is_postfix)
        write_loop_test(body, loop, at);
    fputs("}\n", body->out);
    if (has_exit)
        write_mask_change(body, resumption(body, loop, AT_END), 0);
}

static void write_split(yk_jam_body *body, const yk_node *statement, context at)
{
    if (statement->kind == YK_NODE_BLOCK) {
        write_sequence(body, statement->child, NULL, at);
    } else if (statement->kind == YK_NODE_IF) {
        write_if(body, statement, at);
    } else if (statement->kind == YK_NODE_LOOP) {
        at.loop = statement;
        (jumps_by_mask(body, at) ? write_divergent_loop : write_uniform_loop)(body, statement, at);
    } else if (jumps_by_mask(body, at)) {
        write_mask_change(body, 0, target_of(body, statement, at));
    } else {
        fputs(statement->kind == YK_NODE_BREAK ? "break;\n" : "continue;\n", body->out);
    }
}

/* ---- Sequences ---- */

/* Uniform variables are declared before the lane loop, whose statements change none. */
static void place_variable(yk_jam_body *body, const yk_node *declaration, lane_loop from_here,
                           const yk_node *end)
{
    const yk_symbol *symbol = declaration->symbol;
    yk_jam_variable *variable = yk_jam_variable_of(body, symbol);
    const lane_loop scope = {.first = from_here.first, .end = end};
    const lane_loop later = {.first = from_here.end, .end = end};
    if (!variable->varies) {
        yk_jam_write_declaration(body, declaration);
        return;
    }
    variable->is_recomputed = !variable->in_memory && !symbol->type.is_real && declaration->child &&
                              !uses(scope, symbol, YK_WRITES) &&
                              yk_jam_may_recompute(body, declaration->child, from_here.first);
    variable->has_lanes = !variable->is_recomputed &&
                          (variable->in_memory ? later.first != end : uses(later, symbol, ~0U));
    if (variable->has_lanes)
        yk_jam_write_lanes(body, declaration);
}

static bool goes_in_lane_loop(const yk_jam_body *body, const yk_node *statement)
{
    return yk_jam_is_declaration(statement) ||
           (!yk_jam_is_split(body, statement) && yk_jam_varies(body, statement));
}

/* Returns the statement after them. */
static const yk_node *write_straight_line(yk_jam_body *body, const yk_node *first,
                                          const yk_node *end, context at)
{
    lane_loop loop = {.first = first, .end = first};
    bool varies = false;
    for (; loop.end != end && goes_in_lane_loop(body, loop.end); loop.end = loop.end->next)
        varies |= yk_jam_varies(body, loop.end);
    for (const yk_node *node = first; node != loop.end; node = node->next)
        YK_EACH_CHILD(child, node)
    if (child->kind == YK_NODE_DECLARATION)
        place_variable(body, child, (lane_loop){.first = node, .end = loop.end}, end);
    if (varies)
        write_lane_loop(body, loop, at);
    return loop.end;
}

static void end_scope(yk_jam_body *body, const yk_node *first, const yk_node *end)
{
    for (const yk_node *node = first; node != end; node = node->next)
        YK_EACH_CHILD(child, node)
    if (child->kind == YK_NODE_DECLARATION) {
        yk_jam_variable *variable = yk_jam_variable_of(body, child->symbol);
        variable->has_lanes = variable->is_recomputed = false;
    }
}

static void write_sequence(yk_jam_body *body, const yk_node *first, const yk_node *end, context at)
{
    const int64_t lane_bytes = body->lane_bytes;
    fputs("{\n", body->out);
    for (const yk_node *node = first; node != end && !body->declined;) {
        const yk_node *statement = node;
        node = node->next;
        if (goes_in_lane_loop(body, statement)) {
            node = write_straight_line(body, statement, end, at);
        } else if (!yk_jam_is_split(body, statement)) {
            write_in_lane(body, statement);
        } else {
            write_split(body, statement, at);
            if (node != end && jumps_by_mask(body, at) &&
                (yk_jam_jumps(statement, YK_NODE_BREAK) ||
                 yk_jam_jumps(statement, YK_NODE_CONTINUE))) {
                write_guarded(body, node, end, at, "");
                break;
            }
        }
    }
    fputs("}\n", body->out);
    end_scope(body, first, end);
    body->declined |= body->lane_bytes * body->shape.rows * body->shape.lanes > MOST_STACK_BYTES;
    body->lane_bytes = lane_bytes;
}

void yk_jam_write_body(yk_jam_body *body, bool is_rare)
{
    fprintf(body->out, "int32_t yk_off[%d][%d];\n", body->shape.rows, body->shape.lanes);
    yk_jam_open_lanes(body, false);
    fputs("yk_off[yk_r][yk_l] = 0; }\n", body->out);
    write_sequence(body, body->syntax->body->child, NULL, (context){.is_slow_path = is_rare});
}
