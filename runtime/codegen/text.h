/* All that the user wrote of a kernel, as tokens, with what each name refers to.
 *
 * Declarations are recognised, and nothing is checked: the host's compiler has accepted the text,
 * and the device's will see it next. So a declaration that is missed costs at most a build error.
 */
#ifndef YOKE_CODEGEN_TEXT_H
#define YOKE_CODEGEN_TEXT_H

#include "model/tokenizer.h"

#include <yoke.h>

typedef enum yk_text_symbol_kind {
    YK_DECLARES_VARIABLE,
    YK_DECLARES_PARAMETER,
    YK_DECLARES_MEMBER,
    YK_DECLARES_FUNCTION,
    YK_DECLARES_TYPE,
    YK_DECLARES_ENUMERATOR,
    YK_DECLARES_CAST
} yk_text_symbol_kind;

/* OpenCL's address spaces: of local variables, of arrays and scratch, and of shared tables. */
typedef enum yk_space {
    YK_SPACE_UNKNOWN,
    YK_SPACE_PRIVATE,
    YK_SPACE_GLOBAL,
    YK_SPACE_CONSTANT
} yk_space;

struct yk_text_symbol {
    yk_text_symbol_kind kind;
    yk_token *name;                        /* NULL for a cast */
    yk_token *specifiers, *specifiers_end; /* such as `static const double` */
    yk_token *end;                         /* what follows the declarator */
    const yk_token *scope_end;             /* NULL at file scope */
    yk_text_symbol *previous;
    /* The symbol that stands for it: a prototype's definition, a pointer's typedef, or itself. */
    yk_text_symbol *principal;
    int levels;      /* of pointers and arrays */
    bool is_pointer; /* by its own declarator, and not by a typedef */
    bool is_marked;  /* with YK_GLOBAL */
    bool is_constant, is_static, is_bool, is_reference;
    yk_space space;   /* of what is left when all levels are taken off */
    bool in_progress; /* of a function, to stop at recursion */
};

/* A shared block, the body, the name of a parameter's struct, or the expression of a reduction. */
typedef struct yk_section {
    const yk_part *part;   /* NULL for the last two */
    const yk_param *param; /* NULL for the first two */
    bool is_type;
    size_t first; /* among the tokens */
} yk_section;

typedef struct yk_text {
    const yk_kernel *kernel;
    bool is_cpp;
    yk_token_list tokens;
    YK_VECTOR(yk_section) sections;
    yk_text_symbol *symbols; /* the last to be declared */
} yk_text;

/* Free the text whether or not this fails. */
yk_status yk_text_read(const yk_kernel *kernel, yk_text *text);
void yk_text_free(yk_text *text);

const yk_section *yk_section_of(const yk_text *text, const yk_token *token);

/* The kernel's parameter that a name without a symbol belongs to, or NULL. */
const yk_param *yk_param_named(const yk_text *text, const yk_token *name);

/* The same, for a name that stands for the parameter's elements, and so may be subscripted. */
const yk_param *yk_param_subscripted(const yk_text *text, const yk_token *name);

/* Whether it is scratch that the body only subscripts. The elements of a work-group's copies then
 * lie in turn, so that neighbouring work-items touch neighbouring addresses. */
bool yk_scratch_is_interleaved(const yk_text *text, const yk_param *param);

/* The first symbol of that name at file scope, or NULL. */
const yk_text_symbol *yk_file_scope_symbol(const yk_text *text, const yk_token *name);

/* A shared block may have functions for the host alone. Accepts NULL. */
bool yk_is_unused_function(const yk_text *text, const yk_text_symbol *symbol);

/* Whether it is one of C++'s keywords that C lacks. */
bool yk_is_cpp_keyword(const yk_token *token);

static inline yk_token *yk_first_token(const yk_text *text, const yk_section *section)
{
    return &text->tokens.items[section->first];
}

static inline bool yk_section_is_shared(const yk_section *section)
{
    return section->part && section->part->kind == YK_PART_SHARED;
}

static inline bool yk_is_definition(const yk_text_symbol *symbol)
{
    return symbol->kind == YK_DECLARES_FUNCTION && yk_is(symbol->end, "{");
}

#endif
