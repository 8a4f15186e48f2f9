/* The interpreter's expressions. */
#include "analysis/interpreter.h"

#include "base/numbers.h"
#include "model/kernel.h"

enum {
    DEEPEST = 150 /* of nodes being evaluated, through all calls */
};

static const yk_abstract unknown = {.kind = YK_ABSTRACT_UNKNOWN};

/* ---- Arithmetic ---- */

/* A pointer to somewhere in the same array. */
static yk_abstract lose_offset(yk_abstract value)
{
    if (value.kind != YK_ABSTRACT_POINTER)
        return unknown;
    value.unknown_axes |= 1U << (value.rank - 1);
    return value;
}

static yk_abstract convert(yk_abstract value, yk_c_type type)
{
    if (type.is_void)
        return lose_offset(value);
    if (type.is_auto || (type.is_pointer && value.kind != YK_ABSTRACT_INTEGER))
        return value;
    value.is_unsigned = type.is_unsigned && type.bits >= 32;
    if (value.kind != YK_ABSTRACT_INTEGER || type.bits == 0 || type.is_array)
        return unknown;
    if (!yk_abstract_is_constant(&value))
        return type.bits >= 32 ? value : unknown;
    const int64_t number = value.at[0].constant;
    const int64_t limit =
        type.bits == 64 ? INT64_MAX : (int64_t)1 << (type.bits - !type.is_unsigned);
    return number < limit && number >= (type.is_unsigned ? 0 : -limit) ? value : unknown;
}

static yk_abstract add(yk_abstract sum, const yk_abstract *term, int64_t scale)
{
    if (term->kind != YK_ABSTRACT_INTEGER ||
        (sum.kind != YK_ABSTRACT_INTEGER && sum.kind != YK_ABSTRACT_POINTER))
        return term->kind == YK_ABSTRACT_POINTER ? unknown : lose_offset(sum);
    const int axis = sum.kind == YK_ABSTRACT_POINTER ? sum.rank - 1 : 0;
    return yk_form_add(&sum.at[axis], &term->at[0], scale) ? sum : unknown;
}

static yk_abstract compare(yk_operator operation, const yk_abstract *left, const yk_abstract *right)
{
    const yk_abstract difference = add(*left, right, -1);
    if (!yk_abstract_is_constant(&difference))
        return unknown;
    const int64_t sign = difference.at[0].constant;
    const bool results[] = {sign == 0, sign != 0, sign<0, sign <= 0, sign> 0, sign >= 0};
    return yk_abstract_integer(results[operation - YK_OP_EQUAL]);
}

static yk_abstract fold(yk_operator operation, int64_t left, int64_t right)
{
    const bool shifts = left >= 0 && right >= 0 && right < 31;
    const yk_abstract shifted = yk_abstract_integer(left);
    switch (operation) {
    case YK_OP_BIT_OR:
        return yk_abstract_integer(left | right);
    case YK_OP_BIT_XOR:
        return yk_abstract_integer(left ^ right);
    case YK_OP_BIT_AND:
        return yk_abstract_integer(left & right);
    case YK_OP_LEFT:
        return shifts ? add(yk_abstract_integer(0), &shifted, (int64_t)1 << right) : unknown;
    case YK_OP_RIGHT:
        return shifts ? yk_abstract_integer(left >> right) : unknown;
    case YK_OP_DIVIDE:
        return right > 0 ? yk_abstract_integer(left / right) : unknown;
    default:
        return right > 0 ? yk_abstract_integer(left % right) : unknown;
    }
}

static yk_abstract operate_exactly(yk_operator operation, const yk_abstract *left,
                                   const yk_abstract *right)
{
    const bool fixed_left = yk_abstract_is_constant(left),
               fixed_right = yk_abstract_is_constant(right);
    if (operation == YK_OP_NONE || operation == YK_OP_COMMA)
        return *right;
    if (operation == YK_OP_ADD && right->kind == YK_ABSTRACT_POINTER)
        return add(*right, left, 1);
    if (operation == YK_OP_ADD || operation == YK_OP_SUBTRACT)
        return add(*left, right, operation == YK_OP_ADD ? 1 : -1);
    if (operation >= YK_OP_EQUAL && operation <= YK_OP_AT_LEAST)
        return compare(operation, left, right);
    if (operation == YK_OP_MULTIPLY && (fixed_left || fixed_right))
        return add(yk_abstract_integer(0), fixed_left ? right : left,
                   (fixed_left ? left : right)->at[0].constant);
    return fixed_left && fixed_right ? fold(operation, left->at[0].constant, right->at[0].constant)
                                     : unknown;
}

static bool may_wrap(const yk_abstract *value)
{
    return yk_abstract_is_constant(value) && (uint64_t)value->at[0].constant > UINT32_MAX;
}

static yk_abstract operate(yk_operator operation, const yk_abstract *left, const yk_abstract *right)
{
    yk_abstract result = operate_exactly(operation, left, right);
    if (operation == YK_OP_NONE || operation == YK_OP_COMMA || result.kind != YK_ABSTRACT_INTEGER ||
        (!left->is_unsigned && !right->is_unsigned))
        return result;
    result.is_unsigned = operation < YK_OP_EQUAL || operation > YK_OP_AT_LEAST;
    const bool compares_unknowns = !result.is_unsigned && !yk_abstract_is_constant(left);
    return may_wrap(left) || may_wrap(right) || may_wrap(&result) || compares_unknowns ? unknown
                                                                                       : result;
}

static yk_abstract evaluate_logic(yk_interpreter *self, const yk_node *node)
{
    const bool is_or = node->operation == YK_OP_OR;
    const yk_node *second = node->child->next;
    const yk_abstract left = yk_evaluate(self, node->child);
    if (yk_abstract_is_constant(&left) && (left.at[0].constant != 0) == is_or)
        return yk_abstract_integer(is_or);
    const yk_abstract right = yk_branch(self, &left, is_or ? NULL : second, is_or ? second : NULL);
    return yk_abstract_is_constant(&right) ? yk_abstract_integer(right.at[0].constant != 0)
                                           : unknown;
}

/* ---- Variables and elements ---- */

void yk_set_variable(yk_interpreter *self, const yk_symbol *variable, yk_abstract value)
{
    if (variable->kind == YK_SYMBOL_LOCAL)
        self->values[variable - self->syntax->symbols] =
            variable->escapes ? unknown : convert(value, variable->type);
}

static yk_abstract value_of_initialiser(yk_interpreter *self, const yk_node *node, yk_c_type type)
{
    type.is_array = false;
    if (node->kind == YK_NODE_LIST)
        return type.bits > 0 ? (yk_abstract){.kind = YK_ABSTRACT_TABLE, .list = node} : unknown;
    return convert(yk_evaluate(self, node), type);
}

/* Whether an initialiser means the same wherever it is evaluated. */
static bool is_literal(const yk_node *node)
{
    YK_EACH_CHILD(child, node)
    if (!is_literal(child))
        return false;
    return node->kind == YK_NODE_INTEGER || node->kind == YK_NODE_LIST ||
           node->kind == YK_NODE_BINARY;
}

static yk_abstract evaluate_name(yk_interpreter *self, const yk_symbol *symbol)
{
    const bool is_constant =
        symbol->type.is_const && symbol->definition &&
        (symbol->kind == YK_SYMBOL_STATIC || symbol->kind == YK_SYMBOL_ENUMERATOR ||
         (symbol->type.is_array && is_literal(symbol->definition)));
    if (is_constant)
        return value_of_initialiser(self, symbol->definition, symbol->type);
    return self->values[symbol - self->syntax->symbols];
}

static yk_abstract look_up(yk_interpreter *self, const yk_abstract *table, const yk_abstract *index)
{
    int64_t position = yk_abstract_is_constant(index) ? index->at[0].constant : -1;
    YK_EACH_CHILD(entry, table->list)
    if (position-- == 0)
        return value_of_initialiser(self, entry, (yk_c_type){.bits = 64});
    return unknown;
}

static yk_abstract address_of_element(yk_interpreter *self, const yk_node *element)
{
    yk_abstract address = {.kind = YK_ABSTRACT_POINTER,
                           .is_in_part = element->is_in_part,
                           .param = element->symbol->position};
    YK_EACH_CHILD(child, element)
    {
        const yk_abstract index = yk_evaluate(self, child);
        if (address.rank == YK_MAX_AXES)
            return unknown;
        address.unknown_axes |= (unsigned)(index.kind != YK_ABSTRACT_INTEGER) << address.rank;
        address.at[address.rank++] = index.at[0];
    }
    return address.rank > 0 ? address : unknown;
}

/* Evaluates the operands of an expression that can be assigned to. Gives the element's address, or
 * else the expression's value. */
static yk_abstract locate(yk_interpreter *self, const yk_node *node, yk_abstract *value)
{
    *value = unknown;
    if (node->kind == YK_NODE_ELEMENT)
        return address_of_element(self, node);
    if (node->kind != YK_NODE_SUBSCRIPT) {
        *value = yk_evaluate(self, node);
        return unknown;
    }
    const yk_abstract start = yk_evaluate(self, node->child);
    const yk_abstract index = yk_evaluate(self, node->child->next);
    if (start.kind == YK_ABSTRACT_TABLE)
        *value = look_up(self, &start, &index);
    return start.kind == YK_ABSTRACT_POINTER ? add(start, &index, 1) : unknown;
}

static void access(yk_interpreter *self, const yk_node *node, const yk_abstract *address)
{
    if (address->kind == YK_ABSTRACT_POINTER && node->use != YK_POINTS && !self->gave_up)
        self->on_access(self, address, node->use, node->kind != YK_NODE_ELEMENT);
}

static yk_abstract evaluate_assignment(yk_interpreter *self, const yk_node *node)
{
    const yk_node *target = node->child;
    const yk_abstract given = yk_evaluate(self, target->next);
    yk_abstract old;
    const yk_abstract address = locate(self, target, &old);
    access(self, target, &address);
    if (target->kind != YK_NODE_NAME)
        return unknown;
    yk_set_variable(self, target->symbol, operate(node->operation, &old, &given));
    return node->is_postfix ? old : evaluate_name(self, target->symbol);
}

/* ---- Calls ---- */

static yk_abstract call_standard(const yk_symbol *function, const yk_abstract *arguments, int count)
{
    for (int index = 0; index < count; index++)
        if (!yk_abstract_is_constant(&arguments[index]))
            return unknown;
    const int64_t first = arguments[0].at[0].constant, second = arguments[1].at[0].constant;
    if (count == 1 && (yk_symbol_is(function, "abs") || yk_symbol_is(function, "labs") ||
                       yk_symbol_is(function, "llabs")))
        return yk_abstract_integer(yk_max(first, -first));
    if (count == 2 && yk_symbol_is(function, "min"))
        return yk_abstract_integer(yk_min(first, second));
    if (count == 2 && yk_symbol_is(function, "max"))
        return yk_abstract_integer(yk_max(first, second));
    return unknown;
}

/* An argument may call the same function, so all are evaluated before any parameter is set. */
static void bind_arguments(yk_interpreter *self, const yk_node *argument, const yk_node *param)
{
    if (!argument && !param)
        return;
    const yk_abstract value = argument ? yk_evaluate(self, argument) : unknown;
    bind_arguments(self, argument ? argument->next : NULL, param ? param->next : NULL);
    if (param)
        yk_set_variable(self, param->symbol, value);
}

static yk_abstract evaluate_call(yk_interpreter *self, const yk_node *call)
{
    const yk_node *callee = call->child;
    const yk_symbol *function = callee->kind == YK_NODE_NAME ? callee->symbol : NULL;
    if (function && function->kind == YK_SYMBOL_FUNCTION && function->definition &&
        !function->overload) {
        bind_arguments(self, callee->next, function->definition->child->next);
        return convert(yk_execute_function(self, function->definition), function->type);
    }
    yk_abstract arguments[2] = {unknown, unknown};
    int count = 0;
    yk_evaluate(self, callee);
    for (const yk_node *argument = callee->next; argument; argument = argument->next) {
        const yk_abstract passed =
            lose_offset(arguments[count++ % 2] = yk_evaluate(self, argument));
        if (passed.kind == YK_ABSTRACT_POINTER && !self->gave_up)
            self->on_access(self, &passed, YK_TOUCHES, true);
    }
    return function && function->kind == YK_SYMBOL_STANDARD && count <= 2
               ? call_standard(function, arguments, count)
               : unknown;
}

/* ---- Any expression ---- */

static yk_abstract evaluate_binary(yk_interpreter *self, const yk_node *node)
{
    if (node->operation == YK_OP_OR || node->operation == YK_OP_AND)
        return evaluate_logic(self, node);
    const yk_abstract left = yk_evaluate(self, node->child);
    const yk_abstract right = yk_evaluate(self, node->child->next);
    return operate(node->operation, &left, &right);
}

static yk_abstract evaluate(yk_interpreter *self, const yk_node *node)
{
    yk_abstract value = unknown;
    switch (node->kind) {
    case YK_NODE_INTEGER:
        value = yk_abstract_integer(node->number);
        value.is_unsigned = node->type.is_unsigned;
        return value;
    case YK_NODE_NAME:
        return evaluate_name(self, node->symbol);
    case YK_NODE_BINARY:
        return evaluate_binary(self, node);
    case YK_NODE_ASSIGN:
        return evaluate_assignment(self, node);
    case YK_NODE_CALL:
        return evaluate_call(self, node);
    case YK_NODE_ADDRESS:
        return locate(self, node->child, &value);
    case YK_NODE_CAST:
        value = yk_evaluate(self, node->child);
        /* A pointer's new type may have another size. */
        return value.kind == YK_ABSTRACT_INTEGER ? convert(value, node->type) : lose_offset(value);
    case YK_NODE_CONDITIONAL:
    case YK_NODE_IF:
        value = yk_evaluate(self, node->child);
        return yk_branch(self, &value, node->child->next, node->child->next->next);
    case YK_NODE_MEMBER:
        value = yk_evaluate(self, node->child);
        /* Whatever `p->x` is used for, the element's old value counts. */
        if (value.kind == YK_ABSTRACT_POINTER && !self->gave_up)
            self->on_access(self, &value, YK_READS, true);
        return unknown;
    case YK_NODE_ELEMENT:
    case YK_NODE_SUBSCRIPT: {
        const yk_abstract address = locate(self, node, &value);
        access(self, node, &address);
        return value;
    }
    default:
        yk_execute(self, node);
        return unknown;
    }
}

yk_abstract yk_evaluate(yk_interpreter *self, const yk_node *expression)
{
    self->gave_up |= --self->steps_left < 0 || self->depth == DEEPEST;
    if (self->gave_up || !self->paths.exist)
        return unknown;
    self->depth++;
    const yk_abstract value = evaluate(self, expression);
    self->depth--;
    return value;
}
