/* A kernel's body and shared blocks as a syntax tree, with each name bound to its declaration.
 *
 * The compiler has accepted the text, so the parser checks nothing. It knows C and a little C++. A
 * statement that it cannot read becomes an opaque node, of which every analysis assumes the worst.
 */
#ifndef YOKE_ANALYSIS_SYNTAX_H
#define YOKE_ANALYSIS_SYNTAX_H

#include <yoke/kernel.h>

YK_BEGIN_DECLS

enum {
    YK_MANY_ELEMENTS = 1 << 20 /* or more, or not known */
};

/* What the analyses need of a type. */
typedef struct yk_c_type {
    uint8_t bits; /* of an integer, and 1 for bool; otherwise 0 */
    bool is_unsigned, is_pointer, is_array, is_reference, is_auto;
    bool is_real;          /* float or double */
    bool is_void;          /* or points to void */
    bool is_const;         /* the variable itself, or an array's elements */
    bool is_sized_by_list; /* an array with empty brackets */
    int32_t elements;      /* at least as many as an array has, or YK_MANY_ELEMENTS */
} yk_c_type;

typedef enum yk_symbol_kind {
    YK_SYMBOL_INDEX,
    YK_SYMBOL_PARAM,
    YK_SYMBOL_LOCAL,
    YK_SYMBOL_STATIC, /* a variable with static storage */
    YK_SYMBOL_ENUMERATOR,
    YK_SYMBOL_TYPE,
    YK_SYMBOL_FUNCTION,
    YK_SYMBOL_STANDARD, /* the C library's, the compiler's or Yoke's; it has no state */
    YK_SYMBOL_UNSURE,   /* an opaque statement has it, and may declare it */
    YK_SYMBOL_OUTSIDE   /* the text does not declare it */
} yk_symbol_kind;

typedef struct yk_node yk_node;

/* A part of the kernel's text. */
typedef struct yk_excerpt {
    const char *begin, *end;
} yk_excerpt;

typedef struct yk_symbol {
    const char *name; /* not terminated */
    int length;
    yk_symbol_kind kind;
    int position; /* of an index or a parameter */
    yk_c_type type;
    bool escapes;               /* its address is taken, so it may change unseen */
    const yk_node *definition;  /* an initialiser or a function; or NULL */
    struct yk_symbol *previous; /* in scope */
    struct yk_symbol *overload; /* an earlier function of this name */
} yk_symbol;

typedef enum yk_operator {
    YK_OP_NONE,
    YK_OP_OR,
    YK_OP_AND,
    YK_OP_BIT_OR,
    YK_OP_BIT_XOR,
    YK_OP_BIT_AND,
    YK_OP_EQUAL,
    YK_OP_UNEQUAL,
    YK_OP_LESS,
    YK_OP_AT_MOST,
    YK_OP_GREATER,
    YK_OP_AT_LEAST,
    YK_OP_LEFT,
    YK_OP_RIGHT,
    YK_OP_ADD,
    YK_OP_SUBTRACT,
    YK_OP_MULTIPLY,
    YK_OP_DIVIDE,
    YK_OP_REMAINDER,
    YK_OP_COMMA
} yk_operator;

/* The comments list a node's children. The parser writes -x as 0 - x, !x as x == 0, ~x as x ^ -1,
 * *p as p[0], and ++x as x += 1. */
typedef enum yk_node_kind {
    YK_NODE_EMPTY, /* also a literal that is no integer, and sizeof */
    YK_NODE_INTEGER,
    YK_NODE_NAME,
    YK_NODE_ELEMENT,     /* YK_AT or YK_REDUCE_AT: the indices */
    YK_NODE_BINARY,      /* left, right */
    YK_NODE_ASSIGN,      /* target, value */
    YK_NODE_CONDITIONAL, /* condition, then, else */
    YK_NODE_CALL,        /* function, arguments */
    YK_NODE_SUBSCRIPT,   /* pointer, index */
    YK_NODE_MEMBER,      /* struct, or pointer to it */
    YK_NODE_ADDRESS,     /* operand */
    YK_NODE_CAST,        /* operand */
    YK_NODE_LIST,        /* initialisers */
    YK_NODE_BLOCK,       /* statements */
    YK_NODE_DECLARATION, /* initialiser */
    YK_NODE_IF,          /* condition, then, else */
    YK_NODE_LOOP,        /* condition, step, body */
    YK_NODE_SWITCH,      /* selector, body */
    YK_NODE_CASE,        /* value; none for default */
    YK_NODE_BREAK,
    YK_NODE_CONTINUE,
    YK_NODE_RETURN,   /* value */
    YK_NODE_FUNCTION, /* body, parameters' declarations */
    YK_NODE_OPAQUE    /* the names, elements and breaks out of it */
} yk_node_kind;

/* What an expression does with a variable or an element. */
typedef enum yk_element_use {
    YK_READS = 1,
    YK_WRITES = 2,
    YK_UPDATES = YK_READS | YK_WRITES,
    YK_TOUCHES = 4, /* may read or write */
    YK_POINTS = 8   /* takes the address, and may access nothing */
} yk_element_use;

struct yk_node {
    yk_node_kind kind;
    yk_operator operation; /* of a binary operation or an assignment */
    yk_element_use use;
    bool is_postfix;   /* x++, or a do-while loop */
    bool is_in_part;   /* an element's use is of one member */
    uint8_t rank;      /* of an element, or of a member that is an array */
    yk_c_type type;    /* of a cast or a literal */
    int64_t number;    /* an integer's value, or an element's site */
    yk_symbol *symbol; /* of a name, a declaration, an element's parameter or a member */
    yk_node *child, *next;
    /* Of a statement, a whole expression or initialiser, an index, or a declarator. */
    yk_excerpt text;
    yk_excerpt own; /* a name, an element, or a declaration's specifiers; without parentheses */
};

typedef struct yk_syntax {
    const yk_node *body;
    const yk_node *shared; /* a block of the shared declarations, and the reductions' functions */
    yk_symbol *symbols;    /* the indices, then the parameters, then all others */
    yk_node *nodes;
    size_t symbol_count, node_count;
} yk_syntax;

/* The tree points into the kernel's text. Free it even after a failure. */
yk_status yk_syntax_parse(const yk_kernel *kernel, yk_syntax *syntax);
void yk_syntax_free(yk_syntax *syntax);

bool yk_symbol_is(const yk_symbol *symbol, const char *name);

static inline bool yk_node_names(const yk_node *node, const yk_symbol *symbol)
{
    return node->kind == YK_NODE_NAME && node->symbol == symbol;
}

/* Whether `node` or a node below it names `symbol` for one of `uses`. */
bool yk_node_uses(const yk_node *node, const yk_symbol *symbol, unsigned uses);

/* Likewise, any symbol of that kind. */
bool yk_node_names_kind(const yk_node *node, yk_symbol_kind kind);

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is a declarator */
#define YK_EACH_CHILD(each, node) for (const yk_node *each = (node)->child; each; each = each->next)
/* NOLINTEND(bugprone-macro-parentheses) */

YK_END_DECLS

#endif
