/* Iterations are independent, but a compiler that is told so believes it of all memory, of which it
 * then gives the lanes of a vector one copy. It may also move a store that it has grouped with its
 * neighbour in memory past another access of the same iteration. So a body runs in lockstep only if
 * - it accesses the arrays that it writes at the last index plus a uniform offset, and
 * - all its other stores have uniform addresses. gcc keeps those in registers, or else leaves the
 *   loop scalar.
 * A value is uniform if it is the same for all iterations of a row. */
#include "analysis/traits.h"

#include "analysis/lexer.h"
#include "model/kernel.h"

/* Bounds the walks through definitions. */
enum {
    MOST_STEPS = 100000,
    DEEPEST_CALL = 8
};

enum {
    LARGE_ARRAY = 16384 /* elements */
};

typedef struct counter {
    const yk_symbol *symbol;
    const struct counter *outer;
} counter;

typedef struct search {
    const yk_kernel *kernel;
    const yk_syntax *syntax;
    const counter *counters; /* of the enclosing loops, if they are uniform */
    int steps_left, calls;
    bool stores_indirectly, computes_pointers;
} search;

/* NOLINTBEGIN(bugprone-macro-parentheses): `node` is a declarator */
#define EACH_NODE(node, syntax)                                                                \
    for (const yk_node *node = (syntax)->nodes; node < (syntax)->nodes + (syntax)->node_count; \
         node++)
/* NOLINTEND(bugprone-macro-parentheses) */

static bool calls_one_of(const yk_node *node, const char *names)
{
    const yk_symbol *function = node->kind == YK_NODE_CALL ? node->child->symbol : NULL;
    return function &&
           yk_lexeme_is_in(&(yk_lexeme){.text = function->name, .length = function->length}, names);
}

/* ---- Uniform values ---- */

/* A variable's initialiser, if nothing changes the variable; else NULL. */
static const yk_node *lasting_value(const search *search, const yk_symbol *variable)
{
    if (variable->kind != YK_SYMBOL_LOCAL && variable->kind != YK_SYMBOL_STATIC)
        return NULL;
    if (variable->type.is_const)
        return variable->definition;
    if (variable->escapes || variable->type.is_array)
        return NULL;
    EACH_NODE(node, search->syntax)
    if (yk_node_names(node, variable) && node->use != YK_READS)
        return NULL;
    return variable->definition;
}

static bool is_uniform(search *search, const yk_node *value);

static bool name_is_uniform(search *search, const yk_symbol *symbol)
{
    if (symbol->kind == YK_SYMBOL_INDEX)
        return symbol->position < search->kernel->rank - 1;
    if (symbol->kind == YK_SYMBOL_PARAM)
        return search->kernel->params[symbol->position].kind == YK_PARAM_VALUE;
    for (const counter *each = search->counters; each; each = each->outer)
        if (each->symbol == symbol)
            return true;
    const yk_node *value = lasting_value(search, symbol);
    return symbol->kind == YK_SYMBOL_ENUMERATOR || symbol->kind == YK_SYMBOL_FUNCTION ||
           symbol->kind == YK_SYMBOL_STANDARD || (value && is_uniform(search, value));
}

static bool is_uniform(search *search, const yk_node *value)
{
    if (--search->steps_left < 0 || value->kind == YK_NODE_ASSIGN || value->kind >= YK_NODE_BLOCK)
        return false;
    if (value->kind == YK_NODE_NAME)
        return name_is_uniform(search, value->symbol);
    YK_EACH_CHILD(child, value)
    if (!is_uniform(search, child))
        return false;
    return true;
}

/* Whether it is the last index plus a uniform offset. */
static bool follows_row(search *search, const yk_node *value)
{
    if (--search->steps_left < 0)
        return false;
    if (value->kind == YK_NODE_NAME && value->symbol->kind == YK_SYMBOL_INDEX)
        return value->symbol->position == search->kernel->rank - 1;
    if (value->kind == YK_NODE_NAME) {
        const yk_node *definition = lasting_value(search, value->symbol);
        return definition && follows_row(search, definition);
    }
    if (value->kind == YK_NODE_CAST)
        return follows_row(search, value->child);
    if (value->kind != YK_NODE_BINARY ||
        (value->operation != YK_OP_ADD && value->operation != YK_OP_SUBTRACT))
        return false;
    const yk_node *left = value->child, *right = left->next;
    if (value->operation == YK_OP_ADD && is_uniform(search, left))
        return follows_row(search, right);
    return follows_row(search, left) && is_uniform(search, right);
}

/* The variable that a `for` starts at a uniform value and only moves by uniform steps, or NULL. */
static const yk_symbol *counter_of(search *search, const yk_node *block)
{
    const yk_node *start = block->child, *loop = start ? start->next : NULL;
    if (block->kind != YK_NODE_BLOCK || !loop || loop->kind != YK_NODE_LOOP || loop->next)
        return NULL;
    const yk_node *condition = loop->child, *step = condition->next;
    if (step->kind != YK_NODE_ASSIGN || step->child->kind != YK_NODE_NAME)
        return NULL;
    const yk_symbol *symbol = step->child->symbol;
    if (start->kind == YK_NODE_BLOCK && start->child && !start->child->next)
        start = start->child;
    const yk_node *first = NULL;
    if (start->kind == YK_NODE_DECLARATION && start->symbol == symbol)
        first = start->child;
    else if (start->kind == YK_NODE_ASSIGN && start->operation == YK_OP_NONE &&
             yk_node_names(start->child, symbol))
        first = start->child->next;
    const bool is_steady = first && !symbol->escapes && is_uniform(search, first) &&
                           is_uniform(search, step->child->next) &&
                           !yk_node_uses(condition, symbol, YK_WRITES) &&
                           !yk_node_uses(step->next, symbol, YK_WRITES);
    return is_steady ? symbol : NULL;
}

/* ---- Lockstep ---- */

/* Whether it is a variable, or a member or an element of one at uniform subscripts. */
static bool is_uniform_place(search *search, const yk_node *place)
{
    for (; place->kind == YK_NODE_SUBSCRIPT || place->kind == YK_NODE_MEMBER; place = place->child)
        if (place->kind == YK_NODE_SUBSCRIPT && !is_uniform(search, place->child->next))
            return false;
    return place->kind == YK_NODE_NAME;
}

static bool element_allows_lockstep(search *search, const yk_node *element)
{
    const yk_param *param = &search->kernel->params[element->symbol->position];
    if (yk_param_has_atomic_mark(param))
        return false;
    if (!yk_param_writes(param))
        return true;
    YK_EACH_CHILD(index, element)
    if (!(index->next ? is_uniform(search, index) : follows_row(search, index)))
        return false;
    return element->use <= YK_UPDATES;
}

/* Whether a shared function is given a pointer that is no name and no address. */
static bool passes_computed_pointer(const yk_node *call)
{
    const yk_symbol *function = call->child->symbol;
    if (!function || function->kind != YK_SYMBOL_FUNCTION || !function->definition)
        return false;
    const yk_node *argument = call->child->next;
    for (const yk_node *declared = function->definition->child->next; declared && argument;
         declared = declared->next, argument = argument->next) {
        const yk_symbol *param = declared->symbol;
        if ((function->overload || !param || param->type.is_pointer || param->type.is_array) &&
            argument->kind != YK_NODE_NAME && argument->kind != YK_NODE_ADDRESS)
            return true;
    }
    return false;
}

static bool may_be_pointer(const yk_symbol *symbol)
{
    return symbol && (symbol->type.is_pointer || symbol->type.is_auto);
}

static bool node_allows_lockstep(search *search, const yk_node *node)
{
    switch (node->kind) {
    case YK_NODE_ELEMENT:
        return element_allows_lockstep(search, node);
    case YK_NODE_ASSIGN:
        if (node->child->kind == YK_NODE_ELEMENT)
            return true;
        search->stores_indirectly |= node->child->kind != YK_NODE_NAME;
        search->computes_pointers |= may_be_pointer(node->child->symbol);
        return is_uniform_place(search, node->child);
    case YK_NODE_DECLARATION:
        search->computes_pointers |= node->child && may_be_pointer(node->symbol);
        return !node->symbol || !node->symbol->type.is_reference || node->symbol->type.is_const;
    case YK_NODE_MEMBER:
        search->computes_pointers |= may_be_pointer(node->symbol);
        return true;
    case YK_NODE_ADDRESS:
        search->computes_pointers |=
            node->child->kind != YK_NODE_ELEMENT && !is_uniform_place(search, node->child);
        return true;
    case YK_NODE_CALL:
        search->computes_pointers |= passes_computed_pointer(node);
        YK_EACH_CHILD(argument, node)
        if (argument->use == YK_TOUCHES && argument->kind != YK_NODE_ELEMENT &&
            !is_uniform_place(search, argument))
            return false;
        return !calls_one_of(node, "memcpy memmove memset __builtin_memcpy");
    default:
        return node->kind != YK_NODE_OPAQUE;
    }
}

static bool allows_lockstep(search *search, const yk_node *node);

static bool function_allows_lockstep(search *search, const yk_symbol *function)
{
    bool allows = ++search->calls <= DEEPEST_CALL;
    for (; allows && function; function = function->overload)
        allows = !function->definition || allows_lockstep(search, function->definition);
    search->calls--;
    return allows;
}

static bool allows_lockstep(search *search, const yk_node *node)
{
    const counter *const outer = search->counters;
    const counter own = {counter_of(search, node), outer};
    search->counters = &own;
    bool allows = --search->steps_left > 0 && node_allows_lockstep(search, node);
    if (allows && node->kind == YK_NODE_NAME && node->symbol->kind == YK_SYMBOL_FUNCTION)
        allows = function_allows_lockstep(search, node->symbol);
    YK_EACH_CHILD(child, node)
    allows = allows && allows_lockstep(search, child);
    search->counters = outer;
    return allows;
}

/* The reductions' expressions come after them. Those are opaque, and only call a shared function.
 */
static int count_shared_declarations(const yk_kernel *kernel, const yk_syntax *syntax)
{
    int count = 0;
    YK_EACH_CHILD(declaration, syntax->shared)
    count++;
    for (int index = 0; index < kernel->param_count; index++)
        count -= yk_param_reduces(&kernel->params[index]);
    return count;
}

static bool shared_blocks_allow_lockstep(search *search)
{
    int left = count_shared_declarations(search->kernel, search->syntax);
    bool allows = true;
    YK_EACH_CHILD(declaration, search->syntax->shared)
    {
        if (left-- > 0) {
            allows = allows && allows_lockstep(search, declaration);
            continue;
        }
        YK_EACH_CHILD(name, declaration)
        if (name->kind == YK_NODE_NAME && name->symbol->kind == YK_SYMBOL_FUNCTION)
            allows = allows && function_allows_lockstep(search, name->symbol);
    }
    return allows;
}

/* ---- Variables in memory ---- */

static bool is_literal(const yk_node *value)
{
    if (value->kind == YK_NODE_NAME || value->kind == YK_NODE_ELEMENT)
        return value->symbol->kind == YK_SYMBOL_ENUMERATOR;
    YK_EACH_CHILD(child, value)
    if (!is_literal(child))
        return false;
    return true;
}

static bool may_need_memory(const yk_node *node)
{
    const yk_symbol *declared = node->kind == YK_NODE_DECLARATION ? node->symbol : NULL;
    if (declared && declared->type.is_array)
        return !declared->type.is_const || !node->child || !is_literal(node->child);
    if (declared)
        return declared->type.is_reference;
    if (node->kind == YK_NODE_NAME)
        return node->symbol->kind == YK_SYMBOL_LOCAL && node->use >= YK_TOUCHES;
    if (node->kind == YK_NODE_LIST)
        return false;
    YK_EACH_CHILD(child, node)
    if (child->kind == YK_NODE_LIST)
        return true;
    /* The functions are those of C++ that take references. */
    return node->kind == YK_NODE_MEMBER || calls_one_of(node, "min max clamp minmax swap") ||
           (node->kind != YK_NODE_ELEMENT && node->use >= YK_TOUCHES);
}

static bool declares_large_array(const yk_node *node)
{
    const yk_symbol *symbol = node->kind == YK_NODE_DECLARATION ? node->symbol : NULL;
    return symbol && symbol->kind == YK_SYMBOL_LOCAL && symbol->type.elements > LARGE_ARRAY &&
           !symbol->type.is_sized_by_list;
}

/* ---- Interleaved stores ---- */

static bool is_same(const yk_node *one, const yk_node *other)
{
    if (one->kind != other->kind || one->operation != other->operation ||
        one->symbol != other->symbol ||
        (one->kind == YK_NODE_INTEGER && one->number != other->number))
        return false;
    for (one = one->child, other = other->child; one && other; one = one->next, other = other->next)
        if (!is_same(one, other))
            return false;
    return one == other;
}

static const yk_node *last_child(const yk_node *node)
{
    for (node = node->child; node->next;)
        node = node->next;
    return node;
}

static bool may_store_real(const yk_kernel *kernel, const yk_node *node)
{
    if (node->kind != YK_NODE_ELEMENT || node->use == YK_READS || !node->child)
        return false;
    const yk_param *param = &kernel->params[node->symbol->position];
    return param->kind != YK_PARAM_IN && yk_type_is_real(param->type);
}

/* Whether it may store to neighbours in memory, such as the parts of a complex number. */
static bool interleaves(const yk_kernel *kernel, const yk_syntax *syntax)
{
    bool may_unroll = false;
    EACH_NODE(node, syntax)
    may_unroll |= node->kind == YK_NODE_LOOP && yk_node_names_kind(node->child, YK_SYMBOL_LOCAL) &&
                  !yk_node_names_kind(node->child, YK_SYMBOL_PARAM);
    EACH_NODE(one, syntax)
    {
        if (one->kind == YK_NODE_SUBSCRIPT && one->use & YK_WRITES)
            return true;
        if (!may_store_real(kernel, one))
            continue;
        if (one->use >= YK_TOUCHES ||
            (may_unroll && yk_node_names_kind(last_child(one), YK_SYMBOL_LOCAL)))
            return true;
        for (const yk_node *other = syntax->nodes; other < one; other++)
            if (may_store_real(kernel, other) && other->symbol == one->symbol &&
                !is_same(last_child(one), last_child(other)))
                return true;
    }
    return false;
}

/* Its parts are stored side by side. */
static bool stores_compound(const yk_kernel *kernel)
{
    for (const yk_param *param = kernel->params; param < kernel->params + kernel->param_count;
         param++)
        if (yk_type_is_compound(param->type) && param->kind != YK_PARAM_IN &&
            param->kind != YK_PARAM_VALUE)
            return true;
    return false;
}

/* A constructor or an operator in C++ may keep the address of what it is given. */
static bool may_have_class(const yk_kernel *kernel, const yk_syntax *syntax,
                           const yk_outside *outside)
{
    bool is_unknown = outside->used;
    int left = count_shared_declarations(kernel, syntax);
    YK_EACH_CHILD(declaration, syntax->shared)
    is_unknown |= left-- > 0 && declaration->kind == YK_NODE_OPAQUE;
    return kernel->overloaded_math && is_unknown;
}

yk_body_traits yk_body_traits_of(const yk_kernel_info *info, const yk_syntax *syntax,
                                 const yk_outside *outside)
{
    const yk_kernel *kernel = &info->source;
    yk_body_traits traits = {.pointed_at =
                                 may_have_class(kernel, syntax, outside) ? YK_ALL_POINTED_AT : 0};
    bool needs_memory = false, subtracts = outside->used || info->uses_complex, fuses = false;
    EACH_NODE(node, syntax)
    {
        if (node->kind == YK_NODE_ELEMENT && node->use >= YK_TOUCHES)
            traits.pointed_at |= (uint64_t)1 << node->symbol->position;
        if (node->kind == YK_NODE_NAME && node->use >= YK_TOUCHES &&
            node->symbol->type.is_reference)
            traits.pointed_at = YK_ALL_POINTED_AT;
        traits.has_large_array |= declares_large_array(node);
        needs_memory |= may_need_memory(node) ||
                        (node->kind == YK_NODE_ELEMENT &&
                         yk_type_is_compound(kernel->params[node->symbol->position].type));
        subtracts |= node->operation == YK_OP_SUBTRACT;
        fuses |= calls_one_of(node, "fma fmaf");
    }
    search search = {.kernel = kernel, .syntax = syntax, .steps_left = MOST_STEPS};
    if (!outside->used && !traits.has_large_array && !stores_compound(kernel) &&
        allows_lockstep(&search, syntax->body) && shared_blocks_allow_lockstep(&search) &&
        !(search.stores_indirectly && search.computes_pointers))
        traits.of_launches = YK_LAUNCH_LOCKSTEP | (needs_memory ? 0 : YK_LAUNCH_IN_REGISTERS);
    else if (subtracts && !fuses && (stores_compound(kernel) || interleaves(kernel, syntax)))
        traits.of_launches = YK_LAUNCH_INTERLEAVED;
    return traits;
}
