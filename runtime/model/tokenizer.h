/* Cuts C or C++ into tokens, which the later passes annotate. */
#ifndef YOKE_MODEL_TOKENIZER_H
#define YOKE_MODEL_TOKENIZER_H

#include "base/vector.h"

typedef enum yk_token_kind {
    YK_TOKEN_END, /* before and after each text */
    YK_TOKEN_NAME,
    YK_TOKEN_KEYWORD,
    YK_TOKEN_NUMBER,
    YK_TOKEN_QUOTED,
    YK_TOKEN_PUNCTUATOR
} yk_token_kind;

typedef struct yk_text_symbol yk_text_symbol;

typedef struct yk_token {
    yk_token_kind kind;
    const char *start;
    size_t length;
    int line;
    int to_partner;   /* from a bracket to the matching one; otherwise 0 */
    int to_enclosing; /* back to the innermost open bracket; 0 if there is none */
    yk_text_symbol
        *symbol; /* what a name refers to, or the type in a cast's parentheses; or NULL */
    /* The declarator that follows: of a declaration's first token, and of the commas in it. */
    yk_text_symbol *declarator;
} yk_token;

typedef YK_VECTOR(yk_token) yk_token_list;

/* Appends the tokens of `text`, without comments, between ends. Keywords are still names. */
yk_status yk_tokenize(const char *text, yk_token_list *tokens);

/* Whether it is one of the words of `list`, which has blanks between them. */
bool yk_is(const yk_token *token, const char *list);

/* Whether the blank-separated words of `pattern` start at `token`. */
bool yk_starts(const yk_token *token, const char *pattern);

bool yk_same_spelling(const yk_token *one, const yk_token *other);

/* Steps over one token, or over brackets with all that is in them, but not over an end. */
static inline yk_token *yk_skip(yk_token *token)
{
    return token + (token->kind != YK_TOKEN_END) + (token->to_partner > 0 ? token->to_partner : 0);
}

/* The first token of `list`, closing bracket or end that is not within further brackets. */
yk_token *yk_skip_to(yk_token *token, const char *list);

#endif
