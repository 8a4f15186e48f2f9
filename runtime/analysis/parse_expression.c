#include "analysis/parser.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *text, *assigning;
    int precedence;
} operators[YK_OP_COMMA] = {[YK_OP_NONE] = {"=", "=", 0},       [YK_OP_OR] = {"||", "=", 1},
                            [YK_OP_AND] = {"&&", "=", 2},       [YK_OP_BIT_OR] = {"|", "|=", 3},
                            [YK_OP_BIT_XOR] = {"^", "^=", 4},   [YK_OP_BIT_AND] = {"&", "&=", 5},
                            [YK_OP_EQUAL] = {"==", "=", 6},     [YK_OP_UNEQUAL] = {"!=", "=", 6},
                            [YK_OP_LESS] = {"<", "=", 7},       [YK_OP_AT_MOST] = {"<=", "=", 7},
                            [YK_OP_GREATER] = {">", "=", 7},    [YK_OP_AT_LEAST] = {">=", "=", 7},
                            [YK_OP_LEFT] = {"<<", "<<=", 8},    [YK_OP_RIGHT] = {">>", ">>=", 8},
                            [YK_OP_ADD] = {"+", "+=", 9},       [YK_OP_SUBTRACT] = {"-", "-=", 9},
                            [YK_OP_MULTIPLY] = {"*", "*=", 10}, [YK_OP_DIVIDE] = {"/", "/=", 10},
                            [YK_OP_REMAINDER] = {"%", "%=", 10}};

static yk_node *make_empty(yk_parser *parser)
{
    return yk_node_make(parser, YK_NODE_EMPTY, NULL, NULL);
}

static yk_node *make_binary(yk_parser *parser, yk_operator operation, yk_node *left, yk_node *right)
{
    yk_node *node = yk_node_make(parser, YK_NODE_BINARY, left, right);
    node->operation = operation;
    return node;
}

static yk_node *make_assignment(yk_parser *parser, yk_operator operation, yk_node *target,
                                yk_node *value)
{
    yk_node *node = make_binary(parser, operation, target, value);
    node->kind = YK_NODE_ASSIGN;
    yk_mark_use(target, operation == YK_OP_NONE ? YK_WRITES : YK_UPDATES);
    return node;
}

static yk_node *make_cast(yk_parser *parser, yk_c_type type, yk_node *operand)
{
    yk_node *node = yk_node_make(parser, YK_NODE_CAST, operand, NULL);
    node->type = type;
    if (type.is_reference)
        yk_mark_use(operand, YK_TOUCHES);
    return node;
}

/* Each operation of a chain makes the tree deeper, until its caller restores the depth. */
static bool deepen(yk_parser *parser)
{
    parser->failed |= ++parser->depth > YK_DEEPEST_NESTING;
    return !parser->failed;
}

/* ---- Names and elements ---- */

static yk_node *parse_name(yk_parser *parser)
{
    const yk_lexeme *name = parser->at++;
    yk_node *node = yk_node_make(parser, YK_NODE_NAME, NULL, NULL);
    node->own = yk_excerpt_since(parser, name);
    node->symbol = yk_look_up(parser, name);
    if (!node->symbol)
        node->symbol = yk_symbol_make(
            parser, name, yk_lexeme_is_standard(name) ? YK_SYMBOL_STANDARD : YK_SYMBOL_OUTSIDE);
    return node;
}

/* The parameter in "yk_at2 ( 17 , name_yk_layout ,", if that is at `ahead`. */
static yk_symbol *site_param(const yk_parser *parser, int ahead)
{
    static const char suffix[] = "_yk_layout";
    if (!yk_lexeme_is_in(yk_peek(parser, ahead), "yk_at1 yk_at2 yk_at3 yk_at4"))
        return NULL;
    const yk_lexeme *layout = yk_peek(parser, ahead + 4);
    yk_symbol *params = parser->syntax->symbols + parser->kernel->rank;
    for (yk_symbol *param = params; param < params + parser->kernel->param_count; param++)
        if (layout->length == param->length + (int)strlen(suffix) &&
            memcmp(layout->text, param->name, (size_t)param->length) == 0)
            return param;
    return NULL;
}

/* Reads up to the comma before the first index. */
static yk_node *begin_site(yk_parser *parser)
{
    yk_node *node = yk_node_make(parser, YK_NODE_ELEMENT, NULL, NULL);
    node->symbol = site_param(parser, 0);
    node->rank = (uint8_t)(parser->at->text[parser->at->length - 1] - '0');
    node->number = strtol(yk_peek(parser, 2)->text, NULL, 10);
    parser->at += 5;
    return node;
}

static yk_node *parse_site(yk_parser *parser, yk_element_use use)
{
    yk_node *node = begin_site(parser);
    node->use = use;
    for (yk_node **place = &node->child; yk_accept(parser, ",");)
        place = yk_append(place, yk_parse_operand(parser));
    yk_expect(parser, ")");
    return node;
}

yk_node *yk_parse_opaque(yk_parser *parser, const yk_lexeme *end)
{
    static const char keywords[] = "_Generic and or not using break case continue default do else "
                                   "false for if return sizeof static_cast switch true "
                                   "while";
    yk_node *opaque = yk_node_make(parser, YK_NODE_OPAQUE, NULL, NULL), **place = &opaque->child;
    const yk_lexeme *start = parser->at;
    for (bool has_loop = false; parser->at < end;) {
        const yk_lexeme *next = parser->at;
        has_loop |= yk_lexeme_is_in(next, "for while do switch");
        if (!has_loop && yk_lexeme_is(next, "break"))
            place = yk_append(place, yk_node_make(parser, YK_NODE_BREAK, NULL, NULL));
        if (next->kind != YK_LEXEME_WORD ||
            (next > start && yk_lexeme_is_in(next - 1, ". ->") && !yk_lexeme_is(next + 1, "(")) ||
            yk_lexeme_is_in(next, keywords) || yk_is_type_name(parser, next)) {
            parser->at++;
            continue;
        }
        yk_node *node = site_param(parser, 0) ? begin_site(parser) : parse_name(parser);
        if (node->symbol->kind == YK_SYMBOL_OUTSIDE) {
            node->symbol->kind = YK_SYMBOL_UNSURE;
            node->symbol->previous = parser->scope;
            parser->scope = node->symbol;
        }
        yk_mark_use(node, YK_TOUCHES);
        place = yk_append(place, node);
    }
    return opaque;
}

/* ---- Operands ---- */

static yk_node *parse_literal(yk_parser *parser)
{
    const yk_lexeme *literal = parser->at++;
    while (*literal->text == '"' && *yk_peek(parser, 0)->text == '"')
        parser->at++;
    char *end = NULL;
    const unsigned long long number = strtoull(literal->text, &end, 0);
    const bool is_integer = end + strspn(end, "uUlL") == literal->text + literal->length;
    if (!is_integer || number > INT64_MAX) {
        yk_node *other = make_empty(parser);
        other->type.is_real =
            !strchr("'\"", literal->end[-1]) && memchr(literal->text, '.', (size_t)literal->length);
        return other;
    }
    yk_node *node = yk_integer_make(parser, (int64_t)number);
    node->type.is_unsigned = strcspn(end, "uU") < strspn(end, "uUlL");
    return node;
}

/* After its "{". A designator makes the positions unknown, so the list is then a plain block. */
static yk_node *parse_list(yk_parser *parser)
{
    yk_node *list = yk_node_make(parser, YK_NODE_LIST, NULL, NULL);
    for (yk_node **place = &list->child; yk_before(parser, "}"); yk_accept(parser, ",")) {
        while (yk_lexeme_is_in(yk_peek(parser, 0), ". [ =")) {
            list->kind = YK_NODE_BLOCK;
            if (yk_accept(parser, "="))
                break;
            yk_accept(parser, ".");
            parser->at = yk_lexeme_skip(parser->at);
        }
        place = yk_append(place, yk_parse_operand(parser));
    }
    return list;
}

static yk_node *parse_parenthesised(yk_parser *parser)
{
    yk_expect(parser, "(");
    yk_node *node = yk_accept(parser, "{") ? yk_parse_block(parser) : yk_parse_expression(parser);
    yk_expect(parser, ")");
    return node;
}

/* C++'s static_cast<T>(x), T(x) and T{x}. */
static yk_node *parse_conversion(yk_parser *parser)
{
    const bool named = yk_accept(parser, "static_cast") || yk_accept(parser, "reinterpret_cast") ||
                       yk_accept(parser, "const_cast");
    yk_c_type type = {0};
    if (named) {
        yk_expect(parser, "<");
        type = yk_parse_type_name(parser);
        yk_expect(parser, ">");
    } else {
        type = yk_parse_type_word(parser);
    }
    return make_cast(parser, type,
                     yk_accept(parser, "{") ? parse_list(parser) : parse_parenthesised(parser));
}

static yk_node *parse_primary(yk_parser *parser)
{
    const yk_lexeme *next = yk_peek(parser, 0);
    if (next->kind == YK_LEXEME_LITERAL)
        return parse_literal(parser);
    if (next->kind != YK_LEXEME_WORD) {
        parser->failed |= !yk_next_is(parser, "(");
        return parser->failed ? make_empty(parser) : parse_parenthesised(parser);
    }
    if (yk_accept(parser, "true") || yk_accept(parser, "false"))
        return yk_integer_make(parser, yk_lexeme_is(next, "true"));
    if (yk_lexeme_is_in(next, "static_cast reinterpret_cast const_cast") ||
        yk_is_type_name(parser, next))
        return parse_conversion(parser);
    if (site_param(parser, 0))
        return parse_site(parser, YK_UPDATES); /* YK_REDUCE_AT */
    if (!yk_lexeme_is(yk_peek(parser, 1), "[") || !site_param(parser, 2) ||
        !yk_lexeme_is_standard(next))
        return parse_name(parser);
    parser->at += 2;
    yk_node *element = parse_site(parser, YK_READS);
    yk_expect(parser, "]");
    element->own = yk_excerpt_since(parser, next);
    return element;
}

/* In C++, an argument may be bound to a reference. `declaration` is its parameter's, if known. */
static bool may_change(const yk_parser *parser, const yk_symbol *function,
                       const yk_node *declaration)
{
    if (!parser->kernel->overloaded_math ||
        (function && function->kind == YK_SYMBOL_STANDARD && !yk_symbol_is(function, "swap")))
        return false;
    return !function || function->overload || !declaration ||
           (declaration->symbol->type.is_reference && !declaration->symbol->type.is_const);
}

static yk_node *parse_call(yk_parser *parser, yk_node *function)
{
    const yk_symbol *symbol = function->kind == YK_NODE_NAME ? function->symbol : NULL;
    const yk_node *declaration = symbol && symbol->kind == YK_SYMBOL_FUNCTION && symbol->definition
                                     ? symbol->definition->child->next
                                     : NULL;
    yk_node *call = yk_node_make(parser, YK_NODE_CALL, function, NULL);
    for (yk_node **place = &function->next; yk_before(parser, ")"); yk_accept(parser, ",")) {
        yk_node *argument = yk_parse_operand(parser);
        if (may_change(parser, symbol, declaration))
            yk_mark_use(argument, YK_TOUCHES);
        declaration = declaration ? declaration->next : NULL;
        place = yk_append(place, argument);
    }
    return call;
}

/* A member is found by its name alone, so it may be that of any struct. */
static uint8_t rank_of_member(const yk_parser *parser, const yk_lexeme *name)
{
    int rank = -1;
    for (const yk_symbol *member = parser->members; member; member = member->previous)
        if (member->length == name->length &&
            memcmp(member->name, name->text, (size_t)name->length) == 0 && member->position > rank)
            rank = member->position;
    return (uint8_t)(rank < 0 || rank > YK_UNKNOWN_RANK ? YK_UNKNOWN_RANK : rank);
}

/* Whether it may be a member that is an array, and so stands for an address. */
static bool may_decay(const yk_node *node)
{
    int subscripts = 0;
    for (; node->kind == YK_NODE_SUBSCRIPT; node = node->child)
        subscripts++;
    return node->kind == YK_NODE_MEMBER && subscripts < node->rank;
}

/* What a member function does is unknown. */
static yk_node *parse_member(yk_parser *parser, yk_node *whole)
{
    yk_node *member = yk_node_make(parser, YK_NODE_MEMBER, whole, NULL);
    parser->failed |= yk_peek(parser, 0)->kind != YK_LEXEME_WORD;
    if (parser->failed)
        return member;
    member->rank = rank_of_member(parser, parser->at);
    member->symbol = yk_symbol_make(parser, parser->at++, YK_SYMBOL_OUTSIDE);
    return member;
}

static yk_node *parse_increment(yk_parser *parser, const yk_lexeme *sign, yk_node *target)
{
    return make_assignment(parser, yk_lexeme_is(sign, "++") ? YK_OP_ADD : YK_OP_SUBTRACT, target,
                           yk_integer_make(parser, 1));
}

static yk_node *parse_postfix(yk_parser *parser, yk_node *node)
{
    while (yk_lexeme_is_in(yk_peek(parser, 0), "( [ . -> ++ --") && deepen(parser)) {
        const yk_lexeme *next = parser->at++;
        if (yk_lexeme_is(next, "(")) {
            if (node->kind == YK_NODE_MEMBER)
                yk_mark_element(node, YK_TOUCHES);
            node = parse_call(parser, node);
        } else if (yk_lexeme_is(next, "[")) {
            node = yk_node_make(parser, YK_NODE_SUBSCRIPT, node, yk_parse_expression(parser));
            yk_expect(parser, "]");
        } else if (yk_lexeme_is_in(next, ". ->")) {
            node = parse_member(parser, node);
        } else {
            node = parse_increment(parser, next, node);
            node->is_postfix = true;
        }
    }
    if (may_decay(node))
        yk_mark_element(node, YK_TOUCHES);
    return node;
}

static yk_node *parse_unary(yk_parser *parser);

static yk_node *parse_prefix(yk_parser *parser)
{
    const yk_lexeme *sign = parser->at++;
    yk_node *operand = parse_unary(parser);
    if (sign->length == 2)
        return parse_increment(parser, sign, operand);
    switch (*sign->text) {
    case '!':
        return make_binary(parser, YK_OP_EQUAL, operand, yk_integer_make(parser, 0));
    case '~':
        return make_binary(parser, YK_OP_BIT_XOR, operand, yk_integer_make(parser, -1));
    case '*':
        return yk_node_make(parser, YK_NODE_SUBSCRIPT, operand, yk_integer_make(parser, 0));
    case '&':
        yk_mark_use(operand, YK_POINTS);
        return yk_node_make(parser, YK_NODE_ADDRESS, operand, NULL);
    default:
        return make_binary(parser, *sign->text == '+' ? YK_OP_ADD : YK_OP_SUBTRACT,
                           yk_integer_make(parser, 0), operand);
    }
}

static yk_node *parse_cast(yk_parser *parser)
{
    yk_expect(parser, "(");
    const yk_c_type type = yk_parse_type_name(parser);
    yk_expect(parser, ")");
    return make_cast(parser, type,
                     yk_accept(parser, "{") ? parse_postfix(parser, parse_list(parser))
                                            : parse_unary(parser));
}

static yk_node *parse_unary(yk_parser *parser)
{
    const int depth = parser->depth;
    yk_node *node = NULL;
    deepen(parser);
    if (yk_accept(parser, "sizeof") || yk_accept(parser, "_Alignof") ||
        yk_accept(parser, "alignof")) {
        if (yk_next_is(parser, "("))
            parser->at = yk_lexeme_skip(parser->at);
        else
            parse_unary(parser);
        node = make_empty(parser);
    } else if (yk_lexeme_is_in(yk_peek(parser, 0), "++ -- + - ! ~ * &")) {
        node = parse_prefix(parser);
    } else {
        node =
            yk_at_cast(parser) ? parse_cast(parser) : parse_postfix(parser, parse_primary(parser));
    }
    parser->depth = depth;
    return node;
}

/* ---- Operators ---- */

static yk_node *parse_binary(yk_parser *parser, int least)
{
    const int depth = parser->depth;
    yk_node *left = parse_unary(parser);
    for (;;) {
        yk_operator found = YK_OP_OR;
        while (found < YK_OP_COMMA && !yk_next_is(parser, operators[found].text))
            found++;
        if (found == YK_OP_COMMA || operators[found].precedence < least || !deepen(parser))
            break;
        parser->at++;
        left =
            make_binary(parser, found, left, parse_binary(parser, operators[found].precedence + 1));
    }
    parser->depth = depth;
    return left;
}

static yk_node *parse_assignment(yk_parser *parser)
{
    yk_node *left = parse_binary(parser, 1);
    if (yk_accept(parser, "?")) {
        yk_node *then = yk_parse_expression(parser);
        yk_expect(parser, ":");
        then->next = yk_parse_operand(parser);
        return yk_node_make(parser, YK_NODE_CONDITIONAL, left, then);
    }
    for (yk_operator each = YK_OP_NONE; each < YK_OP_COMMA; each++)
        if (yk_accept(parser, operators[each].assigning))
            return make_assignment(parser, each, left, yk_parse_operand(parser));
    return left;
}

yk_node *yk_parse_operand(yk_parser *parser)
{
    const yk_lexeme *first = parser->at;
    deepen(parser);
    yk_node *node = yk_accept(parser, "{") ? parse_list(parser) : parse_assignment(parser);
    node->text = yk_excerpt_since(parser, first);
    parser->depth--;
    return node;
}

yk_node *yk_parse_expression(yk_parser *parser)
{
    const int depth = parser->depth;
    const yk_lexeme *first = parser->at;
    yk_node *node = yk_parse_operand(parser);
    while (yk_accept(parser, ",") && deepen(parser))
        node = make_binary(parser, YK_OP_COMMA, node, yk_parse_operand(parser));
    node->text = yk_excerpt_since(parser, first);
    parser->depth = depth;
    return node;
}
