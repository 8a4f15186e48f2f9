#include "analysis/outside.h"

#include "analysis/lexer.h"
#include "base/status.h"

#include <stdlib.h>

typedef struct search {
    const yk_syntax *syntax;
    bool *followed; /* for each symbol */
    yk_outside *found;
} search;

static void keep_first(const yk_symbol **first, const yk_symbol *symbol)
{
    *first = *first ? *first : symbol;
}

static bool is_variable(const yk_symbol *symbol)
{
    return symbol->kind == YK_SYMBOL_STATIC &&
           (!symbol->type.is_const || symbol->type.is_reference || !symbol->definition);
}

static bool is_outside(const yk_symbol *symbol)
{
    return symbol->kind >= YK_SYMBOL_UNSURE || is_variable(symbol) ||
           (symbol->kind == YK_SYMBOL_FUNCTION && !symbol->definition);
}

/* The variable in a[i].x or *p, or NULL. */
static const yk_symbol *variable_of(const yk_node *target)
{
    while (target->kind == YK_NODE_SUBSCRIPT || target->kind == YK_NODE_MEMBER ||
           target->kind == YK_NODE_CAST || target->kind == YK_NODE_BINARY)
        target = target->child;
    return target->kind == YK_NODE_NAME ? target->symbol : NULL;
}

static void visit_call(const search *search, const yk_node *function)
{
    const yk_symbol *symbol = function->symbol;
    if (!symbol)
        return;
    const yk_lexeme name = {.text = symbol->name, .length = symbol->length};
    const bool draws = symbol->kind != YK_SYMBOL_FUNCTION &&
                       yk_lexeme_is_in(&name, "rand random drand48 lrand48 mrand48");
    if (draws)
        keep_first(&search->found->changed, symbol);
    if (draws || is_outside(symbol)) {
        keep_first(&search->found->used, symbol);
        keep_first(&search->found->exposed, symbol);
    }
}

static void visit(const search *search, const yk_node *node);

static void visit_name(const search *search, const yk_symbol *symbol)
{
    if (is_outside(symbol))
        keep_first(&search->found->used, symbol);
    if (symbol->kind != YK_SYMBOL_FUNCTION && symbol->kind != YK_SYMBOL_STATIC)
        return;
    for (; symbol && !search->followed[symbol - search->syntax->symbols];
         symbol = symbol->overload) {
        search->followed[symbol - search->syntax->symbols] = true;
        if (symbol->definition)
            visit(search, symbol->definition);
    }
}

/* Whether an operand that is an array may then be written under another name. */
static bool may_pass_address(const yk_node *node)
{
    const yk_symbol *set = node->kind == YK_NODE_ASSIGN ? node->child->symbol : node->symbol;
    if (node->kind == YK_NODE_ASSIGN || node->kind == YK_NODE_DECLARATION)
        return set && (set->type.is_pointer || set->type.is_reference || set->type.is_auto);
    return node->kind == YK_NODE_ADDRESS || node->kind == YK_NODE_CALL ||
           node->kind == YK_NODE_OPAQUE;
}

static void visit(const search *search, const yk_node *node)
{
    const yk_symbol *target = node->kind == YK_NODE_ASSIGN ? variable_of(node->child) : NULL;
    if (target && is_outside(target) && target->kind != YK_SYMBOL_UNSURE)
        keep_first(&search->found->changed, target);
    if (node->kind == YK_NODE_CALL)
        visit_call(search, node->child);
    if (node->symbol && node->kind == YK_NODE_NAME)
        visit_name(search, node->symbol);
    YK_EACH_CHILD(child, node)
    {
        const yk_symbol *passed = may_pass_address(node) ? variable_of(child) : NULL;
        if (passed && is_outside(passed))
            keep_first(&search->found->exposed, passed);
        visit(search, child);
    }
}

yk_status yk_outside_find(const yk_syntax *syntax, yk_outside *outside)
{
    *outside = (yk_outside){0};
    const search search = {syntax, calloc(syntax->symbol_count, sizeof(bool)), outside};
    if (!search.followed)
        return YK_OUT_OF_MEMORY();
    visit(&search, syntax->body);
    /* Such as a reduction's function, or an overloaded operator, which the body does not name. */
    YK_EACH_CHILD(declaration, syntax->shared)
    if (declaration->kind == YK_NODE_OPAQUE)
        visit(&search, declaration);
    free(search.followed);
    return YK_OK;
}
