/* Finds the values that vary between a block's lanes, and the loops where lanes diverge. */
#include "codegen/jam_body.h"

#include "analysis/analysis.h"
#include "base/status.h"

#include <stdlib.h>

/* ---- Questions about statements ---- */

bool yk_jam_varies(const yk_jam_body *body, const yk_node *node)
{
    if ((node->kind == YK_NODE_NAME || node->kind == YK_NODE_DECLARATION) &&
        yk_jam_variable_of(body, node->symbol)->varies)
        return true;
    if (node->kind == YK_NODE_ELEMENT && yk_jam_param(body, node->symbol)->kind != YK_PARAM_IN)
        return true;
    YK_EACH_CHILD(child, node)
    if (yk_jam_varies(body, child))
        return true;
    return false;
}

bool yk_jam_is_declaration(const yk_node *statement)
{
    YK_EACH_CHILD(child, statement)
    if (statement->kind == YK_NODE_BLOCK && child->kind == YK_NODE_DECLARATION)
        return child->symbol->kind == YK_SYMBOL_LOCAL;
    return false;
}

bool yk_jam_jumps(const yk_node *statement, yk_node_kind kind)
{
    if (statement->kind == YK_NODE_LOOP ||
        (statement->kind == YK_NODE_SWITCH && kind == YK_NODE_BREAK))
        return false;
    YK_EACH_CHILD(child, statement)
    if (yk_jam_jumps(child, kind))
        return true;
    return statement->kind == kind;
}

static bool has_jump(const yk_node *statement)
{
    return yk_jam_jumps(statement, YK_NODE_BREAK) || yk_jam_jumps(statement, YK_NODE_CONTINUE);
}

static bool has_element(const yk_jam_body *body, const yk_node *node, yk_param_kind kind)
{
    YK_EACH_CHILD(child, node)
    if (has_element(body, child, kind))
        return true;
    return node->kind == YK_NODE_ELEMENT && yk_jam_param(body, node->symbol)->kind == kind;
}

/* A macro's do-while is no loop. One that reduces into an array cannot be vectorised across lanes,
 * whose indices may repeat, but it may be along itself. */
bool yk_jam_has_loop(const yk_jam_body *body, const yk_node *node)
{
    if (node->kind != YK_NODE_BLOCK && node->kind != YK_NODE_IF && node->kind != YK_NODE_LOOP)
        return false;
    YK_EACH_CHILD(child, node)
    if (yk_jam_has_loop(body, child))
        return true;
    return node->kind == YK_NODE_LOOP && !has_element(body, node, YK_PARAM_ARRAY_REDUCTION) &&
           (node->child->kind != YK_NODE_INTEGER || node->child->number != 0);
}

static bool is_for(const yk_node *block)
{
    const yk_node *second = block->child ? block->child->next : NULL;
    return second && second->kind == YK_NODE_LOOP && !second->text.begin;
}

bool yk_jam_is_split(const yk_jam_body *body, const yk_node *statement)
{
    switch (statement->kind) {
    case YK_NODE_BLOCK:
        if (is_for(statement))
            return yk_jam_has_loop(body, statement->child->next);
        return !statement->text.begin || *statement->text.begin == '{';
    case YK_NODE_IF: /* compilers do badly with a load under a mask */
        return !yk_jam_varies(body, statement->child) || yk_jam_has_loop(body, statement) ||
               has_jump(statement) || has_element(body, statement->child->next, YK_PARAM_IN) ||
               has_element(body, statement->child->next->next, YK_PARAM_IN);
    case YK_NODE_LOOP:
        return yk_jam_has_loop(body, statement);
    default:
        return statement->kind == YK_NODE_BREAK || statement->kind == YK_NODE_CONTINUE;
    }
}

bool yk_jam_has_varying_exit(const yk_jam_body *body, const yk_node *loop)
{
    return body->diverges[yk_jam_number(body, loop)] &&
           (yk_jam_varies(body, loop->child) ||
            yk_jam_jumps(loop->child->next->next, YK_NODE_BREAK));
}

/* ---- Propagation ---- */

/* A variable stays uniform only if every lane that may read it later takes part in each assignment.
 * Divergence raises the level by two. The level between is for a loop's condition and step, and for
 * the variables that a `for` declares: lanes that have left the loop never read those again. */
typedef struct place {
    int level;
    const yk_node *loop; /* the innermost, or NULL */
    int loop_level;      /* of that loop's body */
} place;

static void mark_assigned(yk_jam_body *body, const yk_node *node, bool varies, int level)
{
    if (node->kind == YK_NODE_DECLARATION) {
        yk_jam_variable_of(body, node->symbol)->level = level;
        yk_jam_variable_of(body, node->symbol)->varies |= varies;
    }
    if (node->kind == YK_NODE_NAME && node->use & YK_WRITES) {
        yk_jam_variable *variable = yk_jam_variable_of(body, node->symbol);
        variable->varies |= varies || variable->level < level;
    }
    YK_EACH_CHILD(child, node)
    mark_assigned(body, child, varies, level);
}

static void visit_whole(yk_jam_body *body, const yk_node *node, int level)
{
    body->declined |= has_jump(node);
    mark_assigned(body, node, yk_jam_varies(body, node), level);
}

static bool assigns(const yk_node *node)
{
    YK_EACH_CHILD(child, node)
    if (assigns(child))
        return true;
    return node->kind == YK_NODE_ASSIGN;
}

static void visit_declaration(yk_jam_body *body, const yk_node *statement, int level, int own_level)
{
    YK_EACH_CHILD(child, statement)
    {
        if (child->kind != YK_NODE_DECLARATION) { /* an array's extent */
            body->declined |= yk_jam_varies(body, child) || assigns(child);
            continue;
        }
        yk_jam_variable *variable = yk_jam_variable_of(body, child->symbol);
        variable->varies |= yk_jam_varies(body, child) || assigns(child);
        visit_whole(body, child, level);
        variable->level = own_level;
        body->declined |= child->symbol->type.is_reference;
    }
}

static void visit(yk_jam_body *body, const yk_node *statement, place at);

/* `declaration` is that of the loop's `for`, or NULL. */
static void visit_loop(yk_jam_body *body, const yk_node *declaration, const yk_node *loop, place at)
{
    const yk_node *condition = loop->child, *step = condition->next;
    bool *diverges = &body->diverges[yk_jam_number(body, loop)];
    *diverges |= yk_jam_varies(body, condition) || yk_jam_varies(body, step);
    visit_whole(body, condition, at.level + yk_jam_has_varying_exit(body, loop));
    visit_whole(body, step, at.level + yk_jam_has_varying_exit(body, loop));
    /* Lanes that leave an inner loop do read the variables again. */
    for (const yk_node *each = declaration ? declaration->child : NULL; each; each = each->next)
        if (each->kind == YK_NODE_DECLARATION)
            yk_jam_variable_of(body, each->symbol)->level = at.level;
    const int level = at.level + 2 * *diverges;
    visit(body, step->next, (place){level, loop, level});
}

static void visit(yk_jam_body *body, const yk_node *statement, place at)
{
    const yk_node *first = statement->child;
    if (yk_jam_is_declaration(statement)) {
        visit_declaration(body, statement, at.level, at.level);
    } else if (!yk_jam_is_split(body, statement)) {
        visit_whole(body, statement, at.level);
    } else if (statement->kind == YK_NODE_LOOP) {
        visit_loop(body, NULL, statement, at);
    } else if (statement->kind == YK_NODE_IF) {
        visit_whole(body, first, at.level);
        at.level += 2 * yk_jam_varies(body, first);
        visit(body, first->next, at);
        visit(body, first->next->next, at);
    } else if (statement->kind != YK_NODE_BLOCK) {
        if (at.loop && at.level > at.loop_level)
            body->diverges[yk_jam_number(body, at.loop)] = true;
    } else if (is_for(statement) && yk_jam_is_declaration(first)) {
        visit_declaration(body, first, at.level, at.level + 1);
        visit_loop(body, first, first->next, at);
    } else {
        YK_EACH_CHILD(child, statement)
        visit(body, child, at);
    }
}

static size_t count_findings(const yk_jam_body *body)
{
    size_t count = 0;
    for (size_t index = 0; index < body->syntax->symbol_count; index++)
        count += body->variables[index].varies;
    for (size_t index = 0; index < body->syntax->node_count; index++)
        count += body->diverges[index];
    return count;
}

/* ---- Where it starts ---- */

/* Whether it may give the address of a temporary, which would end with its lane loop. */
static bool points_to_temporary(const yk_node *node)
{
    if (node->kind == YK_NODE_CAST)
        return node->type.is_array || node->type.is_reference;
    if (node->kind == YK_NODE_MEMBER)
        return node->child->kind == YK_NODE_LIST || node->child->kind == YK_NODE_BLOCK ||
               (node->child->kind == YK_NODE_CAST && !node->child->type.is_pointer);
    return node->kind == YK_NODE_ADDRESS && node->child->kind != YK_NODE_NAME &&
           node->child->kind != YK_NODE_ELEMENT && node->child->kind != YK_NODE_SUBSCRIPT &&
           node->child->kind != YK_NODE_MEMBER;
}

static void keep_in_memory(yk_jam_body *body, const yk_symbol *symbol)
{
    yk_jam_variable *variable = yk_jam_variable_of(body, symbol);
    variable->in_memory |= symbol->kind == YK_SYMBOL_LOCAL;
    variable->varies |= symbol->kind == YK_SYMBOL_LOCAL && !symbol->type.is_const;
    body->declined |= symbol->kind == YK_SYMBOL_INDEX ||
                      (symbol->kind == YK_SYMBOL_PARAM && !symbol->type.is_const);
}

static void find_variables(yk_jam_body *body, const yk_node *node)
{
    const yk_symbol *symbol = node->symbol;
    body->declined |= node->kind == YK_NODE_OPAQUE || points_to_temporary(node);
    if (node->kind == YK_NODE_DECLARATION) {
        const yk_c_type type = symbol->type;
        yk_jam_variable_of(body, symbol)->declaration = node;
        if (type.is_array || !(type.bits || type.is_real || type.is_pointer || type.is_auto))
            keep_in_memory(body, symbol);
    }
    if (node->kind == YK_NODE_NAME && node->use >= YK_TOUCHES)
        keep_in_memory(body, symbol);
    if (node->kind == YK_NODE_MEMBER && node->child->kind == YK_NODE_NAME &&
        !node->child->symbol->type.is_pointer)
        keep_in_memory(body, node->child->symbol);
    YK_EACH_CHILD(child, node)
    find_variables(body, child);
}

static void start_from_signature(yk_jam_body *body)
{
    const yk_kernel *kernel = body->kernel;
    body->variables[kernel->rank - 1].varies = true;
    if (body->shape.rows > 1)
        body->variables[kernel->rank - 2].varies = true;
    for (int index = 0; index < kernel->param_count; index++) {
        yk_jam_variable *variable = &body->variables[kernel->rank + index];
        variable->in_memory = kernel->params[index].kind == YK_PARAM_SCRATCH;
        variable->varies = variable->in_memory || kernel->params[index].kind == YK_PARAM_REDUCTION;
        variable->has_lanes = variable->varies;
    }
}

yk_status yk_jam_analyse(const yk_kernel_info *kernel, yk_jam_shape shape, yk_jam_body *body)
{
    const yk_syntax *syntax = &kernel->analysis->syntax;
    *body = (yk_jam_body){.kernel = &kernel->source,
                          .syntax = syntax,
                          .shape = shape,
                          .variables = calloc(syntax->symbol_count, sizeof(yk_jam_variable)),
                          .diverges = calloc(syntax->node_count, sizeof(bool)),
                          .declined = kernel->analysis->outside.used ||
                                      kernel->analysis->traits.pointed_at == YK_ALL_POINTED_AT};
    if (!body->variables || !body->diverges)
        return YK_OUT_OF_MEMORY();
    start_from_signature(body);
    find_variables(body, syntax->body);
    for (size_t found = 0; !body->declined && found != count_findings(body);) {
        found = count_findings(body);
        visit(body, syntax->body, (place){0});
    }
    return body->declined ? YK_OK : yk_jam_read_tokens(body, kernel->body);
}

void yk_jam_free(yk_jam_body *body)
{
    free(body->variables);
    free(body->diverges);
    free(body->tokens.items);
    free(body->nodes);
}
