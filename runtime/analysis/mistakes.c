#include "analysis/mistakes.h"

#include "base/status.h"
#include "model/token.h"

#include <string.h>

static yk_status check_breaks(const yk_node *node, bool may_break)
{
    if (node->kind == YK_NODE_BREAK && !may_break)
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "`break` cannot end its loop, whose iterations run in any order; end an "
                       "iteration with `continue`, or find the first index with a `min` reduction");
    YK_EACH_CHILD(child, node)
    YK_TRY(check_breaks(child,
                        may_break || node->kind == YK_NODE_LOOP || node->kind == YK_NODE_SWITCH));
    return YK_OK;
}

/* ---- Reductions. In a body, the name is a partial result of some of the iterations ---- */

typedef enum combination {
    SUM,
    LEAST,
    GREATEST,
    OWN
} combination;

typedef struct reduction {
    const yk_symbol *symbol;
    const char *name;
    combination combination;
    int assignments;
} reduction;

/* By the texts of YK_SUM_, YK_MIN_ and YK_MAX_. */
static combination combination_of(const char *text)
{
    if (strcmp(text, "(yk_a + yk_b)") == 0)
        return SUM;
    if (strstr(text, "(yk_b != yk_b)"))
        return strstr(text, "(yk_b < yk_a)") ? LEAST : GREATEST;
    return OWN;
}

static bool mentions(const yk_node *node, const reduction *own)
{
    return yk_node_uses(node, own->symbol, ~0U);
}

static const yk_node *without_casts(const yk_node *node)
{
    while (node->kind == YK_NODE_CAST)
        node = node->child;
    return node;
}

static bool calls(const yk_node *call, const char *stem)
{
    const yk_symbol *function = call->child->symbol;
    const int length = (int)strlen(stem);
    return function && function->kind == YK_SYMBOL_STANDARD && function->length - length <= 1 &&
           strncmp(function->name, stem, (size_t)length) == 0;
}

/* Which of the two values is kept if `condition` then has the result replaced; OWN if unclear. */
static combination replacement_keeps(const yk_node *condition, const reduction *own)
{
    if (condition->kind != YK_NODE_BINARY || condition->operation < YK_OP_LESS ||
        condition->operation > YK_OP_AT_LEAST)
        return OWN;
    const bool on_left = yk_node_names(condition->child, own->symbol);
    if (!on_left && !yk_node_names(condition->child->next, own->symbol))
        return OWN;
    return on_left == (condition->operation <= YK_OP_AT_MOST) ? GREATEST : LEAST;
}

static bool combines(const yk_node *value, const reduction *own);

static bool call_combines(const yk_node *call, const reduction *own)
{
    const yk_symbol *function = call->child->symbol;
    if (!function || function->kind != YK_SYMBOL_STANDARD ||
        strncmp(function->name, "__", 2) == 0 || /* <tgmath.h> */
        memmem(function->name, (size_t)function->length, "_yk_", 4))
        return true;
    if (own->combination == LEAST)
        return calls(call, "fmin") || calls(call, "min");
    if (own->combination == GREATEST)
        return calls(call, "fmax") || calls(call, "max");
    const yk_node *first = call->child->next;
    return calls(call, "fma") && first && first->next && first->next->next &&
           !mentions(first, own) && !mentions(first->next, own) && combines(first->next->next, own);
}

static bool choice_combines(const yk_node *condition, const reduction *own)
{
    const yk_node *then = condition->next, *otherwise = then->next;
    if (!mentions(condition, own))
        return combines(then, own) && combines(otherwise, own);
    const combination kept = replacement_keeps(condition, own);
    if (own->combination == SUM || kept == OWN)
        return own->combination != SUM;
    return mentions(kept == own->combination ? otherwise : then, own);
}

/* Whether `value` may be the old result, combined with something in the reduction's way. */
static bool combines(const yk_node *value, const reduction *own)
{
    value = without_casts(value);
    if (!mentions(value, own))
        return false;
    if (own->combination == OWN || value->kind == YK_NODE_NAME || value->kind == YK_NODE_BLOCK)
        return true;
    if (value->kind == YK_NODE_CALL)
        return call_combines(value, own);
    if (value->kind == YK_NODE_CONDITIONAL)
        return choice_combines(value->child, own);
    if (own->combination != SUM || value->kind != YK_NODE_BINARY)
        return false;
    const yk_node *left = value->child, *right = left->next;
    if (value->operation == YK_OP_ADD && !mentions(left, own))
        return combines(right, own);
    return (value->operation == YK_OP_ADD || value->operation == YK_OP_SUBTRACT) &&
           !mentions(right, own) && combines(left, own);
}

/* `guard` is the condition on the result that the assignment stands under, or NULL. */
static bool assignment_combines(const yk_node *assignment, const yk_node *guard,
                                const reduction *own)
{
    const yk_node *value = assignment->child->next;
    if (assignment->operation != YK_OP_NONE)
        return own->combination == OWN ||
               (own->combination == SUM && !mentions(value, own) &&
                (assignment->operation == YK_OP_ADD || assignment->operation == YK_OP_SUBTRACT));
    /* A flag, as in `found = 1`. */
    if (own->combination != SUM && own->assignments == 1 &&
        (value->kind == YK_NODE_INTEGER || value->kind == YK_NODE_EMPTY))
        return true;
    if (!guard || mentions(value, own))
        return combines(value, own);
    const combination kept = replacement_keeps(guard, own);
    return own->combination == OWN || kept == OWN || kept == own->combination;
}

static yk_status refuse_assignment(const reduction *own)
{
    if (own->combination == SUM)
        return YK_FAIL(YK_ERROR_ARGUMENT,
                       "it assigns to the sum '%s', which would then depend on the split; add to "
                       "it with `%s += x`, or store a value through an `out` parameter",
                       own->name, own->name);
    return YK_FAIL(YK_ERROR_ARGUMENT,
                   "it changes the reduction '%s' other than by its operation, so the result would "
                   "depend on the split; use YK_REDUCE(%s, x)",
                   own->name, own->name);
}

static yk_status refuse_read(const reduction *own)
{
    return YK_FAIL(YK_ERROR_ARGUMENT,
                   "it reads the reduction '%s', which holds only a partial result there; read "
                   "it in a later loop, as a `value`%s",
                   own->name,
                   own->combination == OWN ? ", and update it whole with YK_REDUCE" : "");
}

/* Whether a statement changes anything but the result and its own variables. */
static bool has_other_effect(const yk_node *node, const reduction *own)
{
    const yk_symbol *symbol = node->symbol;
    if (node->use & YK_WRITES && symbol != own->symbol &&
        (node->kind == YK_NODE_ELEMENT ||
         (node->kind == YK_NODE_NAME && symbol->kind == YK_SYMBOL_PARAM)))
        return true;
    YK_EACH_CHILD(child, node)
    if (has_other_effect(child, own))
        return true;
    return false;
}

static yk_status check_reduction(const yk_node *node, const yk_node *guard, bool is_statement,
                                 const reduction *own);

static yk_status check_comparison(const yk_node *branch, const reduction *own)
{
    const yk_node *then = branch->child->next;
    if (has_other_effect(then, own) || has_other_effect(then->next, own))
        return refuse_read(own);
    YK_TRY(check_reduction(then, branch->child, true, own));
    return check_reduction(then->next, branch, true, own);
}

/* Whether the statement may be the first half of a minimum or a maximum, as in
 * "if (x <= m) continue;" or "double larger = fmax(m, x);". */
static bool begins_update(const yk_node *statement, const reduction *own)
{
    const yk_node *first = statement->child;
    if (own->combination == SUM || !first)
        return false;
    if (statement->kind == YK_NODE_IF)
        return mentions(first, own) && !yk_node_uses(statement, own->symbol, YK_WRITES);
    return statement->kind == YK_NODE_BLOCK && first->kind == YK_NODE_DECLARATION && !first->next &&
           first->child && first->child->kind != YK_NODE_NAME && combines(first->child, own);
}

/* Whether a child's value is dropped. */
static bool drops(const yk_node *node, const yk_node *child, bool is_statement)
{
    if (node->kind == YK_NODE_BLOCK || (node->kind == YK_NODE_CAST && node->type.is_void))
        return true;
    if (child == node->child)
        return node->kind == YK_NODE_BINARY && node->operation == YK_OP_COMMA;
    if (node->kind == YK_NODE_BINARY)
        return is_statement && (node->operation <= YK_OP_AND || node->operation == YK_OP_COMMA);
    return node->kind == YK_NODE_IF || node->kind == YK_NODE_LOOP || node->kind == YK_NODE_SWITCH ||
           (node->kind == YK_NODE_CONDITIONAL && is_statement);
}

static yk_status check_reduction(const yk_node *node, const yk_node *guard, bool is_statement,
                                 const reduction *own)
{
    if (node->kind == YK_NODE_ASSIGN && yk_node_names(node->child, own->symbol)) {
        if (!assignment_combines(node, guard, own))
            return refuse_assignment(own);
        return is_statement ? YK_OK : refuse_read(own);
    }
    if (yk_node_names(node, own->symbol))
        return node->use == YK_READS && !is_statement ? refuse_read(own) : YK_OK;
    if (node->kind == YK_NODE_IF && own->combination != SUM && mentions(node->child, own))
        return check_comparison(node, own);
    YK_EACH_CHILD(child, node)
    {
        const bool begins = node->kind == YK_NODE_BLOCK && begins_update(child, own);
        if (!begins || child->kind == YK_NODE_IF)
            YK_TRY(check_reduction(child, guard, drops(node, child, is_statement), own));
        guard = begins ? child : guard;
    }
    return YK_OK;
}

static reduction reduction_of(const yk_param *param, const yk_symbol *symbol,
                              const yk_syntax *syntax)
{
    reduction made = {symbol, param->name, combination_of(yk_reduction_text(param)), 0};
    for (const yk_node *node = syntax->nodes; node < syntax->nodes + syntax->node_count; node++)
        made.assignments += yk_node_names(node, symbol) && node->use != YK_READS;
    return made;
}

/* ---- Arrays ---- */

/* It compiles if the program has an array of the parameter's name. */
static yk_status check_brackets(const yk_param *param, const yk_syntax *syntax)
{
    for (const yk_node *node = syntax->nodes; node < syntax->nodes + syntax->node_count; node++) {
        const yk_node *array = node->kind == YK_NODE_SUBSCRIPT ? node->child : NULL;
        if (array && array->kind == YK_NODE_NAME && array->symbol->kind == YK_SYMBOL_OUTSIDE &&
            yk_symbol_is(array->symbol, param->name))
            return YK_FAIL(YK_ERROR_ARGUMENT,
                           "%s[...] in its body is the program's array, not the parameter; write "
                           "YK_AT(%s, indices...)",
                           param->name, param->name);
    }
    return YK_OK;
}

yk_status yk_find_mistakes(const yk_kernel_info *info, const yk_syntax *syntax)
{
    const yk_kernel *kernel = &info->source;
    if (yk_tokens_occur(info->body, "return"))
        return YK_FAIL(YK_ERROR_ARGUMENT, "`return` in its body would skip other iterations; "
                                          "end an iteration with `continue`");
    YK_TRY(check_breaks(syntax->body, false));
    for (int index = 0; index < kernel->param_count; index++) {
        const yk_param *param = &kernel->params[index];
        if (param->kind == YK_PARAM_REDUCTION) {
            const reduction own =
                reduction_of(param, &syntax->symbols[kernel->rank + index], syntax);
            YK_TRY(check_reduction(syntax->body, NULL, true, &own));
        } else {
            YK_TRY(check_brackets(param, syntax));
        }
    }
    return YK_OK;
}
