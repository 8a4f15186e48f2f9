/* The parser's tools, and statements. */
#include "analysis/parser.h"

#include "base/status.h"
#include "model/kernel.h"

#include <stdlib.h>
#include <string.h>

enum {
    NODES_PER_LEXEME = 4, /* for (;;) has the most */
    SPARE_NODES = 4096    /* for the rules that are open when a statement fails */
};

/* ---- Reading ---- */

const yk_lexeme *yk_peek(const yk_parser *parser, int ahead)
{
    static const yk_lexeme end = {.text = ""};
    const yk_lexeme *at = parser->failed ? &end : parser->at;
    for (; ahead > 0 && at->kind != YK_LEXEME_END; ahead--)
        at++;
    return at;
}

bool yk_accept(yk_parser *parser, const char *text)
{
    const bool found = yk_next_is(parser, text);
    parser->at += found;
    return found;
}

void yk_expect(yk_parser *parser, const char *text)
{
    if (!yk_accept(parser, text))
        parser->failed = true;
}

bool yk_before(yk_parser *parser, const char *closing)
{
    if (yk_peek(parser, 0)->kind == YK_LEXEME_END)
        parser->failed = true;
    return !parser->failed && !yk_accept(parser, closing);
}

/* ---- Building ---- */

yk_node *yk_node_make(yk_parser *parser, yk_node_kind kind, yk_node *first, yk_node *second)
{
    yk_node *node = &parser->syntax->nodes[parser->syntax->node_count++];
    *node = (yk_node){.kind = kind, .use = YK_READS, .child = first};
    if (first)
        first->next = second;
    return node;
}

yk_node *yk_integer_make(yk_parser *parser, int64_t number)
{
    yk_node *node = yk_node_make(parser, YK_NODE_INTEGER, NULL, NULL);
    node->number = number;
    return node;
}

yk_excerpt yk_excerpt_since(const yk_parser *parser, const yk_lexeme *first)
{
    return (yk_excerpt){first->begin, parser->at > first ? parser->at[-1].end : first->begin};
}

/* The element in YK_AT(a, i).x[2], or NULL. What a pointer in an element leads to is no part of it.
 */
static yk_node *element_around(yk_node *node)
{
    int subscripts = 0;
    for (; node->kind == YK_NODE_SUBSCRIPT; node = node->child)
        subscripts++;
    if (node->kind != YK_NODE_MEMBER || subscripts > node->rank)
        return NULL;
    return node->child->kind == YK_NODE_ELEMENT ? node->child : element_around(node->child);
}

void yk_mark_element(yk_node *member, yk_element_use use)
{
    yk_node *element = element_around(member);
    if (element && !element->symbol->type.is_const && element->use < YK_TOUCHES) {
        /* Pointers to members are not followed. */
        element->use = use == YK_POINTS ? YK_TOUCHES : use;
        element->is_in_part = true;
    }
}

void yk_mark_use(yk_node *node, yk_element_use use)
{
    node->use = use;
    yk_mark_element(node, use);
    if (node->kind == YK_NODE_NAME && use >= YK_TOUCHES && !node->symbol->type.is_const)
        node->symbol->escapes = true;
    if (node->kind == YK_NODE_CONDITIONAL) {
        yk_mark_use(node->child->next, use);
        yk_mark_use(node->child->next->next, use);
    }
}

yk_symbol *yk_look_up(const yk_parser *parser, const yk_lexeme *name)
{
    yk_symbol *symbol = name->is_from_std ? NULL : parser->scope;
    while (symbol && (symbol->length != name->length ||
                      memcmp(symbol->name, name->text, (size_t)name->length) != 0))
        symbol = symbol->previous;
    return symbol;
}

yk_symbol *yk_symbol_make(yk_parser *parser, const yk_lexeme *name, yk_symbol_kind kind)
{
    yk_symbol *symbol = &parser->syntax->symbols[parser->syntax->symbol_count++];
    *symbol = (yk_symbol){.name = name->text, .length = name->length, .kind = kind};
    return symbol;
}

yk_symbol *yk_declare(yk_parser *parser, const yk_lexeme *name, yk_symbol_kind kind)
{
    yk_symbol *symbol = yk_symbol_make(parser, name, kind);
    symbol->previous = parser->scope;
    return parser->scope = symbol;
}

/* ---- Statements ---- */

static yk_node *parse_statement(yk_parser *parser, yk_symbol_kind storage);

static yk_node *parse_nested(yk_parser *parser)
{
    return parse_statement(parser, YK_SYMBOL_LOCAL);
}

static yk_node *parse_until(yk_parser *parser, const char *closing)
{
    yk_node *node = yk_next_is(parser, closing) ? yk_node_make(parser, YK_NODE_EMPTY, NULL, NULL)
                                                : yk_parse_expression(parser);
    yk_expect(parser, closing);
    return node;
}

static yk_node *parse_condition(yk_parser *parser)
{
    yk_expect(parser, "(");
    return parse_until(parser, ")");
}

static yk_node *make_loop(yk_parser *parser, yk_node *condition, yk_node *step, yk_node *body)
{
    step = step ? step : yk_node_make(parser, YK_NODE_EMPTY, NULL, NULL);
    step->next = body;
    return yk_node_make(parser, YK_NODE_LOOP, condition, step);
}

static yk_node *parse_for(yk_parser *parser)
{
    yk_symbol *scope = parser->scope;
    yk_expect(parser, "(");
    const yk_lexeme *first = parser->at;
    yk_node *start = yk_at_declaration(parser) ? yk_parse_declaration(parser, YK_SYMBOL_LOCAL)
                                               : parse_until(parser, ";");
    start->text = yk_excerpt_since(parser, first);
    yk_node *condition =
        yk_accept(parser, ";") ? yk_integer_make(parser, 1) : parse_until(parser, ";");
    yk_node *step = parse_until(parser, ")");
    yk_node *loop = make_loop(parser, condition, step, parse_nested(parser));
    parser->scope = scope;
    return yk_node_make(parser, YK_NODE_BLOCK, start, loop);
}

static yk_node *parse_while(yk_parser *parser)
{
    yk_node *condition = parse_condition(parser);
    return make_loop(parser, condition, NULL, parse_nested(parser));
}

static yk_node *parse_do(yk_parser *parser)
{
    yk_node *body = parse_nested(parser);
    yk_expect(parser, "while");
    yk_node *loop = make_loop(parser, parse_condition(parser), NULL, body);
    loop->is_postfix = true;
    yk_expect(parser, ";");
    return loop;
}

static yk_node *parse_if(yk_parser *parser)
{
    yk_accept(parser, "constexpr");
    yk_node *condition = parse_condition(parser), *then = parse_nested(parser);
    then->next = yk_accept(parser, "else") ? parse_nested(parser)
                                           : yk_node_make(parser, YK_NODE_EMPTY, NULL, NULL);
    return yk_node_make(parser, YK_NODE_IF, condition, then);
}

static bool has_case(const yk_node *node)
{
    YK_EACH_CHILD(child, node)
    if (node->kind != YK_NODE_SWITCH && has_case(child))
        return true;
    return node->kind == YK_NODE_CASE;
}

static yk_node *parse_switch(yk_parser *parser)
{
    yk_node *selector = parse_condition(parser);
    yk_expect(parser, "{");
    yk_node *cases = yk_parse_block(parser);
    YK_EACH_CHILD(each, cases)
    parser->failed |= each->kind != YK_NODE_CASE && has_case(each);
    return yk_node_make(parser, YK_NODE_SWITCH, selector, cases);
}

static yk_node *parse_case(yk_parser *parser)
{
    return yk_node_make(parser, YK_NODE_CASE, parse_until(parser, ":"), NULL);
}

static yk_node *parse_return(yk_parser *parser)
{
    return yk_node_make(parser, YK_NODE_RETURN, parse_until(parser, ";"), NULL);
}

yk_node *yk_parse_block(yk_parser *parser)
{
    yk_symbol *scope = parser->scope;
    yk_node *block = yk_node_make(parser, YK_NODE_BLOCK, NULL, NULL);
    for (yk_node **place = &block->child; yk_before(parser, "}");)
        place = yk_append(place, parse_nested(parser));
    parser->scope = scope;
    return block;
}

static yk_node *try_statement(yk_parser *parser, yk_symbol_kind storage)
{
    static const struct {
        const char *start;
        yk_node *(*parse)(yk_parser *);
    } rules[] = {{"{", yk_parse_block}, {"for", parse_for},      {"while", parse_while},
                 {"do", parse_do},      {"if", parse_if},        {"switch", parse_switch},
                 {"case", parse_case},  {"return", parse_return}};
    static const struct {
        const char *start, *end;
        yk_node_kind kind;
    } leaves[] = {{"break", ";", YK_NODE_BREAK},
                  {"continue", ";", YK_NODE_CONTINUE},
                  {"default", ":", YK_NODE_CASE}};
    for (size_t index = 0; index < sizeof rules / sizeof *rules; index++)
        if (yk_accept(parser, rules[index].start))
            return rules[index].parse(parser);
    for (size_t index = 0; index < sizeof leaves / sizeof *leaves; index++)
        if (yk_accept(parser, leaves[index].start)) {
            yk_expect(parser, leaves[index].end);
            return yk_node_make(parser, leaves[index].kind, NULL, NULL);
        }
    if (parser->kernel->overloaded_math && yk_accept(parser, "using"))
        return yk_parse_using(parser);
    return yk_at_declaration(parser) ? yk_parse_declaration(parser, storage)
                                     : parse_until(parser, ";");
}

/* After a semicolon, or after braces that no punctuator or `else` continues. */
static const yk_lexeme *end_of_statement(const yk_lexeme *at)
{
    for (bool ended = false; !ended;) {
        const yk_lexeme *next = yk_lexeme_skip(at);
        ended = (yk_lexeme_is(at, ";") ||
                 (yk_lexeme_is(at, "{") && next->kind != YK_LEXEME_PUNCTUATOR)) &&
                !yk_lexeme_is(next, "else");
        ended |= next->kind == YK_LEXEME_END || yk_lexeme_is(next, "}");
        at = next;
    }
    return at;
}

static yk_node *parse_statement(yk_parser *parser, yk_symbol_kind storage)
{
    if (parser->failed)
        return yk_node_make(parser, YK_NODE_EMPTY, NULL, NULL);
    const yk_parser start = *parser;
    const yk_syntax built = *parser->syntax;
    parser->failed = ++parser->depth > YK_DEEPEST_NESTING;
    yk_node *node = try_statement(parser, storage);
    parser->depth--;
    if (!parser->failed) {
        node->text = yk_excerpt_since(parser, start.at);
        return node;
    }
    *parser = start;
    *parser->syntax = built;
    for (yk_symbol *symbol = parser->scope; symbol; symbol = symbol->previous)
        if (symbol->definition && symbol->definition >= built.nodes + built.node_count)
            symbol->definition = NULL;
    return yk_parse_opaque(parser, end_of_statement(parser->at));
}

/* ---- A kernel ---- */

/* Reads the next text into a block's children. */
static yk_node **parse_text(yk_parser *parser, yk_node **place, yk_symbol_kind storage)
{
    while (parser->at->kind != YK_LEXEME_END)
        place = yk_append(place, parse_statement(parser, storage));
    parser->at++;
    return place;
}

static void declare_signature(yk_parser *parser)
{
    const yk_kernel *kernel = parser->kernel;
    for (int at = -kernel->rank; at < kernel->param_count; at++) {
        const char *name = at < 0 ? kernel->indices[kernel->rank + at] : kernel->params[at].name;
        yk_symbol *symbol =
            yk_symbol_make(parser, &(yk_lexeme){.text = name, .length = (int)strlen(name)},
                           at < 0 ? YK_SYMBOL_INDEX : YK_SYMBOL_PARAM);
        symbol->position = at < 0 ? kernel->rank + at : at;
        symbol->type.is_const = at < 0 || kernel->params[at].kind == YK_PARAM_VALUE ||
                                kernel->params[at].kind == YK_PARAM_IN;
    }
}

/* An array's own name is not in scope. */
static void open_body(yk_parser *parser)
{
    const yk_kernel *kernel = parser->kernel;
    for (int at = -kernel->rank; at < kernel->param_count; at++) {
        yk_symbol *symbol = &parser->syntax->symbols[kernel->rank + at];
        if (at >= 0 && (yk_param_is_array(&kernel->params[at]) ||
                        kernel->params[at].kind == YK_PARAM_ARRAY_REDUCTION))
            continue;
        symbol->previous = parser->scope;
        parser->scope = symbol;
    }
}

/* The shared blocks, the reductions' functions, and last the body. */
static yk_status lex_kernel(const yk_kernel *kernel, yk_lexemes *lexemes, int *texts)
{
    const char *body = "";
    for (const yk_part *part = kernel->parts; part < kernel->parts + kernel->part_count; part++) {
        body = part->kind == YK_PART_BODY ? part->text : body;
        *texts += part->kind == YK_PART_SHARED;
        if (part->kind == YK_PART_SHARED)
            YK_TRY(yk_lex(part->text, lexemes));
    }
    for (int index = 0; index < kernel->param_count; index++)
        if (yk_param_reduces(&kernel->params[index]))
            YK_TRY(yk_lex(yk_reduction_text(&kernel->params[index]), lexemes));
    return yk_lex(body, lexemes);
}

static yk_node *parse_reduction(yk_parser *parser)
{
    const yk_lexeme *end = parser->at;
    while (end->kind != YK_LEXEME_END)
        end++;
    yk_node *node = yk_parse_opaque(parser, end);
    parser->at++;
    return node;
}

static void parse_kernel(yk_parser *parser, int shared_texts)
{
    declare_signature(parser);
    yk_node *shared = yk_node_make(parser, YK_NODE_BLOCK, NULL, NULL), **place = &shared->child;
    for (int text = 0; text < shared_texts; text++)
        place = parse_text(parser, place, YK_SYMBOL_STATIC);
    for (int index = 0; index < parser->kernel->param_count; index++)
        if (yk_param_reduces(&parser->kernel->params[index]))
            place = yk_append(place, parse_reduction(parser));
    open_body(parser);
    yk_node *body = yk_node_make(parser, YK_NODE_BLOCK, NULL, NULL);
    parse_text(parser, &body->child, YK_SYMBOL_LOCAL);
    parser->syntax->shared = shared;
    parser->syntax->body = body;
}

yk_status yk_syntax_parse(const yk_kernel *kernel, yk_syntax *syntax)
{
    yk_lexemes lexemes = {0};
    int shared_texts = 0;
    *syntax = (yk_syntax){0};
    yk_status status = lex_kernel(kernel, &lexemes, &shared_texts);
    if (status == YK_OK) {
        syntax->nodes = malloc((NODES_PER_LEXEME * lexemes.count + SPARE_NODES) * sizeof(yk_node));
        syntax->symbols =
            malloc((lexemes.count + YK_MAX_LOOP_AXES + YK_MAX_PARAMS) * sizeof(yk_symbol));
        status = syntax->nodes && syntax->symbols ? YK_OK : YK_OUT_OF_MEMORY();
    }
    if (status == YK_OK)
        parse_kernel(&(yk_parser){.kernel = kernel, .syntax = syntax, .at = lexemes.items},
                     shared_texts);
    free(lexemes.items);
    return status;
}

void yk_syntax_free(yk_syntax *syntax)
{
    free(syntax->nodes);
    free(syntax->symbols);
}

bool yk_symbol_is(const yk_symbol *symbol, const char *name)
{
    return yk_lexeme_is(&(yk_lexeme){.text = symbol->name, .length = symbol->length}, name);
}

bool yk_node_names_kind(const yk_node *node, yk_symbol_kind kind)
{
    YK_EACH_CHILD(child, node)
    if (yk_node_names_kind(child, kind))
        return true;
    return node->kind == YK_NODE_NAME && node->symbol->kind == kind;
}

bool yk_node_uses(const yk_node *node, const yk_symbol *symbol, unsigned uses)
{
    if (yk_node_names(node, symbol))
        return node->use & uses;
    YK_EACH_CHILD(child, node)
    if (yk_node_uses(child, symbol, uses))
        return true;
    return false;
}
