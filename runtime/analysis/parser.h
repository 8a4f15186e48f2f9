/* What the parts of the parser share. */
#ifndef YOKE_ANALYSIS_PARSER_H
#define YOKE_ANALYSIS_PARSER_H

#include "analysis/lexer.h"
#include "analysis/syntax.h"

/* Of statements, and of the operations in an expression. It bounds the stack of every analysis. */
enum {
    YK_DEEPEST_NESTING = 500
};

/* Of a member that may be an array. */
enum {
    YK_UNKNOWN_RANK = 100
};

typedef struct yk_parser {
    const yk_kernel *kernel;
    yk_syntax *syntax; /* has room for all nodes and symbols */
    const yk_lexeme *at;
    yk_symbol *scope;   /* the latest declaration */
    yk_symbol *members; /* of all structs so far; a position is the number of its array axes */
    int depth;          /* of the statements and expressions being read */
    bool failed;        /* in this statement; all text then looks ended */
} yk_parser;

/* ---- Reading ---- */

const yk_lexeme *yk_peek(const yk_parser *parser, int ahead);
static inline bool yk_next_is(const yk_parser *parser, const char *text)
{
    return yk_lexeme_is(yk_peek(parser, 0), text);
}
bool yk_accept(yk_parser *parser, const char *text);
void yk_expect(yk_parser *parser, const char *text);
/* Whether a list goes on: it takes `closing` if that comes next. */
bool yk_before(yk_parser *parser, const char *closing);

/* ---- Building ---- */

/* The children may be NULL from some child on. */
yk_node *yk_node_make(yk_parser *parser, yk_node_kind kind, yk_node *first, yk_node *second);
yk_node *yk_integer_make(yk_parser *parser, int64_t number);
/* Gives the place for the child after it. */
static inline yk_node **yk_append(yk_node **place, yk_node *node)
{
    *place = node;
    return &node->next;
}
/* From `first` up to the next lexeme. */
yk_excerpt yk_excerpt_since(const yk_parser *parser, const yk_lexeme *first);
void yk_mark_use(yk_node *node, yk_element_use use);
/* Gives the use to the array element that `member` is a part of, if any. */
void yk_mark_element(yk_node *member, yk_element_use use);

/* NULL if the name is not in scope. */
yk_symbol *yk_look_up(const yk_parser *parser, const yk_lexeme *name);
/* The symbol is not yet in scope. */
yk_symbol *yk_symbol_make(yk_parser *parser, const yk_lexeme *name, yk_symbol_kind kind);
yk_symbol *yk_declare(yk_parser *parser, const yk_lexeme *name, yk_symbol_kind kind);

/* ---- The grammar ---- */

yk_node *yk_parse_expression(yk_parser *parser);
/* One without a comma operator, or a list in braces. */
yk_node *yk_parse_operand(yk_parser *parser);
/* Reads the lexemes up to `end` as an opaque node. */
yk_node *yk_parse_opaque(yk_parser *parser, const yk_lexeme *end);

bool yk_at_declaration(const yk_parser *parser);
/* A block of declarations, which stay in scope. */
yk_node *yk_parse_declaration(yk_parser *parser, yk_symbol_kind storage);
/* After its "using". */
yk_node *yk_parse_using(yk_parser *parser);
bool yk_is_type_name(const yk_parser *parser, const yk_lexeme *word);
/* Whether the next lexemes are "(" and a type. */
bool yk_at_cast(const yk_parser *parser);
yk_c_type yk_parse_type_name(yk_parser *parser);
yk_c_type yk_parse_type_word(yk_parser *parser);

/* After its "{". */
yk_node *yk_parse_block(yk_parser *parser);

#endif
