/* Just enough of a C lexer to search and rewrite a kernel's text, which has no comments left. */
#ifndef YOKE_MODEL_TOKEN_H
#define YOKE_MODEL_TOKEN_H

#include <yoke/types.h>

bool yk_is_word_character(char c);

/* The length of the word, literal or single other character at `text`; 0 at its end. */
size_t yk_token_length(const char *text);

/* Whether `text` starts with the blank-separated tokens of `pattern`, with any blanks between them.
 * Returns the position after the tokens, or NULL. */
const char *yk_tokens_match(const char *text, const char *pattern);

/* Whether the tokens of `pattern` occur anywhere in `text`. */
bool yk_tokens_occur(const char *text, const char *pattern);

#endif
