/* A kernel's tokens as the parser wants them: a qualified name is one lexeme, and attributes and
 * pragmas are left out. */
#ifndef YOKE_ANALYSIS_LEXER_H
#define YOKE_ANALYSIS_LEXER_H

#include "base/vector.h"

typedef enum yk_lexeme_kind {
    YK_LEXEME_END,
    YK_LEXEME_WORD, /* with any qualifiers, as in a::b, but without std:: */
    YK_LEXEME_LITERAL,
    YK_LEXEME_PUNCTUATOR
} yk_lexeme_kind;

typedef struct yk_lexeme {
    const char *text;
    int length;
    yk_lexeme_kind kind;
    bool is_from_std;
    const char *begin, *end; /* with std:: and template arguments */
} yk_lexeme;

typedef YK_VECTOR(yk_lexeme) yk_lexemes;

/* Appends the text's lexemes, and then an end. */
yk_status yk_lex(const char *text, yk_lexemes *lexemes);

bool yk_lexeme_is(const yk_lexeme *lexeme, const char *text);
/* `list` has blanks between its words. */
bool yk_lexeme_is_in(const yk_lexeme *lexeme, const char *list);

/* The lexeme after this one; for an opening bracket, the one after its closing bracket. */
const yk_lexeme *yk_lexeme_skip(const yk_lexeme *lexeme);

/* Whether a word calls a function of the C library that has no state, or is the compiler's or
 * Yoke's.
 */
bool yk_lexeme_is_standard(const yk_lexeme *word);

#endif
