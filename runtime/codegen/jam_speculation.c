/* Finds what may be computed for lanes, or in places, where the body would not compute it. */
#include "codegen/jam_body.h"

#include "analysis/lexer.h"

enum {
    DEEPEST_CALL = 4
};

static bool is_real(const yk_jam_body *body, const yk_node *node)
{
    const yk_symbol *symbol = node->symbol;
    switch (node->kind) {
    case YK_NODE_ELEMENT:
    case YK_NODE_NAME:
        if (symbol->kind == YK_SYMBOL_PARAM)
            return yk_jam_param(body, symbol)->type >= YK_F32;
        return symbol->type.is_real ||
               (symbol->kind == YK_SYMBOL_STANDARD &&
                (yk_symbol_is(symbol, "sqrt") || yk_symbol_is(symbol, "sqrtf")));
    case YK_NODE_CALL:
        return is_real(body, node->child) &&
               !(node->child->symbol && node->child->symbol->overload);
    case YK_NODE_BINARY:
        return node->operation >= YK_OP_ADD && node->operation <= YK_OP_DIVIDE &&
               (is_real(body, node->child) || is_real(body, node->child->next));
    default:
        return node->type.is_real;
    }
}

static bool may_trap(const yk_jam_body *body, const yk_node *operation)
{
    if (operation->operation != YK_OP_DIVIDE && operation->operation != YK_OP_REMAINDER)
        return false;
    const yk_node *divisor = operation->child->next;
    return !is_real(body, operation->child) && !is_real(body, divisor) &&
           (divisor->kind != YK_NODE_INTEGER || divisor->number == 0);
}

/* ---- Inactive lanes ---- */

/* An active lane vouches for a uniform index, and each launch checks the others. */
static bool is_safe_element(const yk_jam_body *body, const yk_node *element)
{
    YK_EACH_CHILD(index, element)
    if (yk_jam_varies(body, index) &&
        (index->kind != YK_NODE_NAME || index->symbol->kind != YK_SYMBOL_INDEX))
        return false;
    return yk_jam_param(body, element->symbol)->kind == YK_PARAM_IN;
}

static bool is_harmless(const yk_jam_body *body, const yk_node *node, bool is_conditional,
                        int calls);

/* The other functions of the library cost more than a mask saves. */
static bool is_harmless_function(const yk_jam_body *body, const yk_node *function, int calls)
{
    const yk_symbol *symbol = function->kind == YK_NODE_NAME ? function->symbol : NULL;
    if (symbol && symbol->kind == YK_SYMBOL_STANDARD)
        return yk_lexeme_is_in(&(yk_lexeme){.text = symbol->name, .length = symbol->length},
                               "sqrt sqrtf fabs fabsf fma fmaf fmin fminf fmax fmaxf min max abs");
    return symbol && symbol->kind == YK_SYMBOL_FUNCTION && symbol->definition &&
           !symbol->overload && calls < DEEPEST_CALL &&
           is_harmless(body, symbol->definition, true, calls + 1);
}

static bool is_harmless_itself(const yk_jam_body *body, const yk_node *node, bool is_conditional,
                               int calls)
{
    switch (node->kind) {
    case YK_NODE_NAME:
    case YK_NODE_DECLARATION:
        return !yk_jam_variable_of(body, node->symbol)->in_memory;
    case YK_NODE_ELEMENT:
        return !is_conditional && is_safe_element(body, node);
    case YK_NODE_BINARY:
    case YK_NODE_ASSIGN:
        return !may_trap(body, node);
    case YK_NODE_CALL:
        return is_harmless_function(body, node->child, calls);
    case YK_NODE_SUBSCRIPT:
    case YK_NODE_MEMBER:
    case YK_NODE_LOOP:
    case YK_NODE_SWITCH:
    case YK_NODE_OPAQUE:
        return false;
    default:
        return true;
    }
}

static bool is_harmless(const yk_jam_body *body, const yk_node *node, bool is_conditional,
                        int calls)
{
    const bool branches = node->kind == YK_NODE_IF || node->kind == YK_NODE_CONDITIONAL ||
                          (node->kind == YK_NODE_BINARY && node->operation <= YK_OP_AND);
    YK_EACH_CHILD(child, node)
    if (!is_harmless(body, child, is_conditional || (branches && child != node->child), calls))
        return false;
    return is_harmless_itself(body, node, is_conditional, calls);
}

bool yk_jam_may_speculate(const yk_jam_body *body, const yk_node *statement)
{
    return is_harmless(body, statement, false, 0);
}

void yk_jam_speculate(yk_jam_body *body, const yk_node *statement)
{
    unsigned axis_bit = 1;
    YK_EACH_CHILD(child, statement)
    {
        if (statement->kind == YK_NODE_ELEMENT && statement->symbol && yk_jam_varies(body, child)) {
            const bool is_last = child->symbol == yk_jam_index(body, 0);
            (is_last ? body->read_by_lanes : body->read_by_rows)[statement->symbol->position] |=
                axis_bit;
        }
        axis_bit <<= statement->kind == YK_NODE_ELEMENT;
        yk_jam_speculate(body, child);
    }
}

/* ---- Later lane loops ---- */

static bool keeps_value(const yk_jam_body *body, const yk_symbol *symbol, const yk_node *scope)
{
    const yk_jam_variable *variable = yk_jam_variable_of(body, symbol);
    for (; scope; scope = scope->next)
        if (yk_node_uses(scope, symbol, YK_WRITES))
            return false;
    return symbol->kind == YK_SYMBOL_INDEX || !variable->varies || variable->is_recomputed;
}

bool yk_jam_may_recompute(const yk_jam_body *body, const yk_node *value, const yk_node *scope)
{
    YK_EACH_CHILD(child, value)
    if (!yk_jam_may_recompute(body, child, scope))
        return false;
    switch (value->kind) {
    case YK_NODE_NAME:
        return keeps_value(body, value->symbol, scope);
    case YK_NODE_BINARY:
        return !may_trap(body, value);
    case YK_NODE_ELEMENT:
        return value->use == YK_POINTS;
    case YK_NODE_INTEGER:
    case YK_NODE_CAST:
    case YK_NODE_ADDRESS:
    case YK_NODE_CONDITIONAL:
        return true;
    default:
        return false;
    }
}
